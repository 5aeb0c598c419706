"""Regular expressions as Node 20 reads them, without the risk of a search that never ends."""

import re
from functools import lru_cache

import regress

from returnkit.schema.patterns import PatternLimitError, matches, syntax_error

_TOKEN = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]?|\(\?[a-z-]+:|.", re.DOTALL)
_BRACED_ESCAPE = re.compile(r"\\(?:([pPu])\{([^}]*)\}|.)", re.DOTALL)
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_QUANTIFIERS = ("*", "+", "?", "{")
_MOST_STEPS = 10**6


@lru_cache(maxsize=1024)
def syntax_fault(pattern: str, *, unicode: bool = True) -> str | None:
    """Why JavaScript refuses `pattern`, with or without the `u` flag. None if it does not."""
    tokens = _TOKEN.findall(pattern if unicode else _without_unicode(pattern))
    # regress follows a newer ECMAScript, and is lenient about quantifiers.
    for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
        if token.startswith("(?"):
            return "flags inside a group are too new for Node 20"
        if token in (r"\b", r"\B") and following in _QUANTIFIERS:
            return "a word boundary cannot be repeated"
    reason = syntax_error("".join(tokens), unicode=unicode)
    return reason and reason[:1].lower() + reason[1:]


def finds(pattern: str, text: str, *, unicode: bool = True) -> bool | None:
    """Whether `pattern` matches anywhere in `text`. None if it is malformed, or too slow to decide."""
    if syntax_fault(pattern, unicode=unicode):
        return None
    if not unicode:
        pattern, text = _without_unicode(pattern), _as_code_units(text)
    if _is_quick(pattern, len(text)):
        return regress.Regex(pattern, "u" if unicode else "").find(text) is not None
    try:
        return matches(pattern, text)
    except (PatternLimitError, ValueError):
        return None


def _is_quick(pattern: str, length: int) -> bool:
    """Whether backtracking, which regress does not limit, has few enough paths to try."""
    steps, previous = length + 1, ""
    for token in _TOKEN.findall(pattern):
        if token in ("*", "+", "{"):
            if previous == ")":
                return False
            steps *= length + 1
        elif token in ("|", "?"):
            steps *= 2
        if steps > _MOST_STEPS:
            return False
        previous = token
    return True


def _without_unicode(pattern: str) -> str:
    r"""Spell out what `\p{…}`, `\u{…}` and astral characters mean when the `u` flag is off."""

    def literally(escape: re.Match[str]) -> str:
        letter, inside = escape.groups()
        if letter is None:
            return escape[0]
        return f"{letter}{{{inside}}}" if inside.isdigit() else rf"{letter}\{{{inside}\}}"

    return _as_code_units(_BRACED_ESCAPE.sub(literally, pattern))


def _as_code_units(text: str) -> str:
    """Split astral characters in two. Rust strings cannot hold surrogates, so private-use ones stand in."""

    def split(character: re.Match[str]) -> str:
        high, low = divmod(ord(character[0]) - 0x10000, 0x400)
        return chr(0xE000 + high) + chr(0xE400 + low)

    return _ASTRAL.sub(split, text)
