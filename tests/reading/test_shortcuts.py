"""Each shortcut either gives up or gives exactly what the full path gives."""

import json
import random

import pytest
from support import ROOT

from returnkit.problems import UnreadableError
from returnkit.reading.fences import Fence, FenceScanner
from returnkit.reading.source import Source
from returnkit.reading.yaml.builder import build_document
from returnkit.reading.yaml.reader import read_yaml
from returnkit.reading.yaml.shortcut import read_simple_yaml
from returnkit.values import members

SEED, ROUNDS = 1, 6000

KEYS = ["a", "b", "c", "next-action", "1", "true", "é", "x.y/z", "_"]
SCALARS = r"""word; two words; it's; a "b"; a:b; a#b; a, [b] {c}; what? - so; é 東京 😀; a\b; <<; =; 0; -7; 007; 1.5
1e3; 0x1F; 0o7; 1_0; .5; +1; ~; null; True; no; 2031-04-09; ""; "a: #b"; "\" \\ \n"; ''; 'it''s \'; []; {}; [a,]
[a, b (c), ./d, -1, it's]; {a: 1, b c: [true, 'c']}""".replace("\n", "; ").split("; ")
RARE_SCALARS = ["9007199254740993", ".inf", "&x a", "*x", "!!str 1", r'"\ud800"', "{a: 1, a: 2}", "a #1"]
LINES = ["text", "", "", " ", "   ", "  deeper", "# no comment", "a: b", "- c", "end "]
NOISE = [*" \n\n\t:#-?|>'\"[]{},&*!%@`\\\x85\xa0\ufeff", ": ", " #", "- ", "  ", "\n  ", "---\n", "...\n"]


def random_block(generator, indent, depth, is_list=False):
    text, pad = "", " " * indent
    for key in generator.sample(KEYS, generator.randint(1, 3)):
        text += generator.choice(["", "", "", "", "", "\n", "  \n", "# note\n", "      #1\n"])
        lead, roll = pad + ("-" if is_list else f"{key}:"), generator.random()
        remark = generator.choice(["", "", "", "", " ", "  # why", " #"])
        if roll < 0.3 and depth and is_list:
            text += f"{lead} {random_block(generator, indent + 2, depth - 1).lstrip(' ')}"
        elif roll < 0.3 and depth:
            holds_a_list = generator.random() < 0.5
            step = generator.choice([0, 2, 2] if holds_a_list else [1, 2, 4])
            text += f"{lead}{remark}\n{random_block(generator, indent + step, depth - 1, holds_a_list)}"
        elif roll < 0.45:
            margin = pad + " " * generator.randint(1, 3)
            later = [generator.choice([margin, margin, ""]) + generator.choice(LINES) for _ in range(2)]
            lines = [margin + "first", *later]
            text += "\n".join([f"{lead} {generator.choice(['|', '|-', '>', '>-'])}", *lines, ""])
        else:
            text += f"{lead} {generator.choice(RARE_SCALARS if roll > 0.99 else [*SCALARS, ''])}{remark}\n"
    return text


def random_yaml(generator):
    text = random_block(generator, 0, 3)
    for _ in range(generator.choice([0, 0, 1, 1, 2])):
        at = generator.randrange(len(text) + 1)
        text = text[:at] + generator.choice([*NOISE, *[""] * 9]) + text[at + generator.randrange(2) :]
    return text


def assert_as_the_full_reader(text, value):
    document = build_document(Source(repr(text), text).block())
    assert (json.dumps(value), []) == (json.dumps(document.value), document.value_warnings), text
    shortcut, pending = read_yaml(document.block), [((), value)]
    for steps, part in pending:
        pending += (((*steps, step), member) for step, member in members(part))
        assert shortcut.spans(steps) == document.spans(steps), (text, steps)


def test_simple_yaml_is_read_as_the_full_reader_reads_it():
    generator, taken = random.Random(SEED), 0
    for _ in range(ROUNDS):
        text = random_yaml(generator)
        if (value := read_simple_yaml(text)) is not None:
            assert_as_the_full_reader(text, value)
            taken += 1
    assert ROUNDS / 4 < taken < ROUNDS * 3 / 4


@pytest.mark.parametrize("path", ["schemas/registry.yaml", "fixtures/probe-valid.yaml"])
def test_the_files_that_every_check_reads_are_simple(path):
    text = (ROOT / path).read_text(encoding="utf-8")
    assert_as_the_full_reader(text, read_simple_yaml(text))


@pytest.mark.parametrize(
    "text", ["".join(f"{' ' * n}a:\n" for n in range(130)), "a: " + "[" * 130 + "]" * 130]
)
def test_the_depth_limit_is_left_to_the_full_reader(text):
    assert read_simple_yaml(text) is None


PREFIXES = [*[""] * 12, " ", "  ", "    ", "\t", "> ", "- ", "1. "]
MARKDOWN = ["", "text", "a `b`", "key: |", "- >", "# h", "---", "<!--", "-->", "~~~"]
MARKDOWN += ["````", "``` ", "a ```", "```a`"]
MARKDOWN += ["```", "```yaml", "```sh\nls\n```", "```json\n{}\n```"] * 3


def fences_or_fault(parts):
    found = []
    try:
        found.extend(part for part in parts if isinstance(part, Fence))
    except UnreadableError as error:
        found.append(error.problem)
    return found


def test_fences_at_the_margin_are_those_of_the_full_scan():
    generator, taken = random.Random(SEED), 0
    for _ in range(ROUNDS):
        lines = [
            generator.choice(PREFIXES) + generator.choice(MARKDOWN) for _ in range(generator.randint(1, 7))
        ]
        if generator.random() < 0.02:
            lines.insert(generator.randrange(len(lines)), ">" * 129)
        block = Source("r", "\n".join(lines) + generator.choice(["", "\n"])).block()
        assert fences_or_fault(FenceScanner(block).fences()) == fences_or_fault(
            FenceScanner(block).parts()
        ), lines
        taken += FenceScanner(block)._fence_at_the_margin() is not None
    assert taken > ROUNDS / 8
