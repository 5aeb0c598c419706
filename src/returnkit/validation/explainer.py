"""Finding each fault in a value that the validator rejected.

The validator's own error list will not do: it is built whole in memory, its paths cannot tell the key "007"
from 7, and it forgets which condition made a rule apply. So this walks the document, in order, down to the
keywords that fail. Every verdict on the way is still the validator's.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from returnkit.schema.keywords import ASSERTIONS, REFERENCES
from returnkit.schema.node import Node
from returnkit.schema.schema import Schema
from returnkit.schema.view import Conditional, Union, conditionals_of, member_schemas
from returnkit.validation.engine import Engine
from returnkit.validation.faults import Branch, Condition, Fault, Reason, Rule, merge, spot_misspellings
from returnkit.validation.unions import reduce_union
from returnkit.values import Steps, members

_FAULTS_TO_COMPARE_BRANCHES = 20
_OF_OTHER_MEMBERS = frozenset({"patternProperties", "additionalProperties", "prefixItems", "items"})
_MANY_BRANCHES = 5
_PLAIN_CONDITIONAL = frozenset({"if", "then", "title", "description", "$comment"})

Selector = Callable[[Any], Sequence[Rule]]
"""Gives the rules for one member of an object or a list, by its key or index."""


class _Place:
    """One value, with the subschemas that reach it and the faults that they find."""

    def __init__(self, value: Any, steps: Steps, faults: list[Fault]) -> None:
        self.value = value
        self.steps = steps
        self.faults = faults
        self.nodes: list[Node] = []
        self.selectors: list[Selector] = []

    def add_fault(self, keyword: str, rule: Rule, constraint: Any = None) -> None:
        self.faults.append(Fault(keyword, rule, self.steps, self.value, constraint, siblings=self.nodes))

    def require(self, names: Iterable[str], keyword: str, rule: Rule) -> None:
        for name in names:
            if name not in self.value:
                self.add_fault(keyword, rule, name)

    def faults_by_member(self) -> dict[str | int, list[Fault]]:
        """The faults found here that lie further in, as that of a forbidden key does."""
        by_member: dict[str | int, list[Fault]] = {}
        for fault in self.faults:
            if fault.steps != self.steps:
                by_member.setdefault(fault.steps[len(self.steps)], []).append(fault)
        return by_member

    def rules_for(self, step: str | int) -> list[Rule]:
        return [rule for select in self.selectors for rule in select(step)]


class Explainer:
    """Explains one document."""

    def __init__(self, schema: Schema, engine: Engine) -> None:
        self._schema = schema
        self._engine = engine
        self._reductions: dict[tuple[Union, Steps], Rule | list[Fault]] = {}

    def faults(
        self, rules: Sequence[Rule], value: Any, steps: Steps = (), known: Sequence[Fault] = ()
    ) -> Iterator[Fault]:
        """Yield the faults of `value`, then those inside it. `known` were found further up."""
        place = _Place(value, steps, list(known))
        for rule in _distinct(rules):
            self._apply(rule, place)
        own = merge([fault for fault in place.faults if fault.steps == steps])
        inner = place.faults_by_member()
        misspelt = spot_misspellings(own, value, self._schema.view(*place.nodes))
        for key, fault in misspelt.items():  # a misspelt key is not also reported as unknown
            forbidding = (rule for rule in place.rules_for(key) if rule.node.value is False)
            fault.absorbed += (Fault(rule.holder, rule, (*steps, key), value[key]) for rule in forbidding)
        yield from own
        for step, member in members(value):
            applied = place.rules_for(step)
            if step in misspelt or (step not in inner and self._all_accept(applied, member)):
                continue
            for fault in self.faults(applied, member, (*steps, step), inner.get(step, ())):
                if fault.is_forbidden and len(fault.steps) == len(steps) + 1:
                    fault.siblings = place.nodes
                yield fault

    def _all_accept(self, rules: Sequence[Rule], value: Any) -> bool:
        return not rules or all(self._accepts(rule, value) for rule in rules)

    def _accepts(self, rule: Rule, value: Any) -> bool:
        return self._engine.subschema_accepts(rule.node, value, rule.scope)

    def _apply(self, rule: Rule, place: _Place) -> None:
        node = rule.node
        if node.value is False:
            place.add_fault(rule.holder, rule)
        if not node.keywords:
            return
        place.nodes.append(node)
        keywords = node.rules
        if (scope := self._schema.enter(node, rule.scope)) is not rule.scope:
            rule = rule._replace(scope=scope)
        first_selector = len(place.selectors)
        for keyword, constraint in keywords.items():
            if keyword in ASSERTIONS and not self._engine.keyword_accepts(node, keyword, place.value):
                place.add_fault(keyword, rule, self._wanted(node, keyword, constraint))
        self._apply_references(rule, keywords, place)
        self._apply_logic(rule, keywords, place)
        if isinstance(place.value, dict):
            self._apply_to_object(rule, keywords, place)
        elif isinstance(place.value, list):
            self._apply_to_list(rule, keywords, place)
        leftovers = "unevaluatedProperties" if isinstance(place.value, dict) else "unevaluatedItems"
        if leftovers in keywords:
            # A member that a failing subschema describes counts as evaluated, or one fault would show twice.
            place.selectors.append(_select_rest(rule, leftovers, place.selectors[first_selector:]))

    def _wanted(self, node: Node, keyword: str, constraint: Any) -> Any:
        """A keyword's constraint. For `const` and `enum`, it is the list of the values that are worth offering."""
        if keyword == "enum":
            return self._schema.view(node).possible_values or constraint
        return [constraint] if keyword == "const" else constraint

    def _apply_references(self, rule: Rule, keywords: dict[str, Any], place: _Place) -> None:
        for keyword in REFERENCES:
            if keyword not in keywords:
                continue
            if target := self._schema.target_in(rule.scope, rule.node, keyword):
                self._apply(rule.at(target, rule.holder), place)
            elif not self._accepts(rule, place.value):
                place.add_fault(keyword, rule, keywords[keyword])

    def _apply_logic(self, rule: Rule, keywords: dict[str, Any], place: _Place) -> None:
        node = rule.node
        if "allOf" in keywords:
            for branch in node.under("allOf").values():
                if self._is_idle(branch, rule, place.value):
                    place.nodes.append(branch)
                else:
                    self._apply(rule.at(branch), place)
        for union in self._schema.unions_of(node):
            self._apply_union(rule, union, place)
        if "not" in keywords and self._accepts(rule.at(node.child("not")), place.value):
            place.faults += _negation_faults(rule, place)
        if "if" in keywords:
            self._apply_if(rule, next(conditionals_of(self._schema, node)), place)

    def _is_idle(self, node: Node, outer: Rule, value: Any) -> bool:
        """Whether a subschema is only a condition that does not hold. A schema may have hundreds of those."""
        if "if" not in node.rules or not node.rules.keys() <= _PLAIN_CONDITIONAL:
            return False
        return not self._engine.subschema_accepts(
            node.child("if"), value, self._schema.enter(node, outer.scope)
        )

    def _apply_if(self, rule: Rule, conditional: Conditional, place: _Place) -> None:
        test = rule.at(rule.node.child("if"))
        held = self._accepts(test, place.value)
        if held:
            self._apply(test, place)  # it finds no fault, but what it describes counts as evaluated
        if outcome := conditional.then if held else conditional.otherwise:
            self._apply(rule.at(outcome).given(Condition(conditional, place.value, place.steps, held)), place)

    def _apply_union(self, rule: Rule, union: Union, place: _Place) -> None:
        branches = [rule.in_branch(Branch(union, node, place.steps)) for node in union.nodes]
        passing = [branch for branch in branches if self._accepts(branch, place.value)]
        for branch in passing:
            self._apply(branch, place)
        if union.keyword == "oneOf" and len(passing) > 1:
            fault = _union_fault(rule, union, passing, place)
            fault.is_ambiguous = True
            place.faults.append(fault)
        if passing:
            return
        reduction = self._reduction(rule, union, branches, place)
        if isinstance(reduction, Rule):
            self._apply(reduction, place)
        else:
            place.faults += reduction
            # No branch was chosen, so no member can be called unevaluated.
            anything = [rule.at(Node(rule.node.file, (), True, ""))]
            place.selectors.append(lambda _: anything)

    def _reduction(self, rule: Rule, union: Union, branches: list[Rule], place: _Place) -> Rule | list[Fault]:
        key = (union, place.steps)
        if key in self._reductions:
            return self._reductions[key]
        within = (*rule.within, Reason(place.steps, union.keyword))
        reduction: Rule | list[Fault] | None = self._named_by_tag(union, branches, within, place)
        if reduction is None:
            branches = [branch._replace(within=within) for branch in branches]
            objections = [(branch, self._first_faults(branch, place)) for branch in branches]
            reduction = reduce_union(self._schema, _union_fault(rule, union, branches, place), objections)
        if isinstance(place.value, dict | list):  # nested unions would otherwise be tried again at each level
            self._reductions[key] = reduction
        return reduction

    def _named_by_tag(
        self, union: Union, branches: list[Rule], within: tuple[Reason, ...], place: _Place
    ) -> Rule | None:
        """The branch that `reduce_union` is sure to pick, if the tag shows it without the faults of all others."""
        if len(union.nodes) < _MANY_BRANCHES or len(possible := union.possible_for(place.value)) > 1:
            return None
        named = next(branch for branch in branches if branch.node is possible[0])._replace(within=within)
        for fault in self._first_faults(named, place):
            inside = fault.steps[len(place.steps) :]
            if any(inside in own.constants for own in union.branches) or not (inside or fault.is_missing):
                return None
        return named

    def _first_faults(self, branch: Rule, place: _Place) -> list[Fault]:
        return list(islice(self.faults([branch], place.value, place.steps), _FAULTS_TO_COMPARE_BRANCHES))

    def _apply_to_object(self, rule: Rule, keywords: dict[str, Any], place: _Place) -> None:
        place.require(keywords.get("required", ()), "required", rule)
        self._apply_dependencies(rule, place)
        place.selectors.append(_select_members(rule))
        if "propertyNames" in keywords:
            self._apply_to_keys(rule.at(rule.node.child("propertyNames"), "propertyNames"), place)

    def _apply_to_keys(self, rule: Rule, place: _Place) -> None:
        for key in place.value:
            if not self._accepts(rule, key):
                for fault in self.faults([rule], key, (*place.steps, key)):
                    fault.at_key = True
                    place.faults.append(fault)

    def _apply_dependencies(self, rule: Rule, place: _Place) -> None:
        for dependency in conditionals_of(self._schema, rule.node):
            if isinstance(dependency.test, str) and dependency.test in place.value:
                dependent = rule.given(Condition(dependency, place.value, place.steps))
                place.require(dependency.requires, dependency.keyword, dependent)
                if dependency.then:
                    self._apply(dependent.at(dependency.then), place)

    def _apply_to_list(self, rule: Rule, keywords: dict[str, Any], place: _Place) -> None:
        place.selectors.append(_select_members(rule))
        if "contains" not in keywords:
            return
        wanted = rule.at(rule.node.child("contains"))
        found = {index for index, item in enumerate(place.value) if self._accepts(wanted, item)}
        place.selectors.append(lambda index: [wanted] if index in found else ())
        least, most = keywords.get("minContains", 1), keywords.get("maxContains", len(found))
        if len(found) < least:
            place.add_fault("minContains" if "minContains" in keywords else "contains", rule, least)
        if len(found) > most:
            place.add_fault("maxContains", rule, most)


