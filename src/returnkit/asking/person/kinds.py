"""What kind of value some subschemas ask for, as far as it decides how to ask."""

from collections.abc import Sequence
from typing import Any

from returnkit.asking.person.entries import Entry, Option
from returnkit.registry.schema import Schema
from returnkit.registry.schema_file import Node
from returnkit.validation.describing import allowed_values, describe

_SIGNS = {
    "object": {"properties", "required", "additionalProperties", "patternProperties"},
    "array": {"items", "prefixItems", "minItems", "contains"},
    "number": {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"},
}
_CONTAINERS = {"object", "array"}


def types_of(nodes: Sequence[Node]) -> list[str]:
    """The types that all of `nodes` allow; or else the one that their keywords suggest; or else none."""
    declared = [_as_list(node.value["type"]) for node in nodes if "type" in node.keywords]
    if not declared:
        keywords = {keyword for node in nodes for keyword in node.keywords}
        return next(([name] for name, signs in _SIGNS.items() if signs & keywords), [])
    allowing = [{*names, "integer"} if "number" in names else set(names) for names in declared]
    named = dict.fromkeys(name for names in declared for name in names)
    return [name for name in named if all(name in allowed for allowed in allowing)]


def open_union(nodes: Sequence[Node]) -> list[Node]:
    """The branches of the first union of which none is among `nodes` yet."""
    for node in nodes:
        for keyword in ("oneOf", "anyOf"):
            branches = [branch for branch in node.under(keyword).values() if branch.value is not False]
            if branches and not any(branch in nodes for branch in branches):
                return branches
    return []


def is_container(schema: Schema, nodes: Sequence[Node]) -> bool:
    """Whether the value may be an object or a list that is put together from several answers."""
    if allowed_values(schema, *nodes):
        return False
    if types := types_of(nodes):
        return not _CONTAINERS.isdisjoint(types)
    return any(is_container(schema, [*nodes, *schema.always_applied(branch)]) for branch in open_union(nodes))


def entry_for(schema: Schema, nodes: Sequence[Node]) -> Entry:
    """How to type a value that is no container."""
    if values := allowed_values(schema, *nodes):
        return Entry([Option(value) for value in values])
    options: list[Option] = []
    types: list[str] = []
    for branch in open_union(nodes):
        inner = entry_for(schema, [*nodes, *schema.always_applied(branch)])
        note = _wording([branch]) if len(inner.options) == 1 else ""
        options += (Option(option.value, option.note or note) for option in inner.options)
        types += inner.types
    if not options and not types:
        types = types_of(nodes) or ["string"]
    return Entry(options, list(dict.fromkeys(types)))


def branch_label(schema: Schema, branch: Node) -> Option:
    """What to call one branch of a union: by the value that it fixes for a field, if it has one."""
    nodes = schema.always_applied(branch)
    allowed = (allowed_values(schema, *field) for field in schema.fields(branch).values())
    tag = next((values[0] for values in allowed if len(values) == 1), None)
    name = tag or annotation(nodes, "title") or describe(schema, branch)
    return Option(None if name == "null" else name, annotation(nodes, "description"))


def takes_any_names(nodes: Sequence[Node]) -> bool:
    """Whether an object is a map, whose names are the writer's to give."""
    given = {keyword: value for node in nodes for keyword, value in node.keywords.items()}
    others = given.get("additionalProperties")
    if isinstance(others, dict) or "patternProperties" in given:
        return True
    return others is not False and given.keys().isdisjoint({"properties", "required"})


def question(nodes: Sequence[Node], name: str) -> str:
    """A field's description, or else a title that says more than its name."""
    title = annotation(nodes, "title")
    is_the_name = title.lower().split() == name.lower().replace("_", " ").replace("-", " ").split()
    return annotation(nodes, "description") or ("" if is_the_name else title)


def _wording(nodes: Sequence[Node]) -> str:
    return annotation(nodes, "description") or annotation(nodes, "title")


def annotation(nodes: Sequence[Node], keyword: str) -> str:
    return next((" ".join(node.value[keyword].split()) for node in nodes if node.keywords.get(keyword)), "")


def _as_list(types: Any) -> list[str]:
    return [types] if isinstance(types, str) else list(types)
