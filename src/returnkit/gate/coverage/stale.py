"""Generated cases and fixtures that no longer apply, because their schema has changed."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from returnkit.gate.cases import base_names
from returnkit.gate.coverage.case_file import CaseFile
from returnkit.gate.coverage.first_fixture import is_generated
from returnkit.gate.suite import FixtureRun
from returnkit.problems import Problem, UnusableError, has_errors
from returnkit.registry.fixtures import Fixture


class Stale(NamedTuple):
    fixtures: list[Fixture]
    cases: list[tuple[CaseFile, list[str]]]
    """Each file that has such cases, with their names."""

    @property
    def number(self) -> int:
        return len(self.fixtures) + sum(len(names) for _, names in self.cases)


def find_stale(runs: Sequence[FixtureRun]) -> Stale:
    """What was generated, has not been edited, and now fails.

    A case is left alone while its base is a person's fixture that fails: once that is fixed, the case may pass.
    """
    failing = [run for run in runs if has_errors(run.problems)]
    files = [run for run in failing if run.fixture.case is None and run.fixture.kind != "cases"]
    stale = Stale([run.fixture for run in files if is_generated(run)], [])
    errors: dict[tuple[str, str], list[Problem]] = {}
    for run in failing:
        if run.fixture.case is not None or run.fixture.kind == "cases":
            errors.setdefault((run.fixture.path, run.fixture.schema), []).extend(run.problems)
    for (path, schema), problems in errors.items():
        own = [run.fixture for run in files if run.fixture.schema == schema]
        to_fix = base_names([fixture.path for fixture in own if fixture not in stale.fixtures])
        to_remove = base_names([fixture.path for fixture in own if fixture in stale.fixtures])
        at_fault = {problem.line - 1 for problem in problems if problem.level == "error" and problem.line}
        with suppress(UnusableError):  # the file's own errors say why it cannot be read
            file = CaseFile(path, schema)
            names = [
                name
                for name, lines in file.generated.items()
                if file.base_of(name) in to_remove
                or (file.base_of(name) not in to_fix and not at_fault.isdisjoint(lines))
            ]
            if names:
                stale.cases.append((file, names))
    return stale


def remove_fixture(fixture: Fixture) -> None:
    """Raises `UnusableError`."""
    try:
        with suppress(FileNotFoundError):
            os.remove(fixture.path)
    except OSError as error:
        message = f"this fixture cannot be removed: {error.strerror}"
        raise UnusableError([Problem(code="io", file=fixture.name, message=message)]) from None
