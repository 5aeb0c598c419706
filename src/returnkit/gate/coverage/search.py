"""Finding a case for each untested rule: a small edit of a valid fixture that tests it.

The rules are searched in batches of a fixed size, and each batch starts afresh. So the cases are the same on any
number of cores. Each search is bounded by its steps, so they are also the same on any machine.
"""

import os
import threading
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from functools import cache
from itertools import chain, islice
from typing import Any, NamedTuple

from returnkit.diff.prover import GaveUpError
from returnkit.gate.cases import reasons_to_state
from returnkit.gate.coverage.measure import Base, Coverage, CoveredSchema
from returnkit.gate.coverage.mutant import Mutant
from returnkit.gate.coverage.mutations import Mutation, mutations, rule_name
from returnkit.gate.coverage.proof import RuleProver
from returnkit.gate.coverage.samples import Sample, Samples
from returnkit.gate.suite import document_of
from returnkit.generate.builder import StepLimitError, ValueBuilder
from returnkit.generate.routes import SubschemaRoute
from returnkit.generate.search import shrink
from returnkit.generate.witnesses import WitnessSearch
from returnkit.problems import UnreadableError, UnusableError
from returnkit.results import OnProgress
from returnkit.schema.node import SchemaFile
from returnkit.schema.patterns import PatternLimitError
from returnkit.validation.workers import cores, in_workers
from returnkit.values import ABSENT, Edit, Steps, canonical, edits_between, get, size_of

_BATCH = 40
_FEWEST_BATCHES_TO_FORK = 4
_MOST_USERS = 4
_MOST_BASES = 2
_MOST_REUSED = 4
_STEPS_PER_ATTEMPT = 3000
_MOST_UNCLEAR = 3
_ENCLOSING = ("then", "else", "$ref", "anyOf", "oneOf")


class NewCase(NamedTuple):
    name: str
    base: str
    edits: list[Edit]
    sample: Sample
    changes_verdict: bool

    @property
    def is_clear(self) -> bool:
        """Whether it shows its rule alone, and by its verdict rather than by its stated reason."""
        return self.changes_verdict and len(self.sample.stated) < 2

    @property
    def cost(self) -> tuple[bool, int, int]:
        """A sort key that puts the most readable case first."""
        values = [edit.value for edit in self.edits]
        return not self.is_clear, sum(map(size_of, values)), sum(len(canonical(value)) for value in values)


_Found = tuple[str, NewCase] | None
"""A case, with the name of the schema that it is for."""


