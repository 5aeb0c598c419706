"""Measures a form against its dialect's limits, and trades optional fields for unions where those are counted."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from returnkit.export.strict.dialects import LONG_ENUM, Dialect, Limit
from returnkit.export.strict.layout import Field, LayoutSlot, Part, Wrapper, is_null, slots_of
from returnkit.schema.case_terms import Terms

_COUNTED: tuple[Limit, ...] = ("optional", "unions")


def exceeded(dialect: Dialect, root: Part, schema: dict[str, Any]) -> set[Limit]:
    """The limits that a form exceeds. Depth is not checked, since the builder never goes past that limit."""
    sizes = _written_sizes(schema)
    if "size" in dialect.limits:
        sizes.update(_expanded_sizes(_expanded(root, dialect.limits["size"] + 1)))
    return {name for name, most in dialect.limits.items() if sizes[name] > most}


def rebalance(dialect: Dialect, root: Part) -> None:
    """Bring the counts of optional fields and unions within their limits if that loses no rule, or else closer.

    A field that may be both absent and null needs only one of the two. Any other optional field can become a
    required one that may be null.
    """
    slots = _expanded(root, dialect.limits["size"] + 1)
    sizes = _expanded_sizes(slots)
    uses = Counter(field for _, field in slots if field and field.absence == "omitted")
    last_first = list(uses)[::-1]
    for field in last_first:
        is_plain = len(field.slot.options) == 2 and field.slot.takes_null
        if is_plain and sizes["unions"] > dialect.limits["unions"]:
            field.slot.options = [option for option in field.slot.options if not is_null(option)]
            sizes["unions"] -= uses[field]
    for field in sorted(last_first, key=lambda field: not _is_union(field.slot, field)):
        added = 0 if _is_union(field.slot, field) else uses[field]
        if (
            sizes["optional"] > dialect.limits["optional"]
            and sizes["unions"] + added <= dialect.limits["unions"]
        ):
            field.absence = "null"
            sizes["optional"] -= uses[field]
            sizes["unions"] += added


def best_to_cut(dialect: Dialect, root: Part) -> Terms | None:
    """The value to write as text, so as to come within the counts at the least cost. None if none would help."""
    most = dialect.limits["size"]
    slots = _expanded(root, most)
    sizes = _expanded_sizes(slots)
    excess = sum(max(sizes[name] - dialect.limits[name], 0) for name in _COUNTED)
    savings: Counter[Terms] = Counter()
    for slot, _ in slots:
        if slot.terms is not None and not (isinstance(root, Wrapper) and slot is root.slot):
            inner = _expanded_sizes([pair for option in slot.options for pair in _expanded(option, most)])
            savings[slot.terms] += inner["optional"] + inner["unions"] + (len(slot.options) > 1)
    useful = [terms for terms in savings if savings[terms]]
    modest = [terms for terms in useful if savings[terms] <= 2 * excess]
    return (
        max(modest, key=savings.__getitem__) if modest else min(useful, key=savings.__getitem__, default=None)
    )


def _expanded(root: Part, most: int) -> list[tuple[LayoutSlot, Field | None]]:
    """Each slot as often as it would appear without `$ref`."""

    def walk(part: Part) -> Iterator[tuple[LayoutSlot, Field | None]]:
        for slot, field in slots_of(part):
            yield slot, field
            for option in slot.options:
                yield from walk(option)

    return list(islice(walk(root), most))


def _expanded_sizes(slots: list[tuple[LayoutSlot, Field | None]]) -> Counter[Limit]:
    return Counter(
        {
            "size": len(slots),
            "optional": sum(field is not None and field.absence == "omitted" for _, field in slots),
            "unions": sum(_is_union(slot, field) for slot, field in slots),
        }
    )


def _is_union(slot: LayoutSlot, field: Field | None) -> bool:
    return len(slot.options) > 1 or (field is not None and field.absence == "null" and not slot.takes_null)


def _written_sizes(schema: dict[str, Any]) -> Counter[Limit]:
    sizes: Counter[Limit] = Counter()
    pending = [schema]
    for node in pending:
        fields, definitions, values = node.get("properties", {}), node.get("$defs", {}), node.get("enum", [])
        value_length = sum(len(str(value)) for value in values)
        sizes["properties"] += len(fields)
        sizes["enum values"] += len(values)
        sizes["characters"] += value_length + sum(map(len, [*fields, *definitions]))
        if len(values) > LONG_ENUM:
            sizes["characters in a long enum"] = max(sizes["characters in a long enum"], value_length)
        inner = [
            *fields.values(),
            *definitions.values(),
            *node.get("anyOf", ()),
            *node.get("prefixItems", ()),
        ]
        pending += filter(None, [*inner, node.get("items"), node.get("additionalProperties")])
    return sizes
