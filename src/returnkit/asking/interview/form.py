"""An answer that is being filled in, and the rules that apply to it so far."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from returnkit.schema.keywords import SAME_VALUE
from returnkit.schema.node import Node
from returnkit.schema.schema import Schema
from returnkit.schema.view import children, member_nodes
from returnkit.validation.engine import Engine
from returnkit.validation.explainer import Explainer
from returnkit.validation.faults import Fault, Rule
from returnkit.values import ABSENT, Steps, get, put

# Merged:
# Which fields some subschemas require, forbid or look at.


def required_names(nodes: Sequence[Node], present: Collection[str] = ()) -> set[str]:
    names = set()
    for node in nodes:
        names.update(node.keywords.get("required", ()))
        for trigger, needs in node.keywords.get("dependentRequired", {}).items():
            if trigger in present:
                names.update(needs)
    return names


def forbidden_names(nodes: Sequence[Node], present: Collection[str] = ()) -> set[str]:
    """The fields that may not be added to those that are `present`."""
    names: set[str] = set()
    for node in nodes:
        names.update(name for name, child in node.under("properties").items() if child.value is False)
        for negated in node.negated():
            absent = [name for name in negated.keywords.get("required", ()) if name not in present]
            if len(absent) == 1 and negated.only_requires:
                names.update(absent)
    return names


def mentioned_names(nodes: Sequence[Node]) -> set[str]:
    declared = {name for node in nodes for name in node.keywords.get("properties", ())}
    return declared | required_names(nodes) | forbidden_names(nodes)


def looked_at(schema: Schema, test: Node, seen: frozenset[Node] = frozenset()) -> Iterator[Steps]:
    """The innermost places whose values decide a condition."""
    if test in seen:
        return
    fields = test.under("properties")
    for name in dict.fromkeys([*test.keywords.get("required", ()), *fields]):
        inner = list(looked_at(schema, fields[name], seen | {test})) if name in fields else []
        yield from ((name, *place) for place in inner or [()])
    parts = [child for keyword, child in test.subschemas() if keyword in SAME_VALUE]
    for part in filter(None, [schema.target(test), *parts]):
        yield from looked_at(schema, part, seen | {test})


@dataclass
class Rules:
    """The subschemas for one value, by what the answers so far make of their conditions."""

    applying: list[Node] = field(default_factory=list)
    idle: list[Node] = field(default_factory=list)
    """Those whose condition does not hold, or is undecided."""
    undecided: list[Node] = field(default_factory=list)
    """Those whose condition looks at a field that has not come up yet."""


class Wanted(NamedTuple):
    name: str
    is_required: bool


class Form:
    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.engine = Engine(schema, formats=True)
        self.value: Any = ABSENT
        self._settled: set[Steps] = set()
        self._branches: dict[Steps, list[Node]] = {}

    def begin(self, steps: Steps, empty: Any) -> None:
        self.value = put(self.value, steps, empty)

    def settle(self, steps: Steps, value: Any) -> None:
        """Note that a place has come up. `ABSENT` leaves it out."""
        if value is not ABSENT or get(self.value, steps) is not ABSENT:
            self.value = put(self.value, steps, value)
        self._settled.add(steps)

    def reopen(self, steps: Steps) -> None:
        """Forget a place and all inside it, so that it comes up again."""
        inside = {place for place in (*self._settled, *self._branches) if place[: len(steps)] == steps}
        self._settled -= inside
        for place in inside:
            self._branches.pop(place, None)

    def choose(self, steps: Steps, branch: Node) -> None:
        """Take one branch of a union."""
        self._branches.setdefault(steps, []).append(branch)

    def first_fault(self, nodes: Sequence[Node], value: Any, steps: Steps) -> Fault | None:
        rules = [Rule(node) for node in nodes]
        return next(Explainer(self.schema, self.engine).faults(rules, value, steps), None)

    def allows_name(self, steps: Steps, name: str) -> bool:
        holders = self.rules(steps).applying
        is_forbidden = any(node.value is False for node in self._inside(holders, name))
        return self.accepts(children(holders, "propertyNames"), name) and not is_forbidden

    def accepts(self, nodes: Sequence[Node], value: Any) -> bool:
        return all(self.engine.subschema_accepts(node, value) for node in nodes)

    def rules(self, steps: Steps, *, is_final: bool = True) -> Rules:
        """Unless `is_final`, a condition stays undecided until all that it looks at has come up."""
        outer = self.rules(steps[:-1], is_final=is_final) if steps else None
        if outer is None:
            rules, pending = Rules(), [self.schema.root]
        else:
            rules = Rules([], self._inside(outer.idle, steps[-1]), self._inside(outer.undecided, steps[-1]))
            pending = self._inside(outer.applying, steps[-1])
        pending += self._branches.get(steps, ())
        for start in pending:  # it grows on the way
            for node in self.schema.always_applied(start):
                if node not in rules.applying:
                    rules.applying.append(node)
                    pending += self._weigh_conditions(node, steps, rules, is_final)
        return rules

    def next_field(self, steps: Steps) -> Wanted | None:
        """The field to ask for in the object at `steps`. One that hangs on others waits until they have come up."""
        for is_final in (False, True):
            rules, present = self.rules(steps, is_final=is_final), get(self.value, steps)
            required = required_names(rules.applying, present)
            conditional = required_names(rules.idle) | _dependent_names(rules.applying)
            passed_over = forbidden_names(rules.applying, present) | (conditional - required)
            waiting = mentioned_names(rules.undecided) - self._tested_names(rules.applying)
            for name in self._names(rules.applying, required):
                if (*steps, name) not in self._settled and name not in passed_over | waiting:
                    return Wanted(name, name in required)
        return None

    def _names(self, nodes: Sequence[Node], required: set[str]) -> list[str]:
        declared = [name for node in nodes for name in node.keywords.get("properties", ())]
        return list(dict.fromkeys([*declared, *sorted(required)]))

    def _tested_names(self, nodes: Sequence[Node]) -> set[str | int]:
        tests = children(nodes, "if")
        return {place[0] for test in tests for place in looked_at(self.schema, test) if place}

    def _weigh_conditions(self, node: Node, steps: Steps, rules: Rules, is_final: bool) -> Iterator[Node]:
        """Yield the conditional subschemas of `node` that apply, and note the others in `rules`."""
        for outcome, places, holds in self._conditions(node, get(self.value, steps)):
            is_decided = is_final or all(self._has_come_up((*steps, *place)) for place in places)
            if holds and is_decided:
                yield outcome
                continue
            rules.idle += _with_branches(self.schema, outcome)
            if not is_decided:
                rules.undecided += _with_branches(self.schema, outcome)

    def _conditions(self, node: Node, value: Any) -> Iterator[tuple[Node, list[Steps], bool]]:
        """Each conditional subschema, the places that its condition looks at, and whether that holds."""
        if not isinstance(value, dict):
            return
        if "if" in node.keywords:
            test = node.child("if")
            places, passes = list(looked_at(self.schema, test)), self.accepts([test], value)
            for keyword, holds in (("then", passes), ("else", not passes)):
                if keyword in node.keywords:
                    yield node.child(keyword), places, holds
        for trigger, outcome in node.under("dependentSchemas").items():
            yield outcome, [(trigger,)], trigger in value

    def _has_come_up(self, steps: Steps) -> bool:
        return any(steps[:length] in self._settled for length in range(len(steps) + 1))

    def _inside(self, nodes: Sequence[Node], step: str | int) -> list[Node]:
        return self.schema.always_applied(*member_nodes(self.schema, nodes, step))


def _with_branches(schema: Schema, outcome: Node) -> list[Node]:
    """`outcome`, and the outcomes of conditions inside it."""
    found = schema.always_applied(outcome)
    for node in found:  # it grows on the way
        inner = (node.child(keyword) for keyword in ("then", "else") if keyword in node.keywords)
        found += [other for other in schema.always_applied(*inner) if other not in found]
    return found


def _dependent_names(nodes: Sequence[Node]) -> set[str]:
    """The fields that are wanted only along with another. Of two that need each other, neither is."""
    needs = [pair for node in nodes for pair in node.keywords.get("dependentRequired", {}).items()]
    pairs = {(trigger, name) for trigger, names in needs for name in names}
    return {name for trigger, name in pairs if (name, trigger) not in pairs}
