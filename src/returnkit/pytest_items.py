"""A registry as pytest tests: one for each fixture and case, and one for all else that the gate checks."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pytest

from returnkit.gate.run import run_gate
from returnkit.output.text import TextRenderer
from returnkit.problems import Problem, UnusableError, has_errors
from returnkit.registry.catalog import Catalog


class RegistryFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        try:
            report = run_gate(Catalog(str(self.path)))
        except UnusableError as error:
            yield Check.from_parent(self, name="registry", problems=error.problems)
            return
        of_fixtures = {problem for run in report.runs for problem in run.problems}
        yield Check.from_parent(
            self, name="registry", problems=[p for p in report.problems if p not in of_fixtures]
        )
        for run in report.runs:
            folder, name = os.path.split(run.fixture.path)
            name = name if name.startswith(run.fixture.schema) else f"{os.path.basename(folder)}/{name}"
            name += "" if run.fixture.case is None else f"[{run.fixture.case}]"
            if run.fixture.schema in report.usable or has_errors(run.problems):
                yield Check.from_parent(self, name=name, problems=run.problems)
            else:
                item = Check.from_parent(self, name=name, problems=[])
                item.add_marker(
                    pytest.mark.skip(reason="its schema is unusable; see the test named registry")
                )
                yield item


class Check(pytest.Item):
    def __init__(self, *, problems: Sequence[Problem], **arguments: Any) -> None:
        super().__init__(**arguments)
        self._problems = problems

    def runtest(self) -> None:
        if has_errors(self._problems):
            lines = (TextRenderer().problem(problem, with_code=True) for problem in self._problems)
            pytest.fail("\n".join(lines), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name
