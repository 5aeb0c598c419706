"""One script as a syntax tree, with the place of each node and the comments that silence a problem."""

import ast
import io
import os
import re
import tokenize
import warnings
from collections.abc import Iterable, Iterator
from importlib.util import decode_source
from itertools import accumulate

from returnkit.problems import Level, Problem, UnreadableError
from returnkit.reading.files import read_bytes
from returnkit.reading.limits import MAX_SIZE
from returnkit.reading.source import Source, decode
from returnkit.text import byte_size, did_you_mean, printable, quote
from returnkit.workflow.check.names import Names

CODES: dict[str, Level] = {
    "unproven-field": "error",
    "undeclared-field": "error",
    "unproven-index": "error",
    "unproven-value": "error",
    "impossible-value": "error",
    "changed-result": "error",
    "parsed-prose": "error",
    "unawaited-call": "error",
    "needless-await": "error",
    "unknown-schema": "error",
    "unusable-shape": "error",
    "unrecorded-value": "error",
    "missing-label": "warning",
    "ambiguous-choice": "warning",
    "unchecked": "warning",
    "unknown-code": "warning",
}

_IGNORE = re.compile(r"#\s*returnkit:\s*ignore\b(?:\[([^]]*)\])?")
_LONGEST_CODE = 60


class Script:
    """Raises `UnreadableError` for a file that cannot be read, or is not Python."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._block = Source(path, _text_of(path)).block()
        self._lines = self._block.text.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self._lines)]
        self.tree = self._parse()
        self.names = Names(self.tree)

    def problem(self, code: str, message: str, node: ast.expr) -> Problem:
        return self._block.problem(code, message, *self._span(node), level=CODES[code])

    def code_of(self, node: ast.expr, otherwise: str = "value") -> str:
        """A node's source for use in a message, or `otherwise` if it is long or would need brackets."""
        text = self._block.text[slice(*self._span(node))]
        is_simple = isinstance(node, ast.Name | ast.Subscript | ast.Attribute | ast.Call)
        return printable(text) if is_simple and len(text) <= _LONGEST_CODE and "\n" not in text else otherwise

    def sibling(self, module: str) -> str | None:
        """The file of a module that is imported from the script's own folder, if there is one."""
        stem = os.path.join(os.path.dirname(self.path), *module.split("."))
        return next(filter(os.path.isfile, (f"{stem}.py", os.path.join(stem, "__init__.py"))), None)

    def without_ignored(self, problems: Iterable[Problem]) -> Iterator[Problem]:
        """Drop each problem that a comment on its line names, and add a warning for a comment that names none."""
        ignored = set()
        for token in tokenize.generate_tokens(io.StringIO(self._block.text).readline):
            if token.type == tokenize.COMMENT and (comment := _IGNORE.search(token.string)):
                line, column = token.start
                for code in map(str.strip, (comment[1] or "").split(",")):
                    ignored.add((line, code))
                    if code not in CODES:
                        yield self._unknown_code(code, self._starts[line - 1] + column, comment)
        yield from (problem for problem in problems if (problem.line, problem.code) not in ignored)

    def _unknown_code(self, code: str, offset: int, comment: re.Match[str]) -> Problem:
        message = f"check has no code {quote(code)}" if code else "this comment names no code"
        hint = did_you_mean(code, CODES) or "\nwrite it as in # returnkit: ignore[unproven-field]"
        start, end = offset + comment.start(), offset + comment.end()
        return self._block.problem("unknown-code", message + hint, start, end, level=CODES["unknown-code"])

    def _span(self, node: ast.expr) -> tuple[int, int]:
        start = self._offset(node.lineno, node.col_offset)
        return start, self._offset(node.end_lineno or node.lineno, node.end_col_offset or 0)

    def _offset(self, line: int, utf8_column: int) -> int:
        before = self._lines[line - 1].encode()[:utf8_column]
        return self._starts[line - 1] + len(before.decode(errors="ignore"))

    def _parse(self) -> ast.Module:
        text = self._block.text
        if "\0" in text:
            raise self._block.error("syntax", "Python does not allow a NUL character", text.index("\0"))
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                # Compiling runs nothing, and finds more than parsing does, such as a misplaced await.
                compile(text, "<script>", "exec", dont_inherit=True)
                return ast.parse(text)
        except SyntaxError as error:
            line = min(error.lineno or 1, len(self._lines))
            column = min(max((error.offset or 1) - 1, 0), len(self._lines[line - 1]))
            message = f"this is not valid Python: {printable(error.msg)}"
            raise self._block.error("syntax", message, self._starts[line - 1] + column) from None
        except (RecursionError, MemoryError):
            raise self._block.error("limit", "this is nested too deeply for Python to compile", 0) from None


def _text_of(path: str) -> str:
    content = read_bytes(path, path)
    if len(content) > MAX_SIZE:
        message = f"this is larger than the size limit of {byte_size(MAX_SIZE)}"
        raise UnreadableError(Problem(code="limit", file=path, message=message))
    try:
        return decode_source(content)
    except (SyntaxError, UnicodeError, LookupError) as error:
        decode(content, path)  # gives the place of a byte that is not UTF-8
        message = f"Python cannot decode this file: {printable(str(error))}\nsave it as UTF-8"
        raise UnreadableError(Problem(code="encoding", file=path, line=1, message=message)) from None
