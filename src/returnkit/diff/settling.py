"""Takes real returns as evidence: a change that breaks one is major and proven, whatever the prover found."""

from dataclasses import replace

from returnkit.diff.changes import DIRECTIONS, Change, Diff
from returnkit.diff.evidence import NEW, OLD
from returnkit.diff.replay import Reason, Tally
from returnkit.diff.semver import BUMPS
from returnkit.problems import Problem, headline, position
from returnkit.results import ReplayCause, ReplayResult
from returnkit.text import bare
from returnkit.values import ABSENT


def settled(diff: Diff, tally: Tally, source: str) -> tuple[Diff, ReplayResult]:
    """The diff in the light of a replay, and the replay's result. `source` is the first path that was replayed."""
    changes = {
        index: own
        for index, change in enumerate(diff.changes)
        if (own := _settled(change, Reason(OLD, index), tally))
    }
    for reason in (own for own in tally.reasons if own.side == OLD and own.change is None):
        if not any(_is_known_to_break(change, reason.schema) for change in changes.values()):
            changes[len(diff.changes) + len(changes)] = _unlisted_break(reason, tally)
    order = sorted(changes, key=lambda index: BUMPS.index(changes[index].bump), reverse=True)
    # A tie goes by the list of changes, since the order of counting depends on the number of cores.
    reasons = sorted(
        tally.reasons, key=lambda own: (-tally.reasons[own], own.change is None, own.change or 0)
    )
    breaks, fixes = (
        tuple(_cause(tally, reason, changes, order) for reason in reasons if reason.side == side)
        for side in (OLD, NEW)
    )
    skipped = tuple(tally.examples[key][0] for key in ("unreadable", "unmatched") if key in tally.examples)
    result = ReplayResult(**tally.outcomes, breaks=breaks, fixes=fixes, skipped=skipped)
    return Diff(
        [changes[index] for index in order],
        narrows=True if breaks else diff.narrows,
        widens=True if fixes else diff.widens,
        warnings=[*diff.warnings, *_lack_of_evidence(result, source)],
    ), result


def _settled(change: Change, reason: Reason, tally: Tally) -> Change | None:
    """None for an entry that only says that a question is open, once returns have answered it."""
    if change.open_question:
        side = DIRECTIONS.index(change.open_question)
        if all((side, name) in tally.schemas for name in change.schemas):
            message = "whether the values that are now allowed break readers could not be settled"
            return None if side == OLD else replace(change, message=message)
    if reason not in tally.reasons:
        return change
    hurts = tuple(dict.fromkeys(("writers", *change.hurts)))
    change = replace(change, bump="major", hurts=hurts, is_proven=True)
    if reason in tally.witnesses:
        name, witness = tally.witnesses[reason]
        schemas = tuple(dict.fromkeys((name, *change.schemas)))
        return replace(change, direction="narrows", witness=witness, schemas=schemas)
    return change


def _is_known_to_break(change: Change, schema: str | None) -> bool:
    return change.is_proven and "writers" in change.hurts and schema in change.schemas


def _unlisted_break(reason: Reason, tally: Tally) -> Change:
    _, witness = tally.witnesses.get(reason, (None, ABSENT))
    return Change(
        message=f"some real returns of {bare(reason.schema)} are no longer valid",
        bump="major",
        hurts=("writers",),
        schemas=(reason.schema or "",),
        direction="narrows",
        witness=witness,
    )


def _cause(tally: Tally, reason: Reason, changes: dict[int, Change], order: list[int]) -> ReplayCause:
    number, examples = tally.reasons[reason], tuple(tally.examples[reason])
    if reason.change is None:
        return ReplayCause(change=None, message=headline(examples[0]), count=number, examples=examples)
    message = changes[reason.change].message
    return ReplayCause(change=order.index(reason.change), message=message, count=number, examples=examples)


def _lack_of_evidence(result: ReplayResult, source: str) -> list[Problem]:
    """An error if no return met a schema, and a warning if none could have broken."""
    if not result.replayed:
        lines = ["nothing was replayed, so the effect on real returns is unknown"]
        lines += (f"for example, {position(own)}: {headline(own)}" for own in result.skipped)
        if result.without_text:
            lines.append("a hook log keeps the returns' text only with --log-returns")
        if result.unmatched:
            lines.append(
                "no schema applies to the returns: name one with --schema, or their field with --field"
            )
        return [Problem(code="nothing-replayed", file=source, message="\n".join(lines))]
    if not result.still_valid + result.newly_invalid + result.newly_valid:
        message = (
            "no return is valid before or after the changes, so none could break\n"
            "returnkit validate shows why; for a report inside a record, pass --field"
        )
        return [Problem(level="warning", code="none-valid", file=source, message=message)]
    return []
