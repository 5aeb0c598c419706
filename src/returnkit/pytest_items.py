"""A registry as pytest tests: one for each fixture and case, and one for the rest of the gate."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pytest

from returnkit.gate.run import run_gate
from returnkit.output.text import TextRenderer
from returnkit.problems import Problem, UnusableError, has_errors
from returnkit.registry.catalog import Catalog
from returnkit.registry.fixtures import Fixture

_UNUSABLE = "its schema is unusable; see the test named registry"


class RegistryFile(pytest.File):
    """A registry's map. Collecting it runs the gate once."""

    def collect(self) -> Iterator[pytest.Item]:
        try:
            report = run_gate(Catalog(str(self.path)))
        except UnusableError as error:
            yield Check.from_parent(self, name="registry", problems=error.problems)
            return
        of_fixtures = {problem for run in report.runs for problem in run.problems}
        others = [problem for problem in report.problems if problem not in of_fixtures]
        yield Check.from_parent(self, name="registry", problems=others)
        for run in report.runs:
            check = Check.from_parent(self, name=_test_name(run.fixture), problems=run.problems)
            if run.fixture.schema not in report.usable and not has_errors(run.problems):
                check.add_marker(pytest.mark.skip(reason=_UNUSABLE))
            yield check


class Check(pytest.Item):
    """A test that fails if any of its problems is an error."""

    def __init__(self, *, problems: Sequence[Problem], **arguments: Any) -> None:
        super().__init__(**arguments)
        self._problems = problems

    def runtest(self) -> None:
        if has_errors(self._problems):
            lines = (TextRenderer().problem(problem, with_code=True) for problem in self._problems)
            pytest.fail("\n".join(lines), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


def _test_name(fixture: Fixture) -> str:
    folder, name = os.path.split(fixture.path)
    if not name.startswith(fixture.schema):  # in `<name>.fixtures`, only the folder names the schema
        name = f"{os.path.basename(folder)}/{name}"
    return name if fixture.case is None else f"{name}[{fixture.case}]"
