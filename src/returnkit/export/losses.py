"""The rules of a bundle that its Claude Code form cannot hold."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from returnkit.export.bundle import Copy, resolve
from returnkit.schema.js_patterns import finds
from returnkit.schema.keywords import HOLD_A_MAP, HOLD_SUBSCHEMAS
from returnkit.text import quote
from returnkit.values import canonical

# Merged:
# Where the validator in Claude Code is fussier, or less exact, than draft-07.

Keywords = dict[str, Any]

_SPECIAL = re.compile(r"[\\^$.*+?()[\]{}|]")


def divides_exactly(step: float) -> bool:
    """Whether binary floating point holds this number as it was written, as it holds 0.25 but not 0.1."""
    return Fraction(str(step)) == Fraction(step)


def without_repeats(values: list[Any]) -> list[Any]:
    """The client cannot compile an enum that repeats a value."""
    return list({_as_javascript(value): value for value in values}.values())


def without_overlap(form: Keywords) -> Iterator[Keywords]:
    """`form`, and apart from it, its `properties` if the client would refuse them beside its patterns.

    It refuses a name that a pattern matches, and to find out, it reads each pattern without the `u` flag.
    """
    declared, patterned = form.get("properties", {}), form.get("patternProperties", {})
    if all(finds(pattern, name, unicode=False) is False for pattern in patterned for name in declared):
        yield form
        return
    # As patterns, the names still count as declared for additionalProperties.
    names = {"^" + _SPECIAL.sub(r"\\\g<0>", name) + "$": True for name in declared}
    others = {keyword: value for keyword, value in form.items() if keyword != "properties"}
    yield others | {"patternProperties": names | patterned}
    yield {"properties": declared}


def _as_javascript(value: Any) -> str:
    """Equal for values that JavaScript cannot tell apart, such as 1 and 1.0."""
    return canonical(json.loads(json.dumps(value), parse_int=float))


# Merged:
# Which fields and items a subschema of a bundle evaluates, as far as that is known without a document.

UNEVALUATED = ("unevaluatedProperties", "unevaluatedItems")

_CONDITIONAL = ("if", "then", "else")


def for_the_rest(root: Copy, schema: Copy, keyword: str, rest: Any, *, is_loose: bool) -> dict[str, Any]:
    """Keywords of draft-07 that apply `rest` where the keyword, one of `UNEVALUATED`, would.

    Where that depends on the document, a loose result spares all that may be evaluated.
    """
    found = _evaluated(root, schema, at_most=is_loose)
    return found.rest_of_items(rest) if keyword == "unevaluatedItems" else found.rest_of_fields(rest)


@dataclass
class _Evaluated:
    names: dict[str, bool] = field(default_factory=dict)
    patterns: dict[str, bool] = field(default_factory=dict)
    has_all_fields: bool = False
    items: int = 0
    has_all_items: bool = False

    def rest_of_fields(self, rest: Any) -> dict[str, Any]:
        """Keywords that apply `rest` to each other field."""
        if self.has_all_fields:
            return {}
        named = {"properties": self.names, "patternProperties": self.patterns}
        return {**{key: value for key, value in named.items() if value}, "additionalProperties": rest}

    def rest_of_items(self, rest: Any) -> dict[str, Any]:
        """Keywords of draft-07 that apply `rest` to each other item."""
        if self.has_all_items:
            return {}
        return {"items": [True] * self.items, "additionalItems": rest} if self.items else {"items": rest}


def _evaluated(root: Copy, start: Copy, *, at_most: bool) -> _Evaluated:
    """What `start` evaluates in every document that it accepts, or with `at_most`, in any of them."""
    found, pending, seen = _Evaluated(), [start], set()
    for schema in pending:
        if not isinstance(schema, dict) or id(schema) in seen:
            continue
        seen.add(id(schema))
        is_inner = schema is not start
        found.names |= dict.fromkeys(schema.get("properties", ()), True)
        found.patterns |= dict.fromkeys(schema.get("patternProperties", ()), True)
        found.items = max(found.items, len(schema.get("prefixItems", ())))
        found.has_all_fields |= "additionalProperties" in schema
        found.has_all_fields |= is_inner and "unevaluatedProperties" in schema
        found.has_all_items |= "items" in schema or (is_inner and "unevaluatedItems" in schema)
        pending += schema.get("allOf", ())
        if "$ref" in schema:
            target = resolve(root, schema["$ref"])
            pending.append(target)
            found.has_all_fields |= at_most and target is None
        if at_most:
            found.has_all_items |= "contains" in schema
            pending += [*schema.get("anyOf", ()), *schema.get("oneOf", ())]
            pending += (schema[keyword] for keyword in _CONDITIONAL if keyword in schema)
            pending += schema.get("dependentSchemas", {}).values()
            pending += schema.get("dependencies", {}).values()
    return found


_APPLIED = HOLD_SUBSCHEMAS - {"$defs", "contentSchema"}


class Losses:
    def __init__(self, root: Copy) -> None:
        self._root = root
        self._exact: dict[int, bool] = {}

    def of(self, schema: Copy) -> Iterator[tuple[str, str]]:
        """Each of its own keywords that cannot be held, with the reason."""
        if "format" in schema:
            name = quote(schema["format"])
            yield "format", f"the format {name} is not checked: the client checks no format"
        if not divides_exactly(schema.get("multipleOf", 1)):
            step = quote(schema["multipleOf"])
            why = f"the client's rounding would reject multiples of {step}"
            yield "multipleOf", f"multipleOf is left out: {why}"
        for keyword in counting_keywords(schema):
            yield keyword, f"{keyword} is not held: draft-07 cannot count the items that match"
        for keyword in UNEVALUATED:
            if self._depends_on_matches(schema, keyword):
                why = "what it allows depends on which subschemas match"
                yield keyword, f"{keyword} is not held in full: {why}"
        if "$ref" in schema and resolve(self._root, schema["$ref"]) is None:
            yield "$ref", "this $ref is left out: the client lacks the metaschema of draft 2020-12"

    def is_exact(self, start: Any) -> bool:
        """Whether no rule is lost in it, or in anything that it refers to."""
        if id(start) not in self._exact:
            self._exact[id(start)] = not any(any(self.of(schema)) for schema in self._reached(start))
        return self._exact[id(start)]

    def _depends_on_matches(self, schema: Copy, keyword: str) -> bool:
        if schema.get(keyword, True) in (True, {}):
            return False
        loose = for_the_rest(self._root, schema, keyword, False, is_loose=True)
        return loose != for_the_rest(self._root, schema, keyword, False, is_loose=False)

    def _reached(self, start: Any) -> Iterator[Copy]:
        pending, seen = [start], set()
        for schema in pending:
            if isinstance(schema, Copy) and id(schema) not in seen:
                seen.add(id(schema))
                yield schema
                pending += [resolve(self._root, schema.get("$ref", "")), *_subschemas(schema)]


def counting_keywords(schema: Copy) -> list[str]:
    """Those that ask more of `contains` than one match."""
    if "contains" not in schema:
        return []
    least = ["minContains"] if schema.get("minContains", 1) > 1 else []
    return least + (["maxContains"] if "maxContains" in schema else [])


def _subschemas(schema: Copy) -> Iterator[Any]:
    for keyword in schema.keys() & _APPLIED:
        held = schema[keyword]
        if keyword in HOLD_A_MAP:
            yield from held.values()
        else:
            yield from held if isinstance(held, list) else [held]
