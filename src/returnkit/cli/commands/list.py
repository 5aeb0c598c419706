"""Show the registry: its version, its schemas with their statuses, and its agent roles."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from typing import Any

from returnkit.cli import options
from returnkit.cli.console import renderer_for
from returnkit.output.json_output import record
from returnkit.problems import UnusableError, in_file_order
from returnkit.registry.catalog import Catalog
from returnkit.registry.locating import find_map
from returnkit.registry.map import map_fields
from returnkit.text import listing, printable, series

EXAMPLES = """\
examples:
  returnkit list
  returnkit list --registry schemas --format json
"""


def configure(parser: ArgumentParser) -> None:
    options.add_registry(parser)
    options.add_format(parser)


def run(args: Namespace) -> int:
    catalog = Catalog(find_map(args.registry)).usable()
    schemas = [_describe_schema(catalog, name) for name in catalog.map.schemas]
    if args.format == "json":
        print(record(True, registry=_describe_registry(catalog), schemas=schemas, roles=catalog.map.roles))
    else:
        _print_tables(catalog, schemas)
    return 0


def _print_tables(catalog: Catalog, schemas: list[dict[str, Any]]) -> None:
    text = renderer_for(sys.stdout)
    envelope = f", with the envelope {catalog.map.envelope.name}" if catalog.map.envelope else ""
    print(printable(f"Using {catalog.description}{envelope}."))
    if places := [f"its {key} in {path}" for key, path in map_fields(catalog.map.fields).items()]:
        print(printable(f"A return states {series(places)}."))
    if exempt := [schema["name"] for schema in schemas if envelope and not schema["envelope"]]:
        print(f"Without the envelope: {listing(exempt)}.")
    picks = ["prefixes", "files"] if any(schema["files"] for schema in schemas) else ["prefixes"]
    rows = [("schema", *picks, "statuses")]
    for schema in schemas:
        rows.append(
            (schema["name"], *(_cell(schema[key]) for key in picks), _cell(schema["statuses"], "any"))
        )
    print("\n" + text.table(rows))
    if roles := [(role, _cell(names)) for role, names in catalog.map.roles.items()]:
        print("\n" + text.table([("agent role", "may return"), *roles]))


def _describe_registry(catalog: Catalog) -> dict[str, Any]:
    return {
        "path": catalog.name,
        "builtin": catalog.is_builtin,
        "version": catalog.map.version,
        "envelope": catalog.map.envelope.name if catalog.map.envelope else None,
        "fields": catalog.map.dotted_fields,
    }


def _describe_schema(catalog: Catalog, name: str) -> dict[str, Any]:
    entry, schema = catalog.map.schemas[name], catalog.schema(name)
    if schema.problems:
        raise UnusableError(in_file_order(schema.problems))
    return {
        "name": name,
        "file": entry.file,
        "digest": schema.digest,
        "prefixes": entry.prefixes,
        "files": entry.files,
        "envelope": catalog.map.envelope is not None and entry.needs_envelope,
        "statuses": schema.statuses,
        "max-bytes": entry.max_bytes,
    }


def _cell(values: Iterable[str], when_empty: str = "none") -> str:
    return ", ".join(values) or f"({when_empty})"
