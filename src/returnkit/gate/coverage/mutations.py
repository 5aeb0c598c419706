"""A schema's rules, each with the smallest change to the schema that weakens it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from returnkit.gate.lint.subschemas import node_at
from returnkit.pointers import Steps
from returnkit.reasoning.edits import ABSENT, put
from returnkit.registry.folder import FolderWithDraft
from returnkit.registry.keywords import ASSERTIONS, DEFINITIONS, REFERENCES
from returnkit.registry.schema import Schema
from returnkit.registry.schema_file import Node, SchemaFile

_DROPPED_WHOLE = ASSERTIONS | {*REFERENCES, "anyOf", "oneOf", "not", "contains", "then", "else"}
_LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties", "minContains")
_UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties", "maxContains")
_BOUNDS_ON_NUMBERS = ("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum")


@dataclass(frozen=True, slots=True)
class Mutation:
    node: Node
    steps: Steps
    """From `node` to the rule: a keyword, or one member of it. Empty for a `false` subschema."""
    replacement: Any = field(default=ABSENT, compare=False)

    @property
    def keyword(self) -> str:
        return str(self.steps[0]) if self.steps else "false"

    @property
    def weakened(self) -> Any:
        """The subschema without the rule."""
        return put(self.node.value, self.steps, self.replacement)

    def apply(self, schema: Schema) -> tuple[Schema, Node]:
        """`schema` without the rule, and the subschema there that had it."""
        file = self.node.file
        value = put(file.root.value, self.node.steps, self.weakened)
        draft = SchemaFile(file.document._replace(value=value), file.location, file.path)
        root = draft if schema.root.file is file else schema.root.file
        weakened = Schema(schema.name, root, FolderWithDraft(schema.folder, draft), schema.max_bytes)
        return weakened, node_at(draft, self.node.steps)


def mutations(node: Node) -> Iterator[Mutation]:
    is_definition = len(node.steps) > 1 and node.steps[-2] in DEFINITIONS
    if node.value is False and not is_definition:
        yield Mutation(node, (), True)
    for keyword, constraint in node.keywords.items():
        if keyword in _LOWER_BOUNDS or keyword in _UPPER_BOUNDS:
            yield Mutation(node, (keyword,), _loosened(node, keyword))
        elif keyword in _DROPPED_WHOLE:
            # An emptied outcome keeps its `if` meaningful to validators that insist on one.
            yield Mutation(node, (keyword,), True if keyword in ("then", "else") else ABSENT)
        if keyword in ("required", "enum"):
            yield from (Mutation(node, (keyword, index)) for index in range(len(constraint)))
        elif keyword in ("dependentRequired", "dependencies"):
            for trigger, names in constraint.items():
                if isinstance(names, list):
                    yield from (Mutation(node, (keyword, trigger, index)) for index in range(len(names)))


def _loosened(node: Node, keyword: str) -> Any:
    """A bound moved by one, or to the next multiple that it excludes."""
    bound = node.value[keyword]
    direction = 1 if keyword in _UPPER_BOUNDS else -1
    if keyword not in _BOUNDS_ON_NUMBERS:  # it limits a count
        return max(bound + direction, 0)
    moved = bound + direction * max(node.keywords.get("multipleOf", 1), 1)
    return ABSENT if moved == bound else moved  # a float too large to tell from its neighbour
