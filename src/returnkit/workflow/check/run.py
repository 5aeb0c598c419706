"""Checks scripts: finds the files, and runs each check on them."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from returnkit.problems import Problem, UnreadableError, UnusableError, in_file_order
from returnkit.reading.files import read_bytes, walk
from returnkit.registry.catalog import catalog_for
from returnkit.results import CheckResult
from returnkit.text import printable
from returnkit.workflow.check.awaiting import check_calls
from returnkit.workflow.check.clock import check_clock
from returnkit.workflow.check.script import CODES, Script
from returnkit.workflow.check.shapes import Shapes
from returnkit.workflow.check.statements import check_results


@dataclass(frozen=True, kw_only=True, repr=False)
class ScriptsResult(CheckResult):
    files: tuple[str, ...] = ()
    """The scripts that were checked."""
    complete: bool = True
    """False if a file or a folder could not be read."""


def check_scripts(
    paths: Sequence[str], registry: str | None, *, strict: bool = False, follow_imports: bool = False
) -> ScriptsResult:
    """Check workflow scripts without running them. A folder stands for the scripts below it.

    With `follow_imports`, the workflows that they import from their own folders are checked too.
    Raises `UnusableError` if the map cannot be read.
    """
    if registry is not None:
        catalog_for(registry, None)
    shapes, problems, files, seen, complete = Shapes(registry), [], [], set(), True
    pending = [(found, found == path) for path in paths for found in _scripts_at(path)]
    for path, is_named in pending:
        if isinstance(path, Problem):
            problems.append(path)
            complete = False
        elif (real := os.path.realpath(path)) not in seen:
            try:
                script = Script(path)
            except UnreadableError as error:
                problems.append(error.problem)
                complete &= error.problem.code not in ("missing", "io")
                continue
            if is_named or script.names.uses_workflow:
                seen.add(real)
                files.append(path)
                problems += script.without_ignored(_problems_in(script, shapes))
                pending += ((one, False) for one in _imported_by(script) if follow_imports)
    return ScriptsResult(
        problems=tuple(in_file_order(problems)), strict=strict, files=tuple(files), complete=complete
    )


def _problems_in(script: Script, shapes: Shapes) -> Iterator[Problem]:
    try:
        yield from check_clock(script)
        yield from check_calls(script)
        yield from check_results(script, shapes)
    except UnusableError:
        raise
    except Exception as error:  # noqa: BLE001 - a fault of the check must not keep a script from running
        cause = "is nested too deeply to follow"
        if not isinstance(error, RecursionError):
            cause = f"met an internal error ({printable(repr(error))})"
        message = f"this script {cause}, so it was only partly checked"
        yield Problem(level=CODES["unchecked"], code="unchecked", file=script.path, message=message)


def _scripts_at(path: str) -> list[str | Problem]:
    if not os.path.isdir(path):
        return [path]
    found = [one for one in walk(path) if isinstance(one, Problem) or _may_be_a_workflow(one)]
    message = "no Python file in this folder imports returnkit.workflow"
    return found or [Problem(code="missing", file=path, message=message)]


def _imported_by(script: Script) -> Iterator[str]:
    for name in script.names.imports():
        for module in (name, name.rpartition(".")[0]):
            if module and (path := script.sibling(module)) and _may_be_a_workflow(path):
                yield path


def _may_be_a_workflow(path: str) -> bool:
    """A quick test, so that unrelated files are not parsed, and their syntax errors are not reported."""
    if not path.endswith(".py") or "site-packages" in path.split(os.sep):
        return False
    try:
        content = read_bytes(path, path)
    except UnreadableError:
        return True  # it is reported when it is read again
    return b"returnkit" in content and b"workflow" in content
