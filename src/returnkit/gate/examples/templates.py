"""Makes a template readable, by turning each placeholder that is not valid JSON or YAML into a marked string."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from returnkit.reading.document import Syntax
from returnkit.reading.source import Block

MARK = "\ue000"
"""Starts the text of a placeholder."""

BRACKETED = (
    r"<(?:[^<>\n]|<[^<>\n]{1,200}>){1,200}>|«[^«»\n]{1,200}»|%[A-Z_]{2,200}%"
    r"|\$?\{\{[^{}\n]{1,200}\}\}|\$\{[^{}\n]{1,200}\}|\$\([^()\n]{1,200}\)"
    r"|\{[A-Za-z_][\w .|/-]{0,200}\}"
)
ELLIPSIS = r"(?:\.{3,9}|…)"
TYPE_NAME = r"(?:string|str|text|number|integer|int|float|boolean|bool|object|array|list|any)(?:\[\]|\?)?"
RANGE = r"[0-9.]{1,20} ?(?:-|\u2013|\.\.|to) ?[0-9][0-9.]{0,20}"

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_OPTION = rf"(?:{_STRING}|[\w.-]+)"
_PHRASE = r"\[[A-Za-z][\w'-]{0,30} [\w' |/-]{1,200}\]"
_JSON_TOKEN = re.compile(
    r"(?P<comment>//[^\n]*|/\*.{0,2000}?\*/|#[^\n]*|\{%[^\n]{0,200}?%\})"
    rf"|(?P<gap>{ELLIPSIS}(?:[ \w]{{0,80}}\w(?: ?{ELLIPSIS})?)?)"
    r'|(?P<optional>(?<=")\?(?=\s*:))'
    rf"|(?P<placeholder>{BRACKETED}|<[^<>]{{1,400}}>"
    rf"|{_OPTION}(?:(?:\s*\|\s*| or | ?/ ?(?=[\w\"])){_OPTION})+|\$\w+|%[sd]|{_PHRASE}"
    rf"|(?:{TYPE_NAME}|{RANGE}|[A-Z][A-Z_]*)(?![\w.])(?<!TRUE)(?<!FALSE)(?<!NULL))"
    rf"|{_STRING}|\"[^\n]*|[\w.+-]+|\S",
    re.DOTALL,
)
_YAML_TOKEN = re.compile(
    r"(?P<comment>(?<!\S)#[^\n]*)"
    r"|(?P<optional>(?<=\w)\?(?=:\s))"
    rf"|^[ \t]*(?P<gap>(?:{ELLIPSIS}[^:\n]{{0,80}}|{BRACKETED}|\{{%[^\n]{{0,200}}%\}}|\([^()\n]{{1,200}}\))[ \t]*$)"
    rf"|(?P<placeholder>{BRACKETED}|(?<=[:-] )(?:{_STRING}(?:(?: ?[|/] ?| or ){_OPTION})+|%[sd]\b|@\w+@|{_PHRASE}))",
    re.MULTILINE,
)
_AWAITS_A_VALUE = re.compile(r"(?::|[|>][+-]?)\s*\Z")
_SAYS_THERE_IS_MORE = re.compile(
    rf"(?i)^\W*?(?:{ELLIPSIS}|\b(?:other|more|remaining|rest|etc)\b)|\bomitted\b"
)
_HAS_NO_BRACES = re.compile(rf"\s*{_STRING}\s*:")
_HAS_DOUBLED_BRACES = re.compile(r'\s*\{\{\s*"')  # as in a template for Python's str.format
_SYNTAX = re.compile(r"[^\w |/.-]")


class Template(NamedTuple):
    block: Block
    is_abridged: bool
    """Whether it says that fields are left out, in a way that the parsed value does not show."""


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


def readable(block: Block, syntax: Syntax, *, allows_comments: bool) -> Template:
    """The block with its placeholders replaced. Positions in it still lead to what was written."""
    if _HAS_DOUBLED_BRACES.match(block.text):
        doubled = re.finditer(r"\{\{|\}\}", block.text)
        block = _edited(block, [_Edit(*pair.span(), pair[0][0]) for pair in doubled])
    edits, is_abridged = (
        _json_edits(block.text, allows_comments) if syntax == "json" else _yaml_edits(block.text)
    )
    return Template(_edited(block, sorted(edits, key=lambda edit: edit[:2])), is_abridged)


def _marked(token: re.Match[str]) -> str:
    """The words of a placeholder. Its offset keeps it from being a duplicate key."""
    words = _SYNTAX.sub(" ", token[0].replace(",", "/")).strip()
    return f"{MARK}{token.start()}{MARK}{words}{MARK}"


def _yaml_edits(text: str) -> tuple[list[_Edit], bool]:
    edits, is_abridged = [], False
    for token in _YAML_TOKEN.finditer(text):
        if token["comment"]:
            is_abridged |= bool(_SAYS_THERE_IS_MORE.search(token[0]))
        elif token["optional"]:
            edits.append(_Edit(*token.span(), ""))
        elif token["gap"] and not _AWAITS_A_VALUE.search(text, max(token.start() - 80, 0), token.start()):
            edits.append(_Edit(*token.span(), ""))
            is_abridged = True
        else:
            edits.append(_Edit(*token.span("gap" if token["gap"] else 0), _marked(token)))
    return edits, is_abridged


def _json_edits(text: str, allows_comments: bool) -> tuple[list[_Edit], bool]:
    found = list(_JSON_TOKEN.finditer(text))
    comments = [token for token in found if token["comment"]]
    tokens = [token for token in found if not (token["comment"] or token["optional"])]
    is_fragment = bool(_HAS_NO_BRACES.match(text))
    edits = list(_json_placeholders(tokens, ["{"] if is_fragment else []))
    edits += (_Edit(*token.span(), "") for token in found if token["optional"])
    is_abridged = is_fragment or any(_SAYS_THERE_IS_MORE.search(comment[0]) for comment in comments)
    # In a complete example, a comment is a mistake that an agent would copy.
    if edits or is_abridged or allows_comments or re.search(BRACKETED, text):
        edits += (_Edit(*comment.span(), "") for comment in comments)
    if is_abridged or allows_comments:
        following = [token[0] for token in tokens[1:]] + ["}"]
        pairs = zip(tokens, following, strict=False)
        edits += (
            _Edit(*token.span(), "") for token, after in pairs if token[0] == "," and after in ("}", "]")
        )
    if is_fragment:
        edits += [_Edit(0, 0, "{"), _Edit(len(text), len(text), "}")]
    return edits, is_abridged


def _json_placeholders(tokens: list[re.Match[str]], opened: list[str]) -> Iterator[_Edit]:
    """An edit for each placeholder: it becomes a value, a key, or a whole member with its commas."""
    texts = ["{", *(token[0] for token in tokens), "}"]
    for before, token, after in zip(texts, tokens, texts[2:], strict=False):
        if token[0] in ("{", "["):
            opened.append(token[0])
        elif token[0] in ("}", "]"):
            del opened[-1:]
        elif token["gap"] or token["placeholder"]:
            string = f'"{_marked(token)}"'
            if not opened:
                string = ""
            elif ":" not in (before, after):
                member = f"{string}: {string}" if opened[-1] == "{" else string
                string = "," * (before not in ("{", "[", ",")) + member + "," * (after not in ("}", "]", ","))
            yield _Edit(*token.span(), string)


def _edited(block: Block, edits: list[_Edit]) -> Block:
    runs: list[tuple[str, int]] = []
    at = 0
    for start, end, text in [*edits, _Edit(len(block.text), len(block.text), "")]:
        # Each line is a run, since the file may have an indentation or a quote marker between lines.
        for line in re.split(r"(?=\n)", block.text[at:start]):
            at += len(line)
            runs.append((line, block.source_offset(at)))
        runs.append((text, block.source_offset(end)))
        at = end
    ends = list(accumulate(len(text) for text, _ in runs))
    return Block(block.source, "".join(text for text, _ in runs), ends, [end for _, end in runs])
