"""What a schema asks for, as a reader needs it: fields, statuses and rules."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from returnkit.export.bundle import bundle, reopened
from returnkit.export.conditions import Place, RuleWriter
from returnkit.export.words import demand, later_items, member, other_members
from returnkit.schema.keywords import HOLD_SUBSCHEMAS
from returnkit.schema.node import Node
from returnkit.schema.schema import Schema
from returnkit.text import count, in_full, series
from returnkit.validation.engine import Engine
from returnkit.wording.old import as_fact, constraints

_STRUCTURE = (HOLD_SUBSCHEMAS - {"allOf", "$defs", "contentSchema"}) | {"required", "dependentRequired"}
_UNIONS = ("anyOf", "oneOf")
_DEEPEST = 40
_NOT_ALLOWED = "not allowed"
_SEE_RULES = "one of the forms under the rules"


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    """Such as `handover.status` or `findings[].id`. `*` stands for any field that is not declared."""
    is_required: bool
    """Whether the object that holds it always has it."""
    kind: str
    description: str


@dataclass(frozen=True, slots=True)
class Overview:
    """`title` and each `description` are the author's text as it stands: escape them for the medium."""

    title: str
    description: str
    statuses: list[str]
    fields: list[Field]
    rules: list[str]


def overview(schema: Schema) -> Overview:
    """Raises `UnusableError` as `bundle` does: it reads the bundle, where all drafts look alike."""
    bundled = reopened(bundle(schema), schema.name)
    survey, root = _Survey(bundled), bundled.always_applied(bundled.root)
    kind = survey.kind(root)
    if kind == _NOT_ALLOWED:
        survey.rules.append("No document is valid.")
    elif kind not in ("an object", "any value", _SEE_RULES):
        survey.rules.append(f"The document must be {kind}.")
    survey.visit("", root, 0, is_certain=True)
    if schema.max_bytes is not None:
        size = count(schema.max_bytes, "byte")
        survey.rules.append(f"The document must be at most {size} as compact JSON.")
    return Overview(
        title=_first(root[:1], "title") or schema.name,
        description=_first(root, "description"),
        statuses=bundled.statuses,
        fields=survey.fields,
        rules=list(dict.fromkeys(survey.rules)),
    )


