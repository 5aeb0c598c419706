"""Runs each fixture and case against its schema, with both validators."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from returnkit.gate.cases import (
    Expectation,
    Noun,
    base_names,
    expectations_in,
    has_no_cases,
    malformed_expectations,
    no_expectation,
    read_cases,
    reason_problems,
)
from returnkit.problems import Problem, UnreadableError
from returnkit.reading.document import Document
from returnkit.reading.python_value import read_value
from returnkit.reading.report import read_document, syntax_of
from returnkit.reading.yaml.versions import version_warnings
from returnkit.registry.fixtures import Fixture
from returnkit.schema.patterns import PatternLimitError
from returnkit.schema.schema import Schema
from returnkit.text import quote
from returnkit.validation.contract import Contract
from returnkit.validation.engine import Engine
from returnkit.validation.second_opinion import NoVerdictError, SecondOpinion

_VALIDATORS = ("jsonschema-rs", "python-jsonschema")


@lru_cache(
    maxsize=4
)  # a schema's fixtures run together, and keeping every pair would double the gate's memory
def _pair(schema: Schema) -> tuple[Engine, SecondOpinion]:
    return Engine(schema, formats=False), SecondOpinion(schema)


class Validators:
    """Both validators, for one schema. Raises `UnusableError` if the schema cannot be used."""

    def __init__(self, schema: Schema) -> None:
        self.contract = Contract(schema)

    def accepts(self, run: "FixtureRun") -> bool:
        """Whether the schema accepts a fixture, which may be another schema's."""
        try:
            return run.document is not None and self.contract.accepts(run.document)
        except UnreadableError:
            return False

    def disagreement(self, document: Document, noun: Noun) -> Iterator[Problem]:
        try:
            first, second = (validator.accepts(document.value) for validator in _pair(self.contract.schema))
        except (NoVerdictError, PatternLimitError) as error:
            message = (
                f"python-jsonschema gave no verdict on this {noun}: {quote(str(error))}\n"
                "only jsonschema-rs checked it; programs that use python-jsonschema may fail or stall on it"
            )
            yield document.problem("no-second-verdict", message, level="warning")
            return
        if first != second:
            accepting, rejecting = _VALIDATORS if first else reversed(_VALIDATORS)
            message = (
                f"{accepting} accepts this {noun} and {rejecting} rejects it, so consumers would disagree too\n"
                "a fractional multipleOf is the usual cause"
            )
            yield document.problem("validators-disagree", message)


@dataclass(frozen=True, slots=True)
class FixtureRun:
    fixture: Fixture
    problems: list[Problem]
    was_read: bool = False
    """Whether there was a document to validate. The fields below say nothing otherwise."""
    document: Document | None = None
    value: Any = None
    stated: Sequence[str] = ()
    """The reasons for failing that the fixture states."""


def run_fixtures(fixtures: Sequence[Fixture], validators: Mapping[str, Validators]) -> list[FixtureRun]:
    """One run for each fixture and each case. `validators` lacks the schemas that are unusable."""
    runs: list[FixtureRun] = []
    files: dict[str, list[FixtureRun]] = {}
    # Cases come last, since they start from the others.
    for fixture in sorted(fixtures, key=lambda fixture: fixture.kind == "cases"):
        try:
            if fixture.kind == "cases":
                runs += _run_cases(fixture, _bases(files.get(fixture.schema, ())), validators)
            else:
                runs.append(_run_file(fixture, validators))
                files.setdefault(fixture.schema, []).append(runs[-1])
        except UnreadableError as error:
            message = f"this fixture cannot be read: {error.problem.message}"
            problem = error.problem._replace(code="unreadable-fixture", message=message)
            runs.append(FixtureRun(fixture, [problem]))
    return runs


def document_of(value: Any, name: str) -> Document:
    """The document of a case. It has no text of its own, so its problems have no line."""
    return read_value(value, name, sys.maxsize)


def _reading_warnings(document: Document) -> list[Problem]:
    return [*document.warnings(), *version_warnings(document)]


def _run_file(fixture: Fixture, validators: Mapping[str, Validators]) -> FixtureRun:
    source = fixture.read()
    document = read_document(source, syntax_of(fixture.path))
    run = _run(fixture, document, expectations_in(source), validators)
    return replace(run, problems=run.problems + _reading_warnings(document))


def _bases(files: Sequence[FixtureRun]) -> dict[str, FixtureRun]:
    """A schema's fixture files, by the names that a case may call it."""
    runs = {run.fixture.path: run for run in files}
    return {name: runs[path] for name, path in base_names(list(runs)).items()}


def _run_cases(
    file: Fixture, bases: Mapping[str, FixtureRun], validators: Mapping[str, Validators]
) -> list[FixtureRun]:
    """A run for each case, and one for the file itself if anything is wrong with that."""
    source = file.read()
    if has_no_cases(source.text):
        return []
    cases = read_document(source, "yaml")
    runs, of_file = [], _reading_warnings(cases)
    for case in read_cases(cases, {name: run.value for name, run in bases.items()}):
        if isinstance(case, Problem):
            of_file.append(case)
            continue
        if case.unedited_base and case.expectations:
            of_base = bases[case.unedited_base].problems
            of_base[:] = [problem for problem in of_base if problem.code != "no-expectation"]
        fixture = replace(file, kind="invalid" if case.expectations else "valid", case=case.name)
        run = _run(fixture, document_of(case.value, source.name), case.expectations, validators)
        runs.append(replace(run, problems=[_at_case(problem, cases, case.name) for problem in run.problems]))
    if of_file:
        runs.append(FixtureRun(file, of_file))
    return runs


def _at_case(problem: Problem, cases: Document, name: str) -> Problem:
    """Place a problem of the edited document at the case's name. One about an expectation has its own line."""
    if problem.line is not None:
        return problem
    return cases.problem(problem.code, problem.message, (name,), level=problem.level, at_key=True)


def _run(
    fixture: Fixture,
    document: Document,
    expectations: Sequence[Expectation],
    validators: Mapping[str, Validators],
) -> FixtureRun:
    problems = malformed_expectations(expectations)
    if own := validators.get(fixture.schema):
        noun: Noun = "fixture" if fixture.case is None else "case"
        if fixture.kind == "valid":
            problems += _check_valid(own.contract, document, expectations, noun)
        else:
            problems += _check_invalid(fixture, own.contract, document, expectations, noun)
        problems += own.disagreement(document, noun)
    stated = [line.text for line in expectations]
    return FixtureRun(
        fixture, problems, was_read=True, document=document, value=document.value, stated=stated
    )


def _check_valid(
    contract: Contract, document: Document, expectations: Sequence[Expectation], noun: Noun
) -> Iterator[Problem]:
    for line in expectations:
        yield line.problem("unmet-expectation", "a valid fixture cannot expect a failure; remove this line")
    for fault in contract.faults(document):
        problem = contract.problem(document, fault)
        message = f"this valid {noun} fails: {problem.message}"
        yield problem._replace(code="valid-fixture-fails", message=message)


def _check_invalid(
    fixture: Fixture, contract: Contract, document: Document, expectations: Sequence[Expectation], noun: Noun
) -> Iterator[Problem]:
    faults = list(contract.faults(document))
    if faults and not expectations:
        yield no_expectation(fixture, document, faults)
    elif faults:
        yield from reason_problems(contract, document, faults, expectations, noun)
    else:
        name = quote(contract.schema.name)
        message = f"this invalid {noun} passes {name}; break it, or tighten the schema"
        yield document.problem("invalid-fixture-passes", message)
