"""Picking a schema by `handover.role`, and saying why none applies."""

from itertools import islice
from typing import Any

from returnkit.phrases import listing, near_miss, quote
from returnkit.pointers import Steps
from returnkit.problems import Problem
from returnkit.reading.document import Document
from returnkit.registry.catalog import Catalog

_ROLE = ("handover", "role")
_MOST_KEYS_COMPARED = 200


def schema_for(catalog: Catalog, document: Document) -> str | None:
    steps, role = _towards_role(document.value)
    return catalog.name_for(role) if steps == _ROLE and isinstance(role, str) else None


def unmatched(catalog: Catalog, document: Document) -> Problem:
    steps, value = _towards_role(document.value)
    if steps == _ROLE:
        prefixes = [prefix for entry in catalog.map.schemas.values() for prefix in entry.prefixes]
        advice = f"it must start with one of {listing(prefixes)}" if prefixes else "the map lists no prefixes"
        message = f"handover.role is {quote(value)}, so no schema applies; {advice}"
        return document.problem("unmatched", message, steps)
    wanted, advice = _ROLE[len(steps)], "add it, or name the schema to check against"
    if isinstance(value, dict) and (slip := near_miss(wanted, islice(value, _MOST_KEYS_COMPARED))):
        advice = f"found {quote(slip)} on line {document.line((*steps, slip))}: did you mean {quote(wanted)}?"
    message = f"handover.role is missing, so no schema applies\n{advice}"
    return document.problem("unmatched", message, steps, at_key=True)


def _towards_role(value: Any) -> tuple[Steps, Any]:
    """As much of the way to the role as exists, and the value where it ends."""
    steps: Steps = ()
    for key in _ROLE:
        if not isinstance(value, dict) or key not in value:
            break
        steps, value = (*steps, key), value[key]
    return steps, value
