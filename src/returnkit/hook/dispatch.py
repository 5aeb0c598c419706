"""Looks up what the map says about a dispatch: its agent role, its schemas, and the mode of its run."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from returnkit import lazy_re
from returnkit.hook.brief import Brief, citations_in
from returnkit.problems import UnreadableError, UnusableError
from returnkit.reading.files import display_name
from returnkit.reading.report import read_data_file
from returnkit.registry.agents import agent_role, contract_of
from returnkit.registry.catalog import Catalog
from returnkit.registry.citations import cited_schemas
from returnkit.registry.locating import upward
from returnkit.registry.pipeline import DispatchContract, StateField, Work
from returnkit.text import field_name, listing, quote
from returnkit.values import field_or_none

_LEADING_MARKERS = lazy_re.compile(r"\s*(?:\[[^\]]*\]\s*)*")

MODES = ("standard", "depth")


class Mode(NamedTuple):
    """The mode of a run, which decides the rounds that the dispatch contract applies to."""

    name: str
    origin: str
    """Where the mode was set, as a phrase for messages."""

    def binds(self, number: int | None) -> bool | None:
        """Return whether the contract applies to round `number`. None if that depends on a number that is unknown."""
        if self.name == "depth":
            return True
        return None if number is None else number == 1

    def rule(self, work: Work) -> str:
        rounds = f"every {work.name}" if self.name == "depth" else f"the first {work.name}"
        return f"in {self.name} mode, {rounds} needs one agent per {work.item}"


class Expected(NamedTuple):
    """What an agent is expected to return."""

    schemas: list[str]
    """The candidates. Empty if its returns are not checked."""
    is_cited: bool
    """Whether they come from its brief, as opposed to its contract."""
    report: str | None
    """The `report` of its contract."""


def expected_schemas(catalog: Catalog, agent_type: str, brief: Brief) -> Expected:
    """Return the schemas that the prompt and its files cite, else those of the definition, else the contract's."""
    contract = contract_of(catalog, agent_type)
    report = contract.report if contract else None
    for texts in (brief.texts[:-1], brief.texts[-1:]) if brief.has_definition else (brief.texts,):
        if cited := cited_schemas(catalog, citations_in(texts)):
            return Expected(cited, True, report)
    if contract is None:
        return Expected([], False, None)
    if contract.schema:
        return Expected([contract.schema], False, report)
    role = agent_role(catalog, agent_type)
    return Expected(list(catalog.map.roles[role] if role else catalog.map.schemas), False, report)


def described_schema(catalog: Catalog, description: str) -> str | None:
    """Return the schema that a description's prefix names, after any markers such as `[group]`."""
    if name := catalog.name_for(description):
        return name
    label = _LEADING_MARKERS.sub("", description, count=1)
    return catalog.name_for(label) or catalog.name_for(label.replace("_", "-"))  # Codex allows no hyphens


def find_state_dir(contract: DispatchContract, starts: Iterable[str]) -> str:
    """Return the nearest state folder at or above one of `starts`, or else its path under the first."""
    places = [os.path.join(folder, contract.state_dir) for start in starts for folder in upward(start)]
    return next(filter(os.path.isdir, places), places[0])


def mode_of(contract: DispatchContract, work: Work, state_dir: str) -> Mode:
    """Return the mode that the state files set, or the default. Raises `UnusableError` for an invalid file."""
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
