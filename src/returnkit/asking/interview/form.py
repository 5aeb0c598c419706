"""An answer that is being filled in, and the rules that apply to it so far."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from returnkit.schema.node import Node
from returnkit.schema.schema import Schema
from returnkit.schema.view import Conditional, View
from returnkit.validation.engine import Engine
from returnkit.validation.explainer import Explainer
from returnkit.validation.faults import Fault, Rule
from returnkit.values import ABSENT, Steps, get, put

_OUTCOMES = ("then", "else")


class Rules(NamedTuple):
    """The rules for one value, sorted by what the answers so far say about their conditions."""

    applying: View
    idle: View
    """Those whose condition does not hold, or is undecided."""
    undecided: View
    """Those whose condition looks at a field that has not been asked for yet."""


class Wanted(NamedTuple):
    name: str
    is_required: bool


class Form:
    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.engine = Engine(schema, formats=True)
        self.value: Any = ABSENT
        self._answered: set[Steps] = set()
        self._branches: dict[Steps, list[Node]] = {}

    def begin(self, steps: Steps, empty: Any) -> None:
        self.value = put(self.value, steps, empty)

    def answer(self, steps: Steps, value: Any) -> None:
        """Record the answer for a place. `ABSENT` leaves it out."""
        if value is not ABSENT or get(self.value, steps) is not ABSENT:
            self.value = put(self.value, steps, value)
        self._answered.add(steps)

    def reopen(self, steps: Steps) -> None:
        """Forget a place and all inside it, so that it is asked for again."""
        inside = {place for place in (*self._answered, *self._branches) if place[: len(steps)] == steps}
        self._answered -= inside
        for place in inside:
            self._branches.pop(place, None)

    def choose(self, steps: Steps, branch: Node) -> None:
        """Take one branch of a union."""
        self._branches.setdefault(steps, []).append(branch)

    def first_fault(self, view: View, value: Any, steps: Steps) -> Fault | None:
        rules = [Rule(node) for node in view.starts]
        return next(Explainer(self.schema, self.engine).faults(rules, value, steps), None)

    def allows_name(self, steps: Steps, name: str) -> bool:
        holder = self.rules(steps).applying
        names = holder.key_view
        return self.accepts(names, name) and not holder.member(name).is_forbidden

    def accepts(self, view: View, value: Any) -> bool:
        return all(self.engine.subschema_accepts(node, value) for node in view.starts)

    def rules(self, steps: Steps, *, is_final: bool = True) -> Rules:
        """Unless `is_final`, a condition stays undecided until all that it looks at has been asked for."""
        if steps:
            outer = self.rules(steps[:-1], is_final=is_final)
            applying, idle, undecided = (view.member(steps[-1]) for view in outer)
        else:
            applying, idle, undecided = self.schema.root_view, self.schema.view(), self.schema.view()
        applying = applying.plus(*self._branches.get(steps, ()))
        value, pending = get(self.value, steps), list(applying.conditionals)
        for conditional in pending if isinstance(value, dict) else ():  # it grows on the way
            is_decided = is_final or all(self._is_answered((*steps, *path)) for path in conditional.tested)
            for outcome, holds in self._outcomes(conditional, value):
                view = self.schema.view(outcome)
                if holds and is_decided:
                    applying = applying.plus(outcome)
                    pending += [inner for inner in view.conditionals if inner not in pending]
                else:
                    idle = idle.plus(*view.with_branches(_OUTCOMES).starts)
                if not is_decided:
                    undecided = undecided.plus(*view.with_branches(_OUTCOMES).starts)
        return Rules(applying, idle, undecided)

    def next_field(self, steps: Steps) -> Wanted | None:
        """The field to ask for in the object at `steps`. One that depends on others waits for their answers."""
        present = get(self.value, steps)
        for is_final in (False, True):
            applying, idle, undecided = self.rules(steps, is_final=is_final)
            required = _required_names(applying, present)
            conditional = {*idle.required, *_dependent_names(applying)}
            skipped = _forbidden_names(applying, present) | (conditional - required)
            waiting = {*undecided.fields, *undecided.required, *_forbidden_names(undecided)}
            waiting -= _tested_names(applying)
            for name in dict.fromkeys([*applying.fields, *sorted(required)]):
                if (*steps, name) not in self._answered and name not in skipped | waiting:
                    return Wanted(name, name in required)
        return None

    def _outcomes(self, conditional: Conditional, value: dict[str, Any]) -> Iterator[tuple[Node, bool]]:
        """Each subschema of a conditional, and whether it applies to `value`."""
        passes = conditional.holds(value, self.engine.subschema_accepts)
        outcomes = (conditional.then, passes), (conditional.otherwise, not passes)
        return ((outcome, holds) for outcome, holds in outcomes if outcome)

    def _is_answered(self, steps: Steps) -> bool:
        return any(steps[:length] in self._answered for length in range(len(steps) + 1))


def _required_names(view: View, present: Collection[str]) -> set[str]:
    dependencies = (one for one in view.conditionals if one.test in present)
    return {*view.required, *(name for dependency in dependencies for name in dependency.requires)}


def _forbidden_names(view: View, present: Collection[str] = ()) -> set[str]:
    """The fields that may not be added to those that are `present`."""
    names = {name for name, field in view.fields.items() if field.is_forbidden}
    for negated in (negated for node in view.nodes for negated in node.negated()):
        absent = [name for name in negated.rules.get("required", ()) if name not in present]
        if len(absent) == 1 and negated.only_requires:
            names.update(absent)
    return names


def _dependent_names(view: View) -> set[str]:
    """The fields that are wanted only along with another. Of two that need each other, neither is."""
    pairs = {(one.test, name) for one in view.conditionals for name in one.requires}
    return {name for trigger, name in pairs if (name, trigger) not in pairs}


def _tested_names(view: View) -> set[str | int]:
    return {path[0] for one in view.conditionals if one.keyword == "if" for path in one.tested}
