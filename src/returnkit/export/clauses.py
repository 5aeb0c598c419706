"""The parts of a sentence about a document, kept as data until they are printed.

Each clause prints as a demand ("a must be 1") or as a test ("a is 1").
"""

from collections.abc import Sequence
from dataclasses import dataclass

from returnkit.text import series
from returnkit.wording.rules import PRESENT, Phrase


@dataclass(frozen=True, slots=True)
class Subject:
    """The value that a clause is about."""

    path: str
    """Such as `findings[].id`. Empty for the value at the top."""
    noun: str = ""
    """Words to use in place of the path, such as "the document"."""

    def __str__(self) -> str:
        return self.noun or self.path


@dataclass(frozen=True, slots=True)
class SimpleClause:
    subject: Subject
    phrases: tuple[Phrase, ...]
    is_required: bool = False
    """Whether the subject must also be present. A demand says so, and in a test it goes without saying."""

    def words(self, is_demand: bool) -> str:
        return f"{self.subject} {self.predicate(is_demand)}"

    def predicate(self, is_demand: bool) -> str:
        if not is_demand:
            return series(phrase.fact for phrase in self.phrases)
        phrases = (PRESENT, *self.phrases) if self.is_required else self.phrases
        if any(phrase.verb == "not be" for phrase in phrases):  # "must not be 1 and be even" is ambiguous
            return series(f"must {phrase}" for phrase in phrases)
        return "must " + series(map(str, phrases))


@dataclass(frozen=True, slots=True)
class IfPresent:
    """Clauses about an optional field."""

    subject: Subject
    clauses: tuple["Clause", ...]

    def words(self, is_demand: bool) -> str:
        if not is_demand:
            return f"({joined(self.clauses, False)}, or {self.subject} is absent)"
        first = self.clauses[0]
        if len(self.clauses) == 1 and isinstance(first, SimpleClause) and first.subject == self.subject:
            return f"{self.subject}, if present, {first.predicate(True)}"
        return f"(if {self.subject} is present, then {joined(self.clauses, True)})"


@dataclass(frozen=True, slots=True)
class ForEach:
    """Clauses about every member of one kind."""

    members: str
    """Such as "item of findings"."""
    clauses: tuple["Clause", ...]

    def words(self, is_demand: bool) -> str:
        return f"for each {self.members}, {grouped(self.clauses, is_demand)}"


@dataclass(frozen=True, slots=True)
class Either:
    options: tuple[tuple["Clause", ...], ...]
    is_exclusive: bool

    def words(self, is_demand: bool) -> str:
        options = "; ".join(grouped(option, False) if option else "anything" for option in self.options)
        how_many = "exactly" if self.is_exclusive else "at least"
        return f"{how_many} one of these {'must hold' if is_demand else 'holds'}: [{options}]"


@dataclass(frozen=True, slots=True)
class Not:
    clauses: tuple["Clause", ...]

    def words(self, is_demand: bool) -> str:
        opening = "it must not be that" if is_demand else "it is not true that"
        return f"{opening} {grouped(self.clauses, False)}"


@dataclass(frozen=True, slots=True)
class Implication:
    test: tuple["Clause", ...]
    outcome: tuple["Clause", ...]
    is_else: bool = False
    """Whether the outcome applies where the test fails."""

    def words(self, is_demand: bool) -> str:
        return f"{condition(self.test, is_else=self.is_else)} {joined(self.outcome, is_demand)}"


Clause = SimpleClause | IfPresent | ForEach | Either | Not | Implication


def condition(test: Sequence[Clause], *, is_else: bool) -> str:
    """The opening of a conditional sentence: "if a is 1, then" or "unless a is 1,"."""
    if len(test) == 1 and isinstance(test[0], Not):
        return condition(test[0].clauses, is_else=not is_else)
    return f"unless {joined(test, False)}," if is_else else f"if {joined(test, False)}, then"


def sentence(clause: Clause) -> str:
    """A clause as a demand that stands alone. A field's name keeps its case, even at the start."""
    text = clause.words(True)
    starts_with_a_path = isinstance(clause, SimpleClause | IfPresent) and not clause.subject.noun
    return f"{text if starts_with_a_path else capitalized(text)}."


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def joined(clauses: Sequence[Clause], is_demand: bool) -> str:
    """Clauses that all hold. One that has no clear end of its own is put in parentheses."""
    texts = [
        f"({clause.words(is_demand)})" if isinstance(clause, Implication) else clause.words(is_demand)
        for clause in clauses
    ]
    is_simple = all(
        isinstance(c, SimpleClause) and len(c.phrases) + (is_demand and c.is_required) == 1 for c in clauses
    )
    return series(texts) if is_simple else ", and ".join(texts)


def grouped(clauses: Sequence[Clause], is_demand: bool) -> str:
    """Like `joined`, but in parentheses if there are several."""
    text = joined(clauses, is_demand)
    return text if len(clauses) == 1 else f"({text})"
