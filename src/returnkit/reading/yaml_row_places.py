"""Where a value of simple YAML was written, found among its rows. The tests hold this to libyaml's places."""

import re
from collections.abc import Callable
from functools import cached_property

from returnkit.pointers import Steps
from returnkit.reading.outline import Places, Span
from returnkit.reading.yaml_rows import ROW, first_row

Row = re.Match[str]


class RowPlaces:
    """`in_full` gives the places that rows do not show, which are those inside brackets."""

    def __init__(self, text: str, in_full: Callable[[], Places]) -> None:
        self._rows = list(ROW.finditer(text if text.endswith("\n") else text + "\n", first_row(text)))
        self._length = len(text)
        self._find_in_full = in_full
        self._known_members: dict[tuple[range, bool], dict[str | int, range]] = {}

    def spans(self, steps: Steps) -> tuple[Span, Span]:
        inside = range(len(self._rows))
        key = value = Span(self._start(0), self._length)
        for step in steps:
            if not inside:
                return self._in_full.spans(steps)
            member = self._members(inside, isinstance(step, int))[step]
            row = self._rows[member.start]
            if isinstance(step, int) and row["key"]:
                inside, value = member, Span(row.start("key"), self._start(member.stop))
            elif inside := member[1:]:
                value = Span(self._start(inside.start), self._start(member.stop))
            else:
                value = _span_on(row)
            key = value if isinstance(step, int) else Span(*row.span("key"))
        return key, value

    @cached_property
    def _in_full(self) -> Places:
        return self._find_in_full()

    def _members(self, inside: range, is_list: bool) -> dict[str | int, range]:
        if (inside, is_list) not in self._known_members:
            self._known_members[inside, is_list] = self._find_members(inside, is_list)
        return self._known_members[inside, is_list]

    def _start(self, index: int) -> int:
        """Where a row's dash or key is. A collection reaches up to that of the row after it."""
        return self._rows[index].end("indent") if index < len(self._rows) else self._length

    def _find_members(self, inside: range, is_list: bool) -> dict[str | int, range]:
        """The rows of each member of the collection in the rows `inside`."""
        rows, mark = self._rows, "dash" if is_list else "key"
        column = rows[inside.start].start(mark) - rows[inside.start].start()
        starts = [i for i in inside if rows[i][mark] and rows[i].start(mark) - rows[i].start() == column]
        members = map(range, starts, [*starts[1:], inside.stop])
        if is_list:
            return dict(enumerate(members))
        return {rows[member.start]["key"]: member for member in members}


def _span_on(row: Row) -> Span:
    for kind in ("plain", "enclosed", "block"):
        if row[kind]:
            return Span(*row.span(kind))
    after_colon = row.end("key") + 1
    return Span(after_colon, after_colon)
