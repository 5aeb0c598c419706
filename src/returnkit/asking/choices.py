"""A choice among fixed values: a list of strings, an `Enum`, a `Literal` or `bool`."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from enum import Enum
from typing import Any, Literal, get_args, get_origin

from returnkit.asking.parsed import Answer, Parsed
from returnkit.problems import UnreadableError
from returnkit.reading.document import Syntax
from returnkit.reading.markdown import report_body
from returnkit.reading.source import Source, decode
from returnkit.text import listing, quote, series

# A model uses these words to agree with anything, whichever choice they were meant to stand for.
_AMBIGUOUS = frozenset({"all right", "alright", "correct", "fine", "good", "ok", "okay", "right"})
_ONE_FENCE = re.compile(r"(```+|~~~+)\w*\r?\n(.*)\n\1")
# What may surround a choice without changing its meaning. A question mark or a strikethrough would change it.
_EMPHASIS = [("*", "*"), ("_", "_"), ("`", "`")]
_FULL_STOPS = [("", "."), ("", "!"), ("", "\N{IDEOGRAPHIC FULL STOP}")]
_QUOTES = [('"', '"'), ("'", "'"), ("\u201c", "\u201d"), ("\u2018", "\u2019")]
_MOST_LAYERS = 8


class Choice:
    """The whole answer must name one member, so that "not clean" never passes as "clean"."""

    def __init__(self, members: Sequence[Any]) -> None:
        values = list(map(_json_value, members))
        labels = list(map(_label, values))
        _check_labels(labels)
        self._members = dict(zip(labels, members, strict=True))
        self.identity = json.dumps(values)
        self.schema = _schema_of(values)
        if self._legend:
            self.schema["description"] = self._legend

    @classmethod
    def of_strings(cls, members: Sequence[object]) -> "Choice":
        for member in members:
            if not isinstance(member, str):
                raise TypeError(f"each choice must be a string, not {type(member).__name__}")
        return cls(members)

    @classmethod
    def of_type(cls, annotation: object) -> "Choice | None":
        """Return the choice that a type stands for. None unless each of its values can be said in one line."""
        members: Sequence[Any] = ()
        if annotation is bool:
            members = (True, False)
        elif get_origin(annotation) is Literal:
            members = get_args(annotation)
        elif get_origin(annotation) is None and isinstance(annotation, type) and issubclass(annotation, Enum):
            members = list(annotation)
        if all(isinstance(_json_value(member), str | int | float | None) for member in members):
            with suppress(ValueError):
                return cls(members)
        return None

    @property
    def warning(self) -> str | None:
        return ambiguity_warning(list(self._members))

    def instructions(self, syntax: Syntax | None) -> str:
        lines = ["Answer with exactly one of these lines, and nothing else:", *self._members]
        return "\n".join(filter(None, [*lines, self._legend]))

    @property
    def _legend(self) -> str:
        """A sentence that names the members of an `Enum` whose values are not words. Otherwise empty."""
        meanings = [
            f"{label} means {member.name}"
            for label, member in self._members.items()
            if isinstance(member, Enum) and not isinstance(member.value, str)
        ]
        return f"Here, {series(meanings)}." if meanings else ""

    def read(self, answer: Answer, name: str, syntax: Syntax | None = None) -> Parsed:
        try:
            return Parsed(self._members[_chosen_label(self._members, decode(answer, name))])
        except UnreadableError as error:
            return Parsed(problems=(error.problem,))


def ambiguity_warning(labels: Sequence[str]) -> str | None:
    """Return a warning if a choice is a general word of agreement, such as "ok"."""
    ambiguous = [quote(label) for label in labels if label.casefold() in _AMBIGUOUS]
    if not ambiguous:
        return None
    return (
        f"{series(ambiguous)} can also read as a verdict for another branch; "
        'name each choice for what should happen, as in "merge" and "revise"'
    )


def _json_value(member: Any) -> Any:
    return member.value if isinstance(member, Enum) else member


def _label(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, allow_nan=False)


def _schema_of(values: list[Any]) -> dict[str, Any]:
    if all(isinstance(value, str) for value in values):
        return {"type": "string", "enum": values}
    if all(isinstance(value, bool) for value in values) and len(values) == 2:
        return {"type": "boolean"}
    return {"enum": values}


def _check_labels(labels: Sequence[str]) -> None:
    if not labels:
        raise ValueError("a choice needs at least one member")
    for index, label in enumerate(labels):
        if not label.strip():
            raise ValueError("a choice cannot be blank")
        if label != label.strip() or len(label.splitlines()) > 1:
            raise ValueError(f"the choice {quote(label)} must be one line, with no space at either end")
        if label in labels[:index]:
            raise ValueError(f"the choice {quote(label)} is given twice")


def _chosen_label(members: Mapping[str, Any], source: Source) -> str:
    """Return the one label that the answer equals, ignoring leading reasoning, case and what surrounds it."""
    if (whole := source.text.strip()) in members:
        return whole
    body = report_body(source.block())
    text = body.text.strip()
    for reading, is_quoted in _readings(text):
        # In quotes, "1" and "true" are strings.
        labels = [one for one in members if not is_quoted or isinstance(_json_value(members[one]), str)]
        alike = [label for label in labels if label.casefold() == reading.casefold()]
        if reading in alike or len(alike) == 1:
            return reading if reading in alike else alike[0]
        if alike:
            break
    start, labels = body.text.index(text), list(members)
    message = (
        f"{_why_not_a_choice(labels, text)}\nanswer with one of these and nothing else: {listing(labels)}"
    )
    raise body.error("enum", message, start, start + len(text))


def _readings(text: str) -> Iterator[tuple[str, bool]]:
    """Yield the text without each layer around it in turn, and whether quotes were among those layers."""
    text = fence[2].strip() if (fence := _ONE_FENCE.fullmatch(text)) else text
    is_quoted = False
    for _ in range(_MOST_LAYERS):
        yield text, is_quoted
        with suppress(ValueError):
            if text.startswith('"'):
                text, is_quoted = json.loads(text), True
                continue
        layers = (*_EMPHASIS, *_QUOTES, *_FULL_STOPS)
        layer = next((one for one in layers if text.startswith(one[0]) and text.endswith(one[1])), None)
        if layer is None or text.endswith(".."):
            return
        text = text.removeprefix(layer[0]).removesuffix(layer[1]).strip()
        is_quoted |= layer in _QUOTES


def _why_not_a_choice(labels: Sequence[str], text: str) -> str:
    if not text:
        return "the answer is empty"
    # The longest first, or "not clean" would count as a mention of "clean" too.
    alternatives = "|".join(map(re.escape, sorted(labels, key=len, reverse=True)))
    named = list(dict.fromkeys(re.findall(rf"(?<![\w-])(?:{alternatives})(?![\w-])", text)))
    if len(named) > 1:
        return f"the answer names {series(map(quote, named))}, and so picks none"
    if named:
        return f"the answer is {quote(text)}, which is more than a choice"
    return f"the answer is {quote(text)}, which is not one of the choices"
