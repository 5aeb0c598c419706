"""Finds the document in a report, or explains why there is none. `_Search.document` lists the rules in order."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

from returnkit import lazy_re
from returnkit.problems import UnreadableError
from returnkit.reading.document import Document, Syntax
from returnkit.reading.fences import Fence, FenceScanner
from returnkit.reading.files import is_json_lines, read_bytes
from returnkit.reading.json_text import read_json
from returnkit.reading.markdown import (
    LABELS,
    LOOKS_LIKE_JSON,
    LOOKS_LIKE_YAML,
    check_fence_is_whole,
    first_content,
    line_start_objects,
    looks_like_data,
    read_block,
    read_labelled_fence,
    report_body,
)
from returnkit.reading.source import CUT_IN_A_CHARACTER, Block, Source, decode
from returnkit.reading.yaml.reader import read_yaml_mapping
from returnkit.text import quote

_ADVICE = "put the return in a fenced block labelled json or yaml"
LABELLED_MARKER = lazy_re.compile(r"(?:```|~~~) ?(?:json|ya?ml)\b", re.IGNORECASE)
_DATA_IN_PROSE = lazy_re.compile(r'^(?:[a-z][\w-]*:\n +[\w-]+:\s|[ \t]+\{\s*")', re.MULTILINE)
# Prefixes of fence labels that were probably meant as json or yaml.
_LIKELY_MEANT = ("js", "javascript", "yaml", "yml", "ts", "typescript", "py", "text", "txt")


_LOOKS_LIKE_A_LIST = lazy_re.compile(r'\s*\[\s*(?:[{\[]\s*["\'{\[]|(?:"[^"\n]*"|-?[0-9.]+)\s*,)')
_STARTS_WITH_FENCE = lazy_re.compile(r"\s*(?:```|~~~)")
_FRONT_MATTER = lazy_re.compile(r"\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_MOST_OTHER_BLOCKS = 20


def syntax_of(path: str) -> Syntax | None:
    """Return the syntax that a file's extension implies. None for a report that must be searched.

    A JSON Lines file that is read as one document is strict JSON, so it never passes on its first record.
    """
    if is_json_lines(path):
        return "json"
    _, dot, extension = path.rpartition(".")
    return LABELS.get(extension.lower()) if dot else None


def read_data_file(path: str | os.PathLike[str], name: str) -> Document:
    """Read a schema file or a map: YAML if its extension says so, else JSON."""
    return read_block(decode(read_bytes(path, name), name).block(), syntax_of(os.fspath(path)) or "json")


def read_document(source: Source, syntax: Syntax | None = None) -> Document:
    """Return the document in a source, or raise `UnreadableError`. Without `syntax`, it is searched for."""
    block = source.block()
    if syntax and not _is_one_fence(block):
        document = read_block(block, syntax)
    else:
        body = report_body(block)
        document = _Search(body).document()
        if "<" in body.text:
            from returnkit.reading.reasoning import stray_tag

            if stray := stray_tag(body, document.block):
                document = document._replace(report_warnings=[*document.report_warnings, stray])
    if source.is_cut and document.block.source_ends[-1] == len(source.text):
        raise block.error("truncated", CUT_IN_A_CHARACTER, len(source.text) - 1)
    return document


def other_blocks(source: Source) -> Iterator[tuple[str, Document]]:
    """Yield the other documents that the writer may have meant, each with a phrase that names it."""
    if "```" not in source.text and "~~~" not in source.text:
        return
    with suppress(UnreadableError):
        body = report_body(source.block())
        labelled = (fence for fence in FenceScanner(body).fences() if fence.label in LABELS)
        if next(labelled, None) is None:
            return
        for fence in islice(labelled, _MOST_OTHER_BLOCKS):
            with suppress(UnreadableError):
                yield "this later block", read_labelled_fence(body, fence)
        if front_matter := _FRONT_MATTER.match(body.text):
            yield "the front matter", read_block(body.slice(*front_matter.span(1)), "yaml")


def _is_one_fence(block: Block) -> bool:
    if not _STARTS_WITH_FENCE.match(block.text):
        return False
    fence = next(FenceScanner(block).fences(), None)
    return fence is not None and (not block.text[fence.end :].strip() or fence.label in ("markdown", "md"))


def _starts_as_json(block: Block) -> bool:
    # To YAML a heading is a comment, and broken JSON under it would pass as a flow mapping.
    return block.text.startswith("{", first_content(block.text))


def _read_mapping(block: Block) -> Document | None:
    """Read unlabelled text. None if it does not even start as a mapping."""
    if _starts_as_json(block):
        return read_json(block)
    return read_yaml_mapping(block) if ":" in block.text else None


class _Search:
    def __init__(self, body: Block) -> None:
        self.body = body
        self.first_character = body.text.lstrip()[:1]
        self.last_fence: Fence | None = None
        self.broken: UnreadableError | None = None
        """Why the first candidate that looked like data failed. It is reported if no document is found."""
        self.broken_list: UnreadableError | None = None

    def document(self) -> Document:
        document = (
            (self.first_character == "{" and self.attempt(self.body, read_json))
            or (self.first_character == "[" and self.json_list(self.body))
            or self.labelled_fence()
            or (not _starts_as_json(self.body) and self.whole_yaml())
            or self.front_matter()
            or self.unlabelled_fence()
            or self.bare_object()
            or self.fenced_list()
        )
        if document is None:
            raise explain_absence(self.body, self.broken or self.broken_list)
        return document

    def attempt(
        self,
        block: Block,
        read: Callable[[Block], Document | None] = _read_mapping,
        fatal: tuple[str, ...] = ("limit", "duplicate-key", "not-json"),
    ) -> Document | None:
        """Read a candidate, or return None. An error whose code is in `fatal` ends the search."""
        try:
            return read(block)
        except UnreadableError as error:
            if error.problem.code in fatal:
                raise
            if self.broken is None and looks_like_data(block.text):
                self.broken = error
            return None

    def json_list(self, block: Block) -> Document | None:
        """Read text that is wholly a JSON list. No error ends the search, since prose can start with "[" too."""
        try:
            return read_json(block)
        except UnreadableError as error:
            is_prose = error.problem.code == "syntax" and not block.text.rstrip().endswith("]")
            if _LOOKS_LIKE_A_LIST.match(block.text) and not is_prose:
                self.broken_list = error
            return None

    def fenced_list(self) -> Document | None:
        """Read a JSON list in an unlabelled fence, if the report holds nothing else."""
        fence, text = self.last_fence, self.body.text
        if fence is None or fence.label or fence.closer_indent is None:
            return None
        is_alone = not (text[: fence.start] + text[fence.end :]).strip()
        return self.json_list(fence.content) if is_alone and fence.content.text.lstrip()[:1] == "[" else None

    def labelled_fence(self) -> Document | None:
        for fence in FenceScanner(self.body).fences():
            if fence.label in LABELS:
                return read_labelled_fence(self.body, fence)
            self.last_fence = fence
        return None

    def whole_yaml(self) -> Document | None:
        # Prose can start like a mapping, and even repeat a "Note:", so only a limit ends the search here.
        document = self.attempt(self.body, fatal=("limit",))
        if document is None or looks_like_data(self.body.text):
            return document
        if any(LABELLED_MARKER.search(key) for key in document.value):
            return None  # a fence in mid-line, with a colon somewhere in it
        message = "found no json or yaml block, so this whole text was read as YAML"
        return document._replace(
            failure_warnings=[self.body.problem("no-block", message, 0, level="warning")]
        )

    def front_matter(self) -> Document | None:
        match = _FRONT_MATTER.match(self.body.text)
        if match is None:
            return None
        self.broken = None  # the whole text was bound to fail as one document
        document = self.attempt(self.body.slice(*match.span(1)), partial(read_block, syntax="yaml"))
        if document is None or not isinstance(document.value, dict):
            return None
        rest = self.body.slice(match.end())
        if LOOKS_LIKE_YAML.match(rest.text.lstrip()) and self.attempt(rest, fatal=()):
            message = "a second YAML document starts here; only one is allowed"
            raise self.body.error("several-documents", message, match.end(1), match.end())
        return document

    def unlabelled_fence(self) -> Document | None:
        for fence in FenceScanner(self.body).fences() if self.last_fence else ():
            if not fence.label and (document := self.attempt(fence.content)):
                check_fence_is_whole(self.body, fence, document.syntax)
                return self.warn_of_broken(document, fence.start)
        return None

    def bare_object(self) -> Document | None:
        body, found, broken = self.body, None, None
        for start, end in line_start_objects(body.text):
            if not LOOKS_LIKE_JSON.match(body.text, start):
                continue
            if (document := self.attempt(body.slice(start, end), read_json)) is None:
                broken = start
            elif found is None:
                found = start, document
            else:
                message = (
                    f"there is a JSON object on line {body.line(found[0])} and another here; "
                    "put the one to return in a ```json fence"
                )
                raise body.error("several-documents", message, start)
        if found is None:
            return None
        start, document = found
        if self.last_fence and self.last_fence.start < start < self.last_fence.end:
            check_fence_is_whole(body, self.last_fence, "json")
        return self.warn_of_broken(document, start, broken)

    def warn_of_broken(self, document: Document, start: int, broken: int | None = None) -> Document:
        """Add a warning about any broken candidate, which the writer may have meant instead of the one at `start`."""
        line = self.body.line(start)
        message = f"this looks like data but is broken, so the document on line {line} was read"
        if broken is not None:
            warning = self.body.problem("other-block", message, broken, level="warning")
        elif self.broken and (cause := self.broken.problem).line is not None and cause.line < line:
            warning = cause._replace(
                level="warning", code="other-block", message=f"{message}\n{cause.message}"
            )
        else:
            return document
        return document._replace(report_warnings=[warning])


def explain_absence(body: Block, broken: UnreadableError | None) -> UnreadableError:
    """Return the likeliest reason that a report has no document. `broken` is the first candidate's error."""
    text = body.text
    if not text.strip():
        skipped = " after its reasoning" if _follows_reasoning(body) else ""
        return body.error("no-document", f"the report is empty{skipped}; {_ADVICE}", 0)
    if "\0" in text:
        return body.error("encoding", "this is binary data, not text", text.index("\0"))
    if broken is not None and looks_like_data(text):
        return broken
    return _misplaced_fence(body) or broken or _unusable_fence(body) or _nothing_found(body)


