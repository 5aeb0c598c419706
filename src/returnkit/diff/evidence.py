"""Witnesses: small documents that one schema accepts and another rejects, under both validators."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice
from typing import Any

from returnkit.diff.terms import InexpressibleError, Term, all_of, term_of, to_json
from returnkit.generate.builder import Builder
from returnkit.problems import UnreadableError, UnusableError
from returnkit.schema.patterns import PatternLimitError
from returnkit.schema.schema import Schema, literal_schema
from returnkit.validation.engine import Engine
from returnkit.validation.metaschema import check_schema
from returnkit.validation.second_opinion import NoVerdictError, SecondOpinion
from returnkit.values import ABSENT, Steps, members, put

_MOST_LEADS = 8
_EXAMPLES_FOR_A_LEAD = 12
_MOST_VARIATIONS = 400
_VARIED_DEPTH = 2


class Version:
    """One side of a comparison. Raises `UnusableError` for an unsound schema."""

    def __init__(self, schema: Schema, samples: Sequence[Any] = ()) -> None:
        check_schema(schema)
        self.schema = schema
        self.engine = Engine(schema, formats=True)
        self.term = term_of(schema)
        self.samples = samples

    @cached_property
    def second_opinion(self) -> SecondOpinion:
        return SecondOpinion(self.schema, formats=True)

    @cached_property
    def expressible(self) -> Term:
        """`term`, less the clauses that have no JSON form. The real schema has the last word anyway."""
        kept = []
        for clause in self.term.clauses:
            with suppress(InexpressibleError):
                to_json(clause)
                kept.append(clause)
        return all_of(Term({}), *kept)

    def surely(self, document: Any, *, is_valid: bool) -> bool:
        """Whether both validators give this verdict."""
        return self.engine.accepts(document) == is_valid and self.second_opinion.accepts(document) == is_valid


def find_witness(accepting: Version, rejecting: Version, leads: Iterable[Term], limit: Term) -> Any:
    """A document that follows one of `leads` and is within `limit`; or `ABSENT`."""
    for lead in islice(leads, _MOST_LEADS):
        with suppress(InexpressibleError, UnusableError, UnreadableError, PatternLimitError, RecursionError):
            target = _builder(all_of(lead, accepting.expressible, limit))
            for candidate in _candidates(target, accepting):
                if _is_witness(candidate, accepting, rejecting):
                    return _shrunk(candidate, target.engine, accepting, rejecting)
    return ABSENT


def _is_witness(document: Any, accepting: Version, rejecting: Version) -> bool:
    with suppress(NoVerdictError, PatternLimitError):
        return accepting.surely(document, is_valid=True) and rejecting.surely(document, is_valid=False)
    return False


def _builder(term: Term) -> Builder:
    schema = literal_schema("witness", to_json(term), "witness")
    return Builder(schema, Engine(schema, formats=True))


def _candidates(target: Builder, accepting: Version) -> Iterator[Any]:
    root = [target.schema.root]
    yield from islice(target.examples(root), _EXAMPLES_FOR_A_LEAD)
    # A fixture can supply what no search finds, such as a string for a hard pattern.
    mended = (target.mend(root, sample) for sample in accepting.samples[:3])
    yield from (value for value in mended if value is not ABSENT)
    own = Builder(accepting.schema, accepting.engine)
    for start in chain(islice(own.examples([accepting.schema.root]), 1), accepting.samples[:1]):
        variations = islice(target.variations(root, start, _VARIED_DEPTH), _MOST_VARIATIONS)
        yield from filter(target.engine.accepts, variations)


def _shrunk(document: Any, lead: Engine, accepting: Version, rejecting: Version) -> Any:
    for steps in list(_removable(document, ())):
        smaller = put(document, steps, ABSENT)
        if lead.accepts(smaller) and _is_witness(smaller, accepting, rejecting):
            document = smaller
    return document


def _removable(value: Any, steps: Steps) -> Iterator[Steps]:
    """The inner and later members first, so that no removal moves a place that is still to come."""
    for step, member in reversed(list(members(value))):
        yield from _removable(member, (*steps, step))
        yield (*steps, step)
