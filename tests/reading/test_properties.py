import json

import yaml
from hypothesis import given
from hypothesis import strategies as st
from support import read

from returnkit.values import members

CHARACTERS = st.one_of(
    st.characters(codec="utf-8"), st.sampled_from(list("`~:#-?[]{}'\"\\\n\t <>|&*!\x85\u2028"))
)
TEXTS = st.one_of(
    st.text(CHARACTERS, max_size=12), st.sampled_from(["```", "no", "1e3", "0o7", "</think>", "<<"])
)
VALUES = st.recursive(
    st.one_of(
        st.none(), st.booleans(), st.integers(), st.floats(allow_nan=False, allow_infinity=False), TEXTS
    ),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(TEXTS, inner, max_size=4),
    max_leaves=12,
)
OBJECTS = st.dictionaries(TEXTS, VALUES, min_size=1, max_size=3)
PROSE = st.lists(
    st.sampled_from(
        ["", "# Title", "- item", "> said: so", "1. `x`", "<b>é😀</b>", "A {blank}.", "~~~sh\nls\n~~~"]
    ),
    max_size=4,
).map(lambda lines: "".join(f"{line}\n\n" for line in [*lines, "Some words."]))


class Dumper(yaml.SafeDumper):
    """Quotes all that YAML 1.2 could read otherwise than this YAML 1.1 writer means it."""

    def ignore_aliases(self, data):
        return True

    def represent_text(self, text):
        return self.represent_scalar("tag:yaml.org,2002:str", text, None if text.isalpha() else '"')


Dumper.add_representer(str, Dumper.represent_text)

WRITERS = st.sampled_from(
    [
        ("json", lambda value: json.dumps(value)),
        ("json", lambda value: json.dumps(value, indent="\t", ensure_ascii=False)),
        ("yaml", lambda value: json.dumps(value, indent=2)),
        ("yaml", lambda value: json.dumps(value, ensure_ascii=False)),
        ("yaml", lambda value: yaml.dump(value, Dumper=Dumper, sort_keys=False, width=10**6).rstrip("\n")),
    ]
)
CONTAINERS = st.sampled_from([("", ""), ("  ", "  "), ("> ", "> "), ("- ", "  "), ("1. > ", "   > ")])
SAVINGS = st.tuples(st.sampled_from(["\n", "\r\n"]), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))


def assert_reads_back(value, text, syntax, saving):
    ending, encoding = saving
    document = read(text.replace("\n", ending).encode(encoding), syntax)
    assert json.dumps(document.value) == json.dumps(value)
    pending = [((), value)]
    for steps, part in pending:
        pending += (((*steps, step), member) for step, member in members(part))
        if not isinstance(part, dict | list):
            problem, written = document.problem("any", "", steps), document.written(steps)
            assert text.split("\n")[problem.line - 1][problem.column - 1 :].startswith(written)
            assert json.dumps(read(written, document.syntax).value) == json.dumps(part)


@given(VALUES, WRITERS, SAVINGS)
def test_a_data_file_reads_back(value, writer, saving):
    syntax, write = writer
    assert_reads_back(value, write(value), syntax, saving)


@given(VALUES, WRITERS, SAVINGS, CONTAINERS, st.sampled_from(["```", "~~~~"]), PROSE, st.text(CHARACTERS))
def test_a_fenced_block_reads_back_amid_any_prose(value, writer, saving, container, marker, before, after):
    (syntax, write), (first, rest) = writer, container
    block = first + f"{marker}{syntax}\n{write(value)}\n{marker}".replace("\n", "\n" + rest)
    assert_reads_back(value, f"{before}{block}\n\n{after}", None, saving)


@given(OBJECTS, WRITERS, SAVINGS, PROSE, st.data())
def test_an_unlabelled_document_reads_back(value, writer, saving, prose, data):
    text = writer[1](value)
    forms = [text, f"<think>{prose}</think>\n{text}", f"{prose}```\n{text}\n```\n{prose}"]
    forms.append(f"{prose}{text}\n{prose}" if text.startswith("{") else f"---\n{text}\n---\n{prose}")
    assert_reads_back(value, data.draw(st.sampled_from(forms)), None, saving)


FRAGMENTS = [
    "```",
    "```json\n",
    "```yaml\n",
    "\n",
    "\n  ",
    "\t",
    "{",
    "}",
    "[",
    "]",
    '"',
    "'",
    ": ",
    "- ",
    "> ",
    "|",
    "?",
]
FRAGMENTS += [
    "a",
    "1",
    ",",
    "&a ",
    "*a",
    "<<",
    "!!",
    "\\",
    "\\ud800",
    "---\n",
    "%",
    "#",
    "<think>",
    "</think>",
    "\0",
    "\x85",
]
NOISE = st.binary() | st.lists(st.sampled_from(FRAGMENTS), max_size=25).map(
    lambda parts: "".join(parts).encode()
)


@given(NOISE, st.sampled_from([None, "json", "yaml"]))
def test_any_bytes_give_a_result(builtin, content, syntax):
    result = builtin._checker.check(content, "noise", "probe", syntax)
    assert result.outcome in ("invalid", "unreadable")
    assert all(problem.line >= 1 and problem.column >= 1 for problem in result.problems)
    assert any(problem.level == "error" for problem in result.problems)
