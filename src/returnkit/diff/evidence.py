"""Witnesses: small documents that one schema accepts and another rejects, under both validators."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice
from typing import Any

from returnkit.diff.terms import InexpressibleError, Term, all_of, term_of, to_json
from returnkit.generate.builder import Builder
from returnkit.generate.search import Accept, find, shrink
from returnkit.problems import UnreadableError, UnusableError
from returnkit.schema.patterns import PatternLimitError
from returnkit.schema.schema import Schema, literal_schema
from returnkit.validation.engine import Engine
from returnkit.validation.metaschema import check_schema
from returnkit.validation.second_opinion import NoVerdictError, SecondOpinion
from returnkit.values import ABSENT

_MOST_LEADS = 8
_MOST_SAMPLES = 3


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

    @cached_property
    def seeds(self) -> list[Any]:
        """Valid documents for a search to start from: a small one that is built, and a few fixtures."""
        built = Builder(self.schema, self.engine).examples(self.schema.root_view)
        return [*islice(built, 1), *self.samples[:_MOST_SAMPLES]]

    def both_say(self, document: Any, *, is_valid: bool) -> bool:
        """Whether both validators give this verdict."""
        return self.engine.accepts(document) == is_valid and self.second_opinion.accepts(document) == is_valid


def find_witness(accepting: Version, rejecting: Version, leads: Iterable[Term], limit: Term) -> Any:
    """A document that follows one of `leads` and is within `limit`; or `ABSENT`."""
    is_witness = partial(_is_witness, accepting=accepting, rejecting=rejecting)
    for lead in islice(leads, _MOST_LEADS):
        with suppress(InexpressibleError, UnusableError, UnreadableError, PatternLimitError, RecursionError):
            builder = _builder(all_of(lead, accepting.expressible, limit))
            if (found := find(builder, is_witness, accepting.seeds)) is not ABSENT:
                return _smallest(found, builder, is_witness)
    return ABSENT


def _smallest(witness: Any, lead: Builder, is_witness: Accept) -> Any:
    return shrink(witness, lambda smaller: lead.engine.accepts(smaller) and is_witness(smaller))


def _is_witness(document: Any, accepting: Version, rejecting: Version) -> bool:
    with suppress(NoVerdictError, PatternLimitError):
        return accepting.both_say(document, is_valid=True) and rejecting.both_say(document, is_valid=False)
    return False


def _builder(term: Term) -> Builder:
    schema = literal_schema("witness", to_json(term), "witness")
    return Builder(schema, Engine(schema, formats=True))
