"""The one model of a schema: everything that applies to one value.

Get a view from `Schema.view`, which keeps one for each set of subschemas. Each part is worked out when it is first
asked for, so a recursive schema or a large union costs only what is looked at. Malformed keywords are ignored.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, reduce
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from returnkit.schema import json_types, patterns
from returnkit.schema.json_types import Types
from returnkit.schema.keywords import (
    ANNOTATIONS,
    ASSERTIONS,
    DEPENDENCIES,
    HOLD_SUBSCHEMAS,
    REFERENCES,
    UNIONS,
)
from returnkit.schema.node import Node
from returnkit.values import Steps, canonical, difference, distinct, get, intersection

if TYPE_CHECKING:
    from returnkit.schema.schema import Schema

T = TypeVar("T")

BRANCHES = (*UNIONS, "not", "if", "then", "else")

_RULES_BESIDE_A_UNION = (ASSERTIONS | HOLD_SUBSCHEMAS | {"required", "dependentRequired"}) - {
    "type",
    "allOf",
    *UNIONS,
}
_CONDITIONAL = frozenset({"if", *DEPENDENCIES})
_DEEPEST_UNION = 8  # deeper ones could only narrow the answer, and in a malformed schema they may never end
_DEEPEST_CONTRADICTION = 3
_DEEPEST_TAG = 2  # as in handover.status


class Conditional(NamedTuple):
    """An `if` with its outcomes, or one entry of a dependency keyword."""

    schema: "Schema"
    holder: Node
    keyword: str
    """As the file spells it."""
    test: Node | str
    """The `if`, or the name of the field whose presence sets off a dependency."""
    then: Node | None = None
    otherwise: Node | None = None
    requires: tuple[str, ...] = ()
    """The fields that a dependency asks for, where it lists names in place of a subschema."""

    @property
    def tested(self) -> list[Steps]:
        """The innermost fields whose values, or whose presence, decide the condition."""
        return [(self.test,)] if isinstance(self.test, str) else self.schema.view(self.test).tested_fields

    def holds(self, value: Any, accepts: Callable[[Node, Any], bool]) -> bool:
        """Whether `then` applies to a value. `accepts` gives the verdict of an `if`."""
        if isinstance(self.test, str):
            return isinstance(value, dict) and self.test in value
        return accepts(self.test, value)


class Union:
    """One `anyOf` or `oneOf`."""

    def __init__(self, schema: "Schema", holder: Node, keyword: str) -> None:
        self.holder = holder
        self.keyword = keyword
        self.nodes = tuple(holder.rule_children(keyword).values())
        self.branches = tuple(map(schema.view, self.nodes))

    @cached_property
    def forms(self) -> list["View"]:
        """The branches that some value may match, with those of a bare union inside in its place."""
        found: dict[View, None] = {}
        seen, pending = set(), list(reversed(self.branches))
        while pending:
            if (branch := pending.pop()) in seen or branch.matches_nothing:
                continue
            seen.add(branch)
            if branch.is_only_a_union and not branch.all("type"):
                pending += reversed(branch.unions[0].branches)
            else:
                found[branch] = None
        return list(found)

    @cached_property
    def tag(self) -> Steps | None:
        """The field that has a different constant in each branch. Branches that take no object are passed over."""
        of_objects = (branch for branch in self.forms if "object" in branch.types)
        return find_tag([branch.constants for branch in of_objects])

    @cached_property
    def discriminator(self) -> Steps | None:
        """Like `tag`, but a branch may allow several values of the field."""
        return self.tag or find_discriminator(self.forms)

    def possible_for(self, value: Any) -> Sequence[Node]:
        """The branches, less those that the value's tag rules out by naming another."""
        named = self.tag and self._by_tag.get(canonical(get(value, self.tag)))
        return named + self._by_tag.get(None, []) if named else self.nodes

    @cached_property
    def _by_tag(self) -> dict[str | None, list[Node]]:
        """The branches by their tags as JSON. Those without one are under None."""
        found: dict[str | None, list[Node]] = {}
        for node, branch in zip(self.nodes, self.branches, strict=True):
            key = canonical(branch.constants[self.tag]) if self.tag in branch.constants else None
            found.setdefault(key, []).append(node)
        return found


