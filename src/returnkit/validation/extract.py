"""Reading the document in a report without validating it."""

from returnkit.problems import UnreadableError
from returnkit.reading.document import Syntax
from returnkit.reading.report import read_document
from returnkit.reading.source import decode
from returnkit.results import ExtractResult
from returnkit.validation.checker import Options


def extract(content: bytes | str, name: str, syntax: Syntax | None, options: Options) -> ExtractResult:
    """The document and any warnings about how it was read, or else the error that says why there is none."""
    try:
        document = read_document(decode(content, name, options.max_size, may_be_cut=True), syntax)
    except UnreadableError as error:
        return ExtractResult(source=name, problems=(error.problem,))
    warnings = tuple(document.warnings(options.max_problems))
    omitted = document.warning_count - len(warnings)
    return ExtractResult(source=name, document=document.value, problems=warnings, omitted=omitted)