def _misplaced_fence(body: Block) -> UnreadableError | None:
    text = body.text
    marker = LABELLED_MARKER.search(text)
    if marker is None:
        return None
    before = text[text.rfind("\n", 0, marker.start()) + 1 : marker.start()].rstrip("`~")
    after = text[marker.end() : marker.end() + 200].partition("\n")[0]
    enclosing = next((f for f in FenceScanner(body).fences() if f.start < marker.start() - 3 < f.end), None)
    if enclosing:
        message = f"this fence lies inside the one that opens on line {body.line(enclosing.start)}, so it is only text"
    elif _is_invisible(before):
        message = (
            f"{quote(before)} stands before this fence, so it is only text; remove the invisible characters"
        )
    elif re.match(r'\s*(?:[{\[]\s*(?:"|$)|[\w-]+:)', after) or (before.strip(" \t>") and not after.strip()):
        message = "the opening fence needs its own line; put line breaks around it"
    elif before.isspace() and len(before.expandtabs(4)) > 3:
        message = "this fence is indented by four or more spaces, so it is only text; remove the indentation"
    else:
        return None
    return body.error("no-document", message, *marker.span())


def _is_invisible(text: str) -> bool:
    """Whether it has no letters, and some character that does not show, such as a colour code."""
    uncoloured = re.sub(r"\x1b\[[0-9;]*m", "", text)
    return not any(map(str.isalnum, uncoloured)) and not text.expandtabs().isprintable()


def _unusable_fence(body: Block) -> UnreadableError | None:
    for fence in FenceScanner(body).fences():
        if fence.closer_indent is None:
            message = (
                "this fence never closes, and no json or yaml block comes before it; the text may be cut off"
            )
            return body.error("truncated", message, fence.start)
        if fence.label.startswith(_LIKELY_MEANT) and looks_like_data(fence.content.text):
            message = f"found no json or yaml block; this one is labelled {quote(fence.label)}"
            return body.error("no-document", message, fence.start)
    return None


def _nothing_found(body: Block) -> UnreadableError:
    message = f"found no JSON or YAML document; {_ADVICE}"
    if data := _DATA_IN_PROSE.search(body.text):
        message += "\nthis looks like the return, but prose surrounds it"
        return body.error("no-document", message, data.start())
    if _follows_reasoning(body):
        message += f"\nall before line {body.line(0)} was skipped as reasoning"
    return body.error("no-document", message, 0)


def _follows_reasoning(body: Block) -> bool:
    from returnkit.reading.reasoning import follows_reasoning

    return follows_reasoning(body)