class View:
    """All the subschemas that apply to one value, read together."""

    def __init__(self, schema: "Schema", starts: tuple[Node, ...]) -> None:
        self.schema = schema
        self.starts = starts
        """The subschemas that the view was asked for."""
        self._members: dict[str | int, View] = {}
        self._types: dict[tuple[int, bool], Types] = {}
        self._widened: dict[tuple[tuple[str, ...], frozenset[Node]], View] = {}

    def __repr__(self) -> str:
        return f"<View of {', '.join(map(repr, self.starts)) or 'nothing'}>"

    @cached_property
    def nodes(self) -> tuple[Node, ...]:
        """`starts`, and all that references and `allOf` apply along with them, nearest first."""
        found: dict[Node, None] = {}
        pending = list(reversed(self.starts))
        while pending:
            if (node := pending.pop()) not in found:
                found[node] = None
                pending += reversed(node.rule_children("allOf").values())
                references = (keyword for keyword in REFERENCES if keyword in node.rules)
                pending += filter(None, (self.schema.fixed_target(node, keyword) for keyword in references))
        return tuple(found)

    def plus(self, *nodes: Node) -> "View":
        """This view, where `nodes` apply too."""
        return self.schema.view(*self.starts, *nodes)

    def with_branches(
        self, through: tuple[str, ...] = BRANCHES, without: frozenset[Node] = frozenset()
    ) -> "View":
        """This view with every subschema that may apply to the value, by way of the keywords in `through`.

        Its rules may contradict each other, so use it to find names and values, not to prove anything.
        The branches in `without` are left out.
        """
        if (through, without) not in self._widened:
            self._widened[through, without] = self.schema.view(*self._branch_nodes(through, without))
        return self._widened[through, without]

    def _branch_nodes(self, through: tuple[str, ...], without: frozenset[Node]) -> list[Node]:
        found = set(self.nodes)
        pending = list(self.nodes)
        for node in pending:
            branches = (
                child for keyword, child in node.subschemas() if keyword in through and child not in without
            )
            if not node.file.ignores_siblings_of_ref(node.keywords):
                new = [other for other in self.schema.view(*branches).nodes if other not in found]
                found.update(new)
                pending += new
        return pending

    def all(self, *keywords: str) -> list[Any]:
        """The value of each of these keywords, wherever it applies."""
        return [node.rules[keyword] for node in self.nodes for keyword in keywords if keyword in node.rules]

    def first(self, keyword: str, default: Any = None) -> Any:
        """The nearest value of a keyword, as for a description."""
        return next((node.rules[keyword] for node in self.nodes if keyword in node.rules), default)

    def children(self, keyword: str) -> list[Node]:
        """Each subschema under a keyword that holds one, such as `contains`."""
        return [child for node in self.nodes if (child := node.rule_child(keyword))]

    @cached_property
    def is_forbidden(self) -> bool:
        """Whether the `false` schema applies."""
        return any(node.value is False for node in self.nodes)

    @cached_property
    def matches_nothing(self) -> bool:
        """Whether it is plain that no value passes, as with the `{"not": {}}` that zod writes for undefined."""
        return not self.types or any(negated in (True, {}) for negated in self.all("not"))

    @cached_property
    def is_impossible(self) -> bool:
        """Like `matches_nothing`, but it also looks into unions and required fields. It may still miss a case."""
        return self._is_impossible_within(_DEEPEST_CONTRADICTION)

    def _is_impossible_within(self, depth: int) -> bool:
        if self.matches_nothing or not depth:
            return self.matches_nothing
        for union in self.unions:
            if all(branch._is_impossible_within(depth - 1) for branch in union.branches):
                return True
        return self.types == {"object"} and any(self.member(name).matches_nothing for name in self.required)

    @cached_property
    def declared_types(self) -> list[str] | None:
        """The names that every `type` keyword allows, in the order written. None if there is no such keyword."""
        lists = [[names] if isinstance(names, str) else names for names in self.all("type")]
        common = json_types.ANY.intersection(*(json_types.named(*names) for names in lists))
        written = dict.fromkeys(name for names in lists for name in names)
        return [name for name in written if name in common] if lists else None

    @property
    def types(self) -> Types:
        """The types that the value can have, going by `type`, listed values and unions."""
        return self._types_within(_DEEPEST_UNION, nullable=False)

    @property
    def types_with_nullable(self) -> Types:
        """Like `types`, but as Ajv reads them: `"nullable": true` adds null to the `type` beside it."""
        return self._types_within(_DEEPEST_UNION, nullable=True)

    def _types_within(self, depth: int, *, nullable: bool) -> Types:
        if (depth, nullable) not in self._types:
            types = frozenset() if self.is_forbidden else json_types.ANY
            for node in self.nodes:
                if "type" in node.rules:
                    types &= json_types.declared(node.keywords if nullable else node.rules) or json_types.ANY
            if self.values is not None:
                types &= json_types.types_of(self.values)
            for union in self.unions if depth else ():
                allowed = (branch._types_within(depth - 1, nullable=nullable) for branch in union.branches)
                types &= frozenset().union(*allowed)
            self._types[depth, nullable] = types
        return self._types[depth, nullable]

    @cached_property
    def values(self) -> list[Any] | None:
        """The values that every `const` and `enum` allows. None if there is neither."""
        lists = [[value] for value in self.all("const")] + self.all("enum")
        return distinct(reduce(intersection, lists)) if lists else None

    @cached_property
    def possible_values(self) -> list[Any] | None:
        """`values`, less those that a `type`, or a `not` that only lists values, rules out."""
        if self.values is None:
            return None
        lists = (
            node for node in self.children("not") if node.rules.keys() - ANNOTATIONS <= {"const", "enum"}
        )
        negated = [value for node in lists for value in self.schema.view(node).values or ()]
        return [
            value for value in difference(self.values, negated) if json_types.types_of([value]) & self.types
        ]

    @cached_property
    def choices(self) -> list[Any] | None:
        """Like `values`, but a union counts too if each of its branches lists values."""
        lists = [] if self.values is None else [self.values]
        for union in self.unions:
            if all(branch.values is not None for branch in union.branches):
                lists.append(distinct(value for branch in union.branches for value in branch.values or ()))
        return reduce(intersection, lists) if lists else None

    @cached_property
    def required(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for names in self.all("required") for name in names))

    @cached_property
    def fields(self) -> dict[str, "View"]:
        """Each name that `properties` declares, with its `member`."""
        return {name: self.member(name) for name in self._declarations}

    @cached_property
    def _declarations(self) -> dict[str, list[Node]]:
        """For each declared name, the subschemas that declare it."""
        holders: dict[str, list[Node]] = {}
        for node in self.nodes:
            for name in node.rule_children("properties"):
                holders.setdefault(name, []).append(node)
        return holders

    @cached_property
    def _with_rules_for_other_fields(self) -> list[Node]:
        keywords = {"patternProperties", "additionalProperties"}
        return [node for node in self.nodes if not keywords.isdisjoint(node.rules)]

    def member(self, step: str | int) -> "View":
        """All that always applies to one field or item, apart from `unevaluatedProperties` and its like."""
        if step not in self._members:
            holders: Collection[Node] = self.nodes
            if isinstance(step, str):
                holders = dict.fromkeys(
                    [*self._declarations.get(step, ()), *self._with_rules_for_other_fields]
                )
            self._members[step] = self.schema.view(*known_member_schemas(holders, step))
        return self._members[step]

    @property
    def key_view(self) -> "View":
        """All that applies to the name of each field."""
        return self.schema.view(*self.children("propertyNames"))

    @property
    def prefix_length(self) -> int:
        """How many of a list's first items have rules of their own."""
        return max(map(len, self.all("prefixItems")), default=0)

    def at(self, steps: Steps) -> "View":
        return reduce(View.member, steps, self)

    @cached_property
    def listed_fields(self) -> dict[Steps, list[Any]]:
        """The fields that are limited to a list of values, down to the depth at which tags are looked for."""
        return dict(self._listed_fields((), _DEEPEST_TAG))

    def _listed_fields(self, steps: Steps, depth: int) -> Iterator[tuple[Steps, list[Any]]]:
        for name, field in self.fields.items() if depth else ():
            if field.values:
                yield (*steps, name), field.values
            yield from field._listed_fields((*steps, name), depth - 1)

    @cached_property
    def constants(self) -> dict[Steps, Any]:
        """Those of `listed_fields` that have just one value, with that value."""
        return {steps: values[0] for steps, values in self.listed_fields.items() if len(values) == 1}

    @cached_property
    def tested_fields(self) -> list[Steps]:
        """The innermost fields that it looks at, in any of its branches."""
        return list(_tested(self, ()))

    @cached_property
    def unions(self) -> list[Union]:
        return [union for node in self.nodes for union in self.schema.unions_of(node)]

    @property
    def is_only_a_union(self) -> bool:
        """Whether it has one union, and besides that no rule other than `type`."""
        return len(self.unions) == 1 and not self.all(*_RULES_BESIDE_A_UNION)

    @cached_property
    def conditionals(self) -> list[Conditional]:
        return [conditional for node in self.nodes for conditional in conditionals_of(self.schema, node)]


