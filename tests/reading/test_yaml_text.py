import json
import subprocess
import sys

import pytest
from support import read, refusal

from returnkit.reading.yaml.versions import version_warnings


def value_of(text):
    return read(text, "yaml").value


@pytest.mark.parametrize(
    ("written", "value"),
    [
        *(
            (text, text)
            for text in ("no", "On", "y", "2030-01-02", "12:30", "1_0", "0b11", "=", "tRue", "1e", "-0x1")
        ),
        *[
            ("017", 17),
            ("0o17", 15),
            ("0xff", 255),
            ("+3", 3),
            ("2e2", 200.0),
            (".5", 0.5),
            ("~", None),
            ("", None),
        ],
        *[("TRUE", True), ("'1'", "1"), ("!!str 1", "1"), ("!!int '1'", 1), ("! 1", "1")],
        ('"\\ud83d\\ude00"', "😀"),
        ("'\\ud83d\\ude00'", "\\ud83d\\ude00"),
        ('"\\\\ud83d"', "\\ud83d"),
        ("a\u2028b\x85c", "a\u2028b\x85c"),
        ('"\x7f\\U000F0000\u2029"', "\x7f\U000f0000\u2029"),
        ("[?x, :y, {a: :b}]", ["?x", ":y", {"a": ":b"}]),
        ('{"a" :1, "b":2}', {"a": 1, "b": 2}),
        ("[\n  a,\n]", ["a"]),
        ("|\n  \tmake\n  - \tx\n  \t\n  end", "\tmake\n- \tx\n\t\nend\n"),
        ("\n\t\n-\tx\n\t# note", ["x"]),
    ],
)
def test_values_follow_the_core_schema_of_yaml_1_2(written, value):
    assert json.dumps(value_of(f"key: {written}\n")) == json.dumps({"key": value})


def test_scalar_keys_stay_as_they_were_written():
    assert list(value_of("1: a\n01: b\ntrue: c\n~: d\n.inf: e\n'<<': f")) == [
        "1",
        "01",
        "true",
        "~",
        ".inf",
        "<<",
    ]


def test_own_keys_beat_merged_ones_and_earlier_merges_beat_later_ones():
    document = read("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc:\n  x: 0\n  <<: [*a, *b]\n", "yaml")
    assert document.value["c"] == {"x": 0, "y": 1, "z": 2}
    assert [document.line(("c", key)) for key in "xyz"] == [4, 1, 2]


def test_an_alias_is_a_copy():
    value = value_of("a: &a [1]\nb: *a")
    value["a"].append(2)
    assert value["b"] == [1]


@pytest.mark.parametrize(
    ("lines", "line", "cause"),
    [
        ("b: Note: this", 2, 'contains ": "'),
        ("b: ends with:", 2, 'contains ": "'),
        ("b: x\n  c: y", 3, "continues the value above"),
        ("b:\n\tc: 1", 3, "tab"),
        ("b:\n  c: 1\n \td: 1", 4, "tab"),
        ("b:\n    c: 1\n  d: 2", 4, "does not line up"),
        ("just prose\nb: 1", 2, 'not "key: value"'),
        ("b: `code`", 2, 'cannot start with "`"'),
        ("b: @name", 2, 'cannot start with "@"'),
        ("b: **bold**", 2, 'cannot start with "*"'),
        ("b: *word", 2, "alias with no anchor"),
        ("b: > quoted", 2, 'cannot start with ">"'),
        ("b: - x", 2, "list item"),
        ('b: "x" and more', 2, "more text follows"),
        ("b: [P3] batch", 2, "more text follows"),
        ('b: "C:\\dir"', 2, "backslash"),
        ('b: "never closed\nc: 1', 2, "never closes"),
        ('b: "swallows\nc: the next key"', 3, "closing quote is missing"),
        ("b: [x,\ny]", 3, "still inside brackets"),
        ("b: [x, y", 2, "cut off"),
        ('b: "x"# note', 2, "needs a space"),
        ("b: &an:chor x", 2, "anchor name"),
        ("b: {{name}}", 2, "key must be text"),
        ("b: &b [*b]", 2, "its own anchor"),
        ("b: !important x", 2, "tag"),
        ("b: !!binary aGk=", 2, "tag"),
        ("b: !!int x", 2, "tag !!int"),
        ("b: .NaN", 2, "not a number"),
        ("b: 12e4567", 2, "put it in quotes"),
        ('b: "\\ud83d"', 2, "surrogate"),
        ("b: \x1b[31m", 2, "control character"),
        ("b: \x9b", 2, "control character"),
        ("<<: 3", 2, "merge key"),
        ("b: 1\n'a': 2", 3, "on line 1 and again on line 3"),
        ("---\nb: 1", 2, "second YAML document"),
    ],
)
def test_each_slip_is_named_at_its_line(lines, line, cause):
    problem = refusal(f"a: 1\n{lines}\n", "yaml")
    assert cause in problem.message
    assert problem.line == line


