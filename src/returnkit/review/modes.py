"""The mode of a run, which decides where the dispatch contract binds."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from returnkit.phrases import field_name, listing, quote
from returnkit.pointers import field_or_none
from returnkit.problems import UnreadableError, UnusableError
from returnkit.reading.files import display_name
from returnkit.reading.report import read_data_file
from returnkit.registry.locating import upward
from returnkit.registry.pipeline import DispatchContract, StateField, Work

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