class Selection(View):
    """A view of just the given subschemas. Unlike other views, it does not add what they refer to."""

    @cached_property
    def nodes(self) -> tuple[Node, ...]:
        return self.starts

    def plus(self, *nodes: Node) -> "Selection":
        return Selection(self.schema, (*self.nodes, *self.schema.view(*nodes).nodes))


def known_member_schemas(nodes: Iterable[Node], step: str | int) -> list[Node]:
    """The `member_schemas` of each node, up to any pattern that is malformed or too slow to decide."""
    found: list[Node] = []
    for node in nodes:
        with suppress(ValueError, patterns.PatternLimitError):
            found += member_schemas(node, step)
    return found


def member_schemas(node: Node, step: str | int) -> Iterator[Node]:
    """The subschemas that one node applies to a field or an item. Raises `PatternLimitError`."""
    rules = node.rules
    if isinstance(step, int):
        if step < len(rules.get("prefixItems", ())):
            yield node.child(node.written_as("prefixItems"), step)
        elif rest := node.rule_child("items"):
            yield rest
        return
    is_named = step in rules.get("properties", ())
    if is_named:
        yield node.child("properties", step)
    for pattern in rules.get("patternProperties", ()):
        if patterns.matches(pattern, step):
            is_named = True
            yield node.child("patternProperties", pattern)
    if not is_named and (rest := node.rule_child("additionalProperties")):
        yield rest


