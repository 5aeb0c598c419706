"""The one table from a rule to its words. Errors, prompts, diffs and the names of cases all take them from here."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

from returnkit.schema.formats import FORMAT_EXAMPLES
from returnkit.text import bare, count, in_full, listing, printable, quote, series

TYPE_NOUNS = {
    "object": "an object",
    "array": "a list",
    "string": "a string",
    "integer": "an integer",
    "number": "a number",
    "boolean": "a boolean",
    "null": "null",
}
PLURAL_NOUNS = {name: noun.split()[-1] + "s" for name, noun in TYPE_NOUNS.items()}
SIZE_UNITS = {"Length": "character", "Items": "item", "Properties": "field"}
"""What is counted by the keywords that end so, after their "min" or "max"."""

# Not every format: a writer might pass off the example of an identifier, such as a uuid, as a real one.
_SHOWN_WITH_AN_EXAMPLE = frozenset({"date", "time", "date-time", "duration", "email", "uri"})
_THIRD_PERSON = {"be": "is", "not be": "is not", "have": "has", "match": "matches"}
_LONGEST_TEXT = 200


class Phrase(NamedTuple):
    """What a rule asks of a value. As a string it follows "must", "must now" or "need no longer"."""

    verb: Literal["be", "not be", "have", "match"]
    rest: str
    example: str = ""
    """An ending that helps whoever has to write the value. See `with_example`."""

    def __str__(self) -> str:
        return f"{self.verb} {self.rest}"

    @property
    def fact(self) -> str:
        """The phrase as a statement, such as "is a string"."""
        return f"{_THIRD_PERSON[self.verb]} {self.rest}"

    def with_example(self) -> "Phrase":
        return Phrase(self.verb, self.rest + self.example)


PRESENT, NOT_PRESENT = Phrase("be", "present"), Phrase("be", "absent")


def phrase_for(keyword: str, value: Any, *, full: bool = False) -> Phrase | None:
    """What one keyword asks of a value. None for an annotation, and for a keyword that only leads to other rules.

    A message shortens long values. With `full`, as in a prompt, they are given whole and exactly.
    """
    return _WORDS[keyword](value, full) if keyword in _WORDS else None


def size_range(least: float, most: float, unit: str) -> Phrase:
    """A lower and an upper bound on a size as one phrase, such as "have 1 to 80 characters"."""
    return Phrase("have", f"{'exactly' if least == most else f'{int(least):,} to'} {count(most, unit)}")


def shortened(text: str) -> str:
    """A schema's own text, such as a pattern, fit to show without quotes."""
    ending = "…" if len(text) > _LONGEST_TEXT else ""
    return printable(text[:_LONGEST_TEXT]) + ending


def _type(types: str | Sequence[str], _full: bool) -> Phrase:
    names = [types] if isinstance(types, str) else list(types)
    nouns = series((TYPE_NOUNS[name] for name in names), "or")
    return Phrase("be", nouns, " (true or false)" if names == ["boolean"] else "")


def _const(value: Any, full: bool) -> Phrase:
    return Phrase("be", in_full(value) if full else quote(value))


def _enum(values: Sequence[Any], full: bool) -> Phrase:
    if len(values) < 2:
        return _const(values[0], full) if values else NOT_PRESENT
    return Phrase("be", "one of " + (", ".join(map(in_full, values)) if full else listing(values)))


def _pattern(pattern: str, full: bool) -> Phrase:
    # In running text, slashes show where the pattern ends.
    return Phrase("match", f"/{printable(pattern)}/" if full else f"the pattern {shortened(pattern)}")


def _format(name: str, _full: bool) -> Phrase:
    example = f", such as {FORMAT_EXAMPLES[name]}" if name in _SHOWN_WITH_AN_EXAMPLE else ""
    return Phrase("be", f"a valid {bare(name)}", example)


def _bound(words: str, limit: float, _full: bool) -> Phrase:
    return Phrase("be", f"{words} {quote(limit)}")


def _size(words: str, unit: str, limit: int, _full: bool) -> Phrase:
    return Phrase("have", f"{words} {count(limit, unit)}")


_WORDS: dict[str, Callable[[Any, bool], Phrase | None]] = {
    "type": _type,
    "const": _const,
    "enum": _enum,
    "pattern": _pattern,
    "format": _format,
    "minimum": partial(_bound, "at least"),
    "maximum": partial(_bound, "at most"),
    "exclusiveMinimum": partial(_bound, "more than"),
    "exclusiveMaximum": partial(_bound, "less than"),
    "multipleOf": partial(_bound, "a multiple of"),
    **{f"min{ending}": partial(_size, "at least", unit) for ending, unit in SIZE_UNITS.items()},
    **{f"max{ending}": partial(_size, "at most", unit) for ending, unit in SIZE_UNITS.items()},
    "uniqueItems": lambda is_on, _: Phrase("have", "no repeated items") if is_on else None,
    "required": lambda names, _: Phrase("have", series(map(bare, names))) if names else None,
    # These hold subschemas. A caller that has room describes those instead.
    "contains": lambda *_: Phrase("have", "a matching item"),
    "minContains": partial(_size, "at least", "matching item"),
    "maxContains": partial(_size, "at most", "matching item"),
    "anyOf": lambda *_: Phrase("match", "one of its forms"),
    "oneOf": lambda *_: Phrase("match", "exactly one of its forms"),
    "not": lambda *_: Phrase("match", "no forbidden form"),
}
