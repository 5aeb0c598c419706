"""Reading the document in a report or a record without validating it."""

from collections.abc import Callable, Iterator

from returnkit.problems import Problem, UnreadableError
from returnkit.reading.document import Document, Syntax
from returnkit.reading.files import is_json_lines
from returnkit.reading.inputs import Inputs
from returnkit.reading.json_lines import RecordReader
from returnkit.reading.report import read_document
from returnkit.reading.source import decode
from returnkit.results import ExtractResult
from returnkit.validation.checker import Options

Unwrap = Callable[[Document], Document]
"""Turns an answer to a strict form into its document. Raises `UnreadableError`."""


def extract(
    content: bytes | str, name: str, syntax: Syntax | None, options: Options, unwrap: Unwrap | None = None
) -> ExtractResult:
    """The document and any warnings about how it was read, or else the error that says why there is none."""
    if is_json_lines(name):
        syntax = "json"  # a search would take the first record for the whole
    try:
        document = read_document(decode(content, name, options.max_size, may_be_cut=True), syntax)
        return _found(document, name, options, unwrap)
    except UnreadableError as error:
        return ExtractResult(source=name, problems=(error.problem,))


def extract_records(
    inputs: Inputs, path: str, options: Options, unwrap: Unwrap | None = None
) -> Iterator[ExtractResult]:
    """Like `extract`, for each record of a JSON Lines input."""
    reader = RecordReader(options.max_size, inputs.field)
    for part in inputs.records(path):
        if isinstance(part, Problem):
            yield ExtractResult(source=path, problems=(part,))
            continue
        for line, text in part.lines:
            try:
                yield _found(reader.read(part, line, text), path, options, unwrap)
            except UnreadableError as error:
                yield ExtractResult(source=path, problems=(error.problem,))


def _found(document: Document, name: str, options: Options, unwrap: Unwrap | None) -> ExtractResult:
    if unwrap:
        document = unwrap(document)
    warnings = tuple(document.warnings(options.max_problems))
    omitted = document.warning_count - len(warnings)
    return ExtractResult(source=name, document=document.value, problems=warnings, omitted=omitted)