@pytest.mark.parametrize("written", ["fixed issue #42", "see PR # 7", "#fff"])
def test_a_hash_that_cuts_a_value_short_is_warned_about(written):
    [warning] = read(f"list:\n  - note: {written}\n", "yaml").warnings()
    assert (warning.code, warning.pointer, warning.line) == ("comment-cuts-value", "/list/0/note", 2)


@pytest.mark.parametrize(
    "written", ["clean  # or blocked", "'issue #42'", "a#b", "3 #three", "|\n  issue #42"]
)
def test_an_ordinary_comment_or_a_harmless_hash_is_not(written):
    assert read(f"note: {written}\n", "yaml").warnings() == []


@pytest.mark.parametrize(
    "written", ["no", "on", "Y", "010", "08", "0o7", "1:30", "1_000", "1e3", "2030-01-02", "0b_"]
)
def test_scalars_that_yaml_1_1_reads_otherwise_are_found(written):
    assert [warning.pointer for warning in version_warnings(read(f"a: [x, {written}]", "yaml"))] == ["/a/1"]


def test_scalars_that_both_versions_read_alike_are_not():
    text = "a: ['no', 7, 007, 0x1F, 1.5, 1.0e+3, true, null, 1.2.3, none]\n1: x\nb: |\n  no\n"
    assert list(version_warnings(read(text, "yaml"))) == []


def test_a_key_can_differ_between_versions_too():
    [warning] = version_warnings(read("a: 1\non: push", "yaml"))
    assert (warning.line, warning.column) == (2, 1)


def test_a_control_character_is_explained_beside_a_tab_too():
    assert "control character" in refusal("log: |\n  \x1b[31mFAIL\tcart\n", "yaml").message


@pytest.mark.parametrize(
    "text",
    [
        "# a\n\ufeffa: 1\nb: |+\n  x\n",
        "# a\n\ufeff# b\n\n\ufeff\ufeff---\na: 1\nb: |+\n  x\n",
        "# a\n\ufeff%YAML 1.2\n---\na: 1\nb: |+\n  x\n",
        "a: 1\nb: |+\n  x\n\ufeff",
        "a: 1\nb: |+\n  x\n...\n\ufeff# end\n",
        "```yaml\n\ufeffa: 1\nb: |+\n  x\n```",
    ],
)
def test_a_byte_order_mark_may_stand_before_or_after_the_document(text):
    document = read(text, "yaml")
    assert document.value == {"a": 1, "b": "x\n"}
    assert document.written(("a",)) == "1"


def test_a_byte_order_mark_in_quotes_is_text_and_one_before_a_second_document_does_not_hide_it():
    assert read('a: "\ufeffx"', "yaml").value == {"a": "\ufeffx"}
    assert refusal("a: 1\n\ufeff---\nb: 2\n", "yaml").code == "several-documents"


def test_the_gate_exits_2_if_a_schema_needs_libyaml(tmp_path):
    (tmp_path / "registry.yaml").write_text("format: 1\nversion: 1.0.0\nschemas:\n  s:\n    file: s.yaml\n")
    (tmp_path / "s.yaml").write_text("type: &anchor object\n")
    program = "import sys; sys.modules['yaml._yaml'] = None; from returnkit.cli import main; sys.exit(main())"
    command = [sys.executable, "-c", program, "gate", "--registry", str(tmp_path)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, "s.yaml: error: this cannot be read as YAML" in done.stdout) == (2, True)


def test_a_pyyaml_without_libyaml_is_a_clear_error(tmp_path):
    (tmp_path / "r.yaml").write_text("a: &anchor 1\n")
    program = "import sys; sys.modules['yaml._yaml'] = None; from returnkit.cli import main; sys.exit(main())"
    for command in ("validate", "extract"):
        done = subprocess.run(
            [sys.executable, "-c", program, command, "r.yaml"],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            check=False,
        )
        assert (done.returncode, done.stdout) == (2, "")
        assert "built without libyaml" in done.stderr
