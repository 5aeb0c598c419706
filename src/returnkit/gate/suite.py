"""Running every fixture against every schema."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from returnkit.gate.cases import (
    Expectation,
    base_names,
    expectations_in,
    has_no_cases,
    malformed_expectations,
    read_cases,
    reason_problems,
)
from returnkit.problems import Problem, UnreadableError
from returnkit.reading.document import Document
from returnkit.reading.json_text import read_json
from returnkit.reading.report import read_document, syntax_of
from returnkit.reading.source import Source
from returnkit.reading.yaml.versions import version_warnings
from returnkit.registry.fixtures import Fixture
from returnkit.schema.patterns import PatternLimitError
from returnkit.schema.schema import Schema
from returnkit.text import quote
from returnkit.validation.contract import Contract
from returnkit.validation.engine import Engine
from returnkit.validation.second_opinion import NoVerdictError, SecondOpinion

_VALIDATORS = ("jsonschema-rs", "python-jsonschema")


class Judges:
    """Both validators, for one schema. Raises `UnusableError` if it is unsound."""

    def __init__(self, schema: Schema) -> None:
        self.contract = Contract(schema)

    @cached_property
    def _pair(self) -> tuple[Engine, SecondOpinion]:
        return Engine(self.contract.schema, formats=False), SecondOpinion(self.contract.schema)

    def accepts(self, document: Document) -> bool:
        with suppress(UnreadableError):
            return self.contract.accepts(document)
        return False

    def disagreement(self, document: Document) -> Iterator[Problem]:
        try:
            first, second = (judge.accepts(document.value) for judge in self._pair)
        except (NoVerdictError, PatternLimitError) as error:
            message = f"python-jsonschema cannot judge this fixture, so its users cannot either: {quote(str(error))}"
            yield document.problem("no-second-verdict", message, level="warning")
            return
        if first != second:
            accepting, rejecting = _VALIDATORS if first else reversed(_VALIDATORS)
            message = (
                f"{accepting} accepts this fixture and {rejecting} rejects it, so consumers would disagree too\n"
                "a fractional multipleOf is the usual cause"
            )
            yield document.problem("validators-disagree", message)


@dataclass(frozen=True, slots=True)
class FixtureRun:
    fixture: Fixture
    problems: list[Problem]
    was_read: bool = False
    """Whether there was a document to judge. The fields below say nothing otherwise."""
    value: Any = None
    accepted_by: Sequence[str] = ()
    stated: Sequence[str] = ()
    """The reasons for failing that the fixture states."""


def run_fixtures(fixtures: Sequence[Fixture], judges: Mapping[str, Judges]) -> list[FixtureRun]:
    """One run for each fixture and each case. `judges` lacks the schemas that are unusable."""
    runs: list[FixtureRun] = []
    # Cases come last, since they start from the others.
    for fixture in sorted(fixtures, key=lambda fixture: fixture.kind == "cases"):
        try:
            if fixture.kind == "cases":
                runs += _run_cases(fixture, _bases(fixture.schema, runs), judges)
            else:
                runs.append(_run_file(fixture, judges))
        except UnreadableError as error:
            message = f"this fixture cannot be read: {error.problem.message}"
            problem = error.problem._replace(code="unreadable-fixture", message=message)
            runs.append(FixtureRun(fixture, [problem]))
    return runs


def document_of(value: Any, name: str) -> Document:
    return read_json(Source(name, json.dumps(value)).block())


def _reading_warnings(document: Document) -> list[Problem]:
    return [*document.warnings(), *version_warnings(document)]


def _run_file(fixture: Fixture, judges: Mapping[str, Judges]) -> FixtureRun:
    source = fixture.read()
    document = read_document(source, syntax_of(fixture.path))
    run = _run(fixture, document, expectations_in(source), judges)
    return replace(run, problems=run.problems + _reading_warnings(document))


def _bases(schema: str, runs: Sequence[FixtureRun]) -> dict[str, Any]:
    """What each fixture file of a schema holds, by the names that a case may call it."""
    files = (run for run in runs if run.was_read and run.fixture.case is None)
    values = {run.fixture.path: run.value for run in files if run.fixture.schema == schema}
    return {name: values[path] for name, path in base_names(list(values)).items()}


def _run_cases(file: Fixture, bases: Mapping[str, Any], judges: Mapping[str, Judges]) -> list[FixtureRun]:
    """A run for each case, and one for the file itself if anything is wrong with that."""
    source = file.read()
    if has_no_cases(source.text):
        return []
    cases = read_document(source, "yaml")
    runs, of_file = [], _reading_warnings(cases)
    for case in read_cases(cases, bases):
        if isinstance(case, Problem):
            of_file.append(case)
            continue
        fixture = replace(file, kind="invalid" if case.expectations else "valid", case=case.name)
        run = _run(fixture, document_of(case.value, ""), case.expectations, judges)
        runs.append(replace(run, problems=[_at_case(problem, cases, case.name) for problem in run.problems]))
    if of_file:
        runs.append(FixtureRun(file, of_file))
    return runs


def _at_case(problem: Problem, cases: Document, name: str) -> Problem:
    """The edited document has no text of its own, so its problems are shown at the case."""
    message = re.sub(r"^this (\w+ )?fixture", r"this \1case", problem.message).replace(": # expect:", ":")
    if problem.file:  # it is about an expectation, which has a place in the file
        return problem._replace(message=message)
    message = re.sub(r" on line 1\b", "", message)
    return cases.problem(problem.code, message, (name,), level=problem.level, at_key=True)


def _run(
    fixture: Fixture, document: Document, expectations: Sequence[Expectation], judges: Mapping[str, Judges]
) -> FixtureRun:
    problems = malformed_expectations(expectations)
    if own := judges.get(fixture.schema):
        check = _check_valid if fixture.kind == "valid" else _check_invalid
        problems += [*check(own.contract, document, expectations), *own.disagreement(document)]
    accepted_by = [name for name, judge in judges.items() if judge.accepts(document)]
    stated = [line.text for line in expectations]
    return FixtureRun(
        fixture, problems, was_read=True, value=document.value, accepted_by=accepted_by, stated=stated
    )


def _check_valid(
    contract: Contract, document: Document, expectations: Sequence[Expectation]
) -> Iterator[Problem]:
    for line in expectations:
        yield line.problem("unmet-expectation", "a valid fixture cannot expect a failure; remove this line")
    for fault in contract.faults(document):
        problem = contract.problem(document, fault)
        message = f"this valid fixture fails: {problem.message}"
        yield problem._replace(code="valid-fixture-fails", message=message)


def _check_invalid(
    contract: Contract, document: Document, expectations: Sequence[Expectation]
) -> Iterator[Problem]:
    if faults := list(contract.faults(document)):
        yield from reason_problems(contract, document, faults, expectations)
    else:
        name = quote(contract.schema.name)
        message = f"this invalid fixture passes {name}; break it, or tighten the schema"
        yield document.problem("invalid-fixture-passes", message)
