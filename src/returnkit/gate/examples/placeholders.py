"""Which values of an example only stand for a value, and which faults are due to them."""

import re
from typing import Any

from returnkit.gate.examples.templates import BRACKETED, ELLIPSIS, MARK, RANGE, TYPE_NAME
from returnkit.reading.document import Document
from returnkit.validation.causes import deciding_fields
from returnkit.validation.faults import CHOICES, Fault
from returnkit.values import get, members

_PLACEHOLDER = re.compile(
    rf"{MARK}|{BRACKETED}|{ELLIPSIS}|\$[A-Z_]{{2}}|^\$\w+$|%[sd]\b|^\[.+\]$|^\(.+\)$|^__\w+__$|\S ?\| ?\S"
    r"|YYYY|HH:MM|(?<![A-Za-z])(?:N{2,9}|X{2,9}|n{3,9}|x{3,9})(?![A-Za-z])|(?:^|-)(?:[NX]|#+)$"
    r"|^(?:TODO|TBD|\?+)$|^YOUR_|_HERE$"
    rf"|^{RANGE}$|^true ?(?:/|or) ?false$|^{TYPE_NAME}(?: ?[(,]| - | or |$)"
    r"|(?i:^(?:an? )?(?:list|array|one|number) of\b|^e\.g\.|ISO[ -]?8601)"
)
_WORD_IN_BRACKETS = re.compile(r"\[[A-Za-z][\w-]*\]")  # YAML reads it as a list
_CAPITALS = re.compile(r"[A-Z]+(?:_[A-Z]+)+")
_DESCRIPTION = re.compile(r"(?:the|an?|your|how|what|which|whether|always|same) \S")
_SEPARATOR = re.compile(r"[|/,]| or ")
_DECORATION = re.compile(rf"{MARK}\d+{MARK}|(?i:one of:?)|[{MARK}<>{{}}\[\]()\"']")
_OPTION = re.compile(r"\w[\w-]*")
_OF_THE_MEMBERS = (
    "minItems",
    "maxItems",
    "minProperties",
    "maxProperties",
    "uniqueItems",
    "contains",
    "minContains",
)
_OF_THE_WHOLE = ("anyOf", "oneOf", "not", "enum", "const", "schema")


def is_placeholder(value: Any) -> bool:
    return isinstance(value, str) and _PLACEHOLDER.search(value) is not None


def is_placeholder_key(key: str | int) -> bool:
    """A key such as "text" or "number" is a field's name, though as a value it would name a type."""
    return is_placeholder(key) and not re.fullmatch(TYPE_NAME, str(key))


def wrong_options(fault: Fault) -> list[str] | None:
    """For a value such as `pass | fail`, the options that are not allowed. None for any other value."""
    allowed = _allowed(fault)
    if not (allowed and isinstance(fault.value, str)) or fault.at_key:
        return None
    options = [option.strip() for option in _SEPARATOR.split(_DECORATION.sub("", fault.value))]
    are_all_words = "|" in fault.value and all(map(_OPTION.fullmatch, options))
    lists_values = are_all_words and not any(map(is_placeholder, options))  # unlike `string | null`
    if len(options) < 2 or not (lists_values or any(option in allowed for option in options)):
        return None
    spelt = {"null": None, "true": True, "false": False}
    words = filter(_OPTION.fullmatch, options)
    return [
        word
        for word in words
        if word != "etc" and word not in allowed and spelt.get(word, word) not in allowed
    ]


def is_due_to_a_placeholder(fault: Fault, document: Document) -> bool:
    """Whether the fault might vanish once the template is filled in."""
    value = fault.value
    deciding = (get(document.value, path) for path in deciding_fields(fault))
    if any(map(is_placeholder_key, fault.steps)) or any(map(is_placeholder, deciding)):
        return True
    if fault.is_missing:
        return fault.misspelt_as is None and any(map(is_placeholder_key, value))
    if fault.at_key or fault.is_forbidden:
        return False
    if fault.options:
        return any(
            all(is_due_to_a_placeholder(part, document) for part in option) for option in fault.options
        )
    if isinstance(value, str):
        is_described = fault.keyword in (*CHOICES, "pattern", "format") and bool(_DESCRIPTION.match(value))
        return is_placeholder(value) or is_described or _is_a_name(value, fault)
    if fault.keyword == "type" and _WORD_IN_BRACKETS.fullmatch(document.written(fault.steps)):
        return True
    if value is None:
        return not document.written(fault.steps)  # a YAML key that is left blank
    return fault.keyword in (*_OF_THE_MEMBERS, *_OF_THE_WHOLE) and _holds_a_placeholder(value)


def _is_a_name(value: str, fault: Fault) -> bool:
    """Whether a word in capitals stands for a value, as TASK_ID does. NEEDS_WORK is just a wrong status."""
    field = next((step.upper() for step in reversed(fault.steps) if isinstance(step, str)), "")
    if allowed := _allowed(fault):
        return value.isupper() and field.removesuffix("S") in value and value.lower() not in allowed
    return value == field or bool(_CAPITALS.fullmatch(value))


def _allowed(fault: Fault) -> list[Any]:
    return fault.constraint if fault.keyword in CHOICES and isinstance(fault.constraint, list) else []


def _holds_a_placeholder(value: Any) -> bool:
    return is_placeholder(value) or any(
        is_placeholder_key(step) or _holds_a_placeholder(member) for step, member in members(value)
    )
