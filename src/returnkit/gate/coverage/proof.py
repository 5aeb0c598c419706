"""Asks the prover of `diff` for a document on which a schema and its mutant disagree.

This is for the untested rules that the quick proofs in `redundancy` leave open, such as an `enum` in one branch
whose values another branch takes too.
"""

from contextlib import suppress
from functools import cached_property
from typing import Any

from returnkit.diff.evidence import SchemaVersion
from returnkit.diff.prover import GaveUpError, Prover
from returnkit.diff.terms import TermFactory, negation
from returnkit.diff.translation import TermTranslator
from returnkit.gate.coverage.mutant import Mutant, Original
from returnkit.gate.coverage.mutations import Mutation
from returnkit.generate.texts import format_implies_pattern, pattern_implies_format
from returnkit.validation.engine import checked_formats
from returnkit.values import ABSENT

_STEPS = 30_000


class RuleProver:
    def __init__(self, original: Original) -> None:
        self._original = original
        self._version = SchemaVersion(original.schema, engine=original.engine)

    def is_redundant(self, rule: Mutation) -> bool:
        with suppress(GaveUpError):
            return self.witness(rule) is ABSENT
        return False

    def witness(self, rule: Mutation) -> Any:
        """A document whose verdict depends on the rule, or `ABSENT` if provably none does. Raises `GaveUpError`."""
        if _is_format_twin(rule):
            return ABSENT
        if not self._original.can_patch(rule):
            raise GaveUpError
        mutant, translator = Mutant.of(self._original, rule), self._translator
        terms, prover = translator.terms, Prover(translator.terms, translator.examples)
        try:
            old = translator.view(self._original.schema.root_view)
            new = translator.variant(
                SchemaVersion(mutant.schema, engine=mutant.engine), self._version, mutant.differs
            )
        except RecursionError:
            raise GaveUpError from None
        is_decided = True
        for accepting, rejecting in ((old, new), (new, old)):
            try:
                found = prover.example(terms.all_of(accepting, negation(rejecting)), _STEPS)
            except GaveUpError:
                is_decided = False
                continue
            if found is not ABSENT:
                return found
        if not is_decided:
            raise GaveUpError
        return ABSENT

    @cached_property
    def _translator(self) -> TermTranslator:
        return TermTranslator(TermFactory(), [(self._version, self._original.schema.root)])


def _is_format_twin(rule: Mutation) -> bool:
    """Whether a format follows from the pattern beside it, or the reverse. zod writes both."""
    rules = rule.node.rules
    if rule.keyword == "format" and "format" in rules and "pattern" in rules:
        return pattern_implies_format(rules["pattern"], rules["format"])
    is_checked = rule.keyword == "pattern" and rules.get("format") in checked_formats(rule.node.file.draft)
    return is_checked and format_implies_pattern(rules["format"], rules["pattern"])
