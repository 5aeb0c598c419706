"""A schema without one of its rules.

Compiling the whole schema again for each rule would take time in proportion to the square of its size. So a mutant
shares every subschema that does not lead to the rule, with its compiled validator. Only for those that do lead to it
are the verdicts of the parts combined here.
"""

from collections.abc import Iterator
from functools import cached_property, reduce
from typing import Any

from returnkit.gate.coverage.mutations import Mutation
from returnkit.problems import UnusableError
from returnkit.schema.folder import FolderWithDraft
from returnkit.schema.keywords import ASSERTIONS, DEFINITIONS, SAME_VALUE, draft_named
from returnkit.schema.node import Node, SchemaFile
from returnkit.schema.schema import Schema, Scope
from returnkit.schema.view import Conditional, View, conditionals_of, member_schemas
from returnkit.validation.engine import Engine, Verdict
from returnkit.values import Steps, members, put, value_at

_Links = dict[Node, list[tuple[str, Node]]]
"""For each subschema, those next to it, each with the keyword that joins the two."""

_UNEVALUATED: dict[type, str] = {dict: "unevaluatedProperties", list: "unevaluatedItems"}
_READ_DIFFERENTLY = ("multipleOf", "pattern", "patternProperties", "uniqueItems", "dependencies")
_CONTENT = ("contentEncoding", "contentMediaType")


class Original:
    """The schema as it is written, with what all its mutants need to know of it."""

    def __init__(self, schema: Schema, engine: Engine) -> None:
        self.schema = schema
        self.engine = engine

    @cached_property
    def is_static(self) -> bool:
        """Whether each subschema means the same wherever it is applied from, in a draft that we know."""
        declared = (file.root.keywords.get("$schema") for file in self.schema.files)
        return all(uri is None or draft_named(uri) for uri in declared) and not self.has(
            "$dynamicRef", "$recursiveRef"
        )

    @cached_property
    def has_unevaluated(self) -> bool:
        return self.has(*_UNEVALUATED.values())

    @cached_property
    def may_split_validators(self) -> bool:
        """Whether it has a keyword that the two validators are known to read differently at times."""
        return not self.is_static or self.has_unevaluated or self.has(*_CONTENT, *_READ_DIFFERENTLY)

    def has(self, *keywords: str) -> bool:
        return any(keyword in node.keywords for node in self.schema.nodes for keyword in keywords)

    def can_patch(self, mutation: Mutation) -> bool:
        """Whether the mutant can share this schema's parts. If not, it has to be compiled."""
        node = mutation.node
        # Some drafts assert these two, in ways that `keyword_accepts` does not know.
        has_content = node.file.draft.startswith("draft") and any(key in node.keywords for key in _CONTENT)
        breaks_reference = mutation.steps and (node.file, node.steps + mutation.steps) in self._referenced
        return self.is_static and not (has_content or breaks_reference)

    def leading_to(self, node: Node) -> _Links:
        """`node` and each subschema that leads to it, with the next ones on the way."""
        found: _Links = {node: []}
        pending = [node]
        for inner in pending:
            for keyword, outer in self._appliers.get(inner, ()):
                if outer not in found:
                    found[outer] = []
                    pending.append(outer)
                found[outer].append((keyword, inner))
        return found

    @cached_property
    def _appliers(self) -> _Links:
        appliers: _Links = {}
        for node in self.schema.nodes:
            for keyword, inner in (*node.subschemas(), ("$ref", self.schema.target(node))):
                if inner and keyword not in DEFINITIONS:
                    appliers.setdefault(inner, []).append((keyword, node))
        return appliers

    @cached_property
    def _referenced(self) -> set[tuple[SchemaFile, Steps]]:
        """Each place that is, or holds, the target of a reference."""
        targets = filter(None, map(self.schema.target, self.schema.nodes))
        return {(node.file, node.steps[:end]) for node in targets for end in range(len(node.steps) + 1)}


