"""Finding, for each untested rule, the smallest edit of a valid fixture that tests it."""

from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from typing import Any, NamedTuple

from returnkit.gate.cases import base_names
from returnkit.gate.coverage.measuring import Coverage, Mutant, Sample, Subject
from returnkit.gate.coverage.mutations import Mutation
from returnkit.gate.coverage.naming import rule_name
from returnkit.gate.expectations import reasons_to_state
from returnkit.gate.suite import document_of
from returnkit.pointers import members
from returnkit.problems import UnreadableError
from returnkit.reasoning.builder import Builder
from returnkit.reasoning.edits import Edit, edits_between, identity, put
from returnkit.reasoning.witnesses import WitnessSearch
from returnkit.validation.patterns import PatternLimitError

_MOST_BASES = 8
_SHORT_VALUE = 20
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
        size = sum(_parts(edit.value) for edit in self.edits)
        return not self.is_clear, size, sum(len(identity(edit.value)) for edit in self.edits)


def _parts(value: Any) -> int:
    return 1 + sum(_parts(member) for _, member in members(value))


def generate(coverage: Coverage) -> dict[str, list[NewCase]]:
    """The new cases of each schema. A rule that one of them already tests gets none of its own."""
    cases: dict[str, list[NewCase]] = {}
    untested = [mutation for tally in coverage.tallies for mutation in tally.untested]
    # A case for a rule inside a conditional or a reference tests that too, so those come last.
    for mutation in sorted(untested, key=lambda mutation: mutation.keyword in _ENCLOSING):
        users = coverage.users(mutation)
        mutants = [(subject, Mutant(subject.schema, mutation)) for subject in users]
        if any(
            mutant.is_noticed_by([case.sample for case in cases.get(s.schema.name, ())])
            for s, mutant in mutants
        ):
            continue
        for subject, mutant in mutants:
            if case := _Search(subject, mutation, mutant).best_case():
                cases.setdefault(subject.schema.name, []).append(case)
                break
    return cases


class _Search:
    def __init__(self, subject: Subject, mutation: Mutation, mutant: Mutant) -> None:
        self._subject, self._mutation, self._mutant = subject, mutation, mutant
        self._witnesses = WitnessSearch(
            subject.builder, Builder(mutant.schema, mutant.engine), mutation.node, mutant.node
        )

    def best_case(self) -> NewCase | None:
        best = None
        for case in self._cases():
            best = min(best or case, case, key=lambda found: found.cost)
            if best.cost[:2] == (False, 1) and best.cost[2] < _SHORT_VALUE:
                break
        return best

    def _cases(self) -> Iterator[NewCase]:
        """For each route and base, the cases up to the first that is clear."""
        for route in self._subject.routes[self._mutation.node]:
            for base, start in self._bases():
                with suppress(PatternLimitError, RecursionError, UnreadableError):
                    for value in self._witnesses.candidates(start, route):
                        if case := self._case(rule_name(self._mutation, route), base, start, value):
                            yield (case := self._shrunk(case, start))
                            if case.is_clear:
                                break

    def _bases(self) -> list[tuple[str, Any]]:
        runs = [run for run in self._subject.runs if run.fixture.case is None]
        names = {
            path: name for name, path in reversed(base_names([run.fixture.path for run in runs]).items())
        }
        valid = [
            (names[run.fixture.path], run.value)
            for run in runs
            if run.fixture.kind == "valid" and run.fixture.path in names
        ]
        return sorted(valid, key=lambda base: len(base[0]))[:_MOST_BASES]

    def _case(self, name: str, base: str, start: Any, value: Any) -> NewCase | None:
        """The case that turns `start` into `value`, if that tests the rule and both validators agree on it."""
        judges = self._subject.judges
        is_valid, is_valid_without = (
            self._subject.builder.engine.accepts(value),
            self._mutant.engine.accepts(value),
        )
        if is_valid and is_valid_without:
            return None
        document = document_of(value, "case")
        faults = list(judges.contract.faults(document))
        sample = Sample(value, is_valid, reasons_to_state(faults))
        if ("",) in (edit.steps for edit in edits_between(start, value)):
            return None  # in a case, "/" is the whole document
        if document.doubts or any(fault.keyword in ("max-bytes", "schema") for fault in faults):
            return None
        if not self._mutant.is_noticed_by([sample]) or any(judges.disagreement(document)):
            return None
        return NewCase(name, base, list(edits_between(start, value)), sample, is_valid != is_valid_without)

    def _shrunk(self, case: NewCase, start: Any) -> NewCase:
        for needless in case.edits if len(case.edits) > 1 else ():
            fewer = [edit for edit in case.edits if edit.steps != needless.steps]
            smaller = self._case(
                case.name, case.base, start, reduce(lambda value, edit: put(value, *edit), fewer, start)
            )
            case = min(case, smaller or case, key=lambda found: found.cost)
        return case
