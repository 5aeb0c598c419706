"""Weakening each rule in turn, to see whether any fixture notices."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

from returnkit.gate.cases import mismatches
from returnkit.gate.coverage.mutations import Mutation, mutations, rule_name
from returnkit.gate.coverage.redundancy import changes_nothing
from returnkit.gate.suite import FixtureRun, Validators
from returnkit.generate.builder import Builder
from returnkit.generate.witnesses import Route, all_routes
from returnkit.lint.context import Contexts
from returnkit.problems import Problem, UnusableError, has_errors
from returnkit.schema.node import Node, SchemaFile
from returnkit.schema.patterns import PatternLimitError
from returnkit.schema.schema import Schema
from returnkit.validation.engine import Engine
from returnkit.validation.explainer import Explainer
from returnkit.validation.faults import Rule


class Sample(NamedTuple):
    """A fixture or a case that behaves as it should."""

    value: Any
    is_valid: bool
    stated: Sequence[str] = ()


class CoveredSchema:
    """One schema, with its samples."""

    def __init__(self, validators: Validators, runs: Iterable[FixtureRun]) -> None:
        self.validators = validators
        self.schema = schema = validators.contract.schema
        self.builder = Builder(schema, Engine(schema, formats=True))
        own = (run for run in runs if run.fixture.schema == schema.name)
        self.runs = [run for run in own if run.was_read and not has_errors(run.problems)]
        # A fixture that fails only max-bytes tests none of the schema's rules.
        self.samples = [
            Sample(run.value, run.fixture.kind == "valid", run.stated)
            for run in self.runs
            if self.builder.engine.accepts(run.value) == (run.fixture.kind == "valid")
        ]

    @cached_property
    def routes(self) -> dict[Node, list[Route]]:
        return all_routes(self.builder)

    @cached_property
    def contexts(self) -> Contexts:
        return Contexts(self.schema, across_files=True)

    def uses(self, mutation: Mutation) -> bool:
        """Whether the rule can matter in this schema."""
        return mutation.node in self.routes and not changes_nothing(mutation, self.contexts)


class Mutant:
    """A schema without one rule. Raises `UnusableError` if other parts of the schema need that rule's text."""

    def __init__(self, schema: Schema, mutation: Mutation) -> None:
        self.schema, self.node = mutation.apply(schema)
        if self.schema.problems:
            raise UnusableError(self.schema.problems)
        self.engine = Engine(self.schema, formats=True)

    def is_noticed_by(self, samples: Sequence[Sample]) -> bool:
        try:
            # Verdicts come first, since they cost far less than reasons.
            return any(map(self._changes_verdict, samples)) or any(map(self._changes_reason, samples))
        except PatternLimitError:
            return True  # the gate would fail on that too

    def _changes_verdict(self, sample: Sample) -> bool:
        return self.engine.accepts(sample.value) != sample.is_valid

    def _changes_reason(self, sample: Sample) -> bool:
        if not sample.stated:
            return False
        faults = list(Explainer(self.schema, self.engine).faults([Rule(self.schema.root)], sample.value))
        stated = [reason for reason in sample.stated if not reason.endswith(" max-bytes")]
        unmet, unstated = mismatches(stated, faults)
        return bool(unmet or unstated)


@dataclass
class FileCoverage:
    """The rules of one file."""

    name: str
    tested: int = 0
    untested: list[Mutation] = field(default_factory=list)
    redundant: list[Mutation] = field(default_factory=list)

    @property
    def total(self) -> int:
        return self.tested + len(self.untested)

    @property
    def percentage(self) -> str:
        return _percentage(self.tested, self.total)


class Coverage:
    def __init__(self, validators: Mapping[str, Validators], runs: Sequence[FixtureRun]) -> None:
        self.subjects = [CoveredSchema(pair, runs) for pair in validators.values()]
        self.tallies = [self._tally(file, name) for file, name in self._files().items()]
        self.tested = sum(tally.tested for tally in self.tallies)
        self.total = sum(tally.total for tally in self.tallies)
        self.percentage = _percentage(self.tested, self.total)
        self.untested = [mutation for tally in self.tallies for mutation in tally.untested]
        self.redundant = [mutation for tally in self.tallies for mutation in tally.redundant]

    def users(self, mutation: Mutation) -> list[CoveredSchema]:
        """The schemas in which a rule can matter, its file's own first."""
        users = (subject for subject in self.subjects if subject.uses(mutation))
        return sorted(users, key=lambda subject: subject.schema.root.file is not mutation.node.file)

    def untested_rules(self, *, is_unreached: bool = False) -> Iterator[Problem]:
        finding = "no case could be found for this rule" if is_unreached else "no fixture tests this rule"
        for mutation in self.untested:
            yield self._problem(mutation, "untested-rule", finding)

    def redundant_rules(self) -> Iterator[Problem]:
        for mutation in self.redundant:
            yield self._problem(mutation, "redundant-rule", "this rule changes no verdict")

    def _problem(self, mutation: Mutation, code: str, finding: str) -> Problem:
        routes = (route for subject in self.subjects for route in subject.routes.get(mutation.node, ()))
        message = f"{finding}: {rule_name(mutation, next(routes, None))}"
        at_key = len(mutation.steps) == 1
        return mutation.node.problem(code, message, *mutation.steps, level="warning", at_key=at_key)

    def _files(self) -> dict[SchemaFile, str]:
        """Each schema's own file under the schema's name, then the shared ones under their paths."""
        schemas = [subject.schema for subject in self.subjects]
        names = {schema.root.file: schema.name for schema in schemas}
        for schema in schemas:
            for file in schema.files:
                names.setdefault(file, schema.folder.relative(file.path or ""))
        return names

    def _tally(self, file: SchemaFile, name: str) -> FileCoverage:
        tally = FileCoverage(name)
        nodes = (node for subject in self.subjects for node in subject.schema.nodes if node.file is file)
        for mutation in chain.from_iterable(map(mutations, dict.fromkeys(nodes))):
            if not (users := self.users(mutation)):
                tally.redundant.append(mutation)
            elif _is_tested(mutation, users):
                tally.tested += 1
            else:
                tally.untested.append(mutation)
        return tally


def _is_tested(mutation: Mutation, users: Iterable[CoveredSchema]) -> bool:
    try:
        return any(Mutant(subject.schema, mutation).is_noticed_by(subject.samples) for subject in users)
    except UnusableError:
        return True  # without the rule the schema is broken, which the gate would notice


def _percentage(tested: int, total: int) -> str:
    """Rounded down, so that 100% means every rule."""
    return f"{tested * 1000 // total / 10:g}%" if total else "100%"
