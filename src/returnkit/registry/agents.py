"""Looks up an agent type in the map: its contract and its agent role."""

import re

from returnkit.registry.catalog import Catalog
from returnkit.registry.map import AgentContract


def contract_of(catalog: Catalog, agent_type: str) -> AgentContract | None:
    """Return an agent type's contract. A plugin's agent, `plugin:name`, may also be listed as `name`."""
    contracts = catalog.map.contracts
    return contracts.get(agent_type) or contracts.get(agent_type.rpartition(":")[2])


def agent_role(catalog: Catalog, agent_type: str) -> str | None:
    """Return the agent role that a subagent type names, ignoring a plugin's or a project's prefix."""
    given = agent_type.lower()
    roles = catalog.map.roles
    matches = (role for role in roles if re.search(rf"(?:^|[:_/-]){re.escape(role.lower())}$", given))
    return max(matches, key=len, default=None)
