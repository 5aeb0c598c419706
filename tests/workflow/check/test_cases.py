"""Each case in `cases/` is a script. A line that must be reported ends in `#!` and its codes."""

import re
import textwrap
from pathlib import Path

import pytest
from support import write

from returnkit.workflow.check import check_scripts

FOLDER = Path(__file__).parent / "cases"
IMPORTS = """\
import asyncio, contextlib, copy, json, logging, random, re, sys, time
from returnkit.workflow import agent, log, parallel, phase, pipeline, run, step
"""
START = """\
async def main(paths, flag):
    r = await agent("Probe.", "probe", label="probe")
"""


def cases():
    for path in sorted(FOLDER.glob("*.txt")):
        shared, *parts = re.split(r"^--- (.*)\n", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
        for title, code in zip(parts[::2], parts[1::2], strict=True):
            yield pytest.param(as_script(shared, code), id=f"{path.stem}: {title}")


def as_script(shared, code):
    """A case with no function `main` is the rest of one, and a case that imports the workflow is complete."""
    if "import" in code and "returnkit" in code:
        return code
    return IMPORTS + shared + (code if "def main(" in code else START + textwrap.indent(code, "    "))


@pytest.mark.parametrize("script", list(cases()))
def test_just_the_marked_lines_are_reported(script, cli):
    if "probe_types" in script:
        write("probe_types.py", cli("export", "probe", "--as", "python").out)
    write("flow.py", script)
    lines = enumerate(script.splitlines(), 1)
    expected = [(number, code) for number, line in lines for code in line.partition("#!")[2].split()]
    problems = check_scripts(["flow.py"], None).problems
    found = [(problem.line, problem.code) for problem in problems]
    assert sorted(found) == sorted(expected), "\n".join(map(str, problems))
