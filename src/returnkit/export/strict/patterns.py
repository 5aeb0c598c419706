"""Patterns as constrained decoders take them: regular, and for some engines anchored at both ends."""

import re
from collections.abc import Collection

from returnkit.export.strict.dialects import Dialect
from returnkit.schema import patterns
from returnkit.schema.js_patterns import syntax_fault

_TOKEN = re.compile(r"\\[pPu]\{[^}]*\}|\\.|\[(?:\\.|[^\]\\])*\]|\{[0-9]+(?:,[0-9]*)?\}|.", re.DOTALL)
_ANY_TEXT = r"[\s\S]*"
_LONGEST_EXCLUDED = 200  # characters in all


def portable(pattern: str, dialect: Dialect) -> str | None:
    """A pattern with the same matches that the dialect takes. None if there is none."""
    if patterns.backtracks(pattern):
        return None
    if syntax_fault(pattern) or "[^]" in pattern:
        pattern = patterns.respell(pattern)
    tokens = _TOKEN.findall(pattern)
    counts = [int(n) for token in tokens if token[0] == "{" for n in re.findall("[0-9]+", token)]
    if counts and max(counts) > dialect.largest.get("pattern", max(counts)):
        return None
    return _anchored(tokens) if dialect.needs_anchors else pattern


def _anchored(tokens: list[str]) -> str | None:
    alternatives: list[list[str]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token == "(") - (token == ")")
        if token == "|" and not depth:
            alternatives.append([])
        else:
            alternatives[-1].append(token)
    bodies = []
    for parts in alternatives:
        parts = parts[1:] if parts[:1] == ["^"] else [_ANY_TEXT, *parts]
        parts = parts[:-1] if parts[-1:] == ["$"] else [*parts, _ANY_TEXT]
        if "^" in parts or "$" in parts:
            return None
        bodies.append("".join(parts))
    return f"^{bodies[0]}$" if len(bodies) == 1 else f"^({'|'.join(bodies)})$"


def any_text_but(texts: Collection[str]) -> str | None:
    """A pattern without lookaround for every string but these. None if they are too long, or not plain ASCII."""
    whole = "".join(texts)
    if len(whole) > _LONGEST_EXCLUDED or not (whole.isascii() and whole.isprintable()):
        return None
    return f"^{_other_endings(set(texts))}$"


def _other_endings(texts: set[str]) -> str:
    firsts = sorted({text[0] for text in texts if text})
    spelt = [char if char.isalnum() else rf"\x{ord(char):02x}" for char in firsts]
    options = [f"[^{''.join(spelt)}]{_ANY_TEXT}" if firsts else r"[\s\S]+"]
    for char, written in zip(firsts, spelt, strict=True):
        options.append(written + _other_endings({text[1:] for text in texts if text[:1] == char}))
    return f"({'|'.join(options)}){'' if '' in texts else '?'}"
