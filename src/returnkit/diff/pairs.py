"""The graph that `alignment` builds: pairs of an old and a new subschema, and the links between them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from returnkit.diff.evidence import NEW, OLD
from returnkit.diff.forms import FormMatching
from returnkit.diff.terms import Kind, Term
from returnkit.schema.view import Union, View
from returnkit.values import Steps

ANY_KEY = "\0key"
"""A step from an object to the names of its fields."""

Enclose = Callable[[Term, int], Term]
"""Turns a term on a link's target into one on its source. It also takes the side that accepts the witness."""


class TaggedForm(NamedTuple):
    """The branch of a union in which the field at `steps` has this value."""

    steps: Steps
    value: Any


class UntaggedForm(NamedTuple):
    """A branch of a union that has no tag."""

    view: View
    forms: Sequence[View]
    """All the forms of its union that allow one of its types."""
    key: str | None
    """The field whose rules distinguish the forms, if there is one."""


class ConditionTest(NamedTuple):
    """An `if`, or the name of a field that sets off a dependency, and whether it is met."""

    subject: View | str
    is_met: bool = True
    required: tuple[str, ...] = ()
    """The fields that the value has anyway."""


Condition = TaggedForm | UntaggedForm | ConditionTest


class ConditionalCase(NamedTuple):
    """What one version asks of a value under one condition. `term` is the condition, and `requires` lists fields."""

    test: ConditionTest
    term: Term
    outcome: View
    requires: tuple[str, ...]


class Link(NamedTuple):
    """An edge to the pair for a field or an item. With no `step`, to that for a branch or a conditional's outcome."""

    source: "Pair"
    target: "Pair"
    enclose: Enclose
    step: str | int | None = None
    condition: Condition | None = None
    only: str | int | None = None
    """Narrows a `step` that stands for many members: the pattern that keys match, or the first index of the items."""


class PairRoute(NamedTuple):
    """The links that lead from a root to a pair."""

    root: "Pair"
    links: tuple[Link, ...] = ()

    @property
    def path(self) -> Steps:
        return (*self.root.root_path, *(link.step for link in self.links if link.step is not None))


class UnionPair(NamedTuple):
    """An old union and the new one that it became, with their forms matched up.

    A version with no such union counts as one form if the pair `is_wrapper`, and otherwise as no form.
    """

    unions: tuple[Union | None, Union | None]
    matching: FormMatching


@dataclass(eq=False)
class Pair:
    """The old and the new subschemas for one value. `Alignment` fills in the fields that have defaults."""

    views: tuple[View, View]
    terms: tuple[Term, Term]
    kinds: Sequence[Kind]
    """The kinds of value that the pair is about."""
    around: tuple[tuple[View, ...], ...]
    """For each version, what else may apply to the value. A field that is declared there is not new or removed."""
    rivals: tuple[View, ...] = ()
    """For a branch of an untagged union, the old and the new view that hold that union."""
    is_root: bool = False
    definition: str | None = None
    open_kinds: Sequence[Kind] = ()
    """The kinds that both versions allow without limiting them to listed values."""
    limited: tuple[list[Kind], list[Kind]] = field(default_factory=lambda: ([], []))
    """For each version, the kinds that only it limits to listed values."""
    is_wrapper: bool = False
    """Whether one version is only a union and the other has none. Then the pairs for its forms compare the rules."""
    own_fields: tuple[list[str], list[str]] = field(default_factory=lambda: ([], []))
    """For each version, the fields that only it declares."""
    new_names: list[str] = field(default_factory=list)
    """The fields that only the new version declares. A writer who keeps to the old declarations never sends them."""
    choices: list[UnionPair] = field(default_factory=list)
    cases: list[tuple[ConditionalCase | None, ConditionalCase | None]] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    routes: list[PairRoute] = field(default_factory=list)
    """The shortest few routes to this pair. None of them passes through a pair twice."""
    has_more_routes: bool = False

    @property
    def root_path(self) -> Steps:
        """What the paths below a root start with: its definition's name, or nothing for the document."""
        return () if self.definition is None else (self.definition,)

    @property
    def differs(self) -> bool:
        return self.terms[OLD] is not self.terms[NEW]
