"""The file paths that a brief mentions, each with the words around it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from returnkit import lazy_re

PATH = "\ue000"
"""Stands for another path in the words around a mention."""
SCHEMA = "\ue001"
"""Stands for the path of a schema file."""

_PART = r"(?:[\w.~$*@+%\\/-]|<[\w -]+>|\{+[\w -]+\}+|(?<=\b[A-Za-z]):(?=[\\/])|(?<=\d):(?=\d))"
_CANDIDATE = lazy_re.compile(
    rf"\w+://\S+|\[[^\]\n]{{0,200}}\]\((?P<linked>[^)\s]+)\)|`(?P<ticked>[^`\n]+)`"
    rf"""|(?<!\w)["'\u201c\u2018](?P<quoted>[^"'\u201d\u2019\n]+)["'\u201d\u2019](?!\w)|(?P<bare>{_PART}+)"""
)
_EXTENSION = lazy_re.compile(r"[^./\\\s]\.[A-Za-z][A-Za-z0-9]{1,7}$")
_SENTENCE_WORD = lazy_re.compile(r"(?i)(?:^| )(?:to|in|at|as|see|read|use|write|save|run|cat|the|-+\w+) ")
_DATA_FENCE = lazy_re.compile(
    r"^[ \t]*(`{3,}|~{3,})[ \t]*(?:json|ya?ml)\b.*?(?:^[ \t]*\1|\Z)", re.I | re.M | re.S
)
_OTHER_FENCE_LINE = lazy_re.compile(r"^[ \t]*(?:`{3,}|~{3,})\w*[ \t]*$", re.MULTILINE)
# A line that ends in a colon runs on into the next; a wrapped line does too, unless a new item starts.
_RUN_ON = lazy_re.compile(rf":\s+(?:[-*] +)?(?=[{PATH}{SCHEMA}])")
_SENTENCE_END = lazy_re.compile(
    rf"(?<!e\.g)(?<!i\.e)[.!?;](?=\s|\Z)|\n[ \t]*(?=\n|[-*+#>|]|\d+[.)] |[A-Z][a-z]+\b)|(?<=[{PATH}{SCHEMA}])\n(?=\S+:)"
)
_HEADING = lazy_re.compile(r"^#+ +(.*?):?[ \t]*$", re.MULTILINE)
_TAG_AROUND = lazy_re.compile(r"<([\w-]+)>\s*([^<>\n]+?)\s*</\1>")
_TABLE_ROW = lazy_re.compile(r"^\|([^|\n]+)\|([^|\n]+)\|", re.MULTILINE)
_LEAD_IN = lazy_re.compile(f"[^{PATH}]*:(?= ?{PATH}|$)")
_ITEM_MARKER = lazy_re.compile(r"(?:[-*+]|\d+[.)])?")
_CONTEXT = 400


class Mention(NamedTuple):
    path: str
    before: str
    """The words of its sentence up to it, in lower case."""
    after: str
    lead_in: str
    """The last heading, or sentence ending in a colon, before it."""
    previous: str
    """The sentence before."""
    is_set_off: bool
    """It stands in quotes or backticks."""


def without_examples(text: str) -> str:
    """A sample return in a brief is data, not an instruction."""
    return _DATA_FENCE.sub("\n", text)


def mentions(text: str) -> Iterator[Mention]:
    """Yield each path, other than those of schema files."""
    masked, paths = _masked(_as_prose(text))
    found, previous, lead_in = iter(paths), "", ""
    for sentence in _SENTENCE_END.split(masked):
        sentence = " ".join(sentence.lower().replace("\u2019", "'").split())
        for mark in re.finditer(PATH, sentence):
            path, is_set_off = next(found)
            at = mark.start()
            before = sentence[max(at - _CONTEXT, 0) : at].strip()
            after = sentence[at + 1 : at + _CONTEXT].strip()
            # The number of an item ends in a full stop, so it is split off as a sentence.
            is_item = bool(before or previous.isdigit()) and _ITEM_MARKER.fullmatch(before) is not None
            yield Mention(path, lead_in if is_item else before, after, lead_in, previous, is_set_off)
        opening = _LEAD_IN.match(sentence)
        if opening and not sentence.startswith(("-", "*")):
            lead_in = opening[0][-_CONTEXT:]
        previous = sentence[-_CONTEXT:] or previous


def last_match(pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
    return max(pattern.finditer(text), key=re.Match.end, default=None)


def has_extension(path: str) -> bool:
    return _EXTENSION.search(path) is not None


def _as_prose(text: str) -> str:
    text = _OTHER_FENCE_LINE.sub("", without_examples(text)).replace(PATH, "").replace(SCHEMA, "")
    # Headings, tags and table rows label what follows them, as a colon does.
    text = _HEADING.sub(r"\n\1:", text)
    text = _TAG_AROUND.sub(r"\n\n\1: \2\n\n", text)
    return _TABLE_ROW.sub(r"\1: \2.", text)


def _masked(text: str) -> tuple[str, list[tuple[str, bool]]]:
    """The text with its stand-ins; and the path behind each `PATH`, with whether it is set off."""
    paths: list[tuple[str, bool]] = []

    def mask(match: re.Match[str]) -> str:
        inner = match["linked"] or match["ticked"] or match["quoted"]
        written = (inner or match["bare"] or "").strip()
        path = written.rstrip(".*").lstrip("@*") if match["bare"] else written.lstrip("@")
        if not _is_path(path):
            return _CANDIDATE.sub(mask, inner) if inner and not match["linked"] else match[0]
        full_stop = "." if match["bare"] and written.rstrip("*").endswith(".") else ""
        if path.lower().endswith(".schema.json"):
            return SCHEMA + full_stop
        paths.append((path, inner is not None))
        return PATH + full_stop

    masked = _CANDIDATE.sub(mask, text).replace("**", "")
    return _RUN_ON.sub(": ", masked), paths


def _is_path(text: str) -> bool:
    if len(text) > 1000 or "://" in text:
        return False
    if " " in text:  # a path with spaces, or a quoted sentence that ends in one?
        first, *others = text.split()
        is_one_path = len(others) < 4 and not _SENTENCE_WORD.search(text) and not has_extension(first)
        return is_one_path and has_extension(text) and not text.endswith(".schema.json")
    return has_extension(text) or ("/" in text and text != "/" and not text.isupper())
