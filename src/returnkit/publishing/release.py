"""One version's folder, and its record in the index."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from returnkit.evolution.changes import Diff
from returnkit.export.bundle import bundle
from returnkit.export.names import unused_name
from returnkit.problems import Problem
from returnkit.publishing.index import PAGE, Record, digest_of, json_bytes
from returnkit.publishing.pages import version_pages
from returnkit.publishing.sources import Sources
from returnkit.registry.catalog import Catalog
from returnkit.registry.locating import MAP_NAME

_LONGEST_STEM = 200  # bytes; most file systems end at 255


@dataclass(frozen=True, slots=True)
class Release:
    record: Record
    files: dict[str, bytes]
    """By their paths from the site's folder."""
    warnings: list[Problem]


def build_release(catalog: Catalog, sources: Sources, previous: str | None, diff: Diff | None) -> Release:
    version = catalog.map.version
    files = {f"{version}/{sources.place(path)}": content for path, content in sources.files.items()}
    schemas = {}
    for name, stem in _file_stems(catalog.map.entries).items():
        entry, schema = catalog.map.entries[name], catalog.schema(name)
        bundle_file = f"{version}/bundles/{stem}.schema.json"
        files[bundle_file] = json_bytes(bundle(schema))
        schemas[name] = {
            "file": f"{version}/{sources.place(catalog.folder.relative(catalog.path_of(entry.file)))}",
            "bundle": bundle_file,
            "page": f"{version}/pages/{stem}.html",
            "digest": schema.digest,
            "prefixes": list(entry.prefixes),
            "statuses": schema.statuses,
            "max-bytes": entry.max_bytes,
        }
    record: Record = {
        "version": version,
        "previous": previous,
        "bump": diff.bump if diff else None,
        "page": f"{version}/{PAGE}",
        "map": f"{version}/{sources.place(MAP_NAME)}",
        "envelope": catalog.map.envelope.name if catalog.map.envelope else None,
        "roles": {role: list(names) for role, names in catalog.map.roles.items()},
        "schemas": schemas,
    }
    pages, warnings = version_pages(catalog, record, diff.changes if diff else [])
    files |= pages
    record["files"] = {file: digest_of(files[file]) for file in sorted(files)}
    return Release(record, files, warnings)


def _file_stems(names: Iterable[str]) -> dict[str, str]:
    """A plain file name for each schema, distinct also on a host that ignores case."""
    taken: set[str] = set()
    return {name: unused_name(_plain(name), taken) for name in names}


def _plain(name: str) -> str:
    shortened = re.sub(r"[^\w.-]+", "-", name).encode()[:_LONGEST_STEM].decode(errors="ignore")
    return shortened.lstrip(".-") or "schema"
