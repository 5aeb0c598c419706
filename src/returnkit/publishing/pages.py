"""What each page says."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from returnkit.evolution.changes import Change
from returnkit.export.example import example
from returnkit.export.overview import Overview, overview
from returnkit.phrases import quote
from returnkit.problems import Problem, UnusableError
from returnkit.publishing.index import PAGE, Record, latest, newest_first
from returnkit.publishing.markup import render
from returnkit.reasoning.edits import ABSENT
from returnkit.registry.catalog import Catalog


@dataclass(frozen=True, slots=True)
class Example:
    status: str | None
    document: Any
    """`ABSENT` where none was found."""


def front_page(records: list[Record]) -> bytes:
    return render("front.html", PAGE, releases=newest_first(records), release=latest(records))


def version_pages(
    catalog: Catalog, record: Record, changes: Sequence[Change]
) -> tuple[dict[str, bytes], list[Problem]]:
    """The pages by their paths in the site, and a warning for each example that they lack."""
    overviews = {name: overview(catalog.schema(name)) for name in record["schemas"]}
    shared = {"release": record, "ABSENT": ABSENT}
    pages = {
        record["page"]: render("version.html", record["page"], overviews=overviews, changes=changes, **shared)
    }
    warnings = []
    for name, entry in record["schemas"].items():
        examples = [_example(catalog, name, status) for status in entry["statuses"] or [None]]
        warnings += [_lack(catalog, name, shown.status) for shown in examples if shown.document is ABSENT]
        pages[entry["page"]] = render(
            "schema.html",
            entry["page"],
            name=name,
            entry=entry,
            overview=overviews[name],
            meanings=_status_meanings(overviews[name]),
            examples=examples,
            roles=[role for role, names in record["roles"].items() if name in names],
            changes=[change for change in changes if name in change.schemas],
            **shared,
        )
    return pages, warnings


def _example(catalog: Catalog, name: str, status: str | None) -> Example:
    try:
        return Example(status, example(catalog, catalog.schema(name), status))
    except UnusableError:
        return Example(status, ABSENT)


def _lack(catalog: Catalog, name: str, status: str | None) -> Problem:
    which = "" if status is None else f" with the status {quote(status)}"
    message = f"the page for {quote(name)} has no example{which}, because no valid document was found\n"
    message += "add a valid fixture, and the next version's page shows one"
    return catalog.map.document.problem("example", message, catalog.map.entries[name].steps, level="warning")


def _status_meanings(schema: Overview) -> dict[str, str]:
    """What each status means, where the field's description has the form "clean: … blocked: …"."""
    description = next((field.description for field in schema.fields if field.name == "handover.status"), "")
    if not description or not schema.statuses:
        return {}
    _, *parts = re.split(rf"(?:^|(?<=[.;\n])\s*)({'|'.join(map(re.escape, schema.statuses))}): ", description)
    if sorted(parts[::2]) != sorted(schema.statuses):
        return {}
    return {status: text.strip() for status, text in zip(parts[::2], parts[1::2], strict=True)}
