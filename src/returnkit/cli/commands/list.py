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
from returnkit.text import printable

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
    rows = [("schema", "prefixes", "statuses")]
    for schema in schemas:
        rows.append((schema["name"], _cell(schema["prefixes"]), _cell(schema["statuses"], "any")))
    print("\n" + text.table(rows))
    if roles := [(role, _cell(names)) for role, names in catalog.map.roles.items()]:
        print("\n" + text.table([("agent role", "may return"), *roles]))


def _describe_registry(catalog: Catalog) -> dict[str, Any]:
    return {
        "path": catalog.name,
        "builtin": catalog.is_builtin,
        "version": catalog.map.version,
        "envelope": catalog.map.envelope.name if catalog.map.envelope else None,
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
        "statuses": schema.statuses,
        "max-bytes": entry.max_bytes,
    }


def _cell(values: Iterable[str], when_empty: str = "none") -> str:
    return ", ".join(values) or f"({when_empty})"
