"""Runs each page from top to bottom: the tutorial in an empty folder, the others in a small clone.

A `console` or `pycon` block is run, and its output compared. A block with a `title` is written to that file, or
applied to it if it is a `diff`.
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
TUTORIAL = ROOT / "docs" / "getting-started.md"

INSTALLS_FROM_AN_INDEX = re.compile(
    r"""
    \b((pip3?|pipx|uv|uv\ tool|poetry|conda)\ (install|add)|uvx|(pipx|uv\ tool)\ run)  # an installer,
    (\ +[^\s`&;|]+)*?\ +["']?returnkit(?![\w/-])  # with the bare name among its arguments;
    | \breturnkit(\[[\w,]+\]|[=~>]=)  # or a requirement with extras or a version
    """,
    re.VERBOSE,
)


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


def clone_the_data():
    """Fill the working folder with what the examples use from a clone, as one commit."""
    for folder in ("schemas", "fixtures", "examples"):
        shutil.copytree(ROOT / folder, folder)
    shutil.copy(ROOT / "CHANGELOG.md", ".")
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Release"]):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


@pytest.mark.skipif(os.name != "posix", reason="the examples are for a POSIX shell")
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if {"console", "pycon"} & {block.info for block in blocks(page)}],
    ids=lambda p: p.name,
)
def test_the_examples_give_the_output_shown(page, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path_factory.mktemp("notes")))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    if page != TUTORIAL:
        clone_the_data()
    names = {}
    for block in blocks(page):
        if block.info == "console":
            run_console(block.content)
        elif block.info == "pycon":
            run_python(block.content, names)
        elif title := re.search(r'title="(.*)"', block.info):
            (apply_diff if block.info.startswith("diff") else write)(title[1], block.content)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_example_with_a_prompt_is_run(page):
    prompted = [block for block in blocks(page) if re.search(r"^(\$|>>>) ", block.content, re.MULTILINE)]
    assert prompted == [block for block in blocks(page) if block.info in ("console", "pycon")]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_page_installs_returnkit_from_an_index(page):
    assert not INSTALLS_FROM_AN_INDEX.search(page.read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("command", "from_an_index"),
    [
        ("pip install returnkit", True),
        ("pip install -q --upgrade 'returnkit'", True),
        ("pip install -c constraints.txt pytest returnkit", True),
        ('dependencies = ["returnkit[pydantic]"]', True),
        ("returnkit==0.1.0", True),
        ("uv add returnkit", True),
        ("uvx returnkit gate", True),
        ("pipx run returnkit gate", True),
        ("pip install ./returnkit", False),
        ("pip install git+https://github.com/OWNER/returnkit@REF", False),
        ("pip install -e . && returnkit gate", False),
    ],
)
def test_an_install_from_an_index_is_recognised(command, from_an_index):
    assert bool(INSTALLS_FROM_AN_INDEX.search(command)) == from_an_index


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
