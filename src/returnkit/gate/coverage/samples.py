"""A schema's fixtures and cases, indexed by the subschemas that they reach, to find those that test a rule."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from returnkit.gate.cases import mismatches
from returnkit.gate.coverage.mutant import Mutant, Original, outcome_for
from returnkit.gate.coverage.mutations import Mutation
from returnkit.problems import UnusableError
from returnkit.schema.keywords import ASSERTIONS, HOLD_SUBSCHEMAS, SAME_VALUE
from returnkit.schema.node import Node
from returnkit.schema.patterns import PatternLimitError
from returnkit.schema.view import Conditional, Union, conditionals_of, known_member_schemas
from returnkit.validation.explainer import Explainer
from returnkit.validation.faults import Rule
from returnkit.values import members, value_at

_OF_MEMBERS = HOLD_SUBSCHEMAS - SAME_VALUE


class Sample(NamedTuple):
    """A fixture or a case that behaves as it should."""

    value: Any
    is_valid: bool
    stated: Sequence[str] = ()
    """The reasons for failing that it states."""

    def notices(self, mutant: Mutant) -> bool:
        """Whether the gate would fail on this sample if the schema were the mutant."""
        return self.changes_verdict(mutant) or self.changes_reasons(mutant)

    def changes_verdict(self, mutant: Mutant) -> bool:
        return mutant.engine.accepts(self.value) != self.is_valid

    def changes_reasons(self, mutant: Mutant) -> bool:
        if not self.stated:
            return False
        faults = list(Explainer(mutant.schema, mutant.engine).faults([Rule(mutant.schema.root)], self.value))
        return any(
            mismatches([reason for reason in self.stated if not reason.endswith(" max-bytes")], faults)
        )


class _Guard(NamedTuple):
    """An enclosing subschema whose verdict counts but whose faults are not reported, such as an `if`."""

    node: Node
    value: Any


class _Visit(NamedTuple):
    """A part of a sample that a subschema is applied to."""

    sample: Sample
    value: Any
    guard: _Guard | None


class _Applicators(NamedTuple):
    """What a subschema applies, worked out once for all the values that it meets."""

    always: list[Node]
    unions: list[Union]
    conditionals: list[Conditional]
    has_members: bool


_Step = tuple[Node, Any, _Guard | None]


class Samples:
    """One schema's samples. They are indexed on first use, so each mutant is tried only on those that reach it."""

    def __init__(self, original: Original, samples: Iterable[Sample] = ()) -> None:
        self._original = original
        self._all = list(samples)
        self._indexed = 0
        self._visits: dict[Node, list[_Visit]] = {}
        self._applicators: dict[Node, _Applicators] = {}
        self._at_union: dict[Union, list[Sample]] = {}
        self._steered_by: dict[Node, list[Union]] = {}
        """For each subschema on the way to a field that may be a tag, the unions whose branch it helps to pick."""

    def test(self, mutation: Mutation) -> bool:
        """Whether any sample notices that the rule is gone."""
        try:
            if not self._original.can_patch(mutation):
                return _any_notices(self._all, Mutant.of(self._original, mutation))
            self._index()
            visits = _at_rule(mutation, self._visits.get(mutation.node, []))
            # Without a tag, another branch may pass, or be taken for the one that was meant.
            unions = self._steered_by.get(mutation.node, []) if _may_change_tag(mutation) else []
            if not visits and not unions:
                return False
            mutant = Mutant.of(self._original, mutation)
            suspects = (visit.sample for visit in visits if self._may_notice(visit, mutation, mutant))
            steered = (sample for union in unions for sample in self._at_union[union])
            return _any_notices(chain(suspects, steered), mutant)
        except (UnusableError, PatternLimitError):
            return True  # the gate would fail on that too

    def _may_notice(self, visit: _Visit, mutation: Mutation, mutant: Mutant) -> bool:
        old, new, value = self._original.engine, mutant.engine, visit.value
        is_simple = mutation.keyword in ASSERTIONS or mutation.keyword == "required"
        if self._original.has_unevaluated and not is_simple:
            return True  # without any verdict changing here, other members may count as evaluated
        if visit.guard is None and visit.sample.stated and self._may_change_faults(mutation, mutant, value):
            return True
        deciding = [(mutation.node, value), *([visit.guard] if visit.guard else [])]
        return all(old.subschema_accepts(*pair) != new.subschema_accepts(*pair) for pair in deciding)

    def _may_change_faults(self, mutation: Mutation, mutant: Mutant, value: Any) -> bool:
        """Whether a subschema that rejects `value` may do so for other reasons without the rule."""
        old, node, keyword = self._original.engine, mutation.node, mutation.keyword
        if keyword not in ASSERTIONS or keyword not in node.rules:
            return not old.subschema_accepts(node, value)
        now = keyword not in mutant.node.rules or mutant.engine.keyword_accepts(mutant.node, keyword, value)
        return old.keyword_accepts(node, keyword, value) != now

    def _index(self) -> None:
        for sample in self._all[self._indexed :]:
            pending: list[_Step] = [(self._original.schema.root, sample.value, None)]
            seen = set()
            for node, value, guard in pending:
                if (key := (node, id(value), guard and (guard.node, id(guard.value)))) not in seen:
                    seen.add(key)
                    self._visits.setdefault(node, []).append(_Visit(sample, value, guard))
                    pending += self._onward(node, value, guard, sample)
            self._indexed += 1

    def _applicators_of(self, node: Node) -> _Applicators:
        if (applied := self._applicators.get(node)) is None:
            schema = self._original.schema
            # A `not` that only names fields is reported at those fields, so it is no guard.
            always = (schema.target(node), *node.rule_children("allOf").values(), node.rule_child("not"))
            applied = self._applicators[node] = _Applicators(
                list(filter(None, always)),
                schema.unions_of(node),
                list(conditionals_of(schema, node)),
                has_members=not _OF_MEMBERS.isdisjoint(node.rules),
            )
        return applied

    def _onward(self, node: Node, value: Any, guard: _Guard | None, sample: Sample) -> list[_Step]:
        """Each subschema that `node` applies to `value` or to a part of it."""
        applied, accepts = self._applicators_of(node), self._original.engine.subschema_accepts
        steps: list[_Step] = [(inner, value, guard) for inner in applied.always]
        for union in applied.unions:
            self._note_union(union, sample)
            branches = union.possible_for(value)
            shows_faults = sample.stated and not guard and not any(accepts(own, value) for own in branches)
            steps += ((own, value, None if shows_faults else _Guard(own, value)) for own in branches)
        for conditional in applied.conditionals:
            if isinstance(test := conditional.test, Node):
                steps.append((test, value, _Guard(test, value)))
            if outcome := outcome_for(conditional, value, self._original.engine):
                steps.append((outcome, value, guard))
        if applied.has_members and isinstance(value, dict | list):
            steps += _into_members(node, value, guard)
        return steps

    def _note_union(self, union: Union, sample: Sample) -> None:
        if union not in self._at_union:
            self._at_union[union] = []
            paths = ((branch, steps) for branch in union.branches for steps in branch.listed_fields)
            views = (branch.at(steps[:end]) for branch, steps in paths for end in range(len(steps) + 1))
            for node in {node for view in views for node in view.nodes}:
                self._steered_by.setdefault(node, []).append(union)
        self._at_union[union].append(sample)


