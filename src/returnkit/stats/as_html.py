"""The report as one page, with charts made of HTML and CSS and no scripts."""

from collections import Counter
from datetime import date, timedelta

from returnkit.output.html import html_environment, render_html
from returnkit.stats import phrases
from returnkit.stats.advice import advise
from returnkit.stats.dispatches import FAILURES, UNKNOWN_DAY, Row
from returnkit.stats.report import Report
from returnkit.text import printable

_MOST_ROWS = 25
_MOST_COLUMNS = 90


def as_html(report: Report) -> str:
    environment = html_environment(
        "returnkit.stats", number="{:,}".format, percent_of=_percent_of, tone=_tone, printable=printable
    )
    days = report.dispatches.by_day()
    values = {"advice": advise(report), "days": days, "calendar": _calendar(days), "most_rows": _MOST_ROWS}
    return render_html(environment, "page.html", report=report, phrases=phrases, **values).rstrip()


def _percent_of(part: int, whole: int) -> str:
    return f"{part / max(whole, 1):.2%}"


def _tone(outcome: str) -> str:
    """The class that colours an outcome."""
    if outcome in ("valid", "invalid"):
        return outcome
    return "unread" if outcome in FAILURES else "unchecked"


def _calendar(days: list[Row]) -> list[Row]:
    """The latest days, with those that had no dispatch, so that a gap shows as one."""
    known = {date.fromisoformat(row.name): row for row in days if row.name != UNKNOWN_DAY}
    if not known:
        return []
    last = max(known)
    length = min((last - min(known)).days + 1, _MOST_COLUMNS)
    span = (last - timedelta(back) for back in reversed(range(length)))
    return [known.get(day, Row(day.isoformat(), Counter())) for day in span]