def _distinct(rules: Sequence[Rule]) -> Iterable[Rule]:
    """In a recursive schema, a rule that arrives by two ways would otherwise double at every level."""
    plainest_last = sorted(rules, key=lambda rule: -len(rule.because))
    return {(rule.node, rule.scope): rule for rule in plainest_last}.values()


def _union_fault(rule: Rule, union: Union, branches: list[Rule], place: _Place) -> Fault:
    fault = Fault(union.keyword, rule, place.steps, place.value, [branch.node for branch in branches])
    fault.union = union
    return fault


def _select_members(rule: Rule) -> Selector:
    depth, rules = len(rule.node.steps), rule.node.rules
    only_declared = rules.get("properties", ()) if _OF_OTHER_MEMBERS.isdisjoint(rules) else None

    def select(step: str | int) -> Sequence[Rule]:
        if only_declared is not None and step not in only_declared:  # the usual case, so it is kept quick
            return ()
        # A `false` for all other members is blamed on its keyword, and one for a named member on itself.
        return [
            rule.at(child, str(child.steps[-1])) if len(child.steps) == depth + 1 else rule.at(child)
            for child in member_schemas(rule.node, step)
        ]

    return select


def _select_rest(rule: Rule, keyword: str, others: Sequence[Selector]) -> Selector:
    rest = [rule.at(rule.node.child(keyword), keyword)]
    return lambda step: () if any(select(step) for select in others) else rest


def _negation_faults(rule: Rule, place: _Place) -> list[Fault]:
    """A `not` that only names fields forbids those fields, so the faults lie with them."""
    negated, value = rule.node.child("not"), place.value
    if not negated.keywords:
        return [Fault("not", rule, place.steps, value)]
    names = [_sole_required_name(branch) for branch in rule.node.negated()]
    if None in names or not isinstance(value, dict):
        return [Fault("not", rule, place.steps, value, negated)]
    return [Fault("not", rule, (*place.steps, name), value[name]) for name in value if name in names]


def _sole_required_name(node: Node) -> str | None:
    """The field that a subschema asks for, if it asks for nothing else."""
    required = node.rules.get("required", ())
    return required[0] if len(required) == 1 and node.only_requires else None
