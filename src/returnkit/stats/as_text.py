"""The report for a terminal."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from textwrap import TextWrapper

from returnkit.output.summary import problem_lines
from returnkit.output.text import TextRenderer
from returnkit.stats import phrases
from returnkit.stats.advice import advise
from returnkit.stats.dispatches import Dispatches, Row
from returnkit.stats.phrases import MOST_DAYS, MOST_ROWS, share, tally_of
from returnkit.stats.report import Report, SchemaStats
from returnkit.text import bare, count, printable

_WRAPPER = TextWrapper(90, " " * 4, " " * 6, break_long_words=False, break_on_hyphens=False)


def as_text(report: Report, text: TextRenderer) -> str:
    returns = count(report.outcomes.total(), "return")
    outcomes = f": {tally_of(report.outcomes)}" if report.schemas else ""
    lines = [printable(f"Counted {returns} against {report.against}{outcomes}.")]
    lines += map(printable, report.notes)
    for stats in report.schemas:
        lines += _schema(stats, text)
    if report.dispatches:
        lines += _dispatches(report.dispatches, text)
    lines += ["", text.paint("Most worth doing", "strong")]
    ranked = advise(report)
    for rank, advice in enumerate(ranked, 1):
        lines += [f"  {rank}. {printable(advice.finding)}", f"     {printable(advice.action)}"]
    return "\n".join(lines if ranked else [*lines, f"  {phrases.no_advice(report)}"])


def _schema(stats: SchemaStats, text: TextRenderer) -> Iterator[str]:
    title = phrases.title_of(stats)
    yield ""
    failures = f", {share(stats.failed, stats.checked)} failed" if stats.name and stats.checked else ""
    yield f"{text.paint(title, 'strong')}: {count(stats.total, 'return')}{failures}"
    yield printable(f"  Outcomes: {tally_of(stats.outcomes)}")
    if statuses := [f"{one.shown} {bare(one.key)}" for one in stats.statuses[:MOST_ROWS]]:
        others = len(stats.statuses) - len(statuses)
        yield f"  Statuses: {', '.join(statuses)}" + (f" and {count(others, 'other')}" if others else "")
    if stats.problems:
        yield "  Commonest problems, each with its first example:"
        yield from (f"  {line}" for line in problem_lines(stats.problems, "return", text))
    if stats.undeclared:
        yield "  Undeclared fields:"
        yield from _undeclared(stats, text)
    for heading, rows in phrases.usage_lists(stats):
        yield f"  {heading}:"
        for sample, group in groupby(rows[: 3 * MOST_ROWS], lambda row: row[2]):
            names = [f"{pointer}: {values}" if values else pointer for pointer, values, _ in group]
            for line in names if rows[0][1] else [", ".join(names)]:
                *first, last = _WRAPPER.wrap(printable(line))
                yield from [*first, f"{last} {text.paint(f'({sample})', 'faint')}"]
        yield from _more(rows, 3 * MOST_ROWS)
    if note := phrases.too_few(stats):
        yield f"  {text.paint(note, 'faint')}"


def _undeclared(stats: SchemaStats, text: TextRenderer) -> Iterator[str]:
    shown = phrases.undeclared_to_show(stats, MOST_ROWS)
    totals = [f"{one.tally.shown} {'return' if one.tally.number == 1 else 'returns'}" for one in shown]
    for (tally, meant, place, is_of_another_branch), total in zip(shown, totals, strict=True):
        hint = "" if meant is None else f", probably meant as {meant}"
        if is_of_another_branch:
            hint = f", {phrases.OF_ANOTHER_BRANCH}"
        example = text.paint(f" ({printable(place)})", "faint") if place else ""
        yield f"    {total:>{max(map(len, totals))}}  {printable(tally.key + hint)}{example}"
    yield from _more(stats.undeclared, len(shown))


def _dispatches(dispatches: Dispatches, text: TextRenderer) -> Iterator[str]:
    yield ""
    yield f"{text.paint('Dispatches', 'strong')}: {dispatches.all.total:,} in the log"
    yield from (f"  {label}: {fact}" for label, fact in phrases.dispatch_facts(dispatches))
    types, days = dispatches.by_agent_type(), dispatches.by_day()
    for heading, rows, shown in (
        ("agent type", types, types[: 2 * MOST_ROWS]),
        ("day (UTC)", days, days[-MOST_DAYS:]),
    ):
        table = [[heading, "dispatches", "failed", "of checked", "unchecked"]]
        table += (_cells(row, dispatches) for row in shown)
        yield ""
        yield from (f"  {line}" for line in text.table(table).split("\n"))
        yield from _more(rows, len(shown))


def _cells(row: Row, dispatches: Dispatches) -> list[str]:
    unchecked = phrases.unchecked_in(row, dispatches)
    return [row.name or '""', f"{row.total:,}", f"{row.failed:,}", share(row.failed, row.checked), unchecked]


def _more(rows: Sequence[object], shown: int) -> Iterator[str]:
    if len(rows) > shown:
        yield f"    and {len(rows) - shown:,} more, which --format json lists"
