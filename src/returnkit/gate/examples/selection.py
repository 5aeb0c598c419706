"""Decides whether a block is meant as a return, of which schema, and whether it is meant to be complete."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from returnkit.gate.examples.placeholders import is_placeholder, is_placeholder_key
from returnkit.registry.catalog import Catalog
from returnkit.schema.schema import Schema
from returnkit.schema.view import View
from returnkit.validation.faults import declared_names
from returnkit.values import ABSENT, Steps, get

_OF_A_RETURN = re.compile(r"(?i)\b(?:return|repl[yi]|respon[ds]|answer|output|report|emit|finish|end with)")
_OF_OTHER_DATA = re.compile(
    r"(?i)\b(?:receive|inputs?\b|given\b|config|settings|payload|(?<!pull )(?<!merge )request|front ?matter"
    r"|tool call|arguments)"
)
_OF_A_PROGRAM = re.compile(
    r"(?i)\b(?:API|endpoint|server|service|command|script|tool|CLI) (?:will )?(?:return|repl|respond|output|emit)"
    r"|\bprints\b"
)
_OF_A_TEMPLATE = re.compile(r"(?i)\b(?:template|skeleton|fill)")
_OF_A_PART = re.compile(
    r"(?i)\b(?:excerpt|snippet|fragment|partial|abridged|abbreviated|omitted|left out|not shown"
    r"|(?:only|just) the (?:\S+ ){0,3}(?:fields?|keys?|parts?)|also (?:set|include)|add (?:these|this|the following))\b"
)
_KEY = re.compile(
    r"""^([ \t]*)\{?[ \t]*["'“]?([\w$-]+)["'”]?[ \t]*:|[{,] ?["'“]?([\w$-]+)["'”]?:""", re.MULTILINE
)


def stated_role(catalog: Catalog, value: Any) -> str | None:
    role = get(value, catalog.map.fields.role)
    return role if isinstance(role, str) else None


def schemas_meant(value: dict[str, Any], lead_in: str, cited: Sequence[Schema]) -> list[Schema]:
    """The cited schemas whose fields a block has. If there are several, they fit it equally well."""
    is_a_schema = "$schema" in value or (value.get("type") == "object" and "properties" in value)
    is_announced = bool(_OF_A_RETURN.search(lead_in))
    if is_a_schema or _announces_other_data(lead_in):
        return []
    keys = _keys(value)
    known = {schema: len(_known(schema.root_view, keys)) for schema in cited}
    most = max(known.values(), default=0)
    # Prose that announces a return makes up for fields that have been renamed.
    is_enough = most * 2 > len(keys) or (is_announced and most * (3 if most > 1 else 2) >= len(keys))
    best = (schema for schema in cited if known[schema] == most > 0)
    return [schema for schema in best if is_enough or _states_a_status(schema, value)]


def is_a_return_of(schema: Schema, value: dict[str, Any], lead_in: str) -> bool:
    """Whether a block whose role picks `schema` is a return, and not a dispatch or the settings of that agent."""
    holder, *below = schema.paths.role
    if below:
        return True
    if _announces_other_data(lead_in) and get(value, schema.paths.status) is ABSENT:
        return False
    others = [key for key in _keys(value) if key != holder]
    # Few known fields will do, since the rest may have been renamed.
    return 0 < len(others) <= 3 * len(_known(schema.root_view, others))


def is_a_template(lead_in: str) -> bool:
    """Whether a block is announced as one to fill in, so that an empty string stands for a value."""
    return bool(_OF_A_TEMPLATE.search(lead_in))


def has_more_than_a_role(catalog: Catalog, value: dict[str, Any], schemas: Iterable[Schema]) -> bool:
    """Whether a block whose role picks no schema is a return. Other data has a top-level `role` or `agent` too."""
    holder, *below = catalog.map.fields.role
    others = [key for key in _keys(value) if key != holder]
    if below:
        return True
    return any(0 < len(others) <= 2 * len(_known(schema.root_view, others)) for schema in schemas)


def is_a_part(schema: Schema, value: dict[str, Any], lead_in: str, *, states_a_role: bool) -> bool:
    """Whether a block shows only some fields of a return, so that those which it lacks are not missing."""
    if _OF_A_PART.search(lead_in):
        return True
    view, keys = schema.root_view, _keys(value)
    is_all_known = len(_known(view, keys)) == len(keys)
    if not is_all_known:
        return False
    holder = schema.paths.status[:-1]
    role = get(value, schema.paths.role)
    if holder and keys == [holder[0]] and is_placeholder(role) and not str(role)[0].isalnum():
        return True  # the envelope alone, as any role writes it
    required: list[Steps] = [(name,) for name in view.required if (name,) != holder]
    required += ((*holder, name) for name in (view.at(holder).required if holder else ()))
    present = sum(get(value, path) is not ABSENT for path in required)
    return not states_a_role and present * 2 <= len(required) > 0


def outline(catalog: Catalog, text: str) -> dict[str, Any]:
    """The top-level keys and the role of a block that cannot be parsed, as far as its lines show them."""
    found = _KEY.findall(text)
    least = min((len(indent) for indent, key, _ in found if key), default=0)
    is_one_line = "\n" not in text.strip()
    keys = (key or inline for indent, key, inline in found if is_one_line or (key and len(indent) == least))
    value: dict[str, Any] = dict.fromkeys(keys)
    *holders, name = map(str, catalog.map.fields.role)
    role = re.search(rf"""(?<![\w-]){re.escape(name)}["'”]?[ \t]*:[ \t]*["'“]?([^\s"'”,}}]+)""", text)
    if role and (holders or [name])[0] in value:
        nested: Any = role[1]
        for key in reversed([*holders, name]):
            nested = {key: nested}
        value |= nested
    return value


def _announces_other_data(lead_in: str) -> bool:
    is_an_input = _OF_OTHER_DATA.search(lead_in) and not _OF_A_RETURN.search(lead_in)
    return bool(is_an_input or _OF_A_PROGRAM.search(lead_in))


def _keys(value: Mapping[str, Any]) -> list[str]:
    return [key for key in value if not is_placeholder_key(key)]


def _known(view: View, keys: Iterable[str]) -> set[str]:
    return set(declared_names(view)).intersection(keys)


def _states_a_status(schema: Schema, value: dict[str, Any]) -> bool:
    """Whether a block has a status below the top level, as in `handover.status`, which other data would not."""
    return len(schema.paths.status) > 1 and get(value, schema.paths.status) is not ABSENT
