"""A choice among declared strings. Nothing is searched for: "not clean" must never pass as "clean"."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress

from returnkit.phrases import listing, quote, series
from returnkit.reading.preamble import report_body
from returnkit.reading.source import Source

_ONE_FENCE = re.compile(r"(```+|~~~+)\w*\n(.*)\n\1")
# A model that agrees with something reaches for these words, whichever branch they stand for.
_ALSO_A_VERDICT = frozenset({"all right", "alright", "correct", "fine", "good", "ok", "okay", "right"})


def check_members(members: Sequence[object]) -> None:
    if not members:
        raise ValueError("a choice needs at least one member")
    for index, member in enumerate(members):
        if not isinstance(member, str):
            raise TypeError(f"each choice must be a string, not {type(member).__name__}")
        if not member.strip():
            raise ValueError("a choice cannot be blank")
        if member != member.strip() or len(member.splitlines()) > 1:
            raise ValueError(f"the choice {quote(member)} must be one line, with no space at either end")
        if member in members[:index]:
            raise ValueError(f"the choice {quote(member)} is given twice")


def doubt_about(members: Sequence[str]) -> str | None:
    doubtful = [quote(member) for member in members if member.casefold() in _ALSO_A_VERDICT]
    if not doubtful:
        return None
    return (
        f"{series(doubtful)} can also read as a verdict for another branch; "
        'name each choice for what should happen, as in "merge" and "revise"'
    )


def picked(members: Sequence[str], source: Source) -> str:
    """The member that the answer is, apart from leading reasoning, JSON quotes and a fence."""
    if (whole := source.text.strip()) in members:
        return whole
    body = report_body(source.block())
    text = body.text.strip()
    inner = fence[2].strip() if (fence := _ONE_FENCE.fullmatch(text)) else text
    if inner in members:
        return inner
    with suppress(ValueError):
        if inner.startswith('"') and (unquoted := json.loads(inner)) in members:
            return str(unquoted)
    start = body.text.index(text)
    message = f"{_objection(members, text)}\nanswer with one of these and nothing else: {listing(members)}"
    raise body.error("enum", message, start, start + len(text))


def _objection(members: Sequence[str], text: str) -> str:
    if not text:
        return "the answer is empty"
    # The longest first, or "not clean" would count as a mention of "clean" too.
    alternatives = "|".join(map(re.escape, sorted(members, key=len, reverse=True)))
    named = list(dict.fromkeys(re.findall(rf"(?<![\w-])(?:{alternatives})(?![\w-])", text)))
    if len(named) > 1:
        return f"the answer names {series(map(quote, named))}, and so picks none"
    if named:
        return f"the answer is {quote(text)}, which is more than a choice"
    return f"the answer is {quote(text)}, which is not one of the choices"
