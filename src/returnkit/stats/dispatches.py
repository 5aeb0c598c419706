"""What hook logs say of dispatches: which failed, which went unchecked, and whether corrections helped."""

from collections import Counter
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from returnkit.output.counting import TopCounter
from returnkit.reading.hook_log import LogLine
from returnkit.stats.drift import shortened

FAILURES = ("invalid", "unreadable", "missing", "unmatched")
NO_SCHEMA = "unchecked"
UNKNOWN_DAY = "unknown"

_MOST_ROWS = 2000
_MOST_REMEMBERED = 100_000


class Review(NamedTuple):
    """What is needed of a log's line. Lines are counted in order, by one process."""

    dispatch: int | None
    """Identifies the dispatch. None if the agent had no id."""
    agent_type: str
    day: str
    outcome: str
    is_correction: bool
    is_from_log_returns: bool


def review_of(line: LogLine) -> Review:
    dispatch = line.agent and hash((line.session, line.agent, line.agent_type, line.description))
    try:
        day = date.fromisoformat(line.time[:10]).isoformat()
    except ValueError:
        day = UNKNOWN_DAY
    agent_type = shortened(line.agent_type)
    return Review(dispatch or None, agent_type, day, line.outcome, line.attempt > 1, line.is_from_log_returns)


class ByOutcome:
    """The totals of anything that is counted by outcome."""

    outcomes: Counter[str]

    @property
    def total(self) -> int:
        return self.outcomes.total()

    @property
    def failed(self) -> int:
        return sum(self.outcomes[outcome] for outcome in FAILURES)

    @property
    def checked(self) -> int:
        return self.outcomes["valid"] + self.failed

    @property
    def unchecked(self) -> int:
        return self.total - self.checked


@dataclass(frozen=True)
class Row(ByOutcome):
    """Some dispatches, by the outcome of each one's first return."""

    name: str
    outcomes: Counter[str]


class Dispatches:
    """Counts each dispatch once, at its first line. A correction or a resumed agent adds further lines."""

    def __init__(self) -> None:
        self.all = Row("all", Counter())
        self.complete = Row("complete", Counter())
        """Those logged with `--log-returns`. Only they can give the share that went unchecked."""
        self.corrections = Row("corrections", Counter())
        self.later_turns = 0
        self._by_type = TopCounter[Counter[str]](_MOST_ROWS)
        self._by_day = TopCounter[Counter[str]](_MOST_ROWS)
        self._recent: set[int] = set()
        self._older: set[int] = set()

    def __bool__(self) -> bool:
        return bool(self.all.total or self.corrections.total)

    @property
    def is_exact(self) -> bool:
        return not (self._by_type.error or self._by_day.error)

    def add(self, review: Review) -> None:
        if review.is_correction:
            self.corrections.outcomes[review.outcome] += 1
        elif review.dispatch is not None and not self._is_new(review.dispatch):
            self.later_turns += 1
        else:
            self.all.outcomes[review.outcome] += 1
            if review.is_from_log_returns:
                self.complete.outcomes[review.outcome] += 1
            for rows, name in ((self._by_type, review.agent_type), (self._by_day, review.day)):
                rows.add(name)
                if name not in rows.details:
                    rows.details[name] = Counter()
                rows.details[name][review.outcome] += 1

    def by_agent_type(self) -> list[Row]:
        """Those with the most failures come first."""
        rows = (Row(name, outcomes) for name, outcomes in self._by_type.details.items())
        return sorted(rows, key=lambda row: (-row.failed, -row.total, row.name))

    def by_day(self) -> list[Row]:
        return [Row(day, self._by_day.details[day]) for day in sorted(self._by_day.details)]

    def _is_new(self, dispatch: int) -> bool:
        """Only the latest dispatches are remembered, so that memory stays bounded."""
        is_new = dispatch not in self._recent and dispatch not in self._older
        if len(self._recent) == _MOST_REMEMBERED:
            self._older, self._recent = self._recent, set()
        self._recent.add(dispatch)
        return is_new
