"""What the map says about a dispatch: its agent role, and the schemas that its words point to."""

import os
import re
from collections.abc import Iterable

from returnkit import lazy_re
from returnkit.registry.catalog import Catalog

_LEADING_MARKERS = lazy_re.compile(r"\s*(?:\[[^\]]*\]\s*)*")


def agent_role(catalog: Catalog, agent_type: str) -> str | None:
    """The role that a subagent type is, or ends in after a plugin's or a project's prefix."""
    given = agent_type.lower()
    roles = catalog.map.roles
    matches = (role for role in roles if re.search(rf"(?:^|[:_/-]){re.escape(role.lower())}$", given))
    return max(matches, key=len, default=None)


def cited_schemas(catalog: Catalog, citations: Iterable[str]) -> list[str]:
    """The listed schemas among the citations, by their names in the map or by the names of their files."""
    entries = catalog.map.schemas.values()
    known = {os.path.basename(entry.file).removesuffix(".schema.json"): entry.name for entry in entries}
    known |= {entry.name: entry.name for entry in entries}
    return list(dict.fromkeys(known[name] for name in citations if name in known))


def described_schema(catalog: Catalog, description: str) -> str | None:
    """The schema that a description's prefix names, after any markers such as `[group]`."""
    return catalog.name_for(description) or catalog.name_for(_LEADING_MARKERS.sub("", description, count=1))
