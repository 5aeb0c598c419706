"""Weakening each rule in turn, to see whether any fixture notices."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from returnkit.gate.cases import base_names
from returnkit.gate.coverage.mutant import Original
from returnkit.gate.coverage.mutations import Mutation, mutations, rule_name
from returnkit.gate.coverage.redundancy import Redundancy
from returnkit.gate.coverage.samples import Sample, Samples
from returnkit.gate.suite import FixtureRun, Validators
from returnkit.generate.routes import SubschemaRoute, all_routes
from returnkit.problems import Problem, has_errors
from returnkit.results import OnProgress, percentage_of
from returnkit.schema.node import Node, SchemaFile
from returnkit.validation.engine import Engine
from returnkit.values import size_of

_FEW_RULES = 50
_MOST_FAILED_PROOFS = 25

LARGE_FIXTURE = 100
"""The most values that a fixture should have as a base. Each case is validated whole, so a large base is slow."""


class Base(NamedTuple):
    """A valid document that new cases can start from."""

    name: str
    """What a case calls the fixture."""
    value: Any


class CoveredSchema:
    """One schema, with its samples. `runs` are those of its own fixtures and cases."""

    def __init__(self, validators: Validators, runs: Sequence[FixtureRun]) -> None:
        self.validators = validators
        self.schema = validators.contract.schema
        self.engine = Engine(self.schema, formats=True)
        self.original = Original(self.schema, self.engine)
        self.has_invalid_fixture = any(run.fixture.kind == "invalid" for run in runs)
        self._paths = [run.fixture.path for run in runs if run.was_read and run.fixture.case is None]
        self.runs = [run for run in runs if run.was_read and not has_errors(run.problems)]
        # A fixture that fails only max-bytes tests none of the schema's rules.
        samples = (Sample(run.value, run.fixture.kind == "valid", run.stated) for run in self.runs)
        self.samples = Samples(
            self.original, (own for own in samples if self.engine.accepts(own.value) == own.is_valid)
        )

    @cached_property
    def routes(self) -> dict[Node, list[SubschemaRoute]]:
        return all_routes(self.schema)

    @cached_property
    def bases(self) -> list[Base]:
        """The valid fixtures: the plain `<name>-valid` first, then the smallest. Large ones only if all are."""
        names = {path: name for name, path in reversed(base_names(self._paths).items())}
        files = (run for run in self.runs if run.fixture.case is None and run.fixture.kind == "valid")
        bases = [Base(names[run.fixture.path], run.value) for run in files if run.fixture.path in names]
        bases.sort(
            key=lambda base: (base.name != f"{self.schema.name}-valid", size_of(base.value), base.name)
        )
        return [base for base in bases if size_of(base.value) <= LARGE_FIXTURE] or bases

    @cached_property
    def redundancy(self) -> Redundancy:
        return Redundancy(self.original)

    def uses(self, mutation: Mutation) -> bool:
        """Whether the rule can matter in this schema."""
        return mutation.node in self.routes and not self.redundancy.is_proven(mutation)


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


class Coverage:
    """Which rules the runs test. With `branches`, each branch of a union and member of a `type` list is a rule."""

    def __init__(
        self,
        validators: Mapping[str, Validators],
        runs: Sequence[FixtureRun],
        *,
        branches: bool = False,
        on_progress: OnProgress | None = None,
    ) -> None:
        own_runs: dict[str, list[FixtureRun]] = {}
        for run in runs:
            own_runs.setdefault(run.fixture.schema, []).append(run)
        self.subjects = [CoveredSchema(pair, own_runs.get(name, ())) for name, pair in validators.items()]
        self._subjects_of: dict[SchemaFile, list[CoveredSchema]] = {}
        for subject in self.subjects:
            for file in subject.schema.files:
                sharing = self._subjects_of.setdefault(file, [])
                sharing.insert(0 if subject.schema.root.file is file else len(sharing), subject)
        tallies = {file: FileCoverage(name) for file, name in self._files().items()}
        self.tallies = list(tallies.values())
        nodes = dict.fromkeys(node for subject in self.subjects for node in subject.schema.nodes)
        rules = [rule for node in nodes for rule in mutations(node, branches=branches)]
        rules = [rule for rule in rules if branches or not self._is_only_counted_with_branches(rule)]
        for done, rule in enumerate(rules):
            if on_progress:
                on_progress(done, len(rules), "measuring coverage")
            self._count(rule, tallies[rule.node.file])

    @property
    def tested(self) -> int:
        return sum(tally.tested for tally in self.tallies)

    @property
    def total(self) -> int:
        return sum(tally.total for tally in self.tallies)

    @property
    def percentage(self) -> str:
        """Rounded down, so that 100% means every rule."""
        return f"{percentage_of(self.tested, self.total):g}%"

    @property
    def untested(self) -> list[Mutation]:
        return [mutation for tally in self.tallies for mutation in tally.untested]

    @property
    def redundant(self) -> list[Mutation]:
        return [mutation for tally in self.tallies for mutation in tally.redundant]

    def count_as_tested(self, rules: Collection[Mutation]) -> None:
        for tally in self.tallies:
            remaining = [rule for rule in tally.untested if rule not in rules]
            tally.tested += len(tally.untested) - len(remaining)
            tally.untested = remaining

    def set_aside_redundant(self) -> None:
        """Stop counting each untested rule that is proven redundant. Give up after many failed proofs in a row."""
        # While most rules are untested, a few needless ones among them are not worth the time.
        if not 0 < self.total - self.tested <= max(self.tested, _FEW_RULES):
            return
        from returnkit.gate.coverage.proof import RuleProver  # it loads much code

        provers = {subject: RuleProver(subject.original) for subject in self.subjects}
        attempts_left = _MOST_FAILED_PROOFS
        for tally in self.tallies:
            untested, tally.untested = tally.untested, []
            for rule in untested:
                # That a bound can be moved by one does not show that it could go.
                is_tried = attempts_left > 0 and not rule.is_only_loosened
                if is_tried and all(provers[user].is_redundant(rule) for user in self.users(rule)):
                    tally.redundant.append(rule)
                    attempts_left = _MOST_FAILED_PROOFS
                else:
                    tally.untested.append(rule)
                    attempts_left -= is_tried

    def users(self, mutation: Mutation) -> Iterator[CoveredSchema]:
        """The schemas in which a rule can matter, its file's own first."""
        return (subject for subject in self._subjects_of[mutation.node.file] if subject.uses(mutation))

    def untested_rules(self, *, was_sought: bool = False) -> Iterator[Problem]:
        """A warning for each untested rule. `was_sought` says that `--write` has searched for cases."""
        for mutation in self.untested:
            is_unreached = was_sought and any(subject.bases for subject in self.users(mutation))
            finding = "no case could be found for this rule" if is_unreached else "no fixture tests this rule"
            yield self._problem(mutation, "untested-rule", finding)

    def redundant_rules(self) -> Iterator[Problem]:
        for mutation in self.redundant:
            yield self._problem(mutation, "redundant-rule", "this rule changes no verdict")

    def _problem(self, mutation: Mutation, code: str, finding: str) -> Problem:
        routes = (
            route
            for subject in self._subjects_of[mutation.node.file]
            for route in subject.routes.get(mutation.node, ())
        )
        message = f"{finding}: {rule_name(mutation, next(routes, None))}"
        at_key = len(mutation.steps) == 1
        return mutation.node.problem(code, message, *mutation.steps, level="warning", at_key=at_key)

    def _files(self) -> dict[SchemaFile, str]:
        """Each schema's own file under the schema's name, then the shared ones under their paths."""
        schemas = [subject.schema for subject in self.subjects]
        names = {schema.root.file: schema.name for schema in schemas}
        for schema in schemas:
            for file in schema.files:
                if file not in names:
                    names[file] = schema.folder.relative(file.path or "")
        return names

    def _is_only_counted_with_branches(self, rule: Mutation) -> bool:
        """Whether the rule is a `$ref` to a subschema without rules that may still matter.

        It seldom does, and counting it by default could lower a coverage of 100%.
        """
        subjects = self._subjects_of[rule.node.file] if rule.keyword == "$ref" else []
        return (
            bool(subjects)
            and all(own.redundancy.leads_to_no_rule(rule.node) for own in subjects)
            and any(self.users(rule))
        )

    def _count(self, rule: Mutation, tally: FileCoverage) -> None:
        is_used = False
        for subject in self.users(rule):
            if subject.samples.test(rule):
                tally.tested += 1
                return
            is_used = True
        (tally.untested if is_used else tally.redundant).append(rule)
