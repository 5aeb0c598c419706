import random
import re

from markdown_it import MarkdownIt

from returnkit.reading.fences import HEADER, FenceScanner
from returnkit.reading.source import Source

PREFIXES = ["", "", "", "", " ", "  ", "   ", "    ", "> ", ">", "- ", "-  ", "* ", "1. ", "2) ", "-     "]
CONTENTS = [
    "",
    "",
    "text",
    "text",
    "```",
    "```",
    "```json",
    "````",
    "~~~",
    "~~~ a`b",
    "``` a`b",
    "# h",
    "---",
    "===",
    "-",
]


def random_markdown(generator):
    def line():
        return (
            "".join(generator.choices(PREFIXES, k=generator.randint(0, 2)))
            + generator.choice(CONTENTS)
            + "\n"
        )

    return "".join(line() for _ in range(generator.randint(1, 8)))


def our_fences(text):
    block = Source("r", text).block()
    return [
        (block.line(fence.start), fence.info, fence.content.text) for fence in FenceScanner(block).fences()
    ]


def test_fences_are_those_of_markdown_it():
    parser, generator, seen = MarkdownIt("commonmark"), random.Random(1), 0
    for _ in range(4000):
        text = random_markdown(generator)
        if re.search(" {4}>", text):
            continue  # markdown-it lets an over-indented marker continue a quote; the specification does not
        if HEADER.search(text):
            continue  # "- >" opens a YAML block scalar
        tokens = [token for token in parser.parse(text) if token.type == "fence"]
        assert our_fences(text) == [
            (token.map[0] + 1, token.info.strip(), token.content) for token in tokens
        ], text
        seen += len(tokens)
    assert seen > 2000


def test_tabs_indent_a_list_item_and_stay_in_its_content():
    assert our_fences("-\t```\n\ta\n\t\tb\n\t```\n") == [(1, "", "a\n\tb\n")]
