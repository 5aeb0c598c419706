"""The report as one page, with charts made of HTML and CSS and no scripts."""

import re
from collections import Counter
from datetime import date, timedelta
from math import ceil
from typing import NamedTuple

from markupsafe import Markup

from returnkit.output.html import html_environment, render_html
from returnkit.stats import phrases
from returnkit.stats.advice import advise
from returnkit.stats.dispatches import FAILURES, UNKNOWN_DAY, Row
from returnkit.stats.report import Report
from returnkit.text import printable

_MOST_ROWS = 25
_MOST_COLUMNS = 90
_RIGHT_TO_LEFT = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
_RIGHT_TO_LEFT_RUN = re.compile(f'({_RIGHT_TO_LEFT}(?:[^"/(A-Za-z]*{_RIGHT_TO_LEFT})?)')


class _Calendar(NamedTuple):
    """The columns of the chart by day. Each is named by its first day."""

    columns: list[Row]
    last_day: str = ""
    days_in_a_column: int = 1


def as_html(report: Report) -> str:
    environment = html_environment(
        "returnkit.stats", number="{:,}".format, percent_of=_percent_of, tone=_tone, shown=_shown
    )
    days = report.dispatches.by_day()
    values = {"advice": advise(report), "days": days, "calendar": _calendar(days), "most_rows": _MOST_ROWS}
    return render_html(environment, "page.html", report=report, phrases=phrases, **values).rstrip()


def _percent_of(part: int, whole: int) -> str:
    return f"{part / max(whole, 1):.2%}"


def _shown(text: str) -> Markup:
    """Users' text as HTML. Right-to-left runs are isolated, or they would reorder the quotes and counts beside them."""
    parts = _RIGHT_TO_LEFT_RUN.split(printable(text))
    return Markup().join(
        Markup("<bdi>{}</bdi>").format(part) if number % 2 else part for number, part in enumerate(parts)
    )


def _tone(outcome: str) -> str:
    """The class that colours an outcome."""
    return outcome if outcome in ("valid", *FAILURES) else "unchecked"


def _calendar(days: list[Row]) -> _Calendar:
    """Days with no dispatch are kept, so that a gap shows as one. A long span is drawn in whole weeks."""
    known = {date.fromisoformat(row.name): row for row in days if row.name != UNKNOWN_DAY}
    if not known:
        return _Calendar([])
    first, last = min(known), max(known)
    span = (last - first).days + 1
    step = 1 if span <= _MOST_COLUMNS else 7 * ceil(span / (7 * _MOST_COLUMNS))
    columns = [Row((first + timedelta(start)).isoformat(), Counter()) for start in range(0, span, step)]
    for day, row in known.items():
        columns[(day - first).days // step].outcomes.update(row.outcomes)
    return _Calendar(columns, last.isoformat(), step)
