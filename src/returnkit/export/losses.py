"""The rules of a bundle that its Claude Code form cannot hold."""

from collections.abc import Iterator
from typing import Any

from returnkit.export.bundle import Copy, resolve
from returnkit.export.client_quirks import divides_exactly
from returnkit.export.evaluated import UNEVALUATED, for_the_rest
from returnkit.phrases import quote
from returnkit.registry.keywords import HOLD_A_MAP, HOLD_SUBSCHEMAS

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
