"""Finds a valid document that meets a caller's test, and shrinks a document."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import reduce
from itertools import islice
from typing import Any

from returnkit.generate.builder import ValueBuilder
from returnkit.schema.patterns import PatternLimitError
from returnkit.values import ABSENT, Steps, edits_between, get, members, put

Accept = Callable[[Any], bool]

Fixed = Mapping[Steps, Any]
"""Fields that a document must have, each by its path."""

_MOST_BUILT = 12
_MOST_VARIED = 600
_SEEDS_VARIED = 2
_VARIED_DEPTH = 2


def find(
    builder: ValueBuilder, accept: Accept, seeds: Sequence[Any] = (), fixed: Sequence[Fixed] = ({},)
) -> Any:
    """The first document found that the builder's schema and `accept` both take; or `ABSENT`.

    `seeds` are documents to start from, such as fixtures. Each start is tried with each of `fixed` in turn.
    """
    with suppress(PatternLimitError, RecursionError):
        for start in _starts(builder, seeds):
            for fields in fixed:
                document = _with_fields(builder, start, fields) if fields else start
                if builder.accepts(builder.schema.root, document) and accept(document):
                    return document
    return ABSENT


def shrink(document: Any, accept: Accept, base: Any = ABSENT) -> Any:
    """A smaller document that `accept` still takes.

    Each member is removed if it can be. With `base`, each difference from `base` is undone instead.
    """
    if base is ABSENT:
        places = list(_inner_first(document, ()))
    else:
        places = [edit.steps for edit in edits_between(base, document) if edit.steps]
    for steps in places:
        if accept(smaller := put(document, steps, get(base, steps))):
            document = smaller
    return document


def example_labels(prefix: str) -> list[str]:
    """Values to try for a role that starts with `prefix`, the most natural first."""
    return [prefix + "example", prefix + "1", prefix]


def _starts(builder: ValueBuilder, seeds: Sequence[Any]) -> Iterator[Any]:
    root = builder.schema.root_view
    yield from seeds
    first = ABSENT
    for built in islice(builder.examples(root), _MOST_BUILT):
        first = built if first is ABSENT else first
        yield built
    # A seed can supply what no search finds, such as a string for a hard pattern.
    yield from (builder.repair(root, seed) for seed in seeds)
    yield builder.repair(root, {})
    # One field may be tied to another in a way that no error points at, so each is varied too.
    for start in (first, *seeds[:_SEEDS_VARIED]):
        if start is not ABSENT:
            yield from islice(builder.variations(root, start, _VARIED_DEPTH), _MOST_VARIED)


def _with_fields(builder: ValueBuilder, document: Any, fields: Fixed) -> Any:
    if not isinstance(document, dict):
        return ABSENT
    return builder.repair(builder.schema.root_view, with_fields(document, fields), keep=fields)


def with_fields(document: Any, fields: Fixed) -> Any:
    """A copy with these fields set. An object on the way to one is made if it is not there."""
    return reduce(lambda value, field: _with_field(value, *field), fields.items(), document)


def _with_field(value: Any, steps: Steps, new: Any) -> Any:
    if not steps:
        return new
    holder = value if isinstance(value, dict) else {}
    return {**holder, steps[0]: _with_field(holder.get(steps[0]), steps[1:], new)}


def _inner_first(value: Any, steps: Steps) -> Iterator[Steps]:
    """The inner and later members first, so that no removal moves a place that is still to come."""
    for step, member in reversed(list(members(value))):
        yield from _inner_first(member, (*steps, step))
        yield (*steps, step)
