"""Running every fixture against every schema."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from returnkit.gate.cases import base_names, has_no_cases, read_cases
from returnkit.gate.expectations import Expectation, expectations_in, malformed_expectations, reason_problems
from returnkit.gate.fixtures import Fixture
from returnkit.phrases import quote
from returnkit.problems import Problem, UnreadableError
from returnkit.reading.decoding import decode
from returnkit.reading.document import Document
from returnkit.reading.files import read_bytes
from returnkit.reading.json_text import read_json
from returnkit.reading.report import read_document, syntax_of
from returnkit.reading.source import Source
from returnkit.reading.yaml_versions import version_warnings
from returnkit.registry.schema import Schema
from returnkit.validation.contract import Contract
from returnkit.validation.engine import Engine
from returnkit.validation.patterns import PatternLimitError
from returnkit.validation.second_opinion import NoVerdictError, SecondOpinion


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
            accepting, rejecting = ("jsonschema-rs", "python-jsonschema")[:: 1 if first else -1]
            message = (
                f"{accepting} accepts this fixture and {rejecting} rejects it, so consumers would disagree too\n"
                "a fractional multipleOf is the usual cause"
            )
            yield document.problem("validators-disagree", message)


@dataclass(frozen=True, slots=True)
class FixtureRun:
    fixture: Fixture
    problems: list[Problem]
    accepted_by: list[str] | None = None
    """None if the fixture could not be read."""
    value: Any = None
    stated: Sequence[str] = ()


def run_fixtures(fixtures: Sequence[Fixture], judges: Mapping[str, Judges]) -> list[FixtureRun]:
    """One run for each fixture and each case. `judges` lacks the schemas that are unusable."""
    runs: list[FixtureRun] = []
    for fixture in sorted(fixtures, key=lambda fixture: fixture.kind == "cases"):
        try:
            source = decode(read_bytes(fixture.path, fixture.name), fixture.name)
            if fixture.kind != "cases":
                document = read_document(source, syntax_of(fixture.path))
                runs.append(_run(fixture, document, expectations_in(source), judges))
                runs[-1].problems.extend(_reading_warnings(document))
            elif not has_no_cases(source.text):
                runs += list(_run_cases(fixture, read_document(source, "yaml"), runs, judges))
        except UnreadableError as error:
            message = f"this fixture cannot be read: {error.problem.message}"
            runs.append(
                FixtureRun(fixture, [replace(error.problem, code="unreadable-fixture", message=message)])
            )
    return runs


def document_of(value: Any, name: str) -> Document:
    return read_json(Source(name, json.dumps(value)).block())


def _reading_warnings(document: Document) -> list[Problem]:
    return [*document.warnings(), *version_warnings(document)]


def _run_cases(
    file: Fixture, cases: Document, runs: Sequence[FixtureRun], judges: Mapping[str, Judges]
) -> Iterator[FixtureRun]:
    readable = (run for run in runs if run.accepted_by is not None and run.fixture.case is None)
    values = {run.fixture.path: run.value for run in readable if run.fixture.schema == file.schema}
    of_file = _reading_warnings(cases)
    for case in read_cases(cases, {name: values[path] for name, path in base_names(list(values)).items()}):
        if isinstance(case, Problem):
            of_file.append(case)
            continue
        fixture = replace(file, kind="invalid" if case.expectations else "valid", case=case.name)
        run = _run(fixture, document_of(case.value, ""), case.expectations, judges)
        yield replace(run, problems=[_at_case(problem, cases, case.name) for problem in run.problems])
    if of_file:
        yield FixtureRun(file, of_file)


def _at_case(problem: Problem, cases: Document, name: str) -> Problem:
    """The edited document has no text of its own, so its problems are shown at the case."""
    message = re.sub(r"^this (\w+ )?fixture", r"this \1case", problem.message).replace(": # expect:", ":")
    if problem.file:
        return replace(problem, message=message)
    return cases.problem(
        problem.code, re.sub(r" on line 1\b", "", message), (name,), level=problem.level, at_key=True
    )


def _run(
    fixture: Fixture, document: Document, expectations: Sequence[Expectation], judges: Mapping[str, Judges]
) -> FixtureRun:
    problems = malformed_expectations(expectations)
    if own := judges.get(fixture.schema):
        check = _check_valid if fixture.kind == "valid" else _check_invalid
        problems += [*check(own.contract, document, expectations), *own.disagreement(document)]
    accepted_by = [name for name, judge in judges.items() if judge.accepts(document)]
    return FixtureRun(fixture, problems, accepted_by, document.value, [line.text for line in expectations])


def _check_valid(
    contract: Contract, document: Document, expectations: Sequence[Expectation]
) -> Iterator[Problem]:
    for line in expectations:
        yield line.problem("unmet-expectation", "a valid fixture cannot expect a failure; remove this line")
    for fault in contract.faults(document):
        problem = contract.problem(document, fault)
        yield replace(
            problem, code="valid-fixture-fails", message=f"this valid fixture fails: {problem.message}"
        )


def _check_invalid(
    contract: Contract, document: Document, expectations: Sequence[Expectation]
) -> Iterator[Problem]:
    if faults := list(contract.faults(document)):
        yield from reason_problems(contract, document, faults, expectations)
    else:
        message = (
            f"this invalid fixture passes {quote(contract.schema.name)}; break it, or tighten the schema"
        )
        yield document.problem("invalid-fixture-passes", message)
