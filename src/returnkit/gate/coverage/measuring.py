"""Weakening each rule in turn, to see whether any fixture notices."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from returnkit.gate.coverage.mutations import Mutation, mutations
from returnkit.gate.coverage.naming import rule_name
from returnkit.gate.coverage.redundancy import changes_nothing
from returnkit.gate.expectations import mismatches
from returnkit.gate.lint.places import Places
from returnkit.gate.suite import FixtureRun, Judges
from returnkit.problems import Problem, UnusableError, has_errors
from returnkit.reasoning.builder import Builder
from returnkit.reasoning.routes import Route, all_routes
from returnkit.registry.schema import Schema
from returnkit.registry.schema_file import Node, SchemaFile
from returnkit.validation.engine import Engine
from returnkit.validation.explaining import Explainer
from returnkit.validation.faults import Rule
from returnkit.validation.patterns import PatternLimitError


class Sample(NamedTuple):
    """A fixture or a case that behaves as it should."""

    value: Any
    is_valid: bool
    stated: Sequence[str] = ()


class Subject:
    """One schema, with its samples."""

    def __init__(self, judges: Judges, runs: Iterable[FixtureRun]) -> None:
        self.judges = judges
        self.schema = schema = judges.contract.schema
        self.builder = Builder(schema, Engine(schema, formats=True))
        self.runs = [
            run
            for run in runs
            if run.fixture.schema == schema.name
            and run.accepted_by is not None
            and not has_errors(run.problems)
        ]
        # One that is invalid only by max-bytes says nothing of the schema's rules.
        self.samples = [
            Sample(run.value, run.fixture.kind == "valid", run.stated)
            for run in self.runs
            if self.builder.engine.accepts(run.value) == (run.fixture.kind == "valid")
        ]

    @cached_property
    def routes(self) -> dict[Node, list[Route]]:
        return all_routes(self.builder)

    @cached_property
    def places(self) -> Places:
        return Places(self.schema, across_files=True)


class Mutant:
    """A schema without one rule. Raises `UnusableError` if other parts of the schema need that rule's text."""

    def __init__(self, schema: Schema, mutation: Mutation) -> None:
        self.schema, self.node = mutation.apply(schema)
        if self.schema.problems:
            raise UnusableError(self.schema.problems)
        self.engine = Engine(self.schema, formats=True)

    def is_noticed_by(self, samples: Sequence[Sample]) -> bool:
        with suppress(PatternLimitError):
            return any(self.engine.accepts(sample.value) != sample.is_valid for sample in samples) or any(
                self._changes_reason(sample) for sample in samples if sample.stated
            )
        return True  # the gate would fail on that too

    def _changes_reason(self, sample: Sample) -> bool:
        faults = list(Explainer(self.schema, self.engine).faults([Rule(self.schema.root)], sample.value))
        return any(mismatches([line for line in sample.stated if not line.endswith(" max-bytes")], faults))


@dataclass
class Tally:
    """The rules of one file."""

    name: str
    tested: int = 0
    untested: list[Mutation] = field(default_factory=list)
    redundant: list[Mutation] = field(default_factory=list)

    @property
    def total(self) -> int:
        return self.tested + len(self.untested)


class Coverage:
    def __init__(self, judges: Mapping[str, Judges], runs: Sequence[FixtureRun]) -> None:
        self.subjects = [Subject(judge, runs) for judge in judges.values()]
        self.tallies = [self._tally(file, name) for file, name in self._files().items()]
        self.tested = sum(tally.tested for tally in self.tallies)
        self.total = sum(tally.total for tally in self.tallies)

    def users(self, mutation: Mutation) -> list[Subject]:
        """The schemas in which a rule can matter, its file's own first."""
        users = (
            s for s in self.subjects if mutation.node in s.routes and not changes_nothing(mutation, s.places)
        )
        return sorted(users, key=lambda subject: subject.schema.root.file is not mutation.node.file)

    def is_tested(self, mutation: Mutation, users: Iterable[Subject]) -> bool:
        with suppress(UnusableError):
            return any(Mutant(subject.schema, mutation).is_noticed_by(subject.samples) for subject in users)
        return True

    def untested_rules(self, *, is_unreached: bool = False) -> Iterator[Problem]:
        finding = "no case could be found for this rule" if is_unreached else "no fixture tests this rule"
        for mutation in (mutation for tally in self.tallies for mutation in tally.untested):
            yield self._problem(mutation, "untested-rule", finding)

    def redundant_rules(self) -> Iterator[Problem]:
        for mutation in (mutation for tally in self.tallies for mutation in tally.redundant):
            yield self._problem(mutation, "redundant-rule", "this rule changes no verdict")

    def _problem(self, mutation: Mutation, code: str, finding: str) -> Problem:
        routes = (route for subject in self.subjects for route in subject.routes.get(mutation.node, ()))
        message = f"{finding}: {rule_name(mutation, next(routes, None))}"
        at_key = len(mutation.steps) == 1
        return mutation.node.problem(code, message, *mutation.steps, level="warning", at_key=at_key)

    def _files(self) -> dict[SchemaFile, str]:
        schemas = [subject.schema for subject in self.subjects]
        shared = {
            file: schema.folder.relative(file.path or "") for schema in schemas for file in schema.files
        }
        own = {schema.root.file: schema.name for schema in schemas}
        return own | {file: name for file, name in shared.items() if file not in own}

    def _tally(self, file: SchemaFile, name: str) -> Tally:
        tally = Tally(name)
        nodes = dict.fromkeys(
            node for subject in self.subjects for node in subject.schema.nodes if node.file is file
        )
        for mutation in (mutation for node in nodes for mutation in mutations(node)):
            if not (users := self.users(mutation)):
                tally.redundant.append(mutation)
            elif self.is_tested(mutation, users):
                tally.tested += 1
            else:
                tally.untested.append(mutation)
        return tally


def percentage(tested: int, total: int) -> str:
    """Rounded down, so that 100% means every rule."""
    return f"{tested * 1000 // total / 10:g}%" if total else "100%"
