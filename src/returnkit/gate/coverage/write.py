"""Writing a case for each untested rule: the smallest edit of a valid fixture that tests it.

New cases go at the end of the schema's file of cases. The existing ones are never changed.
"""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import count, product
from typing import Any, NamedTuple

from returnkit.gate.cases import VALID, base_names, has_no_cases, reasons_to_state
from returnkit.gate.coverage.measure import Coverage, CoveredSchema, Mutant, Sample
from returnkit.gate.coverage.mutations import Mutation, rule_name
from returnkit.gate.suite import document_of
from returnkit.generate.builder import Builder
from returnkit.generate.search import shrink
from returnkit.generate.witnesses import Route, WitnessSearch
from returnkit.problems import Problem, UnreadableError, UnusableError
from returnkit.reading.files import display_name, read_bytes
from returnkit.reading.source import decode, encoding_of
from returnkit.reading.yaml.reader import read_yaml
from returnkit.schema.patterns import PatternLimitError
from returnkit.storage import write_atomically
from returnkit.text import in_full
from returnkit.values import ABSENT, Edit, canonical, edits_between, members, to_pointer
from returnkit.yaml_writer import flow, is_plain

_MOST_BASES = 8
_SHORT_VALUE = 20
_ENCLOSING = ("then", "else", "$ref", "anyOf", "oneOf")

_HEADING = "# Each case edits a fixture, and says what is expected. `returnkit coverage --write` adds more.\n"
# A name starts its line, so it may hold the commas and brackets that a value between braces may not.
_PLAIN_NAME = re.compile(r'[A-Za-z][\w/$.,\[\]()-]*(?: [\w/$.,\[\]()"-]+)*', re.ASCII)
_LONGEST_NAME = 150


class _Cost(NamedTuple):
    """How hard a case is to read. The earlier a field, the more it weighs."""

    is_unclear: bool
    values: int
    characters: int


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
    def cost(self) -> _Cost:
        values = sum(_count_values(edit.value) for edit in self.edits)
        characters = sum(len(canonical(edit.value)) for edit in self.edits)
        return _Cost(not self.is_clear, values, characters)

    @property
    def is_good_enough(self) -> bool:
        """Whether it clearly shows its rule with one short value, so that the search can end."""
        cost = self.cost
        return self.is_clear and cost.values == 1 and cost.characters < _SHORT_VALUE


def _count_values(value: Any) -> int:
    return 1 + sum(_count_values(member) for _, member in members(value))


def generate(coverage: Coverage) -> dict[str, list[NewCase]]:
    """The new cases of each schema. A rule that one of them already tests gets none of its own."""
    cases: dict[str, list[NewCase]] = {}

    def samples_of(subject: CoveredSchema) -> list[Sample]:
        return [case.sample for case in cases.get(subject.schema.name, ())]

    # A case for a rule inside a conditional or a reference tests that too, so those come last.
    for mutation in sorted(coverage.untested, key=lambda mutation: mutation.keyword in _ENCLOSING):
        mutants = {subject: Mutant(subject.schema, mutation) for subject in coverage.users(mutation)}
        if any(mutant.is_noticed_by(samples_of(subject)) for subject, mutant in mutants.items()):
            continue
        for subject, mutant in mutants.items():
            if case := _Search(subject, mutation, mutant).best_case():
                cases.setdefault(subject.schema.name, []).append(case)
                break
    return cases