def _into_members(node: Node, value: Any, guard: _Guard | None) -> Iterator[_Step]:
    is_object = isinstance(value, dict)
    rest = node.rule_child("unevaluatedProperties" if is_object else "unevaluatedItems")
    of_each = node.rule_child("propertyNames" if is_object else "contains")
    for step, member in members(value):
        for inner in known_member_schemas([node], step) or filter(None, [rest]):
            yield inner, member, guard
        if of_each:
            yield (of_each, step, guard) if is_object else (of_each, member, _Guard(of_each, member))


def _may_change_tag(mutation: Mutation) -> bool:
    if mutation.keyword == "enum" and mutation.steps[1:]:
        return len(mutation.node.value["enum"]) <= 2
    return mutation.keyword in ("const", "enum", "$ref")


def _at_rule(mutation: Mutation, visits: list[_Visit]) -> list[_Visit]:
    """For one member of an `enum` or of `required`, only the visits that it is about. There may be very many."""
    if len(mutation.steps) < 2 or mutation.keyword not in ("enum", "required"):
        return visits
    member = value_at(mutation.node.value, mutation.steps)
    if mutation.keyword == "enum":
        return [visit for visit in visits if visit.value == member]
    return [visit for visit in visits if isinstance(visit.value, dict) and member not in visit.value]


def _any_notices(samples: Iterable[Sample], mutant: Mutant) -> bool:
    # Verdicts come first, since they cost far less than reasons.
    unchanged: dict[int, Sample] = {}
    for sample in samples:
        if sample.changes_verdict(mutant):
            return True
        unchanged[id(sample)] = sample
    return any(sample.changes_reasons(mutant) for sample in unchanged.values())
