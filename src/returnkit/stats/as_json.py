"""The report for a program. `output/schemas/stats.schema.json` describes it."""

from typing import Any

from returnkit.output.json_output import record
from returnkit.output.summary import CommonProblem
from returnkit.stats.advice import advise
from returnkit.stats.dispatches import Dispatches, Row
from returnkit.stats.drift import Usage
from returnkit.stats.report import Report, SchemaStats


def as_json(report: Report) -> str:
    without = next((stats for stats in report.schemas if stats.name is None), SchemaStats(None))
    fields = {
        "total": report.outcomes.total(),
        "outcomes": report.outcomes,
        "schemas": {stats.name: _schema(stats) for stats in report.schemas if stats.name is not None},
        "no-schema": _schema(without),
        "log": _log(report.dispatches) if report.dispatches else None,
        "exact": report.is_exact,
        "notes": report.notes,
        "advice": [
            {"kind": one.kind, "finding": one.finding, "action": one.action} for one in advise(report)
        ],
    }
    return record(True, **fields)


def _schema(stats: SchemaStats) -> dict[str, Any]:
    return {
        "total": stats.total,
        "outcomes": stats.outcomes,
        "documents": stats.documents,
        "statuses": {one.key: one.number for one in stats.statuses},
        "problems": list(map(_problem, stats.problems)),
        "undeclared": {one.tally.key: one.tally.number for one in stats.undeclared},
        "probably-meant": {one.tally.key: one.meant for one in stats.undeclared if one.meant is not None},
        "of-another-branch": [one.tally.key for one in stats.undeclared if one.is_of_another_branch],
        "undeclared-examples": {one.tally.key: one.place for one in stats.undeclared if one.place},
        "unused-fields": list(map(_usage, stats.unused_fields)),
        "unused-values": [_usage(one) | {"values": one.values} for one in stats.unused_values],
        "always-present": list(map(_usage, stats.always_present)),
    }


def _problem(problem: CommonProblem) -> dict[str, Any]:
    example = problem.example
    return {
        "count": problem.tally.number,
        "level": "error" if example.is_error else "warning",
        "code": example.code,
        "pointer": example.pointer,
        "example": {"place": example.place, "message": example.summary},
        "values": {one.key: one.number for one in problem.values},
        "messages": {one.key: one.number for one in problem.messages},
    }


def _usage(usage: Usage) -> dict[str, Any]:
    return {"pointer": usage.pointer, "of": usage.chances}


def _log(dispatches: Dispatches) -> dict[str, Any]:
    complete, corrections = dispatches.complete, dispatches.corrections
    return {
        **_row(dispatches.all),
        "by-agent-type": {row.name: _row(row) for row in dispatches.by_agent_type()},
        "by-day": {row.name: _row(row) for row in dispatches.by_day()},
        "corrected": _fraction(corrections.outcomes["valid"], corrections.total),
        "unchecked": _fraction(complete.unchecked, complete.total),
        "further-lines": dispatches.later_turns,
    }


def _row(row: Row) -> dict[str, Any]:
    return {"dispatches": row.total, "checked": row.checked, "failed": row.failed, "outcomes": row.outcomes}


def _fraction(part: int, whole: int) -> dict[str, Any] | None:
    return {"count": part, "of": whole, "share": round(part / whole, 4)} if whole else None
