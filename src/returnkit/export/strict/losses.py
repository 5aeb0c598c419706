"""The words for a rule that a strict form loses: a warning for the user, and a sentence for the model."""

from functools import cache, partial

from returnkit.export.clauses import Clause, Not, Subject, sentence
from returnkit.export.conditions import ClauseContext, ClauseWriter
from returnkit.export.named_types import NamedTypes, Remainder
from returnkit.problems import Problem
from returnkit.schema.case_terms import KeywordRule, rule_of
from returnkit.schema.keywords import REFERENCES, UNIONS
from returnkit.schema.node import Node
from returnkit.schema.schema import Schema
from returnkit.schema.view import View, conditionals_of
from returnkit.wording.describe import NOT_WORTH_SAYING
from returnkit.wording.rules import phrase_for

_DEEPEST = 10
_MOST_SUBSCHEMAS = 60
_SUBJECT = "this value"


def warning(rule: KeywordRule, message: str) -> Problem:
    """A `lost-rule` warning at the rule's keyword, or at its subschema if it has no such keyword."""
    written = rule.node.written_as(rule.keyword)
    steps = [written, *filter(None, [rule.trigger])] if written in rule.node.keywords else []
    return rule.node.problem("lost-rule", message, *steps, level="warning", at_key=bool(steps))


class Descriptions:
    """Sentences that tell the model the lost rules. They are cached, since a form may be laid out many times."""

    def __init__(self, schema: Schema) -> None:
        self.of_rule = cache(partial(_rule_in_words, schema))
        self.of_value = cache(_value_in_words)


def _rule_in_words(schema: Schema, rule: KeywordRule) -> str:
    """What a rule asks of the value that it stands beside, in whole sentences."""
    node, keyword = rule.node, rule.keyword
    if (keyword, node.rules.get(keyword)) in NOT_WORTH_SAYING:
        return ""
    if keyword not in (*UNIONS, "not", "contains", "minContains", "maxContains") and (
        phrase := phrase_for(keyword, node.rules.get(keyword), full=True)
    ):
        return f"Must {phrase.with_example()}."
    if keyword in REFERENCES:
        return f"Must match the schema at {node.rules[keyword]}."
    return " ".join(map(sentence, _clauses(schema, rule)))


def _value_in_words(view: View) -> str:
    """What a whole value must be, in sentences, as far as a description has room for it."""
    clauses = ClauseWriter(_Unnamed()).clauses(view, _context(view.schema))
    return " ".join(map(sentence, clauses))


def _clauses(schema: Schema, rule: KeywordRule) -> list[Clause]:
    writer, at, node = ClauseWriter(_Unnamed()), _context(schema), rule.node
    branching = at._replace(known=schema.view(node))  # a branch need not repeat what is said beside it
    for union in schema.unions_of(node):
        if union.keyword == rule.keyword:
            return list(writer.union(union, branching))
    for conditional in conditionals_of(schema, node):
        if rule_of(conditional) == rule:
            return list(writer.conditional(conditional, branching))
    if rule.keyword == "not":
        return [Not(writer.clauses(schema.view(node.child("not")), at))]
    if rule.keyword in ("patternProperties", "additionalProperties", "prefixItems", "items"):
        return list(writer.other_members(node, at))
    return list(writer.other_rules(Remainder(schema.view(node), (node,), ()), at))


def _context(schema: Schema) -> ClauseContext:
    return ClauseContext(Subject("", _SUBJECT), schema.view())


class _Omitted(Remainder):
    """Stands for a subschema that is not described again, or at all."""

    def __init__(self, whole: View, words: str) -> None:
        super().__init__(whole, (), ())
        self._words = words

    @property
    def named(self) -> str:
        return self._words


class _Unnamed(NamedTypes):
    """Describes every subschema in place, since a description has nowhere to define a name, up to a bound."""

    def __init__(self) -> None:
        self._left = _MOST_SUBSCHEMAS
        self._described: set[frozenset[Node]] = set()

    def split(self, view: View, depth: int) -> Remainder:
        self._left -= 1
        objects = frozenset(node for node in view.nodes if "properties" in node.rules)
        if objects and objects in self._described:
            return _Omitted(view, "the same rules as the earlier object of its kind")
        if self._left < 0 or depth > _DEEPEST:
            return _Omitted(view, "further rules that are not shown")
        self._described.add(objects)
        return Remainder(view, view.nodes, ())
