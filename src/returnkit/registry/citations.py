"""Citations: how a brief names the schema of its return, as `<name>.schema.json`."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from returnkit import lazy_re

if TYPE_CHECKING:
    from returnkit.registry.catalog import Catalog

_CITATION = lazy_re.compile(r"(?<![\w.-])_{0,2}(\w[\w.-]{0,200})\.schema\.json(?![A-Za-z0-9])")
# Scripts from Hebrew on may join a word to a Latin name with no space.
_JOINED_WORD = lazy_re.compile(r"^.*[^\x00-\u058f]-?")


def find_citations(text: str) -> Iterator[re.Match[str]]:
    """Each citation, whether or not a registry knows it. Group 1 is the name."""
    return _CITATION.finditer(text)


def cited_schemas(catalog: "Catalog", citations: Iterable[str]) -> list[str]:
    """Return the registry's schemas among `citations`, matched by their names in the map or by file name."""
    entries = catalog.map.schemas.values()
    known = {os.path.basename(entry.file).removesuffix(".schema.json"): entry.name for entry in entries}
    known |= {entry.name: entry.name for entry in entries}
    names = (name if name in known or name.isascii() else _JOINED_WORD.sub("", name) for name in citations)
    return list(dict.fromkeys(known[name] for name in names if name in known))