def conditionals_of(schema: "Schema", node: Node) -> Iterator[Conditional]:
    """One node's own conditionals."""
    if _CONDITIONAL.isdisjoint(node.rules):
        return
    if test := node.rule_child("if"):
        yield Conditional(schema, node, "if", test, node.rule_child("then"), node.rule_child("else"))
    for rule in DEPENDENCIES:
        for trigger, needs in node.rules.get(rule, {}).items():
            keyword = node.written_as(rule)
            if isinstance(needs, list):
                names = tuple(name for name in needs if isinstance(name, str))
                yield Conditional(schema, node, keyword, trigger, requires=names)
            else:
                yield Conditional(schema, node, keyword, trigger, node.child(keyword, trigger))


def _tested(test: View, trail: tuple[View, ...]) -> Iterator[Steps]:
    if test not in trail:
        whole = test.with_branches((*BRANCHES, *DEPENDENCIES))
        for name in dict.fromkeys([*whole.required, *whole.fields]):
            inner = list(_tested(whole.member(name), (*trail, test)))
            yield from ((name, *steps) for steps in inner or [()])


def find_tag(constants: Sequence[Mapping[T, Any]]) -> T | None:
    """The first field that has a different constant in each of two or more branches."""
    for field in constants[0] if len(constants) > 1 else ():
        if len({canonical(own[field]) for own in constants if field in own}) == len(constants):
            return field
    return None


def find_discriminator(branches: Sequence[View]) -> Steps | None:
    """The field whose value says which object branch is meant: each lists values for it, and no two share one."""
    of_objects = [branch for branch in branches if "object" in branch.types]
    if len(of_objects) < 2:
        return None
    # What all of them share cannot tell them apart, and may be large.
    shared = set.intersection(*(set(branch.nodes) for branch in of_objects))
    own = [
        Selection(branch.schema, tuple(node for node in branch.nodes if node not in shared))
        for branch in of_objects
    ]
    if tag := find_tag([branch.constants for branch in own]):
        return tag
    for steps in own[0].listed_fields:
        lists = [branch.listed_fields.get(steps, []) for branch in own]
        values = [value for listed in lists for value in listed]
        if all(lists) and len(distinct(values)) == len(values):
            return steps
    return None
