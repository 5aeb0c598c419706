"""The wording that the terminal and the page share."""

from collections import Counter
from collections.abc import Iterator
from typing import get_args

from returnkit.problems import Outcome
from returnkit.stats.dispatches import FAILURES, NO_SCHEMA, Dispatches, Row
from returnkit.stats.drift import Undeclared
from returnkit.stats.report import FEWEST_FOR_USAGE, Report, SchemaStats
from returnkit.text import count, listing, printable

MOST_ROWS = 10
MOST_DAYS = 31
OF_ANOTHER_BRANCH = "which only another branch of the union declares"


def share(part: int, whole: int) -> str:
    """A percentage that reads 0% or 100% only if it is exactly that. A dash if there is no whole."""
    if not whole:
        return "-"
    percent = f"{part / whole:.0%}"
    if percent == "0%" and part:
        return "<1%"
    return ">99%" if percent == "100%" and part < whole else percent


def title_of(stats: SchemaStats) -> str:
    return "No schema" if stats.name is None else printable(stats.name)


def in_order(outcomes: Counter[str]) -> list[tuple[str, int]]:
    """Valid first, then the failures, and last what was not checked."""
    known = get_args(Outcome)
    return [(name, outcomes[name]) for name in [*known, *sorted(outcomes.keys() - known)] if outcomes[name]]


def tally_of(outcomes: Counter[str]) -> str:
    return ", ".join(f"{number:,} {outcome}" for outcome, number in in_order(outcomes))


def undeclared_to_show(stats: SchemaStats, most: int) -> list[Undeclared]:
    """The commonest, and past those as many again that are probably misspelt, which matter even if rare."""
    return stats.undeclared[:most] + [one for one in stats.undeclared[most:] if one.meant is not None][:most]


def usage_lists(stats: SchemaStats) -> Iterator[tuple[str, list[tuple[str, str, str]]]]:
    """Each heading about declared things, with the pointer, the values and the sample's size for each row."""
    for heading, usages, extent, noun in (
        ("Declared fields that never occur", stats.unused_fields, "none of", "return"),
        ("Listed values that never occur", stats.unused_values, "none of", "value"),
        ("Optional fields that always occur", stats.always_present, "all", "return"),
    ):
        if usages:
            yield (
                heading,
                [
                    (one.pointer or "/", listing(one.values), f"in {extent} {count(one.chances, noun)}")
                    for one in usages
                ],
            )


def no_advice(report: Report) -> str:
    return "Nothing stands out." if report.schemas else "There are no returns to go by."


def too_few(stats: SchemaStats) -> str | None:
    if not 0 < stats.documents < FEWEST_FOR_USAGE:
        return None
    return f"It takes {FEWEST_FOR_USAGE} returns to list what never or always occurs."


def dispatch_facts(dispatches: Dispatches) -> Iterator[tuple[str, str]]:
    """Each label with its sentence. What the log cannot tell is said so."""
    whole, complete, corrections = dispatches.all, dispatches.complete, dispatches.corrections
    yield "Failed", f"{_fraction(whole.failed, whole.checked)} of the checked ones, at the first attempt"
    if corrections.total:
        yield (
            "Corrections",
            f"{_fraction(corrections.outcomes['valid'], corrections.total)} made the return valid",
        )
    else:
        yield "Corrections", "none in the log; the hook asks for one only with --correct-once"
    if complete.total:
        causes = Counter(
            {name: n for name, n in complete.outcomes.items() if name not in ("valid", *FAILURES)}
        )
        causes["with no schema"] = causes.pop(NO_SCHEMA, 0)
        scope = " of those logged with --log-returns" if complete.total < whole.total else ""
        detail = f": {tally_of(causes)}" if causes.total() else ""
        yield "Unchecked", f"{_fraction(complete.unchecked, complete.total)}{scope}{detail}"
    else:
        known = f"at least {whole.unchecked:,}, but the share is " if whole.unchecked else ""
        yield "Unchecked", f"{known}unknown: without --log-returns, a dispatch with no schema is not logged"
    if dispatches.later_turns:
        yield (
            "Not counted",
            f"{count(dispatches.later_turns, 'further line')} of the same dispatches, as after a resume",
        )


def unchecked_in(row: Row, dispatches: Dispatches) -> str:
    """Without `--log-returns`, a log gives only a lower bound."""
    if dispatches.complete.total == dispatches.all.total:
        return f"{row.unchecked:,}"
    return f"at least {row.unchecked:,}" if row.unchecked else "unknown"


def _fraction(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,} ({share(part, whole)})" if whole else "none"