class Mutant:
    """A schema with one rule weakened. `node` is the subschema that had the rule.

    Make one with `of`, which raises `UnusableError` if a reference leads into the removed rule.
    """

    def __init__(self, schema: Schema, node: Node, engine: Engine) -> None:
        self.schema = schema
        self.node = node
        self.engine = engine

    def differs(self, node: Node) -> bool:
        """Whether one of its subschemas may give other verdicts than the original's."""
        return not isinstance(self.schema, _PatchedSchema) or self.schema.differs(node)

    @classmethod
    def of(cls, original: Original, mutation: Mutation) -> "Mutant":
        if not original.can_patch(mutation):
            return cls.compiled(original.schema, mutation)
        schema = _PatchedSchema(original, mutation)
        return cls(schema, schema.version_of(mutation.node), _PatchedEngine(original.engine, schema))

    @classmethod
    def compiled(cls, schema: Schema, mutation: Mutation) -> "Mutant":
        """A mutant that shares nothing with `schema`."""
        file = mutation.node.file
        value = put(file.root.value, mutation.node.steps, mutation.weakened)
        if mutation.replacement is False and file.draft == "draft-04":  # which has no `false` schema
            value = put(value, mutation.node.steps + mutation.steps, {"not": {}})
        draft = SchemaFile(file.document._replace(value=value), file.location, file.path)
        root = draft if schema.root.file is file else schema.root.file
        weakened = Schema(schema.name, root, FolderWithDraft(schema.folder, draft), schema.max_bytes)
        if weakened.problems:
            raise UnusableError(weakened.problems)
        node = reduce(Node.child, mutation.node.steps, draft.root)
        return cls(weakened, node, Engine(weakened, formats=True))


class _PatchedSchema(Schema):
    """A mutant's schema that copies only the subschemas which contain the rule. Copies compare equal to originals."""

    def __init__(self, original: Original, mutation: Mutation) -> None:
        vars(self).update(vars(original.schema), _views={}, _unions={}, _dynamic_anchors={})
        self.original = original
        self.mutation = mutation
        self._copies: dict[Node, Node] = {}
        self.root = self.version_of(original.schema.root)

    @cached_property
    def affected(self) -> _Links:
        return self.original.leading_to(self.mutation.node)

    def differs(self, node: Node) -> bool:
        return isinstance(node, _Copy) or node in self.affected

    def version_of(self, node: Node) -> Node:
        """This schema's version of a subschema of the original."""
        changed, depth = self.mutation.node, len(node.steps)
        if node.file is not changed.file or node.steps != changed.steps[:depth] or isinstance(node, _Copy):
            return node
        if node not in self._copies:
            self._copies[node] = _Copy(
                self, node, put(node.value, changed.steps[depth:], self.mutation.weakened)
            )
        return self._copies[node]

    def target(self, node: Node, keyword: str = "$ref") -> Node | None:
        target = super().target(node, keyword) if keyword in node.keywords else None
        return target and self.version_of(target)

    def view(self, *nodes: Node) -> View:
        return super().view(*nodes) if any(map(self.differs, nodes)) else self.original.schema.view(*nodes)


class _Copy(Node):
    __slots__ = ("_schema", "original")

    def __init__(self, schema: _PatchedSchema, original: Node, value: Any) -> None:
        super().__init__(original.file, original.steps, value, original.base)
        self._schema = schema
        self.original = original

    def under(self, keyword: str) -> dict[Any, Node]:
        """Like `Node.under`, but it copies only the subschema on the way to the rule."""
        held = self.original.under(keyword) if keyword in self.keywords else {}
        mutation = self._schema.mutation
        way = (mutation.node.steps + mutation.steps)[len(self.steps) :]
        if len(way) < 2 or way[0] != keyword or way[1] not in held:
            return held
        return held | {way[1]: self.child(keyword, way[1])}

    def child(self, *steps: str | int) -> Node:
        mutation, child = self._schema.mutation, self.original.child(*steps)
        if steps == mutation.steps and self == mutation.node:
            return _Copy(self._schema, child, value_at(self.value, steps))
        return self._schema.version_of(child)


