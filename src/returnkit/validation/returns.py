"""Real returns from reports, folders, JSON Lines and hook logs, tallied in parts on several cores."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import closing
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeVar

from returnkit.problems import Problem, Result, UnreadableError, UnusableError
from returnkit.reading.document import Document
from returnkit.reading.hook_log import InputsWithLogs, LogLine, read_log_line
from returnkit.reading.json_lines import RecordReader, Records, RecordSource
from returnkit.reading.report import read_document, syntax_of
from returnkit.reading.source import decode, normalise
from returnkit.validation.batch import Batch, Found
from returnkit.validation.checker import Checker
from returnkit.validation.contract import Contract
from returnkit.validation.records import wants_text

if TYPE_CHECKING:
    from typing_extensions import Self

    from returnkit.results import OnProgress
    from returnkit.validation.batch import Part

_REPORTS_IN_A_PART = 100


class Return(NamedTuple):
    """One report, record or line of a hook log."""

    file: str
    line: int | None
    """The line of a record. None for a whole file."""
    content: Document | Problem | None
    """The document, or why none could be read. None if a log did not keep the return's text."""
    log: LogLine | None = None
    """What a hook log says of it, such as the schema that applied."""

    @property
    def place(self) -> str:
        return self.file if self.line is None else f"{self.file}:{self.line}"

    def check(self, checker: Checker, schema: Contract | str | None = None) -> Result | None:
        """Validate it as `validate` would. None if there is no text. The caller decides on `log.schema`."""
        if isinstance(self.content, Document):
            return checker.check_document(self.content, schema)
        return None if self.content is None else checker.unread(self.content, schema)


class ReturnTally(Protocol):
    """What a command counts. It is pickled, so it must hold no documents, schemas or functions."""

    def merge(self, later: Self) -> None:
        """Add the tally of the part that comes next."""


T = TypeVar("T", bound=ReturnTally)


def tally_returns(
    inputs: InputsWithLogs,
    tally_part: Callable[[Iterator[Return]], T],
    *,
    contract: Contract | None = None,
    jobs: int | None = None,
    on_progress: OnProgress | None = None,
) -> T:
    """Run `tally_part` on each part of the returns, and merge the results, in order, into its tally of none.

    `tally_part` runs in forked workers, so it may be a closure. Each worker holds one document at a time.
    The parts are the same for any number of `jobs`. `contract` is the schema that was named, if any: where that
    describes a string, a string at `--field` is the value and not a report's text.

    Raises `UnusableError` if `tally_part` does, or if there is a `field` and no input has records.
    """
    batch = Batch(inputs, jobs)
    reader = RecordReader(inputs.max_size, inputs.field, wants_text(contract))

    def work(part: Part) -> tuple[int, T | UnusableError]:
        if isinstance(part, list):
            size, returns = len(part), (_from_report(found, inputs.max_size) for found in batch.read(part))
        else:
            size, returns = len(part.lines), (_from_record(reader, part, *line) for line in part.lines)
        try:
            return size, tally_part(returns)
        except UnusableError as error:
            return size, error

    whole, done, total = tally_part(iter(())), 0, batch.count() if on_progress else 0
    with closing(batch.map(work, _REPORTS_IN_A_PART)) as parts:
        for size, tally in parts:
            if isinstance(tally, UnusableError):
                raise tally
            whole.merge(tally)
            done += size
            if on_progress:
                on_progress(done, max(done, total), "returns")
    return whole


def _from_report(found: Found, max_size: int) -> Return:
    if isinstance(found, Problem):
        return Return(found.file, None, found)
    name, content = found
    try:
        source = decode(content, name, max_size, may_be_cut=True)
        return Return(name, None, read_document(source, syntax_of(name)))
    except UnreadableError as error:
        return Return(name, None, error.problem)


def _from_record(reader: RecordReader, records: Records, line: int, text: str) -> Return:
    log = None
    content: Document | Problem | None = None
    try:
        record = reader.read_whole(records, line, text)
        if (log := read_log_line(record)) is None:
            content = reader.inside(record) if reader.field else record
        elif log.report is not None:
            source = RecordSource(records.name, normalise(log.report), line)
            content = read_document(source, syntax_of(log.source or ""))
    except UnreadableError as error:
        content = error.problem
    return Return(records.name, line, content, log)
