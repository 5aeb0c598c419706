"""Strings for a format, a pattern and a length together: one that meets them all, and one that breaks each alone."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

from returnkit.generate import automata
from returnkit.generate.strings import more_strings_for, strings_for
from returnkit.schema.formats import FORMAT_EXAMPLES
from returnkit.schema.patterns import PatternLimitError, matches


class _Format(NamedTuple):
    pattern: str
    """Matches the usual strings of the format, and few others. With it, a format can be searched like a pattern."""
    is_sure: bool = False
    """Every string that matches `pattern` has the format."""
    is_exact: bool = False
    """Only the strings that match `pattern` have the format."""

    @property
    def anchored(self) -> str:
        return f"^(?:{self.pattern})$"


_DAY = r"(0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31"
_LEAP_YEAR = r"\d\d(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00"
_DATE = rf"(\d{{4}}-({_DAY})|({_LEAP_YEAR})-02-29)"
_TIME = r"([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)"
_HOST = r"[A-Za-z0-9]+(-[A-Za-z0-9]+)*(\.[A-Za-z0-9]+(-[A-Za-z0-9]+)*)*"
_OCTET = r"(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_PATH = r"[\w./~@+=&-]*(\?[\w=&-]*)?(#[\w/-]*)?"
_EMAIL = _Format(rf"[\w+!-]+(\.[\w+-]+)*@{_HOST}")
_HOSTNAME = _Format(_HOST)
_URI = _Format(rf"[a-z][a-z0-9+]*:([\w-]+:)*{_PATH}")
_REFERENCE = _Format(rf"([a-z][a-z0-9+]*:)?{_PATH}")
_BASE64 = _Format(r"([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")
_FORMATS = {
    "date": _Format(_DATE, is_sure=True, is_exact=True),
    "time": _Format(_TIME, is_sure=True),
    "date-time": _Format(f"{_DATE}T{_TIME}", is_sure=True),
    "duration": _Format(r"P(\d+[WYMD]|(\d+D)?T(\d+[HMS]|\d+H\d+M(\d+S)?|\d+M\d+S))"),
    "ipv4": _Format(rf"({_OCTET}\.){{3}}{_OCTET}", is_sure=True, is_exact=True),
    "ipv6": _Format(r"([0-9a-fA-F]{1,4}:){1,6}:[0-9a-fA-F]{1,4}|::ffff:1\.1\.1\.1"),
    "uuid": _Format(
        r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}",
        is_sure=True,
        is_exact=True,
    ),
    "json-pointer": _Format(r"(/[^~]*)?"),
    "relative-json-pointer": _Format(r"(0|[1-9]\d*)(#|/[^~]*)?"),
    **dict.fromkeys(("email", "idn-email"), _EMAIL),
    **dict.fromkeys(("hostname", "idn-hostname"), _HOSTNAME),
    **dict.fromkeys(("uri", "iri"), _URI),
    **dict.fromkeys(("uri-reference", "iri-reference", "uri-template"), _REFERENCE),
    # Only Ajv checks the rest, and a generated document should pass there too.
    "byte": _BASE64,
    "iso-time": _Format(_TIME),
    "iso-date-time": _Format(f"{_DATE}T{_TIME}"),
}
_LONGEST_LABEL = 50
_LONGEST_STRETCH = 100_000
_LONGEST_SEARCHED = 300
_MOST_FOUND = 3
_MOST_VARIED = 20


@lru_cache(maxsize=1024)
def strings_near(
    patterns: tuple[str, ...], formats: tuple[str, ...], least: int = 0, most: int | None = None
) -> tuple[str, ...]:
    """Strings that meet all these rules, then strings that break just one. The caller checks them."""
    examples = [FORMAT_EXAMPLES[name] for name in formats if name in FORMAT_EXAMPLES]
    lengths = [length for length in (least, least - 1, most, most and most + 1) if length and length > 0]
    guesses = [text for example in examples for text in _of_format(example, patterns, lengths)]
    guesses += (text for own in patterns for length in (None, *lengths) for text in strings_for(own, length))
    # A pattern beside a format usually follows it closely, so few of its matches break the format.
    if examples:
        guesses += (text for own in patterns for text in islice(more_strings_for(own), _MOST_VARIED))
    of_formats = [_FORMATS[name].anchored for name in formats if name in _FORMATS]
    rules = dict.fromkeys([*patterns, *of_formats], True)
    goals = [(rules, least, most), *((rules | {own: False}, least, most) for own in rules)]
    goals += [(rules, least - 1, least - 1)] if least else []
    goals += [(rules, most + 1, most + 1)] if most is not None else []
    # The search is exact but slow, so it is only for the goals that no guess meets.
    unmet = (goal for goal in goals if rules and not any(_meets(text, *goal) for text in guesses))
    return tuple(dict.fromkeys([*guesses, *chain.from_iterable(_search(*goal) for goal in unmet)]))


def stretched(example: str, length: int) -> Iterator[str]:
    """An example with a host name, lengthened by more labels, since each part of an address has a limit of its own."""
    if "example.com" in example and 1 < (missing := length - len(example)) <= _LONGEST_STRETCH:
        labels = (("a" * _LONGEST_LABEL + ".") * (missing // _LONGEST_LABEL + 1))[1 - missing :]
        yield example.replace("example.com", f"a{labels}example.com")


def pattern_implies_format(pattern: str, name: str) -> bool:
    """Whether every match of the pattern is proven to have the format."""
    own = _FORMATS.get(name)
    return bool(own and own.is_sure and _is_within(pattern, own.anchored))


def format_implies_pattern(name: str, pattern: str) -> bool:
    """Whether every string of the format is proven to match the pattern."""
    own = _FORMATS.get(name)
    return bool(own and own.is_exact and _is_within(own.anchored, pattern))


@lru_cache(maxsize=256)
def _is_within(narrow: str, wide: str) -> bool:
    inner, outer = automata.automaton(narrow), automata.automaton(wide)
    with suppress(automata.SearchLimitError, RecursionError):
        if inner and outer:
            return inner is outer or next(automata.strings({inner: True, outer: False}), None) is None
    return False


def _of_format(example: str, patterns: tuple[str, ...], lengths: list[int]) -> Iterator[str]:
    """An example of a format, and attempts to make it meet a pattern or a length as well."""
    yield from (example, example.replace("https", "http"), example.replace(":00Z", ":00.000Z"))
    for pattern in patterns:
        for match in strings_for(pattern)[:1]:
            yield from (
                match + "example.com",
                match + " \\",
                example + match,
                example[:5] + match.lstrip("@"),
            )
    for length in lengths:
        yield from stretched(example, length)
        yield from (example.rjust(length, "a"), example.ljust(length, "a"), example[-length:])


def _meets(text: str, wanted: Mapping[str, bool], least: int, most: int | None) -> bool:
    with suppress(PatternLimitError, ValueError):
        has_length = least <= len(text) and (most is None or len(text) <= most)
        return has_length and all(matches(pattern, text) == must for pattern, must in wanted.items())
    return False


def _search(wanted: Mapping[str, bool], least: int, most: int | None) -> list[str]:
    """The shortest few strings that each pattern matches or not, as `wanted` says."""
    supported = {own: must for pattern, must in wanted.items() if (own := automata.automaton(pattern))}
    found: list[str] = []
    with suppress(automata.SearchLimitError, RecursionError):
        if supported and least <= _LONGEST_SEARCHED:
            found += islice(automata.strings(supported, least, most), _MOST_FOUND)
    return found
