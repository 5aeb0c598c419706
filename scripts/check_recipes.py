#!/usr/bin/env python3
"""Run the recipes of the consumers' guide, from top to bottom, in a scratch folder.

A block with a `title` is written to that file. An `sh` block is run, and must succeed. What it prints must be
the `text` block that follows it, if there is one. Needs Node with npm, and the package registries.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parent.parent


def recipe_environment():
    """The recipes must work with what they install, not with what this machine happens to have."""
    environment = dict(os.environ)
    for name in ("NODE_PATH", "PYTHONPATH"):
        environment.pop(name, None)
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment["RETURNKIT_REGISTRY"] = str(ROOT / "schemas")
    return environment


def run_page(page, folder):
    """Return how many recipes ran. Exits at the first that fails."""
    environment = recipe_environment()
    (folder / "package.json").write_text("{}\n")  # or npm would install into a project further up
    recipes, printed = 0, None
    for block in MarkdownIt().parse(page.read_text(encoding="utf-8")):
        if block.type != "fence":
            continue
        place = f"{page.name}:{block.map[0] + 1}"
        if title := re.search(r'title="(.*)"', block.info):
            (folder / title[1]).write_text(block.content, encoding="utf-8")
        elif block.info == "sh":
            command = ["bash", "-euo", "pipefail", "-c", block.content]
            run = subprocess.run(command, cwd=folder, env=environment, capture_output=True, encoding="utf-8")
            if run.returncode:
                sys.exit(f"FAILED {place}: exit {run.returncode}\n{run.stdout}{run.stderr}")
            recipes, printed = recipes + 1, run.stdout
            print(f"ran {place}", flush=True)
        elif block.info != "text":
            sys.exit(f"FAILED {place}: this block would never be run")
        elif block.content != printed:
            sys.exit(f"FAILED {place}: the recipe printed\n{printed}")
    return recipes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", nargs="?", type=Path, default=ROOT / "docs" / "consumers.md")
    with tempfile.TemporaryDirectory() as folder:
        recipes = run_page(parser.parse_args().page, Path(folder))
    print(f"{recipes} recipes work as shown")
    return not recipes


if __name__ == "__main__":
    sys.exit(main())
