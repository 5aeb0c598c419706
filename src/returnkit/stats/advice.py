"""The few things most worth doing, ranked by how many returns each would affect.

Advice never says to loosen a rule or to drop a field: counts cannot tell whether the agents or the schema are right.
"""

import shlex
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from returnkit.output.summary import Sighting
from returnkit.stats.dispatches import NO_SCHEMA, Dispatches
from returnkit.stats.phrases import share
from returnkit.stats.report import Report, SchemaStats
from returnkit.text import bare, count, quote, series

_MOST_SHOWN = 5
_MOST_OF_A_KIND = 3
_FEWEST_FOR_A_SCHEMA_CHANGE = 100
_FEWEST_TO_COMPARE = 20
# How much one affected return counts, where a failed one counts 1. A misspelt field is lost with no error.
# Many agents are meant to have no schema.
_MISSPELT, _SCHEMALESS, _EXTRA, _TIDYING = 1.5, 0.1, 0.02, 0.002


class Advice(NamedTuple):
    kind: str
    weight: float
    finding: str
    action: str
    """`Backticks` mark code."""


def advise(report: Report) -> list[Advice]:
    found = list(_for_dispatches(report.dispatches)) if report.dispatches else []
    for stats in report.schemas:
        found += [*_for_problems(stats, report), *_for_undeclared(stats), *_for_usage(stats)]
    chosen: list[Advice] = []
    for advice in sorted(found, key=lambda advice: -advice.weight):
        if sum(other.kind == advice.kind for other in chosen) < _MOST_OF_A_KIND:
            chosen.append(advice)
    return chosen[:_MOST_SHOWN]


def _of(number: str, total: int, schema: str | None) -> str:
    return f"{number} of {count(total, 'return' if schema is None else f'{bare(schema)} return')}"


def _for_problems(stats: SchemaStats, report: Report) -> Iterator[Advice]:
    misspelt = Counter[str | None]()  # by either spelling; these problems have advice of their own
    for field in stats.undeclared:
        if field.meant is not None:
            misspelt.update(dict.fromkeys((field.meant, field.tally.key), field.tally.number))
    for problem in stats.problems:
        example, tally = problem.example, problem.tally
        if not example.is_error or 2 * misspelt[_subject(example)] > tally.number:
            continue
        if example.code == "unmatched":
            action = (
                "Have the brief give the role to state. If all have one schema, pass `--schema`, "
                "and if records wrap the returns, `--field`."
            )
        elif example.pointer is None or stats.name is None:
            action = _for_unreadable(example.code, example.place)
        else:
            name = shlex.quote(report.argument_for(stats.name))
            action = f"State the rule in the brief. `returnkit export {name} --as prompt` words every rule."
        returns = _of(tally.shown, stats.total if stats.name else report.outcomes.total(), stats.name)
        finding = f"In {returns}, {problem.headline.rstrip(': …')}."
        if problem.is_varied:
            typical = problem.messages[0].key if problem.messages else example.summary
            finding += f" For example, {typical.rstrip(': …')}."
        yield Advice("problem", tally.number, finding, action)


def _subject(example: Sighting) -> str | None:
    """The pointer of the field that is missing or unknown, if that is the problem."""
    is_unknown = example.code in ("additionalProperties", "unevaluatedProperties")
    return example.pointer if is_unknown else example.missing


def _for_unreadable(code: str, place: str) -> str:
    if code == "no-document":
        return f"Look at {place}. If an agent wrote it, have the brief ask for one fenced json or yaml block."
    if code == "missing":
        return f"Check the path ({place}). If a brief named it, have that ask for the file to be written."
    return f"Look at {place} for the cause."


