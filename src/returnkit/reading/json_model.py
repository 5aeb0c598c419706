"""The checks and error messages that the JSON and YAML readers share, for values outside JSON's data model."""

import math

from returnkit import lazy_re
from returnkit.problems import UnreadableError
from returnkit.reading.limits import MAX_DEPTH, MAX_DIGITS
from returnkit.reading.source import Block
from returnkit.text import quote

SURROGATE = lazy_re.compile("[\ud800-\udfff]")
LARGEST_EXACT_INTEGER = 2**53
BIG_INTEGER = (
    "this integer is past 2^53, so JavaScript readers will round it; if it is an id, put it in quotes"
)


class RefusedValueError(Exception):
    """A value cannot be used. A caller that knows its position converts this to an `UnreadableError`."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message


def to_integer(text: str, base: int = 10) -> int:
    _check_length(text)
    return int(text, base)


def to_float(text: str) -> float:
    _check_length(text)
    number = float(text)
    if math.isinf(number):
        message = f"{quote(text)} reads as a number too large to hold; if it is text, put it in quotes"
        raise RefusedValueError("not-json", message)
    if number == 0 and text.lower().partition("e")[0].strip("+-0."):
        message = f"{quote(text)} reads as a number too small to hold; if it is text, put it in quotes"
        raise RefusedValueError("not-json", message)
    return number


def not_a_number(text: str) -> RefusedValueError:
    return RefusedValueError(
        "not-json", f"{text} is not a number that JSON can hold; use null or quoted text"
    )


def half_surrogate() -> RefusedValueError:
    message = "this text has a \\u escape that is half of a surrogate pair; write the whole character"
    return RefusedValueError("not-json", message)


def too_deep() -> RefusedValueError:
    return RefusedValueError("limit", f"this is nested deeper than the depth limit of {MAX_DEPTH} levels")


def duplicate_key(block: Block, key: str, first: int, start: int, end: int) -> UnreadableError:
    first_line, line = block.line(first), block.line(start)
    places = f"on line {first_line} and again on line {line}"
    if first_line == line:
        places = f"twice on line {line}"
    message = f"duplicate key {quote(key)}: it appears {places}; keep one"
    return block.error("duplicate-key", message, start, end)


def _check_length(text: str) -> None:
    if len(text) > MAX_DIGITS and sum(map(str.isalnum, text)) > MAX_DIGITS:
        message = (
            f"this number is longer than the limit of {MAX_DIGITS} digits; if it is text, put it in quotes"
        )
        raise RefusedValueError("limit", message)