class _Search:
    def __init__(self, subject: CoveredSchema, mutation: Mutation, mutant: Mutant) -> None:
        self._subject, self._mutation, self._mutant = subject, mutation, mutant
        without_rule = Builder(mutant.schema, mutant.engine)
        self._witnesses = WitnessSearch(subject.builder, without_rule, mutation.node, mutant.node)

    def best_case(self) -> NewCase | None:
        best = None
        for case in self._cases():
            if best is None or case.cost < best.cost:
                best = case
            if best.is_good_enough:
                break
        return best

    def _cases(self) -> Iterator[NewCase]:
        for route, (base, start) in product(self._subject.routes[self._mutation.node], self._bases()):
            with suppress(PatternLimitError, RecursionError, UnreadableError):
                yield from self._cases_from(route, base, start)

    def _cases_from(self, route: Route, base: str, start: Any) -> Iterator[NewCase]:
        """The cases for one route and base, up to the first that is clear."""
        name = rule_name(self._mutation, route)
        for value in self._witnesses.candidates(start, route):
            if case := self._case(name, base, start, value):
                case = self._shrunk(case, start)
                yield case
                if case.is_clear:
                    return

    def _bases(self) -> list[tuple[str, Any]]:
        """The valid fixtures with the shortest names, each by its name and value."""
        runs = [run for run in self._subject.runs if run.fixture.case is None]
        names: dict[str, str] = {}
        for name, path in base_names([run.fixture.path for run in runs]).items():
            names.setdefault(path, name)
        valid = [run for run in runs if run.fixture.kind == "valid" and run.fixture.path in names]
        bases = [(names[run.fixture.path], run.value) for run in valid]
        return sorted(bases, key=lambda base: len(base[0]))[:_MOST_BASES]

    def _case(self, name: str, base: str, start: Any, value: Any) -> NewCase | None:
        """The case that turns `start` into `value`, if that tests the rule and both validators agree on it."""
        is_valid = self._subject.builder.engine.accepts(value)
        is_valid_without = self._mutant.engine.accepts(value)
        if is_valid and is_valid_without:
            return None
        edits = list(edits_between(start, value))
        if any(edit.steps == ("",) for edit in edits):
            return None  # in a case, "/" is the whole document
        validators, document = self._subject.validators, document_of(value, "case")
        faults = list(validators.contract.faults(document))
        if document.doubts or any(fault.keyword in ("max-bytes", "schema") for fault in faults):
            return None
        sample = Sample(value, is_valid, reasons_to_state(faults))
        if not self._mutant.is_noticed_by([sample]) or any(validators.disagreement(document, "case")):
            return None
        return NewCase(name, base, edits, sample, changes_verdict=is_valid != is_valid_without)

    def _shrunk(self, case: NewCase, start: Any) -> NewCase:
        """`case` without the edits that it can do without."""

        def is_simpler(value: Any) -> bool:
            nonlocal case
            other = self._case(case.name, case.base, start, value)
            case = other if other and other.cost < case.cost else case
            return case is other

        if len(case.edits) > 1:
            shrink(case.sample.value, is_simpler, base=start)
        return case


def append_cases(path: str, cases: Sequence[NewCase]) -> None:
    """Raises `UnusableError`, with the file unchanged, unless it would read back as the old cases and the new."""
    name = display_name(path)
    try:
        content = read_bytes(path, name) if os.path.lexists(path) else _HEADING.encode()
        old = _entries(content, name)
        new: dict[str, Any] = {}
        for case in cases:
            new[_free_name(case.name, taken=old | new)] = _fields(case)
        content = _appended(content, new)
        if canonical(_entries(content, name)) == canonical(old | new):
            os.makedirs(os.path.dirname(path), exist_ok=True)
            write_atomically(path, content)
            return
        cause = "that would change the last case; end the file with a comment line"
    except UnreadableError:
        cause = "it is not a plain mapping with each case's name at the start of a line"
    except OSError as error:
        cause = error.strerror or str(error)
    message = f"cases cannot be added to this file: {cause}"
    raise UnusableError([Problem(code="io", file=name, message=message)])


def _free_name(wanted: str, taken: Collection[str]) -> str:
    stem = wanted[:_LONGEST_NAME]
    if stem not in taken:
        return stem
    numbered = (f"{stem}, {number}" for number in count(2))
    return next(name for name in numbered if name not in taken)


def _appended(content: bytes, entries: dict[str, Any]) -> bytes:
    """`content` with `entries` at its end, in its own encoding and line endings."""
    encoding = encoding_of(content)
    text = content.decode(encoding).lstrip("\ufeff")
    added = "" if not text or text.endswith(("\n", "\r")) else "\n"
    for name, fields in entries.items():
        key = name if is_plain(name, _PLAIN_NAME) else in_full(name)
        added += f"{key}:\n  {flow(fields)}\n"
    if "\r\n" in text:
        added = added.replace("\n", "\r\n")
    return content + added.encode(encoding)


def _entries(content: bytes, name: str) -> dict[str, Any]:
    source = decode(content, name)
    return {} if has_no_cases(source.text) else dict(read_yaml(source.block()).value)


def _fields(case: NewCase) -> dict[str, Any]:
    removed = [to_pointer(steps) for steps, value in case.edits if value is ABSENT]
    fields = {
        "base": case.base,
        "remove": _one_or_all(removed),
        "set": {to_pointer(steps) or "/": value for steps, value in case.edits if value is not ABSENT},
        "expect": _one_or_all(case.sample.stated) or VALID,
    }
    return {key: value for key, value in fields.items() if value}


def _one_or_all(texts: Sequence[str]) -> str | list[str]:
    return texts[0] if len(texts) == 1 else list(texts)
