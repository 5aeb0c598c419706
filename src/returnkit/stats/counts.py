"""Counting returns: a part at a time in the workers, and all together in the parent."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from returnkit.output.counting import TopCounter
from returnkit.output.summary import Commonest, Sighting, sightings
from returnkit.problems import Problem, Result
from returnkit.reading.document import Document
from returnkit.reading.hook_log import InputsWithLogs, LogLine
from returnkit.stats.dispatches import Dispatches, Review, review_of
from returnkit.stats.drift import DriftCounts, DriftWalker, shortened
from returnkit.stats.slots import Slot
from returnkit.text import quote
from returnkit.validation.checker import Checker
from returnkit.validation.contract import Contract
from returnkit.validation.returns import Return
from returnkit.values import ABSENT, get, to_pointer

MOST_FOREIGN_SCHEMAS = 200
_MOST_STATUSES = 5000


class Counts:
    """The counts of some returns. A schema's name is None for those that have no schema."""

    def __init__(self) -> None:
        self.outcomes = Counter[tuple[str | None, str]]()
        """By schema and outcome."""
        self.documents = Counter[str]()
        """How many of each schema's returns could be read, and so count for statuses and drift."""
        self.statuses = TopCounter[None](_MOST_STATUSES)
        """By the schema's name as a pointer, a slash, and the status."""
        self.drift = DriftCounts()
        self.caveats = Counter[str]()
        # These depend on their order, so a part only lists them.
        self.sightings: list[tuple[str | None, list[Sighting]]] = []
        self.reviews: list[Review] = []
        self.foreign: list[tuple[str, str, list[Sighting]]] = []
        """The schema, outcome and problems of each logged return whose schema is not in the registry."""
        self.problems = Commonest()
        self.dispatches = Dispatches()
        self.foreign_schemas: set[str] = set()

    def merge(self, later: "Counts") -> None:
        self.outcomes.update(later.outcomes)
        self.documents.update(later.documents)
        self.statuses.merge(later.statuses)
        self.drift.merge(later.drift)
        self.caveats.update(later.caveats)
        for schema, found in later.sightings:
            self.problems.add(found, schema)
        for review in later.reviews:
            self.dispatches.add(review)
        for name, outcome, found in later.foreign:
            if len(self.foreign_schemas) < MOST_FOREIGN_SCHEMAS:
                self.foreign_schemas.add(name)
            schema = name if name in self.foreign_schemas else None
            self.outcomes[schema, outcome] += 1
            self.caveats["foreign" if schema else "too-many-schemas"] += 1
            self.problems.add(found, schema)


class ReturnCounter:
    """Validates and counts returns. `contract` is for all but the lines of a log, which name their own schema."""

    def __init__(self, checker: Checker, contract: Contract | None, inputs: InputsWithLogs) -> None:
        self._checker = checker
        self._inputs = inputs
        self._contract = contract
        self._status = checker.catalog.map.fields.status
        self._roots: dict[str, tuple[Slot, str]] = {}

    def count(self, returns: Iterator[Return]) -> Counts:
        counts = Counts()
        walker = DriftWalker(counts.drift)
        for found in returns:
            if self._is_empty_json_lines(found):
                counts.caveats["empty"] += 1
                continue
            if found.log is None:
                result = found.check(self._checker, self._contract)
            else:
                result = self._check_logged(counts, found, found.log)
            if result is None:
                continue
            counts.outcomes[result.schema, result.outcome] += 1
            if result.problems:
                counts.sightings.append((result.schema, self._sightings(result)))
            if result.schema is not None and isinstance(found.content, Document):
                root, prefix = self.root(result.schema)
                counts.documents[result.schema] += 1
                if (status := get(found.content.value, self._status)) is not ABSENT:
                    counts.statuses.add(f"{prefix}/{_status_name(status)}")
                in_all = self._inputs.estimate_returns(found.line)
                walker.count(root, prefix, found.content.value, found.place, in_all)
        walker.flush()
        return counts

    def root(self, schema: str) -> tuple[Slot, str]:
        """Return the slot of a known schema's whole document, and the prefix of its keys in the counts."""
        if schema not in self._roots:
            contract = self._known(schema)
            assert contract is not None
            self._roots[schema] = Slot.root(contract.schema), to_pointer((schema,))
        return self._roots[schema]

    def _is_empty_json_lines(self, found: Return) -> bool:
        """Such as a log that was just rotated. It holds no return, not even an unreadable one."""
        is_empty = (
            found.line is None and isinstance(found.content, Problem) and found.content.code == "no-document"
        )
        return is_empty and self._inputs.has_records(found.file)

    def _sightings(self, result: Result) -> list[Sighting]:
        locate = self.root(result.schema)[0].locate if result.schema and result.problems else None
        return list(sightings(result, locate))

    def _known(self, schema: str) -> Contract | None:
        if self._contract and self._contract.schema.name == schema:
            return self._contract
        return self._checker.contract(schema) if schema in self._checker.catalog.map.entries else None

    def _check_logged(self, counts: Counts, found: Return, line: LogLine) -> Result | None:
        """Validate a logged return anew if that is possible. Otherwise count it as it was logged, and return None."""
        counts.reviews.append(review_of(line))
        contract = None if line.schema is None else self._known(line.schema)
        is_outdated = contract is not None and line.digest not in (None, contract.schema.digest)
        if contract and found.content is not None:
            counts.caveats["checked-anew"] += is_outdated
            return found.check(self._checker, contract)
        known = line.schema if contract else None
        logged = self._sightings(
            Result(source=found.file, outcome="invalid", schema=known, problems=line.problems)
        )
        if line.schema is not None and contract is None:
            counts.foreign.append((shortened(line.schema), line.outcome, logged))
            return None
        counts.outcomes[line.schema, line.outcome] += 1
        counts.caveats["outdated"] += is_outdated
        counts.caveats["no-text"] += line.outcome in ("valid", "invalid")
        if logged:
            counts.sightings.append((line.schema, logged))
        return None


def _status_name(status: Any) -> str:
    return shortened(status) if isinstance(status, str) else quote(status)
