"""Runs the manual's recipes for other programs, from top to bottom, with the packages that they install.

A block with a `title` is written to that file. An `sh` block is run, and must succeed. What it prints must be
the `text` block that follows it, if there is one.
"""

import json
import os
import re
import shutil
import sys
from pathlib import Path

from integration.tools import NPM, run, unavailable
from markdown_it import MarkdownIt
from support import ROOT, write

PAGE = ROOT / "docs/export.md"
SECTION = "Use the schemas without returnkit"
LOCK = NPM / "recipes/package-lock.json"


def recipe_blocks():
    """Yield the code blocks under the heading `SECTION`."""
    tokens, section = MarkdownIt().parse(PAGE.read_text(encoding="utf-8")), None
    for index, token in enumerate(tokens):
        if token.type == "heading_open" and token.tag == "h2":
            section = tokens[index + 1].content
        elif token.type == "fence" and section == SECTION:
            yield token


def locked_versions(lock):
    return {
        (path, entry["version"]) for path, entry in json.loads(lock.read_bytes())["packages"].items() if path
    }


def test_the_recipes_work_as_shown(node, tmp_path, monkeypatch):
    if sys.version_info < (3, 11):
        unavailable("a recipe installs datamodel-code-generator, which needs Python 3.11")
    # The recipes must work with what they install, not with what this machine happens to have.
    for name in ("NODE_PATH", "PYTHONPATH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("RETURNKIT_REGISTRY", str(ROOT / "schemas"))
    write("package.json", {})  # or npm would install into a project further up

    printed = None
    for block in recipe_blocks():
        place = f"{PAGE.name}:{block.map[0] + 1}"
        if title := re.search(r'title="(.*)"', block.info):
            write(title[1], block.content)
        elif block.info == "sh":
            # npm takes its versions from the lock file, and removes from it what is not installed yet.
            lock = Path(shutil.copy(LOCK, tmp_path))
            printed = run("bash", "-euo", "pipefail", "-c", block.content)
            assert locked_versions(lock) <= locked_versions(LOCK), (
                f"{place} installs what {LOCK} does not pin"
            )
        else:
            assert block.info == "text", f"{place}: this block would never be run"
            assert printed == block.content, place
    assert printed is not None, f"{PAGE.name} has no recipes under {SECTION!r}"
