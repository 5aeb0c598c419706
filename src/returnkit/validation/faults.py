"""What is wrong with a value, before it is put into words."""

from typing import Any, NamedTuple

from returnkit.pointers import Steps
from returnkit.records import Record, fresh
from returnkit.registry.schema_file import Node
from returnkit.validation.engine import Scope

CHOICES = ("enum", "const")


class Condition(NamedTuple):
    """Why a rule applies: the outcome of an `if`, or a field that others depend on."""

    test: Node | str
    value: Any
    steps: Steps
    held: bool = True


class Reason(NamedTuple):
    """A failed keyword, as a fixture's `# expect:` line names it."""

    steps: Steps
    keyword: str
    field: str | None = None


class Rule(NamedTuple):
    """A subschema on its way to a value."""

    node: Node
    scope: Scope = ()
    because: tuple[Condition, ...] = ()
    within: tuple[Reason, ...] = ()
    """The `anyOf` and `oneOf` keywords that were reduced to the branch that holds this rule."""
    holder: str = "false"
    """The keyword to blame if the subschema is `false`."""

    def at(self, node: Node, holder: str = "false") -> "Rule":
        return Rule(node, self.scope, self.because, self.within, holder)

    def given(self, condition: Condition) -> "Rule":
        return self._replace(because=(*self.because, condition))


class Fault(Record):
    keyword: str
    rule: Rule
    steps: Steps
    value: Any
    constraint: Any = None
    """What the keyword asks for: the bound, the allowed values, the missing name, the branches."""
    at_key: bool = False
    """The fault lies in the name at `steps`, not in the value."""
    siblings: list[Node] = fresh(list)
    """All the subschemas that describe the object at fault, for suggestions."""
    misspelt_as: str | None = None
    options: list[list["Fault"]] = fresh(list)
    """For a union that no branch satisfies, what each plausible branch objects to."""
    is_ambiguous: bool = False
    """For a `oneOf`: the value fits several branches, not none."""
    absorbed: list["Fault"] = fresh(list)
    """Other keywords' reports of this same fault."""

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
    def is_missing(self) -> bool:
        return self.keyword in ("required", "dependentRequired", "dependencies")