class CaseFinder:
    """Finds cases for the untested rules. `cases` and `tested` grow during `run`, so they survive an interruption."""

    def __init__(self, coverage: Coverage, on_progress: OnProgress | None = None) -> None:
        self.cases: dict[str, list[NewCase]] = {}
        """The new cases of each schema, by its name."""
        self.tested: set[Mutation] = set()
        """The rules that they test."""
        self._coverage = coverage
        self._on_progress = on_progress
        self._documents: set[tuple[str, str]] = set()
        self._inside: dict[tuple[SchemaFile, Steps], list[tuple[str, Sample]]] = {}
        """For each place in a schema file, the first few cases for the rules below it."""
        self._done, self._total = 0, len(coverage.untested)

    def run(self) -> None:
        rules = self._coverage.untested
        # A case for a rule inside a conditional, a union or a reference often tests that too, so those come last.
        self._search([rule for rule in rules if rule.keyword not in _ENCLOSING])
        enclosing = [rule for rule in rules if rule.keyword in _ENCLOSING]
        self.tested.update(tested := list(filter(self._is_tested_from_inside, enclosing)))
        self._done += len(tested)
        self._search([rule for rule in enclosing if rule not in self.tested])
        for subject in self._coverage.subjects:
            self._add_an_invalid_case(subject)
        self._credit_by_chance([rule for rule in rules if rule not in self.tested])

    def _is_tested_from_inside(self, rule: Mutation) -> bool:
        for subject in islice(self._coverage.users(rule), _MOST_USERS):
            target = subject.schema.target(rule.node) if rule.keyword == "$ref" else None
            place = (target.file, target.steps) if target else (rule.node.file, rule.node.steps + rule.steps)
            if samples := [own for name, own in self._inside.get(place, ()) if name == subject.schema.name]:
                with suppress(PatternLimitError):
                    mutant = Mutant.of(subject.original, rule)
                    if any(sample.changes_verdict(mutant) for sample in samples):
                        return True
        return False

    def _credit_by_chance(self, rules: Sequence[Mutation]) -> None:
        """Mark as tested each of these rules that a case for another rule happens to test."""
        samples = {
            subject: Samples(subject.original, (case.sample for case in cases))
            for subject in self._coverage.subjects
            if (cases := self.cases.get(subject.schema.name))
        }
        for rule in rules:
            if any(samples[user].test(rule) for user in self._coverage.users(rule) if user in samples):
                self.tested.add(rule)

    def _search(self, rules: Sequence[Mutation]) -> None:
        with closing(self._results(rules)) as results:
            for rule, found in zip(rules, chain.from_iterable(results), strict=True):
                if found:
                    self._add(rule, *found)
                    self.tested.add(rule)
                if self._on_progress:
                    self._on_progress(self._done, self._total, "generating cases")
                self._done += 1

    def _results(self, rules: Sequence[Mutation]) -> Generator[list[_Found], None, None]:
        batches = [rules[start : start + _BATCH] for start in range(0, len(rules), _BATCH)]
        # A forked child has only one thread, so a lock that another thread holds would never be released.
        can_fork = hasattr(os, "fork") and threading.active_count() == 1
        jobs = min(cores(), len(batches)) if can_fork and len(batches) >= _FEWEST_BATCHES_TO_FORK else 1
        if jobs > 1:
            yield from in_workers(lambda batch: list(self._search_batch(batch)), batches, jobs)
        else:
            yield from ([found] for batch in batches for found in self._search_batch(batch))

    def _search_batch(self, rules: Sequence[Mutation]) -> Iterator[_Found]:
        tools = cache(_Tools.of)
        for rule in rules:
            found = None
            for subject in islice((user for user in self._coverage.users(rule) if user.bases), _MOST_USERS):
                if case := _CaseSearch(tools(subject), rule).best_case():
                    found = subject.schema.name, case
                    break
            yield found

    def _add(self, rule: Mutation, name: str, case: NewCase) -> None:
        if (document := (name, canonical(case.sample.value))) not in self._documents:
            self._documents.add(document)
            self.cases.setdefault(name, []).append(case)
        for end in range(len(rule.node.steps) + 1):
            inside = self._inside.setdefault((rule.node.file, rule.node.steps[:end]), [])
            if len(inside) < _MOST_REUSED:
                inside.append((name, case.sample))

    def _add_an_invalid_case(self, subject: CoveredSchema) -> None:
        """Add an invalid case to a schema that has none. The gate requires one even if all its rules are tested."""
        schema = subject.schema
        if (
            any(case.sample.stated for case in self.cases.get(schema.name, ()))
            or subject.has_invalid_fixture
            or not subject.bases
        ):
            return
        tools = _Tools.of(subject)
        for rule in filter(subject.uses, chain.from_iterable(map(mutations, schema.root_view.nodes))):
            with suppress(UnusableError):
                if (case := _CaseSearch(tools, rule).best_case()) and case.sample.stated:
                    self._add(rule, schema.name, case)
                    return


class _Tools(NamedTuple):
    """What the searches of one batch share."""

    subject: CoveredSchema
    builder: ValueBuilder
    prover: RuleProver

    @classmethod
    def of(cls, subject: CoveredSchema) -> "_Tools":
        return cls(subject, ValueBuilder(subject.schema, subject.engine), RuleProver(subject.original))


