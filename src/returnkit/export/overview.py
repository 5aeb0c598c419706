"""What a schema asks for, as a reader needs it: fields, statuses and rules."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from returnkit.export.bundle import bundle, reopened
from returnkit.export.rules import Place, RuleWriter
from returnkit.export.words import demand, member, other_members
from returnkit.phrases import count, in_full, series
from returnkit.reasoning.seeds import constraints
from returnkit.registry.keywords import HOLD_SUBSCHEMAS
from returnkit.registry.schema import Schema
from returnkit.registry.schema_file import Node
from returnkit.validation.describing import as_fact
from returnkit.validation.engine import Engine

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
    if (kind := survey.kind(root)) == _NOT_ALLOWED:
        survey.rules.append("No document is valid.")
    elif kind not in ("an object", "any value", _SEE_RULES):
        survey.rules.append(f"The document must be {kind}.")
    survey.visit("", root, 0, is_certain=True)
    if schema.max_bytes is not None:
        survey.rules.append(
            f"The document must be at most {count(schema.max_bytes, 'byte')} as compact JSON."
        )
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
        for node in nodes:
            self.rules += self._writer.rules(
                node, Place(name, tuple(nodes)), unions=not self._is_choice(node), is_certain=is_certain
            )
        for inner, is_required, described in self._members(name, nodes):
            kind, shape = self.kind(described), self._identity(described)
            is_new = bool(shape) and shape not in self._shown and depth < _DEEPEST
            if shape and not is_new and (self._has_members(described) or depth == _DEEPEST):
                kind += f", shaped like {self._shown[shape]}" if shape in self._shown else ", nested further"
            description = _first(described, "description")
            self.fields.append(Field(inner, is_required, kind, description))
            if is_new or (shape and not self._has_members(described)):
                self.visit(inner, described, depth + 1, is_certain=is_certain and is_required)

    def kind(self, nodes: Sequence[Node]) -> str:
        if any(node.value is False for node in nodes):
            return _NOT_ALLOWED
        lists = [*([value] for value in constraints(nodes, "const")), *constraints(nodes, "enum")]
        if lists:
            allowed = [v for v in lists[0] if all(self._engine.subschema_accepts(node, v) for node in nodes)]
            shown = ", ".join(map(in_full, allowed))
            return f"one of {shown}" if len(allowed) > 1 else shown or _NOT_ALLOWED
        asked = [demand(k, v) for node in nodes for k, v in node.keywords.items() if k != "type"]
        traits = [as_fact(text) for text in asked if text]
        if False in constraints(nodes, "additionalProperties"):
            traits.append("has no other fields")
        if any(node.keywords.get("items") is False for node in nodes):
            traits.append("has no other items")
        if (noun := _noun(nodes)) == _NOT_ALLOWED:
            return noun
        for node in filter(self._is_choice, nodes):
            keyword = "anyOf" if "anyOf" in node.keywords else "oneOf"
            kinds = [self.kind(self.schema.always_applied(branch)) for branch in node.under(keyword).values()]
            choice = ", or ".join(kinds) + (" (only one of these)" if keyword == "oneOf" else "")
            if not (noun or traits) and sum(map(self._is_choice, nodes)) == 1:
                return choice
            traits.append(f"is {choice}")
        if not noun and any(self._branches(node) for node in nodes if not self._is_choice(node)):
            noun = _SEE_RULES
        return f"{noun or 'a value'} that {series(traits)}" if traits else noun or "any value"

    def _is_choice(self, node: Node) -> bool:
        """Whether it is a union that a field's kind can tell: of plain values, and at most one list or object."""
        if sum(keyword in node.keywords for keyword in _UNIONS) != 1:
            return False
        branches = self._branches(node)
        plain = [branch for branch in branches if not _shape(branch)]
        return len(plain) == len(branches) or (
            len(plain) == len(branches) - 1 and all(map(_is_scalar, plain))
        )

    def _branches(self, node: Node) -> list[list[Node]]:
        return [self.schema.always_applied(branch) for key in _UNIONS for branch in node.under(key).values()]

    def _with_shaped_branches(self, nodes: list[Node]) -> list[Node]:
        """`nodes`, and the one list or object in each of their choices."""
        found = list(nodes)
        for node in found:
            for branch in filter(_shape, self._branches(node) if self._is_choice(node) else ()):
                found += [inner for inner in branch if inner not in found]
        return found

    def _has_members(self, nodes: list[Node]) -> bool:
        return any(self._members("", self._with_shaped_branches(nodes)))

    def _identity(self, nodes: list[Node]) -> frozenset[Node]:
        return _shape([node for node in self._with_shaped_branches(nodes) if not self._is_bare_choice(node)])

    def _is_bare_choice(self, node: Node) -> bool:
        return self._is_choice(node) and _STRUCTURE.isdisjoint(node.keywords.keys() - _UNIONS)

    def _members(self, name: str, nodes: list[Node]) -> Iterator[tuple[str, bool, list[Node]]]:
        applied = self.schema.always_applied
        required = [field for names in constraints(nodes, "required") for field in names]
        declared = self.schema.fields(*nodes)
        for field in dict.fromkeys(
            [*(field for field in required if field in declared), *declared, *required]
        ):
            yield member(name, field), field in required, declared.get(field, [])
        others: dict[str, list[Node]] = {}
        for node in nodes:
            for pattern, child in node.under("patternProperties").items():
                others.setdefault(other_members(name, pattern), []).append(child)
            for index, child in node.under("prefixItems").items():
                others.setdefault(member(name, index), []).append(child)
            start = len(node.under("prefixItems"))
            rest = {
                "additionalProperties": other_members(name),
                "items": name + (f"[{start}:]" if start else "[]"),
            }
            for keyword, inner in rest.items():
                if isinstance(node.keywords.get(keyword), dict):
                    others.setdefault(inner, []).append(node.child(keyword))
        yield from ((inner, False, applied(*children)) for inner, children in others.items())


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


def _first(nodes: Sequence[Node], keyword: str) -> str:
    return next(iter(constraints(nodes, keyword)), "")
