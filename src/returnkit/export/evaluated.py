"""Which fields and items a subschema of a bundle evaluates, as far as that is known without a document."""

from dataclasses import dataclass, field
from typing import Any

from returnkit.export.bundle import Copy, resolve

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
