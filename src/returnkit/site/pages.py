"""Renders a site's pages from the templates. Users' text is always escaped."""

import json
import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from typing import Any
from urllib import parse

from jinja2 import Environment
from markupsafe import Markup, escape

from returnkit.diff.changes import Change
from returnkit.export.example import example
from returnkit.export.overview import Overview, overview
from returnkit.output.html import html_environment, render_html
from returnkit.problems import Problem, UnusableError
from returnkit.registry.catalog import Catalog
from returnkit.registry.fixtures import samples_of
from returnkit.site.index import PAGE, Record, latest, newest_first
from returnkit.text import field_name, quote
from returnkit.values import ABSENT

_JSON_TOKEN = re.compile(r'("(?:[^"\\]|\\.)*"|-?[0-9][0-9.eE+-]*|true|false|null)')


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
    """The pages by their paths in the site, and a warning for each missing example."""
    overviews = {name: overview(catalog.schema(name)) for name in record["schemas"]}
    status_field = field_name(catalog.map.fields.status)
    shared = {"release": record, "status_field": status_field, "ABSENT": ABSENT}
    pages = {
        record["page"]: render("version.html", record["page"], overviews=overviews, changes=changes, **shared)
    }
    warnings, samples = [], samples_of(catalog)
    for name, entry in record["schemas"].items():
        examples = [
            _example(catalog, name, status, samples.get(name, [])) for status in entry["statuses"] or [None]
        ]
        warnings += [
            _no_example_warning(catalog, name, shown.status) for shown in examples if shown.document is ABSENT
        ]
        pages[entry["page"]] = render(
            "schema.html",
            entry["page"],
            name=name,
            entry=entry,
            overview=overviews[name],
            meanings=_status_meanings(overviews[name], status_field),
            examples=examples,
            roles=[role for role, names in record["roles"].items() if name in names],
            changes=[change for change in changes if name in change.schemas],
            **shared,
        )
    return pages, warnings


def _example(catalog: Catalog, name: str, status: str | None, fixtures: list[Any]) -> Example:
    try:
        return Example(status, example(catalog, catalog.schema(name), status, fixtures))
    except UnusableError:
        return Example(status, ABSENT)


def _no_example_warning(catalog: Catalog, name: str, status: str | None) -> Problem:
    which = "" if status is None else f" with the status {quote(status)}"
    message = f"the page for {quote(name)} has no example{which}, because no valid document was found\n"
    message += "add a valid fixture, and the next version's page shows one"
    return catalog.map.document.problem("example", message, catalog.map.entries[name].steps, level="warning")


def _status_meanings(schema: Overview, status_field: str) -> dict[str, str]:
    """What each status means, where the field's description has the form "clean: … blocked: …"."""
    fields = (entry for entry in schema.document.walk() if entry.path == status_field)
    description = next((field.description for field in fields), "")
    if not description or not schema.statuses:
        return {}
    _, *parts = re.split(rf"(?:^|(?<=[.;\n])\s*)({'|'.join(map(re.escape, schema.statuses))}): ", description)
    if sorted(parts[::2]) != sorted(schema.statuses):
        return {}
    return {status: text.strip() for status, text in zip(parts[::2], parts[1::2], strict=True)}


def render(template: str, path: str, **values: Any) -> bytes:
    """Render the page for `path` in the site, with links relative to it."""
    link = partial(_link, posixpath.dirname(path))
    return render_html(_environment(), template, link=link, **values).encode()


@lru_cache(maxsize=4096)  # each page links to every schema of its version
def _link(folder: str, target: str) -> str:
    return parse.quote(posixpath.relpath(f"/{target}", f"/{folder}"), errors="surrogateescape")


@cache
def _environment() -> Environment:
    return html_environment("returnkit.site", coloured=_coloured)


def _coloured(value: Any) -> Markup:
    """A value as highlighted JSON. Each line carries its indent, so it wraps well on a narrow screen."""
    span = Markup('<span class="line" style="--indent:{}ch">{}\n</span>')
    lines = json.dumps(value, indent=2, ensure_ascii=False).split("\n")
    return Markup().join(span.format(len(line) - len(line.lstrip(" ")), _tokens(line)) for line in lines)


def _tokens(line: str) -> Markup:
    parts = _JSON_TOKEN.split(line)
    pieces = [escape(parts[0])]
    for token, after in zip(parts[1::2], parts[2::2], strict=True):
        pieces.append(Markup('<span class="{}">{}</span>{}').format(_kind(token, after), token, after))
    return Markup().join(pieces)


def _kind(token: str, after: str) -> str:
    if after.startswith(":"):
        return "key"
    return "string" if token.startswith('"') else "literal"
