"""One schema file, and the subschemas in it."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from returnkit.problems import Level, Problem
from returnkit.reading.document import Document
from returnkit.schema import uris
from returnkit.schema.keywords import (
    EXCLUSIVE_BOUNDS,
    HOLD_A_MAP,
    HOLD_SUBSCHEMAS,
    KNOWN_TO_DRAFT,
    LATER_FORMATS,
    Draft,
    draft_named,
    is_well_formed,
)
from returnkit.values import Steps, follow_pointer, members, to_pointer, value_at

_BESIDE_AN_OLD_REF = frozenset({"$ref", "title", "description"})


class Node:
    """A subschema at its place in a file. It may be malformed: nothing here assumes a metaschema check.

    `keywords`, `under` and `subschemas` give it as it is written. `rules`, `rule_child` and `rule_children`
    give what it means, the same way for every draft.
    """

    __slots__ = ("_children", "_hash", "_rules", "_under", "base", "file", "keywords", "steps", "value")

    def __init__(self, file: "SchemaFile", steps: Steps, value: Any, base: str) -> None:
        self.file = file
        self.steps = steps
        self.value = value
        self.base = base
        """The URI that references in it resolve against."""
        self.keywords: dict[str, Any] = value if isinstance(value, dict) else {}
        """For `true` and `false` there are none."""
        self._hash = hash((file, steps))
        self._children: dict[Steps, Node] = {}
        self._under: dict[str, dict[Any, Node]] = {}
        self._rules: dict[str, Any] | None = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and self.file is other.file and self.steps == other.steps

    def __hash__(self) -> int:
        return self._hash

    def __repr__(self) -> str:
        return f"<Node {self.file.name}#{to_pointer(self.steps)}>"

    @property
    def id(self) -> str | None:
        """Its `$id` as written, which draft-04 calls `id`."""
        declared = self.keywords.get(self.file.id_keyword)
        return declared if isinstance(declared, str) else None

    @property
    def line(self) -> int:
        return self.file.document.line(self.steps)

    @property
    def rules(self) -> dict[str, Any]:
        """Its keywords as draft 2020-12 spells them.

        Left out are identifiers, definitions, malformed keywords, and all that its own draft ignores.
        """
        if self._rules is None:
            self._rules = dict(_modern_keywords(self))
        return self._rules

    def written_as(self, rule: str) -> str:
        """The keyword that the file uses for one of the `rules`."""
        if rule in ("prefixItems", "items") and isinstance(self.keywords.get("items"), list):
            return "items" if rule == "prefixItems" else "additionalItems"
        return (
            "dependencies" if rule.startswith("dependent") and self.file.draft.startswith("draft") else rule
        )

    def rule_child(self, rule: str) -> "Node | None":
        """The subschema of a rule that holds one, such as `items`. None if it has no such rule."""
        return self.child(self.written_as(rule)) if rule in self.rules else None

    def rule_children(self, rule: str) -> dict[Any, "Node"]:
        """The subschemas of a rule that holds a map or a list of them, by name or index."""
        return self.under(self.written_as(rule)) if rule in self.rules else {}

    @property
    def listed_values(self) -> list[Any] | None:
        """What its `const` or else its `enum` allows. None if it has neither."""
        return [self.rules["const"]] if "const" in self.rules else self.rules.get("enum")

    @property
    def only_requires(self) -> bool:
        """Whether it asks for nothing but that its `required` fields are there."""
        has_only_stubs = all(field in (True, {}) for field in self.rules.get("properties", {}).values())
        return has_only_stubs and self.keywords.keys() <= {"required", "type", "properties"}

    def negated(self) -> list["Node"]:
        """Each subschema that its `not` rules out. Of a bare `anyOf`, that is every branch."""
        if "not" not in self.rules:
            return []
        whole = self.child("not")
        return list(whole.under("anyOf").values()) if whole.keywords.keys() == {"anyOf"} else [whole]

    def child(self, *steps: str | int) -> "Node":
        if steps not in self._children:
            value = value_at(self.value, steps)
            base = self.file.base_of(value, self.base)
            self._children[steps] = Node(self.file, self.steps + steps, value, base)
        return self._children[steps]

    def under(self, keyword: str) -> dict[Any, "Node"]:
        """The subschemas in a keyword's map or list, by name or index. Empty if it is absent. Do not change it."""
        if keyword not in self.keywords:
            return {}
        if keyword not in self._under:
            held = (step for step, value in members(self.keywords[keyword]) if isinstance(value, dict | bool))
            self._under[keyword] = {step: self.child(keyword, step) for step in held}
        return self._under[keyword]

    def subschemas(self) -> Iterator[tuple[str, "Node"]]:
        """Each subschema directly inside this one, with the keyword that holds it."""
        for keyword, value in self.keywords.items():
            if keyword in HOLD_A_MAP or (keyword in HOLD_SUBSCHEMAS and isinstance(value, list)):
                yield from ((keyword, node) for node in self.under(keyword).values())
            elif keyword in HOLD_SUBSCHEMAS and isinstance(value, dict | bool):
                yield keyword, self.child(keyword)

    def walk(self) -> Iterator["Node"]:
        """This subschema and all inside it. References are not followed."""
        yield self
        for _, node in self.subschemas():
            yield from node.walk()

    def problem(
        self, code: str, message: str, *steps: str | int, level: Level = "error", at_key: bool = False
    ) -> Problem:
        """A problem at this subschema, or at `steps` below it."""
        return self.file.document.problem(code, message, self.steps + steps, level=level, at_key=at_key)