class _Survey:
    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.fields: list[Field] = []
        self.rules: list[str] = []
        self._writer = RuleWriter(schema)
        self._engine = Engine(schema, formats=True)
        self._shown: dict[frozenset[Node], str] = {}

    def visit(self, name: str, nodes: list[Node], depth: int, *, is_certain: bool) -> None:
        """Add the rules of the value called `name`, and the fields inside it."""
        self._shown[self._identity(nodes)] = name or "the document"
        if (widened := self._with_shaped_branches(nodes)) != nodes:
            nodes, is_certain = widened, False
        place = Place(name, tuple(nodes))
        for node in nodes:
            self.rules += self._writer.rules(
                node, place, unions=not self._is_choice(node), is_certain=is_certain
            )
        for inner, is_required, described in self._members(name, nodes):
            kind, shape = self.kind(described), self._identity(described)
            is_new = bool(shape) and shape not in self._shown and depth < _DEEPEST
            if shape and not is_new and (self._has_members(described) or depth == _DEEPEST):
                kind += f", shaped like {self._shown[shape]}" if shape in self._shown else ", nested further"
            self.fields.append(Field(inner, is_required, kind, _first(described, "description")))
            if is_new or (shape and not self._has_members(described)):
                self.visit(inner, described, depth + 1, is_certain=is_certain and is_required)

    def kind(self, nodes: Sequence[Node]) -> str:
        if any(node.value is False for node in nodes):
            return _NOT_ALLOWED
        if listed := self._listed_values(nodes):
            return listed
        noun, traits = _noun(nodes), _traits(nodes)
        if noun == _NOT_ALLOWED:
            return noun
        choices = [self._choice(node) for node in nodes if self._is_choice(node)]
        if len(choices) == 1 and not noun and not traits:
            return choices[0]
        traits += (f"is {choice}" for choice in choices)
        if not noun and any(self._branches(node) for node in nodes if not self._is_choice(node)):
            noun = _SEE_RULES
        return f"{noun or 'a value'} that {series(traits)}" if traits else noun or "any value"

    def _listed_values(self, nodes: Sequence[Node]) -> str | None:
        """The kind of a value that `const` or `enum` limits."""
        lists = [[value] for value in constraints(nodes, "const")] + constraints(nodes, "enum")
        if not lists:
            return None
        accepts = self._engine.subschema_accepts
        allowed = [in_full(value) for value in lists[0] if all(accepts(node, value) for node in nodes)]
        if len(allowed) > 1:
            return f"one of {', '.join(allowed)}"
        return allowed[0] if allowed else _NOT_ALLOWED

    def _choice(self, node: Node) -> str:
        kinds = ", or ".join(map(self.kind, self._branches(node)))
        return f"{kinds} (only one of these)" if "oneOf" in node.keywords else kinds

    def _is_choice(self, node: Node) -> bool:
        """Whether it is a union that a field's kind can tell: of plain values, and at most one list or object."""
        if sum(keyword in node.keywords for keyword in _UNIONS) != 1:
            return False
        branches = self._branches(node)
        plain = [branch for branch in branches if not _shape(branch)]
        shaped = len(branches) - len(plain)
        return shaped == 0 or (shaped == 1 and all(map(_is_scalar, plain)))

    def _branches(self, node: Node) -> list[list[Node]]:
        return [self.schema.always_applied(branch) for key in _UNIONS for branch in node.under(key).values()]

    def _with_shaped_branches(self, nodes: list[Node]) -> list[Node]:
        """`nodes`, and the one list or object in each of their choices."""
        found = list(nodes)
        for node in found:
            if self._is_choice(node):
                for branch in filter(_shape, self._branches(node)):
                    found += [inner for inner in branch if inner not in found]
        return found

    def _has_members(self, nodes: list[Node]) -> bool:
        return any(self._members("", self._with_shaped_branches(nodes)))

    def _identity(self, nodes: list[Node]) -> frozenset[Node]:
        return _shape([node for node in self._with_shaped_branches(nodes) if not self._is_bare_choice(node)])

    def _is_bare_choice(self, node: Node) -> bool:
        return self._is_choice(node) and _STRUCTURE.isdisjoint(node.keywords.keys() - _UNIONS)

    def _members(self, name: str, nodes: list[Node]) -> Iterator[tuple[str, bool, list[Node]]]:
        """The name of each field or group of members, whether it is required, and its subschemas."""
        required = [field for names in constraints(nodes, "required") for field in names]
        declared = self.schema.fields(*nodes)
        listed_first = [field for field in required if field in declared]
        for field in dict.fromkeys([*listed_first, *declared, *required]):
            yield member(name, field), field in required, declared.get(field, [])
        others: dict[str, list[Node]] = {}
        for node in nodes:
            for pattern, child in node.under("patternProperties").items():
                others.setdefault(other_members(name, pattern), []).append(child)
            for index, child in node.under("prefixItems").items():
                others.setdefault(member(name, index), []).append(child)
            if isinstance(node.keywords.get("additionalProperties"), dict):
                others.setdefault(other_members(name), []).append(node.child("additionalProperties"))
            if isinstance(node.keywords.get("items"), dict):
                items = later_items(name, len(node.under("prefixItems")))
                others.setdefault(items, []).append(node.child("items"))
        for inner, children in others.items():
            yield inner, False, self.schema.always_applied(*children)


def _shape(nodes: Sequence[Node]) -> frozenset[Node]:
    """The subschemas that say more of a value than its kind can."""
    return frozenset(
        node
        for node in nodes
        if not _STRUCTURE.isdisjoint(node.keywords) or not node.keywords.get("$ref", "#").startswith("#")
    )


def _is_scalar(nodes: Sequence[Node]) -> bool:
    return any("object" not in types and "array" not in types for types in constraints(nodes, "type"))


def _noun(nodes: Sequence[Node]) -> str:
    lists = [[types] if isinstance(types, str) else types for types in constraints(nodes, "type")]
    common = [
        name
        for name in dict.fromkeys(name for types in lists for name in types)
        if all(name in types or (name == "integer" and "number" in types) for types in lists)
    ]
    if not common:
        return _NOT_ALLOWED if lists else ""
    return (demand("type", common) or "").removeprefix("be ")


def _traits(nodes: Sequence[Node]) -> list[str]:
    """What holds of a value besides its type, each as it follows "that"."""
    rules = (rule for node in nodes for rule in node.keywords.items())
    demands = [demand(keyword, value) for keyword, value in rules if keyword != "type"]
    traits = [as_fact(asked) for asked in demands if asked]
    if False in constraints(nodes, "additionalProperties"):
        traits.append("has no other fields")
    if False in constraints(nodes, "items"):
        traits.append("has no other items")
    return traits


def _first(nodes: Sequence[Node], keyword: str) -> str:
    return next(iter(constraints(nodes, keyword)), "")
