"""Which fields some subschemas require, forbid or look at."""

from collections.abc import Collection, Iterator, Sequence

from returnkit.pointers import Steps
from returnkit.registry.keywords import SAME_VALUE
from returnkit.registry.schema import Schema
from returnkit.registry.schema_file import Node


def required_names(nodes: Sequence[Node], present: Collection[str] = ()) -> set[str]:
    names = set()
    for node in nodes:
        names.update(node.keywords.get("required", ()))
        for trigger, needs in node.keywords.get("dependentRequired", {}).items():
            if trigger in present:
                names.update(needs)
    return names


def forbidden_names(nodes: Sequence[Node], present: Collection[str] = ()) -> set[str]:
    """The fields that may not be added to those that are `present`."""
    names: set[str] = set()
    for node in nodes:
        names.update(name for name, child in node.under("properties").items() if child.value is False)
        for negated in node.negated():
            absent = [name for name in negated.keywords.get("required", ()) if name not in present]
            if len(absent) == 1 and negated.only_requires:
                names.update(absent)
    return names


def mentioned_names(nodes: Sequence[Node]) -> set[str]:
    declared = {name for node in nodes for name in node.keywords.get("properties", ())}
    return declared | required_names(nodes) | forbidden_names(nodes)


def looked_at(schema: Schema, test: Node, seen: frozenset[Node] = frozenset()) -> Iterator[Steps]:
    """The innermost places whose values decide a condition."""
    if test in seen:
        return
    fields = test.under("properties")
    for name in dict.fromkeys([*test.keywords.get("required", ()), *fields]):
        inner = list(looked_at(schema, fields[name], seen | {test})) if name in fields else []
        yield from ((name, *place) for place in inner or [()])
    parts = [child for keyword, child in test.subschemas() if keyword in SAME_VALUE]
    for part in filter(None, [schema.target(test), *parts]):
        yield from looked_at(schema, part, seen | {test})
