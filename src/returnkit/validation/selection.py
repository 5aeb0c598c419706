"""Picking a report's schema by its path or its role, and saying why none applies."""

from itertools import islice
from typing import Any

from returnkit.problems import Problem
from returnkit.reading.document import Document
from returnkit.registry.catalog import Catalog
from returnkit.text import all_values, field_name, near_miss, quote, series
from returnkit.values import Steps, get

_MOST_KEYS_COMPARED = 200


def schema_for(catalog: Catalog, document: Document) -> str | None:
    """The name of the schema that the report's path picks, or else its role."""
    by_path = catalog.names_for_path(document.block.source.name)
    if len(by_path) == 1:
        return by_path[0]
    role = get(document.value, catalog.map.fields.role)
    by_role = catalog.name_for(role) if isinstance(role, str) else None
    return by_role if not by_path or by_role in by_path else None


def unmatched(catalog: Catalog, document: Document) -> Problem:
    """The error that says why no schema applies to the document."""
    path = catalog.map.fields.role
    steps, value = _follow(path, document.value)
    prefixes = [prefix for entry in catalog.map.schemas.values() for prefix in entry.prefixes]
    if by_path := catalog.names_for_path(document.block.source.name):
        message = (
            f"this file's name fits {series(map(quote, by_path))} equally\nname the schema to check against"
        )
    elif not prefixes:
        message = _without_prefixes(catalog)
    elif steps == path:
        advice = f"it must start with one of {all_values(prefixes)}"
        message = f"{field_name(path)} is {quote(value)}, so no schema applies; {advice}"
    else:
        wanted, advice = str(path[len(steps)]), "add it, or name the schema to check against"
        if isinstance(value, dict) and (typo := near_miss(wanted, islice(value, _MOST_KEYS_COMPARED))):
            advice = f"found {quote(typo)}{document.on_line((*steps, typo))}: did you mean {quote(wanted)}?"
        message = f"{field_name(path)} is missing, so no schema applies\n{advice}"
    problem = document.problem("unmatched", message, steps, at_key=steps != path)
    return problem._replace(_found=(steps, value)) if steps == path else problem


def _without_prefixes(catalog: Catalog) -> str:
    names = list(catalog.map.schemas)
    if patterns := [pattern for entry in catalog.map.schemas.values() for pattern in entry.files]:
        cause = f"its name is none of {all_values(patterns)}"
    else:
        cause = "the map does not say how to pick one"
    return (
        f"no schema applies to this report: {cause}\n"
        f"pass --schema{f' with one of {all_values(names)}' if names else ''}, "
        'or add "files" or "prefixes" to a schema in the map'
    )


def _follow(path: Steps, value: Any) -> tuple[Steps, Any]:
    """The part of `path` that exists, and the value at its end."""
    steps: Steps = ()
    for key in path:
        if not isinstance(value, dict) or key not in value:
            break
        steps, value = (*steps, key), value[key]
    return steps, value
