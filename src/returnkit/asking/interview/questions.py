"""The questions that fill in one answer."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from returnkit.asking.interview.dialogue import Dialogue, Entry, OnEnter, Option
from returnkit.asking.interview.form import Form
from returnkit.problems import Problem
from returnkit.schema.node import Node
from returnkit.schema.schema import Schema
from returnkit.text import field_name, quote
from returnkit.validation.faults import Fault
from returnkit.validation.messages import statement
from returnkit.values import ABSENT, Steps, follow_pointer, get
from returnkit.wording.describe import allowed_values, describe

# Merged:
# What kind of value some subschemas ask for, as far as it decides how to ask.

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


_DEEPEST = 32  # a schema may require an object inside itself
_TYPE_NAMES = {
    "object": "fields",
    "array": "a list",
    "string": "text",
    "boolean": "yes or no",
    "null": "none",
}


class Interview:
    """`schema` is a bundle, so that every draft looks alike."""

    def __init__(self, schema: Schema, dialogue: Dialogue) -> None:
        self._schema = schema
        self._dialogue = dialogue
        self._form = Form(schema)

    async def run(self, check: Callable[[Any], Sequence[Problem]]) -> Any:
        """The answer. Where no question can make it valid, it is left for the caller's check to fail."""
        form, states = self._form, []
        await self._fill((), is_required=True)
        if form.value is ABSENT:
            return None
        # Some rules only the whole answer can break, such as "no item twice".
        while (state := (self._dialogue.entries, form.value)) not in states:
            states.append(state)
            if fault := form.first_fault([self._schema.root], form.value, ()):
                await self._mend(fault)
            elif problem := next((one for one in check(form.value) if one.level == "error"), None):
                self._dialogue.say("\n" + problem.message.partition("\n")[0])
                await self._fill(follow_pointer(form.value, problem.pointer or "") or (), is_required=True)
        return form.value

    async def _mend(self, fault: Fault) -> None:
        if fault.is_missing:
            await self._fill((*fault.steps, fault.constraint), is_required=True)
        elif fault.steps and (fault.is_forbidden or fault.at_key):
            self._dialogue.say(f"\n{self._complaint(fault)}\nIt is left out.")
            self._form.settle(fault.steps, ABSENT)
        else:
            self._dialogue.say(f"\n{self._complaint(fault)}")
            await self._fill(fault.steps, is_required=True)

    def _complaint(self, fault: Fault) -> str:
        text = statement(self._schema, fault)
        return text if fault.steps else text.replace("the document", "the answer", 1)

    async def _fill(self, steps: Steps, *, is_required: bool) -> bool:
        """Ask for the value at `steps`, and tell whether one was given."""
        self._form.reopen(steps)
        nodes = self._form.rules(steps).applying
        if len(steps) > _DEEPEST or any(node.value is False for node in nodes):
            value = ABSENT
        elif is_container(self._schema, nodes):
            self._pose(steps, nodes)
            value = await self._container(steps, nodes, is_required)
        elif (value := self._foregone(nodes)) is ABSENT or not (is_required and steps):
            self._pose(steps, nodes)
            value = await self._scalar(steps, nodes, is_required)
        self._form.settle(steps, value)
        return value is not ABSENT

    def _pose(self, steps: Steps, nodes: Sequence[Node]) -> None:
        """A field's description is its question. For the whole answer, the prompt was."""
        if steps:
            asked = question(nodes, str(steps[-1]))
            self._dialogue.say(f"\n{field_name(steps)}" + (f": {asked}" if asked else ""))

    def _entry(self, nodes: Sequence[Node]) -> Entry:
        entry = entry_for(self._schema, nodes)
        options = [option for option in entry.options if self._form.accepts(nodes, option.value)]
        return Entry(options, entry.types)

    def _foregone(self, nodes: Sequence[Node]) -> Any:
        """The only value that there can be, or else `ABSENT`."""
        entry = self._entry(nodes)
        if not entry.options and list(entry.types) == ["null"]:
            return None
        return entry.options[0].value if len(entry.options) == 1 and not entry.types else ABSENT

    async def _scalar(self, steps: Steps, nodes: Sequence[Node], is_required: bool) -> Any:
        def objection(value: Any) -> str | None:
            fault = self._form.first_fault(nodes, value, steps)
            return self._complaint(fault) if fault else None

        entry, on_enter = self._entry(nodes), None
        if not is_required:
            on_enter = OnEnter(ABSENT, "to end the list" if isinstance(steps[-1], int) else "to skip")
        elif "null" in entry.types:
            on_enter = OnEnter(None, "for none")
        return await self._dialogue.read(entry, objection, on_enter)

    async def _container(self, steps: Steps, nodes: Sequence[Node], is_required: bool) -> Any:
        if types_of(nodes) == ["array"] and not open_union(nodes):
            return await self._items(steps, nodes, is_required)
        if not is_required and not await self._dialogue.confirm(f"Add {field_name(steps)}?"):
            return ABSENT
        while branches := open_union(nodes):
            # Whoever has just said yes does not mean null.
            branches = [b for b in branches if is_required or types_of([b]) != ["null"]] or branches
            index = await self._dialogue.choose([branch_label(self._schema, b) for b in branches])
            self._form.choose(steps, branches[index])
            nodes = self._form.rules(steps).applying
        if not is_container(self._schema, nodes):
            value = self._foregone(nodes)
            return await self._scalar(steps, nodes, is_required=True) if value is ABSENT else value
        types = [name for name in types_of(nodes) if is_required or name != "null"]
        kind = types[await self._dialogue.choose([Option(_TYPE_NAMES.get(name, name)) for name in types])]
        if kind == "object":
            return await self._fields(steps)
        if kind == "array":
            return await self._items(steps, nodes, is_required=True)
        return None if kind == "null" else await self._dialogue.read(Entry(types=[kind]))

    async def _fields(self, steps: Steps) -> Any:
        form = self._form
        form.begin(steps, {})
        while field := form.next_field(steps):
            await self._fill((*steps, field.name), is_required=field.is_required)
        if takes_any_names(form.rules(steps).applying):
            while (name := await self._new_name(steps)) is not None:
                await self._fill((*steps, name), is_required=True)
        return get(form.value, steps)

    async def _new_name(self, steps: Steps) -> Any:
        def objection(name: str) -> str | None:
            if name in get(self._form.value, steps):
                return f"There is already an entry {quote(name)}."
            if not self._form.allows_name(steps, name):
                return f"An entry cannot be called {quote(name)}."
            return None

        self._dialogue.say("\nThe name of an entry" + (f" in {field_name(steps)}" if steps else ""))
        return await self._dialogue.read(Entry(types=["string"]), objection, OnEnter(None, "to end"))

    async def _items(self, steps: Steps, nodes: Sequence[Node], is_required: bool) -> Any:
        least = max(node.keywords.get("minItems", 0) for node in nodes)
        most = min(node.keywords.get("maxItems", math.inf) for node in nodes)
        self._form.begin(steps, [])
        length = 0
        while length < most:
            # An optional list may be left out whole, but once begun it needs all its items.
            is_needed = length < least and (is_required or length > 0)
            if not await self._fill((*steps, length), is_required=is_needed):
                break
            length += 1
        return get(self._form.value, steps) if length or is_required else ABSENT