def _for_undeclared(stats: SchemaStats) -> Iterator[Advice]:
    extras = []
    for tally, meant, *_ in stats.undeclared:
        if meant is not None:
            returns = _of(tally.shown, stats.documents, stats.name)
            finding = f"{quote(tally.key)} is in {returns}, and is probably meant to be {quote(meant)}."
            action = (
                "Code that reads the declared field misses these. Show its exact name and place in the brief."
            )
            yield Advice("misspelt", _MISSPELT * tally.number, finding, action)
        elif tally.number >= max(stats.documents / 10, 3):
            extras.append(tally)
    if extras:
        fields = _some([f"{quote(tally.key)} ({tally.shown})" for tally in extras])
        finding = (
            f"Not declared in {bare(stats.name)}, but often in its {stats.documents:,} returns: {fields}."
        )
        action = "Declare what is wanted, as optional. Have the brief say to leave out the rest."
        yield Advice("undeclared", _EXTRA * extras[0].number, finding, action)


def _for_usage(stats: SchemaStats) -> Iterator[Advice]:
    always, never = (
        [quote(usage.pointer) for usage in usages if usage.chances >= _FEWEST_FOR_A_SCHEMA_CHANGE]
        for usages in (stats.always_present, stats.unused_fields)
    )
    weight, name = _TIDYING * stats.documents, bare(stats.name)
    if always:
        finding = f"Optional in {name}, but always sent: {_some(always)}."
        action = (
            "If code relies on that, require it there, and not in a definition that other places share. "
            "That is a major change: try it with `returnkit diff OLD NEW --replay`."
        )
        yield Advice("always-present", weight, finding, action)
    if never:
        action = "Check whether the brief asks for it, and whether anything reads it."
        yield Advice("unused", weight / 2, f"Declared in {name}, but never sent: {_some(never)}.", action)


def _some(phrases: list[str], most: int = 4) -> str:
    return series([*phrases[:most], f"{len(phrases) - most:,} more"] if len(phrases) > most else phrases)


def _for_dispatches(dispatches: Dispatches) -> Iterator[Advice]:
    whole, rows = dispatches.all, dispatches.by_agent_type()
    for outcome, (cause, action) in _NOT_CHECKED.items():
        if number := whole.outcomes[outcome]:
            by_type = +Counter({row.name: row.outcomes[outcome] for row in rows})
            types = [f"{bare(name)} ({own:,})" for name, own in by_type.most_common()]
            finding = f"{number:,} of {whole.total:,} dispatches {cause}" + (
                f": {_some(types)}." if types else "."
            )
            yield Advice("unchecked", number * (_SCHEMALESS if outcome == NO_SCHEMA else 1), finding, action)
    for row in rows:
        failed, checked = whole.failed - row.failed, whole.checked - row.checked
        excess = row.failed - row.checked * failed / max(checked, 1)
        if min(row.checked, checked) >= _FEWEST_TO_COMPARE and excess >= max(row.failed / 2, 5):
            finding = (
                f"{bare(row.name)} fails {share(row.failed, row.checked)} of its checked dispatches, "
                f"and the other agent types {share(failed, checked)}."
            )
            yield Advice("agent-type", excess, finding, "Start with its definition and its briefs.")
    if whole.failed and not dispatches.corrections.total:
        finding = f"{whole.failed:,} of {whole.checked:,} checked dispatches failed, and the log shows no correction."
        action = (
            "Add `--correct-once` to the hook's flags. A failing agent then gets its errors and one more try."
        )
        yield Advice("correction", whole.failed / 2, finding, action)
    if not dispatches.complete.total:
        finding = "The log shows neither drift nor the dispatches that had no schema."
        action = "Add `--log-returns` to the hook's flags. The log then holds each return's text, so keep it private."
        yield Advice("log-returns", _EXTRA * whole.total / 2, finding, action)


_NOT_CHECKED = {
    NO_SCHEMA: (
        "had no schema, and went unchecked",
        "Where a type's returns matter, give it a schema under `contracts` in the map, or cite one in its briefs.",
    ),
    "not-reviewed": (
        "ended with no review",
        "The `reason` in the log gives the cause, such as an agent that ran out of turns.",
    ),
    "not-allowed": (
        "cited a schema that its role may not return, and went unchecked",
        "Cite a schema of that role, or dispatch another type of agent.",
    ),
    "ambiguous": (
        "left the schema or the report's file unclear, and went unchecked",
        "Have the brief cite one schema, and name any report file on a `Report:` line.",
    ),
}
