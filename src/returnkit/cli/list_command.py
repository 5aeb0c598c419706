"""Show the registry: its version, its schemas with their statuses, and its agent roles."""

import sys
from argparse import ArgumentParser, Namespace
from typing import Any

from returnkit.cli import options
from returnkit.cli.console import renderer_for
from returnkit.output.json_output import record
from returnkit.phrases import printable
from returnkit.problems import UnusableError, in_file_order
from returnkit.registry.catalog import Catalog
from returnkit.registry.locating import find_map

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
    schemas = [_describe(catalog, name) for name in catalog.map.schemas]
    envelope = catalog.map.envelope.name if catalog.map.envelope else None
    if args.format == "json":
        where = {"path": catalog.name, "builtin": catalog.is_builtin, "version": catalog.map.version}
        print(
            record(True, registry={**where, "envelope": envelope}, schemas=schemas, roles=catalog.map.roles)
        )
        return 0
    text = renderer_for(sys.stdout)
    print(
        printable(f"Using {catalog.description}" + (f", with the envelope {envelope}." if envelope else "."))
    )
    rows = [
        (schema["name"], _cell(schema["prefixes"]), _cell(schema["statuses"], "any")) for schema in schemas
    ]
    print("\n" + text.table([("schema", "prefixes", "statuses"), *rows]))
    if roles := [(role, _cell(names)) for role, names in catalog.map.roles.items()]:
        print("\n" + text.table([("agent role", "may return"), *roles]))
    return 0


def _describe(catalog: Catalog, name: str) -> dict[str, Any]:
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


def _cell(values: Any, when_empty: str = "none") -> str:
    return ", ".join(values) or f"({when_empty})"
