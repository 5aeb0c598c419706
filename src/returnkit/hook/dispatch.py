"""The mode of a run, which decides where the dispatch contract binds."""

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from returnkit import lazy_re
from returnkit.problems import UnreadableError, UnusableError
from returnkit.reading.files import display_name
from returnkit.reading.report import read_data_file
from returnkit.registry.catalog import Catalog
from returnkit.registry.locating import upward
from returnkit.registry.pipeline import DispatchContract, StateField, Work
from returnkit.text import field_name, listing, quote
from returnkit.values import field_or_none

# Merged:
# What the map says about a dispatch: its agent role, and the schemas that its words point to.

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


MODES = ("standard", "depth")


class Mode(NamedTuple):
    name: str
    origin: str
    """Where it came from, in words."""

    def binds(self, number: int | None) -> bool | None:
        """Whether the contract binds the round with this number. None if that hangs on a number not known."""
        if self.name == "depth":
            return True
        return None if number is None else number == 1

    def rule(self, work: Work) -> str:
        rounds = f"every {work.name}" if self.name == "depth" else f"the first {work.name}"
        return f"in {self.name} mode, {rounds} needs one agent per {work.item}"


def find_state_dir(contract: DispatchContract, starts: Iterable[str]) -> str:
    """The nearest state folder from each of `starts` upward; else where it would be, from the first."""
    places = [os.path.join(folder, contract.state_dir) for start in starts for folder in upward(start)]
    return next(filter(os.path.isdir, places), places[0])


def mode_of(contract: DispatchContract, work: Work, state_dir: str) -> Mode:
    """Raises `UnusableError` for a state file that is there but cannot be understood."""
    for state in filter(None, (work.state, contract.ledger)):
        if mode := _recorded(state, state_dir):
            return mode
    return Mode("standard", f"the default, since no state file in {display_name(state_dir)} sets one")


def _recorded(state: StateField, state_dir: str) -> Mode | None:
    path = os.path.join(state_dir, state.file)
    try:
        document = read_data_file(path, display_name(path))
    except UnreadableError as error:
        if error.problem.code == "missing":
            return None
        raise UnusableError([error.problem]) from None
    value = field_or_none(document.value, state.field)
    if value is None:
        return None
    if value not in MODES:
        message = f"{field_name(state.field)} is {quote(value)}; it must be one of {listing(MODES)}"
        raise UnusableError([document.problem("mode", message, state.field)])
    return Mode(value, f"{field_name(state.field)} in {display_name(path)}")
