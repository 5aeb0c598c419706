"""Warns of a schema that accepts all the valid fixtures of another, and so would not catch a mix-up."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from returnkit.gate.suite import FixtureRun, Validators
from returnkit.problems import Problem
from returnkit.registry.catalog import Catalog
from returnkit.registry.map import Entry
from returnkit.schema.view import View
from returnkit.text import quote
from returnkit.values import Steps, canonical

_MOST_PER_SCHEMA = 5


def overlap_problems(
    catalog: Catalog,
    roles: Mapping[str, Entry],
    validators: Mapping[str, Validators],
    runs: Sequence[FixtureRun],
) -> Iterator[Problem]:
    """A warning for each overlap among `roles`, up to a few for each accepting schema."""
    valid: dict[str, list[FixtureRun]] = {name: [] for name in roles}
    for run in runs:
        if run.was_read and run.fixture.kind == "valid" and run.fixture.schema in roles:
            valid[run.fixture.schema].append(run)
    index = _FieldIndex({owner: own[0].value for owner, own in valid.items() if own})
    for name in filter(validators.__contains__, roles):
        schema, accepts = validators[name].contract.schema, validators[name].accepts
        others = (owner for owner in index.candidates(schema.root_view) if owner != name)
        owners = list(
            islice((owner for owner in others if all(map(accepts, valid[owner]))), _MOST_PER_SCHEMA + 1)
        )
        for number, owner in enumerate(owners[:_MOST_PER_SCHEMA], start=1):
            more = " (and of further schemas)" if number == _MOST_PER_SCHEMA < len(owners) else ""
            fix = "narrow its status list" if schema.statuses else "make it stricter"
            message = (
                f"{quote(name)} accepts every valid fixture of {quote(owner)}{more}, so it would not catch a mix-up\n"
                f"{fix}, or add a valid fixture that only {quote(owner)} accepts"
            )
            yield catalog.map.document.problem(
                "overlap", message, roles[name].steps[:2], level="warning", at_key=True
            )


class _FieldIndex:
    """Named documents by their fields, so that most pairs of a schema and a document need no validation.

    A set of documents is an integer with one bit for each.
    """

    def __init__(self, documents: Mapping[str, Any]) -> None:
        self._names = list(documents)
        self._objects = 0
        self._with_field = defaultdict[Steps, int](int)
        self._with_value = defaultdict[tuple[Steps, str], int](int)
        for position, document in enumerate(documents.values()):
            bit = 1 << position
            self._objects |= bit if isinstance(document, dict) else 0
            for steps, value in _fields(document, depth=2):
                self._with_field[steps] |= bit
                self._with_value[steps, canonical(value)] |= bit

    def candidates(self, view: View) -> Iterator[str]:
        """The documents that have the fields which `view` requires, and no value that it plainly rules out."""
        left = (1 << len(self._names)) - 1
        for name in view.required:
            left &= self._with_field[name,] | ~self._objects
        for steps, values in view.listed_fields.items():
            allowed = ~self._with_field[steps]
            for value in values:
                allowed |= self._with_value[steps, canonical(value)]
            left &= allowed
        while left:
            lowest = left & -left
            yield self._names[lowest.bit_length() - 1]
            left ^= lowest


def _fields(value: Any, depth: int) -> Iterator[tuple[Steps, Any]]:
    for name, field in value.items() if depth and isinstance(value, dict) else ():
        yield (name,), field
        yield from (((name, *steps), inner) for steps, inner in _fields(field, depth - 1))
