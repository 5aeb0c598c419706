"""Whether a registry still holds what was published under its version."""

from collections.abc import Iterator
from typing import Any

from returnkit.phrases import quote
from returnkit.publishing.sources import schema_files
from returnkit.reasoning.edits import identity
from returnkit.registry.catalog import Catalog


def differences(published: Catalog, catalog: Catalog) -> Iterator[str]:
    """Say each way in which the content differs.

    As for a schema's digest, layout, comments and order are not content. Nor are the map's own settings.
    """
    old, new = _content(published), _content(catalog)
    for part in old | new:
        if part not in new:
            yield f"{part} was removed"
        elif part not in old:
            yield f"{part} is new"
        elif identity(old[part]) != identity(new[part]):
            yield f"{part} has changed"


def _content(catalog: Catalog) -> dict[str, Any]:
    content: dict[str, Any] = {
        f"the file {quote(path)}": file.root.value for path, file in schema_files(catalog).items()
    }
    for name, entry in catalog.map.schemas.items():
        path = catalog.folder.relative(catalog.path_of(entry.file))
        content[f"the map's entry for {quote(name)}"] = [path, sorted(set(entry.prefixes)), entry.max_bytes]
    for role, names in catalog.map.roles.items():
        content[f"the agent role {quote(role)}"] = sorted(set(names))
    if envelope := catalog.map.envelope:
        content["the map's envelope"] = catalog.folder.relative(catalog.path_of(envelope.file))
    return content