class _CaseSearch:
    """The search for one rule's case among the edits of one schema's fixtures."""

    def __init__(self, tools: _Tools, rule: Mutation) -> None:
        subject, builder, self._prover = tools
        self._subject, self._builder, self._rule = subject, builder, rule
        self._mutant = mutant = Mutant.of(subject.original, rule)
        without_rule = builder.for_version(mutant.schema, mutant.engine)
        self._witnesses = WitnessSearch(builder, without_rule, rule.node, mutant.node, rule.steps)

    def best_case(self) -> NewCase | None:
        """The first clear case, or else the simplest of a few."""
        unclear: list[NewCase] = []
        for case in self._cases():
            if case.is_clear:
                return case
            unclear.append(case)
        return min(unclear, key=lambda case: case.cost, default=None)

    def _cases(self) -> Iterator[NewCase]:
        """Cases for the rule: from the nearest fixture, then from the prover, then from other fixtures and routes.

        An edited fixture reads best. The prover is second because it may show that no case exists.
        """
        routes = self._subject.routes[self._rule.node]
        attempts = ((route, base) for route in routes for base in self._bases(route))
        route, base = next(attempts)
        yield from self._among(self._witnesses.candidates(base.value, route), route, base)
        with suppress(GaveUpError):
            if (witness := self._prover.witness(self._rule)) is ABSENT:
                return
            yield from self._among([witness], route, base)
        for route, base in attempts:
            yield from self._among(self._witnesses.candidates(base.value, route), route, base)

    def _among(self, values: Iterable[Any], route: SubschemaRoute, base: Base) -> Iterator[NewCase]:
        with (
            suppress(PatternLimitError, RecursionError, UnreadableError, StepLimitError),
            self._builder.limited_to(_STEPS_PER_ATTEMPT),
        ):
            yield from islice(
                filter(None, (self._case(route, base, value) for value in values)), _MOST_UNCLEAR
            )

    def _bases(self, route: SubschemaRoute) -> list[Base]:
        """The fixtures that need the fewest edits to take the route."""
        accepts = self._subject.engine.subschema_accepts

        def distance(base: Base) -> int:
            absent = sum(get(base.value, route.steps[:end]) is ABSENT for end in range(1, len(route.steps)))
            unmet = sum(
                (value := get(base.value, steps)) is ABSENT or not accepts(node, value)
                for steps, node, holds in route.wants
                if holds
            )
            return absent + unmet

        with suppress(PatternLimitError):
            return sorted(self._subject.bases, key=distance)[:_MOST_BASES]
        return self._subject.bases[:_MOST_BASES]

    def _case(self, route: SubschemaRoute, base: Base, value: Any) -> NewCase | None:
        """The case that edits `base` into `value`, shrunk. None unless it tests the rule and the validators agree."""
        is_valid, is_valid_without = verdicts = self._verdicts(value)
        if is_valid and is_valid_without:
            return None
        if is_valid != is_valid_without and len(list(edits_between(base.value, value))) > 1:
            value = shrink(value, lambda smaller: self._verdicts(smaller) == verdicts, base=base.value)
        edits = list(edits_between(base.value, value))
        if any(edit.steps == ("",) for edit in edits):
            edits = [Edit((), value)]  # in a case, "/" is the whole document
        validators, document = self._subject.validators, document_of(value, "case")
        self._builder.spend(size_of(value) // 10 + 20)
        faults = list(validators.contract.faults(document))
        if document.value_warnings or any(fault.keyword in ("max-bytes", "schema") for fault in faults):
            return None
        sample = Sample(value, is_valid, reasons_to_state(faults))
        if is_valid == is_valid_without and not sample.changes_reasons(self._mutant):
            return None
        # The second validator is slow, and the gate runs it on every case in any event.
        if self._subject.original.may_split_validators and any(validators.disagreement(document, "case")):
            return None
        return NewCase(rule_name(self._rule, route), base.name, edits, sample, is_valid != is_valid_without)

    def _verdicts(self, value: Any) -> tuple[bool, bool]:
        """Whether `value` is valid with the rule, and whether it is valid without it."""
        return self._subject.engine.accepts(value), self._mutant.engine.accepts(value)
