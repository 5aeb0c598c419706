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
from returnkit.registry.fixtures import KINDS, Fixture

_UNUSABLE = "its schema is unusable; see the test named registry"


class RegistryFile(pytest.File):
    """A registry's map. Collecting it runs the gate once."""

    def collect(self) -> Iterator[pytest.Item]:
        try:
            report = run_gate(Catalog(str(self.path)))
        except UnusableError as error:
            yield self._check("registry", error.problems)
            return
        of_fixtures = {problem for run in report.runs for problem in run.problems}
        others = [problem for problem in report.problems if problem not in of_fixtures]
        yield self._check("registry", others)
        for run in report.runs:
            check = self._check(_test_name(run.fixture), run.problems)
            if run.fixture.schema not in report.usable and not has_errors(run.problems):
                check.add_marker(pytest.mark.skip(reason=_UNUSABLE))
            yield check

    def _check(self, name: str, problems: Sequence[Problem]) -> "Check":
        # Given as text, an id with brackets is parsed as --lf parses the ids that it has stored.
        return Check.from_parent(self, name=name, nodeid=f"{self.nodeid}::{name}", problems=problems)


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


def is_map(path: Path) -> bool:
    """Whether a file is a registry's map, even one with errors."""
    try:
        value = Catalog(str(path)).map.document.value
    except UnusableError:
        return False
    return isinstance(value, dict) and {"format", "schemas"} <= value.keys()


def _test_name(fixture: Fixture) -> str:
    folder, name = os.path.split(fixture.path)
    above, parent = os.path.split(folder)
    # Where folders name the schema or the kind, files of the same name may lie in several.
    if not name.startswith(fixture.schema) or parent in KINDS:
        name = f"{parent}/{name}"
        if parent in KINDS or os.path.basename(above) in KINDS:
            name = f"{os.path.basename(above)}/{name}"
    return name if fixture.case is None else f"{name}[{fixture.case}]"
