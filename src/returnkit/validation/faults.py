"""What is wrong with a value before it is put into words, merged so that one fault gives one problem."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple

from returnkit.schema.node import Node
from returnkit.schema.schema import Scope
from returnkit.schema.view import Conditional, Union, View
from returnkit.text import near_miss
from returnkit.values import Steps, intersection

CHOICES = ("enum", "const")


class Condition(NamedTuple):
    """Why a rule applies: the outcome of an `if`, or a field that others depend on."""

    conditional: Conditional
    value: Any
    steps: Steps
    held: bool = True


class Branch(NamedTuple):
    """The branch of a union that the value at `steps` matches, or that its writer most likely meant."""

    union: Union
    node: Node
    steps: Steps


class Reason(NamedTuple):
    """A failed keyword, as a fixture's `# expect:` line names it."""

    steps: Steps
    keyword: str
    field: str | None = None


class Rule(NamedTuple):
    """A subschema on its way to a value."""

    node: Node
    scope: Scope = frozenset()
    because: tuple[Condition, ...] = ()
    within: tuple[Reason, ...] = ()
    """The `anyOf` and `oneOf` keywords that were reduced to the branch that holds this rule."""
    branches: tuple[Branch, ...] = ()
    holder: str = "false"
    """The keyword to blame if the subschema is `false`."""

    def at(self, node: Node, holder: str = "false") -> "Rule":
        return Rule(node, self.scope, self.because, self.within, self.branches, holder)

    def in_branch(self, branch: Branch) -> "Rule":
        return Rule(branch.node, self.scope, self.because, self.within, (*self.branches, branch))

    def given(self, condition: Condition) -> "Rule":
        return self._replace(because=(*self.because, condition))


class Fault:
    def __init__(
        self,
        keyword: str,
        rule: Rule,
        steps: Steps,
        value: Any,
        constraint: Any = None,
        siblings: Sequence[Node] = (),
    ) -> None:
        self.keyword = keyword
        self.rule = rule
        self.steps = steps
        self.value = value
        self.constraint = constraint
        """What the keyword asks for: the bound, the allowed values, the missing name, the branches."""
        self.siblings = siblings
        """All the subschemas that describe the object at fault, for suggestions."""
        self.at_key = False
        """The fault lies in the name at `steps`, not in the value."""
        self.misspelt_as: str | None = None
        self.union: Union | None = None
        """The union that failed, for an `anyOf` or a `oneOf`."""
        self.options: list[list[Fault]] = []
        """For a union that no branch satisfies, the faults of each plausible branch."""
        self.is_ambiguous = False
        """For a `oneOf`: the value fits several branches, not none."""
        self.absorbed: list[Fault] = []
        """Other keywords' reports of this same fault."""

    def absorbing(self, others: Iterable["Fault"]) -> "Fault":
        """A copy that stands for `others` too, in place of those that this one has absorbed."""
        copy = Fault(self.keyword, self.rule, self.steps, self.value)
        vars(copy).update(vars(self), absorbed=list(others))
        return copy

    @property
    def is_forbidden(self) -> bool:
        """Whether the value may not be there at all: under `false`, or under a `not` that only names it."""
        return self.rule.node.value is False or (self.keyword == "not" and self.constraint is None)

    @property
    def reasons(self) -> list[Reason]:
        """Every true way to name this fault, the most exact first."""
        own = [Reason(self.steps, self.keyword, self.constraint if self.is_missing else None)]
        if self.steps and (self.at_key or self.is_forbidden):
            keyword = self.keyword if self.is_forbidden else "propertyNames"
            own.insert(0, Reason(self.steps[:-1], keyword, str(self.steps[-1])))
        return [*own, *self.rule.within, *(reason for other in self.absorbed for reason in other.reasons)]

    @property
    def subject(self) -> Steps:
        """The value that has to change. For a missing field, `steps` is only the object around it."""
        return (*self.steps, self.constraint) if self.is_missing else self.steps

    @property
    def is_missing(self) -> bool:
        return self.keyword in ("required", "dependentRequired", "dependencies")


_STRICTEST: dict[str, Callable[..., Fault]] = {
    **dict.fromkeys(("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"), max),
    **dict.fromkeys(("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"), min),
}
_MOST_KEYS_COMPARED = 200


def merge(faults: list[Fault]) -> list[Fault]:
    """Merge the faults at one place."""
    if len(faults) < 2:
        return faults
    # A rule that always applies explains a fault better than a conditional one.
    faults = sorted(faults, key=lambda fault: len(fault.rule.because))
    if forbidden := next((fault for fault in faults if fault.is_forbidden), None):
        return [_absorb(forbidden, faults)]
    of_value = [fault for fault in faults if not fault.at_key]
    return [fault for fault in faults if fault.at_key] + _merge_value_faults(of_value)


def spot_misspellings(faults: Sequence[Fault], value: Any, view: View) -> dict[str, Fault]:
    """Pair each missing field with an unknown key that resembles it, and return those keys."""
    missing = {fault.constraint: fault for fault in faults if fault.is_missing}
    found: dict[str, Fault] = {}
    if not missing or len(value) > _MOST_KEYS_COMPARED:
        return found
    declared = declared_names(view)
    for key in value:
        # Compared with every declared name, so that a misspelling of an optional field is not claimed.
        if key not in declared and (meant := near_miss(key, [*declared, *missing])) in missing:
            found[key] = missing.pop(meant)
            found[key].misspelt_as = key
    return found


def declared_names(view: View) -> list[str]:
    """The fields that some subschema declares as other than `false`."""
    declared = (field for fields in view.all("properties") for field in fields.items())
    return list(dict.fromkeys(name for name, field in declared if field is not False))


def _merge_value_faults(faults: list[Fault]) -> list[Fault]:
    if choices := [fault for fault in faults if fault.keyword in CHOICES]:
        return [_absorb(_narrowed(choices), faults)]
    if wrong_type := next((fault for fault in faults if fault.keyword == "type"), None):
        return [_absorb(wrong_type, faults)]
    groups: dict[Hashable, list[Fault]] = {}
    for fault in faults:
        groups.setdefault(_likeness(fault), []).append(fault)
    return [_absorb(_most_informative(group), group) for group in groups.values()]


def _likeness(fault: Fault) -> Hashable:
    """Equal for the faults that one message can stand for."""
    if fault.is_missing:
        return "required", fault.constraint
    if fault.value == "" and fault.keyword in ("minLength", "pattern", "format"):
        return "empty"
    if fault.keyword in _STRICTEST:
        return fault.keyword
    if isinstance(fault.constraint, str | int | float):
        return fault.keyword, fault.constraint
    return fault.keyword, fault.rule.node


def _most_informative(group: list[Fault]) -> Fault:
    if shaped := next((fault for fault in group if fault.keyword not in _STRICTEST), None):
        return shaped
    return _STRICTEST[group[0].keyword](group, key=lambda fault: fault.constraint)


def _narrowed(choices: list[Fault]) -> Fault:
    """The first list of allowed values, less those that an equally binding list rules out."""
    first = choices[0]
    for other in choices[1:]:
        if other.rule.because == first.rule.because:
            first.constraint = intersection(first.constraint, other.constraint) or first.constraint
    return first


def _absorb(kept: Fault, faults: list[Fault]) -> Fault:
    kept.absorbed += (fault for fault in faults if fault is not kept)
    return kept