class _PatchedEngine(Engine):
    """Validates by a mutant. It evaluates only the subschemas that lead to the rule, and delegates the rest."""

    def __init__(self, engine: Engine, schema: _PatchedSchema) -> None:
        self._engine = engine
        self._schema = schema
        self._changed = schema.mutation.node
        self._changed_keywords: dict[str, Verdict] = {}
        self._known: dict[tuple[Node, int], tuple[bool, Any]] = {}
        self.accepts = lambda value: self.subschema_accepts(schema.root, value)

    def subschema_accepts(self, node: Node, value: Any, scope: Scope = frozenset()) -> bool:
        if not self._schema.differs(node):
            return self._engine.subschema_accepts(node, value)
        node = self._schema.version_of(node)
        if isinstance(node.value, bool):
            return node.value
        if node not in self._schema.affected:
            return self._engine.subschema_accepts(_as_written(node), value)
        if (key := (node, id(value))) not in self._known:
            is_same = self._has_same_verdict(node, value)
            verdict = self._old_verdict(node, value) if is_same else all(self._verdicts(node, value))
            self._known[key] = verdict, value  # holding the value keeps its id from being used again
        return self._known[key][0]

    def keyword_accepts(self, node: Node, keyword: str, value: Any) -> bool:
        written = _as_written(node)
        if written is node or written.rules.get(keyword) is node.rules[keyword] or keyword == "pattern":
            return self._engine.keyword_accepts(node, keyword, value)
        if keyword not in self._changed_keywords:
            self._changed_keywords[keyword] = self._engine.keyword_verdict(node, keyword)
        return self._changed_keywords[keyword](value)

    def _old_verdict(self, node: Node, value: Any) -> bool:
        return self._engine.subschema_accepts(_as_written(node), value)

    def _has_same_verdict(self, node: Node, value: Any) -> bool:
        """Whether the parts that lead to the rule all give their old verdicts, so that `node` does too."""
        if node == self._changed or _UNEVALUATED.get(type(value)) in node.rules:
            return False
        return all(
            self.subschema_accepts(inner, part) == self._old_verdict(inner, part)
            for keyword, inner in self._schema.affected[node]
            for part in _parts_for(keyword, inner, value)
        )

    def _verdicts(self, node: Node, value: Any) -> Iterator[bool]:
        """The verdict of each of a subschema's keywords."""
        accepts, rules = self.subschema_accepts, node.rules
        yield from (self.keyword_accepts(node, keyword, value) for keyword in rules if keyword in ASSERTIONS)
        if "$ref" in rules and not self._schema.target(node):  # it names a metaschema
            yield self.keyword_accepts(node, "$ref", value)
        yield from (accepts(inner, value) for inner in self._always_applied(node, value))
        if "anyOf" in rules:
            yield any(accepts(branch, value) for branch in node.under("anyOf").values())
        if "oneOf" in rules:
            yield sum(accepts(branch, value) for branch in node.under("oneOf").values()) == 1
        if "not" in rules:
            yield not accepts(node.child("not"), value)
        if isinstance(value, dict):
            yield from self._object_verdicts(node, value)
        elif isinstance(value, list) and (wanted := node.rule_child("contains")):
            found = sum(accepts(wanted, item) for item in value)
            yield rules.get("minContains", 1) <= found <= rules.get("maxContains", found)
        for step, member in members(value):
            yield from (accepts(inner, member) for inner in member_schemas(node, step))
        if rest := node.rule_child(_UNEVALUATED.get(type(value), "")):
            evaluated = self._evaluated(node, value)
            yield from (accepts(rest, member) for step, member in members(value) if step not in evaluated)

    def _object_verdicts(self, node: Node, value: dict[str, Any]) -> Iterator[bool]:
        yield all(name in value for name in node.rules.get("required", ()))
        for conditional in conditionals_of(self._schema, node):
            if conditional.requires and conditional.test in value:
                yield all(name in value for name in conditional.requires)
        if naming := node.rule_child("propertyNames"):
            yield from (self.subschema_accepts(naming, key) for key in value)

    def _always_applied(self, node: Node, value: Any) -> Iterator[Node]:
        """The subschemas that must accept this very value."""
        if target := self._schema.target(node):
            yield target
        yield from node.rule_children("allOf").values()
        for conditional in conditionals_of(self._schema, node):
            if outcome := outcome_for(conditional, value, self):
                yield outcome

    def _evaluated(self, node: Node, value: Any) -> set[str | int]:
        """The members that count as evaluated before `node`'s own `unevaluatedProperties` or `unevaluatedItems`."""
        found = {step for step, _ in members(value) if any(member_schemas(node, step))}
        if isinstance(value, list) and (wanted := node.rule_child("contains")):
            found |= {index for index, item in enumerate(value) if self.subschema_accepts(wanted, item)}
        optional = [*node.rule_children("anyOf").values(), *node.rule_children("oneOf").values()]
        for inner in filter(None, (*self._always_applied(node, value), *optional, node.rule_child("if"))):
            if self.subschema_accepts(inner, value):
                takes_rest = _UNEVALUATED[type(value)] in inner.rules
                found |= {step for step, _ in members(value)} if takes_rest else self._evaluated(inner, value)
        return found


def outcome_for(conditional: Conditional, value: Any, engine: Engine) -> Node | None:
    """The `then`, `else` or dependent subschema that applies to a value, if there is one."""
    return conditional.then if conditional.holds(value, engine.subschema_accepts) else conditional.otherwise


def _as_written(node: Node) -> Node:
    return node.original if isinstance(node, _Copy) else node


def _parts_for(keyword: str, inner: Node, value: Any) -> list[Any]:
    """The parts of `value` that the subschema `inner`, under `keyword`, may apply to. It may list too many."""
    if keyword == "$ref" or keyword in SAME_VALUE:
        return [value]
    if keyword == "properties":
        return [value[inner.steps[-1]]] if isinstance(value, dict) and inner.steps[-1] in value else []
    return [step if keyword == "propertyNames" else member for step, member in members(value)]
