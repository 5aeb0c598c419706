"""Finding each fault in a value that the validator rejected.

The validator's own error list will not do: it is built whole in memory, its paths cannot tell the key "007"
from 7, and it forgets which condition made a rule apply. So this walks the document, in order, down to the
keywords that fail. Every verdict on the way is still the validator's.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from returnkit.pointers import Steps, members
from returnkit.records import Record, fresh
from returnkit.registry import uris
from returnkit.registry.keywords import ASSERTIONS, REFERENCES
from returnkit.registry.schema import Schema
from returnkit.registry.schema_file import Node
from returnkit.validation import patterns
from returnkit.validation.engine import Engine
from returnkit.validation.faults import Condition, Fault, Reason, Rule
from returnkit.validation.merging import merge, spot_misspellings
from returnkit.validation.unions import reduce_union

_FAULTS_TO_JUDGE_A_BRANCH = 20

Selector = Callable[[Any], Sequence[Rule]]
"""Gives the rules for one member of an object or a list, by its key or index."""


class _Place(Record):
    """One value, and what the rules that reach it have to say."""

    value: Any
    steps: Steps
    faults: list[Fault]
    nodes: list[Node] = fresh(list)
    selectors: list[Selector] = fresh(list)

    def fault(self, keyword: str, rule: Rule, constraint: Any = None) -> None:
        self.faults.append(Fault(keyword, rule, self.steps, self.value, constraint, siblings=self.nodes))

    def rules_for(self, step: str | int) -> list[Rule]:
        return [rule for select in self.selectors for rule in select(step)]


class Explainer:
    """Explains one document."""

    def __init__(self, schema: Schema, engine: Engine) -> None:
        self._schema = schema
        self._engine = engine
        self._reductions: dict[tuple[Node, str, Steps], Rule | list[Fault]] = {}

    def faults(
        self, rules: Sequence[Rule], value: Any, steps: Steps = (), known: Sequence[Fault] = ()
    ) -> Iterator[Fault]:
        """Yield the faults of `value`, then those inside it. `known` were found further up."""
        place = _Place(value, steps, list(known))
        for rule in _distinct(rules):
            self._apply(rule, place)
        own = merge([fault for fault in place.faults if fault.steps == steps])
        inner: dict[Any, list[Fault]] = {}
        for fault in place.faults:
            if fault.steps != steps:
                inner.setdefault(fault.steps[len(steps)], []).append(fault)
        misspelt = spot_misspellings(own, value, place.nodes)
        for key, fault in misspelt.items():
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
            place.fault(rule.holder, rule)
        if not node.keywords:
            return
        place.nodes.append(node)
        rule, keywords, first_selector = self._enter(rule), node.effective_keywords, len(place.selectors)
        for keyword, constraint in keywords.items():
            if keyword in ASSERTIONS and not self._engine.keyword_accepts(node, keyword, place.value):
                place.fault(keyword, rule, [constraint] if keyword == "const" else constraint)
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

    def _enter(self, rule: Rule) -> Rule:
        bound = dict(rule.scope)
        for (base, name), node in rule.node.file.anchors.items():
            if base == rule.node.base and node.keywords.get("$dynamicAnchor") == name:
                bound.setdefault(name, node)
        return rule._replace(scope=tuple(bound.items())) if len(bound) > len(rule.scope) else rule

    def _apply_references(self, rule: Rule, keywords: dict[str, Any], place: _Place) -> None:
        for keyword in REFERENCES:
            if keyword not in keywords:
                continue
            target = self._schema.target(rule.node, keyword)
            if target is None:  # a metaschema, which only the validator holds
                if not self._accepts(rule, place.value):
                    place.fault(keyword, rule, keywords[keyword])
                continue
            anchor = uris.split_fragment(keywords[keyword])[1]
            if keyword == "$dynamicRef" and target.keywords.get("$dynamicAnchor") == anchor:
                target = dict(rule.scope).get(anchor, target)
            elif keyword == "$recursiveRef" and all(
                node.keywords.get("$recursiveAnchor") for node in (target, self._schema.root)
            ):
                target = self._schema.root
            self._apply(rule.at(target, rule.holder), place)

    def _apply_logic(self, rule: Rule, keywords: dict[str, Any], place: _Place) -> None:
        node = rule.node
        if "allOf" in keywords:
            for branch in node.under("allOf").values():
                self._apply(rule.at(branch), place)
        for keyword in ("anyOf", "oneOf"):
            if keyword in keywords:
                self._apply_union(rule, keyword, place)
        if "not" in keywords and self._accepts(rule.at(node.child("not")), place.value):
            place.faults += self._negation_faults(rule, place)
        if "if" in keywords:
            test = rule.at(node.child("if"))
            if held := self._accepts(test, place.value):
                self._apply(test, place)
            if (outcome := "then" if held else "else") in keywords:
                condition = Condition(test.node, place.value, place.steps, held)
                self._apply(rule.at(node.child(outcome)).given(condition), place)

    def _negation_faults(self, rule: Rule, place: _Place) -> list[Fault]:
        negated, value = rule.node.child("not"), place.value
        if not negated.keywords:
            return [Fault("not", rule, place.steps, value)]
        branches = negated.under("anyOf").values() if negated.keywords.keys() == {"anyOf"} else [negated]
        names = [_sole_required_name(branch) for branch in branches]
        if None in names or not isinstance(value, dict):
            return [Fault("not", rule, place.steps, value, negated)]
        return [Fault("not", rule, (*place.steps, name), value[name]) for name in value if name in names]

    def _apply_union(self, rule: Rule, keyword: str, place: _Place) -> None:
        branches = [rule.at(node) for node in rule.node.under(keyword).values()]
        passing = [branch for branch in branches if self._accepts(branch, place.value)]
        for branch in passing:
            self._apply(branch, place)
        if keyword == "oneOf" and len(passing) > 1:
            nodes = [branch.node for branch in passing]
            place.faults.append(Fault(keyword, rule, place.steps, place.value, nodes, is_ambiguous=True))
        if passing:
            return
        reduction = self._reduction(rule, keyword, branches, place)
        if isinstance(reduction, Rule):
            self._apply(reduction, place)
        else:
            place.faults += reduction
            # No branch was chosen, so no member can be called unevaluated.
            place.selectors.append(lambda _: [rule.at(Node(rule.node.file, (), True, ""))])

    def _reduction(self, rule: Rule, keyword: str, branches: list[Rule], place: _Place) -> Rule | list[Fault]:
        key = (rule.node, keyword, place.steps)
        if key in self._reductions:
            return self._reductions[key]
        within = (*rule.within, Reason(place.steps, keyword))
        branches = [branch._replace(within=within) for branch in branches]
        objections = [
            (branch, list(islice(self.faults([branch], place.value, place.steps), _FAULTS_TO_JUDGE_A_BRANCH)))
            for branch in branches
        ]
        whole = Fault(keyword, rule, place.steps, place.value, [branch.node for branch in branches])
        reduction = reduce_union(self._schema, whole, objections)
        if isinstance(place.value, dict | list):  # nested unions would otherwise be tried again at each level
            self._reductions[key] = reduction
        return reduction

    def _apply_to_object(self, rule: Rule, keywords: dict[str, Any], place: _Place) -> None:
        node, value = rule.node, place.value
        for name in keywords.get("required", ()):
            if name not in value:
                place.fault("required", rule, name)
        self._apply_dependencies(rule, keywords, place)
        selectors: list[Selector] = []
        if "properties" in keywords:
            named = keywords["properties"]
            selectors.append(lambda key: [rule.at(node.child("properties", key))] if key in named else ())
        if "patternProperties" in keywords:
            patterned = {key: rule.at(child) for key, child in node.under("patternProperties").items()}
            selectors.append(
                lambda key: [own for pattern, own in patterned.items() if patterns.matches(pattern, key)]
            )
        place.selectors += selectors
        if "additionalProperties" in keywords:
            place.selectors.append(_select_rest(rule, "additionalProperties", selectors))
        if "propertyNames" in keywords:
            naming = rule.at(node.child("propertyNames"), "propertyNames")
            for key in (key for key in value if not self._accepts(naming, key)):
                for fault in self.faults([naming], key, (*place.steps, key)):
                    fault.at_key = True
                    place.faults.append(fault)

    def _apply_dependencies(self, rule: Rule, keywords: dict[str, Any], place: _Place) -> None:
        for keyword in ("dependentRequired", "dependentSchemas", "dependencies"):
            for trigger, needs in keywords.get(keyword, {}).items():
                if trigger not in place.value:
                    continue
                dependent = rule.given(Condition(trigger, place.value, place.steps))
                if not isinstance(needs, list):
                    self._apply(dependent.at(rule.node.child(keyword, trigger)), place)
                    continue
                for name in needs:
                    if name not in place.value:
                        place.fault(keyword, dependent, name)

    def _apply_to_list(self, rule: Rule, keywords: dict[str, Any], place: _Place) -> None:
        node, items = rule.node, place.value
        is_old_tuple = isinstance(keywords.get("items"), list)
        head, tail = ("items", "additionalItems") if is_old_tuple else ("prefixItems", "items")
        leading = len(keywords.get(head, ()))
        place.selectors.append(lambda index: [rule.at(node.child(head, index))] if index < leading else ())
        if tail in keywords:
            following = [rule.at(node.child(tail), tail)]
            place.selectors.append(lambda index: following if index >= leading else ())
        if "contains" in keywords:
            wanted = rule.at(node.child("contains"))
            found = {index for index, item in enumerate(items) if self._accepts(wanted, item)}
            place.selectors.append(lambda index: [wanted] if index in found else ())
            if len(found) < (least := keywords.get("minContains", 1)):
                place.fault("minContains" if "minContains" in keywords else "contains", rule, least)
            if len(found) > (most := keywords.get("maxContains", len(found))):
                place.fault("maxContains", rule, most)


def _distinct(rules: Sequence[Rule]) -> Iterable[Rule]:
    """In a recursive schema, a rule that arrives by two ways would otherwise double at every level."""
    plainest_last = sorted(rules, key=lambda rule: -len(rule.because))
    return {(rule.node, rule.scope): rule for rule in plainest_last}.values()


def _select_rest(rule: Rule, keyword: str, others: Sequence[Selector]) -> Selector:
    rest = [rule.at(rule.node.child(keyword), keyword)]
    return lambda step: () if any(select(step) for select in others) else rest


def _sole_required_name(node: Node) -> str | None:
    """The field that a subschema asks for, if it asks for nothing else."""
    required, stubs = node.keywords.get("required", ()), node.keywords.get("properties", {})
    is_plain = node.keywords.keys() <= {"required", "type", "properties"} and all(
        s in (True, {}) for s in stubs.values()
    )
    return required[0] if is_plain and len(required) == 1 else None