class SchemaFile:
    def __init__(self, document: Document, location: str, path: str | None) -> None:
        self.document = document
        self.location = location
        """The URI that stands for the file's place in its folder."""
        self.path = path
        """None for a schema that was given as a value."""
        value = document.value
        declared = value.get("$schema") if isinstance(value, dict) else None
        self.draft: Draft = (draft_named(declared) if isinstance(declared, str) else None) or "2020-12"
        self.id_keyword = "id" if self.draft == "draft-04" else "$id"
        self.root = Node(self, (), value, self.base_of(value, location))
        self.resources: dict[str, Node] = {self.root.base: self.root}
        self.anchors: dict[tuple[str, str], Node] = {}
        for node in self.root.walk():
            self.resources.setdefault(node.base, node)
            for anchor in self._anchors_of(node):
                self.anchors.setdefault((node.base, anchor), node)

    @property
    def name(self) -> str:
        return self.document.block.source.name

    def __repr__(self) -> str:
        return f"<SchemaFile {self.name}>"

    def ignores_siblings_of_ref(self, schema: dict[str, Any]) -> bool:
        return "$ref" in schema and self.draft.startswith("draft")

    def base_of(self, schema: Any, outer: str) -> str:
        if not isinstance(schema, dict) or not isinstance(schema.get(self.id_keyword), str):
            return outer
        if self.ignores_siblings_of_ref(schema) and schema is not self.document.value:
            return outer
        try:
            return uris.join(outer, uris.split_fragment(schema[self.id_keyword])[0])
        except ValueError:  # the metaschema check reports it
            return outer

    def locate(self, resource: Node, fragment: str) -> Node | None:
        """The subschema that an anchor or a pointer names within one of this file's resources."""
        fragment = unquote(fragment)
        if fragment and not fragment.startswith("/"):
            return self.anchors.get((resource.base, fragment))
        steps = follow_pointer(resource.value, fragment)
        if steps is None:
            return None
        for step in steps:
            resource = resource.child(step)
        return resource

    def _anchors_of(self, node: Node) -> Iterator[str]:
        if self.draft.startswith("draft"):
            names = [uris.split_fragment(node.id or "")[1]]
        else:
            names = [node.keywords.get("$anchor", ""), node.keywords.get("$dynamicAnchor", "")]
        return (name for name in names if name and isinstance(name, str))


def _modern_keywords(node: Node) -> Iterator[tuple[str, Any]]:
    keywords, draft = node.keywords, node.file.draft
    known = _BESIDE_AN_OLD_REF if node.file.ignores_siblings_of_ref(keywords) else KNOWN_TO_DRAFT[draft]
    is_old_tuple = isinstance(keywords.get("items"), list)
    for keyword, value in keywords.items():
        if keyword not in known or not is_well_formed(keyword, value):
            continue
        if (
            draft == "draft-04"
            and keyword in EXCLUSIVE_BOUNDS
            and keywords.get(EXCLUSIVE_BOUNDS[keyword]) is True
        ):
            yield EXCLUSIVE_BOUNDS[keyword], value
        elif keyword == "items" and is_old_tuple:
            if value and "prefixItems" not in known:
                yield "prefixItems", value
        elif keyword == "additionalItems":
            if is_old_tuple:
                yield "items", value
        elif keyword == "dependencies" and draft.startswith("draft"):
            if lists := {name: needs for name, needs in value.items() if isinstance(needs, list)}:
                yield "dependentRequired", lists
            if schemas := {name: needs for name, needs in value.items() if name not in lists}:
                yield "dependentSchemas", schemas
        elif keyword != "format" or value not in LATER_FORMATS.get(draft, ()):
            yield keyword, value
