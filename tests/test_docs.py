"""Runs each page from top to bottom in a copy of the checkout's data.

A `console` or `pycon` block is run, and its output compared. A block with a `title` is written to that file.
"""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from support import ROOT, edit, write

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return [token for token in MarkdownIt().parse(page.read_text(encoding="utf-8")) if token.type == "fence"]


def run_console(text):
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for command, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
        run = subprocess.run(command, shell=True, env=environment, capture_output=True, encoding="utf-8")
        actual = run.stdout + run.stderr
        assert doctest.OutputChecker().check_output(expected, actual, doctest.ELLIPSIS), (
            f"{command}\n{actual}"
        )


def run_python(text, names):
    test = doctest.DocTestParser().get_doctest(text, names, "page", None, 0)
    assert doctest.DocTestRunner().run(test, clear_globs=False).failed == 0
    names.update(test.globs)


def apply_diff(path, text):
    for hunk in text.split("@@\n"):
        old, new = ("".join(line[1:] for line in hunk.splitlines(True) if line[0] != other) for other in "+-")
        edit(path, old, new)


@pytest.mark.skipif(os.name != "posix", reason="the examples are for a POSIX shell")
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if {"console", "pycon"} & {block.info for block in blocks(page)}],
    ids=lambda p: p.name,
)
def test_the_examples_give_the_output_shown(page):
    for folder in ("schemas", "fixtures", "examples"):
        shutil.copytree(ROOT / folder, folder)
    names = {}
    for block in blocks(page):
        if block.info == "console":
            run_console(block.content)
        elif block.info == "pycon":
            run_python(block.content, names)
        elif title := re.search(r'title="(.*)"', block.info):
            (apply_diff if block.info.startswith("diff") else write)(title[1], block.content)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


def test_each_example_report_is_as_good_or_bad_as_its_name_says(builtin):
    outcomes = {path.stem: builtin.validate_file(path).outcome for path in (ROOT / "examples").glob("*.*")}
    endings = {"bad": "invalid", "unreadable": "unreadable"}
    assert outcomes == {stem: endings.get(stem.rpartition("-")[2], "valid") for stem in outcomes}
    assert len(set(outcomes.values())) == 3
