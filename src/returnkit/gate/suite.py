"""Running every fixture against every schema."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from returnkit.gate.expectations import expectations_in, malformed_expectations, reason_problems
from returnkit.gate.fixtures import Fixture
from returnkit.gate.second_opinion import NoVerdictError, SecondOpinion
from returnkit.phrases import quote
from returnkit.problems import Problem, UnreadableError
from returnkit.reading.decoding import decode
from returnkit.reading.document import Document
from returnkit.reading.files import read_bytes
from returnkit.reading.report import read_document, syntax_of
from returnkit.reading.yaml_versions import version_warnings
from returnkit.registry.schema import Schema
from returnkit.validation.contract import Contract
from returnkit.validation.engine import Engine
from returnkit.validation.patterns import PatternLimitError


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
    accepted_by: list[str] | None
    """None if the fixture could not be read."""


def run_fixture(fixture: Fixture, judges: Mapping[str, Judges]) -> FixtureRun:
    """`judges` lacks the schemas that are unusable. Their fixtures are still read, and tried on the others."""
    try:
        source = decode(read_bytes(fixture.path, fixture.name), fixture.name)
        document = read_document(source, syntax_of(fixture.path))
        problems = [*document.warnings(), *version_warnings(document), *malformed_expectations(source)]
        if own := judges.get(fixture.schema):
            check = _check_valid if fixture.kind == "valid" else _check_invalid
            problems += [*check(own.contract, document), *own.disagreement(document)]
    except UnreadableError as error:
        message = f"this fixture cannot be read: {error.problem.message}"
        return FixtureRun(fixture, [replace(error.problem, code="unreadable-fixture", message=message)], None)
    return FixtureRun(fixture, problems, [name for name, judge in judges.items() if judge.accepts(document)])


def _check_valid(contract: Contract, document: Document) -> Iterator[Problem]:
    for line in expectations_in(document.block.source):
        yield line.problem("unmet-expectation", "a valid fixture cannot expect a failure; remove this line")
    for fault in contract.faults(document):
        problem = contract.problem(document, fault)
        yield replace(
            problem, code="valid-fixture-fails", message=f"this valid fixture fails: {problem.message}"
        )


def _check_invalid(contract: Contract, document: Document) -> Iterator[Problem]:
    if faults := list(contract.faults(document)):
        yield from reason_problems(contract, document, faults)
    else:
        message = (
            f"this invalid fixture passes {quote(contract.schema.name)}; break it, or tighten the schema"
        )
        yield document.problem("invalid-fixture-passes", message)
