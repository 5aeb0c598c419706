"""The questions that fill in one answer."""

import math
from collections.abc import Awaitable, Callable, Sequence
from itertools import islice
from typing import Any

from returnkit.asking.interview.dialogue import Dialogue, Entry, OnEnter, Option
from returnkit.asking.interview.form import Form
from returnkit.problems import Problem, headline
from returnkit.schema import json_types
from returnkit.schema.schema import Schema
from returnkit.schema.view import Union, View
from returnkit.text import field_name, quote
from returnkit.validation.faults import Fault
from returnkit.validation.messages import statement
from returnkit.values import ABSENT, Steps, follow_pointer, get
from returnkit.wording.describe import describe

_CONTAINERS = {"object", "array"}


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

    async def run(self, check: Callable[[Any], Awaitable[Sequence[Problem]]]) -> Any:
        """The answer. Where no question can make it valid, it is left for the caller's check to fail."""
        form, states = self._form, []
        await self._fill((), is_required=True)
        if form.value is ABSENT:
            return None
        # Some rules only the whole answer can break, such as "no item twice".
        while (state := (self._dialogue.entries, form.value)) not in states:
            states.append(state)
            if fault := form.first_fault(self._schema.root_view, form.value, ()):
                await self._correct(fault)
            elif problem := _first_error(await check(form.value)):
                self._dialogue.say("\n" + headline(problem))
                await self._fill(follow_pointer(form.value, problem.pointer or "") or (), is_required=True)
        return form.value

    async def _correct(self, fault: Fault) -> None:
        if fault.is_missing:
            await self._fill((*fault.steps, fault.constraint), is_required=True)
        elif fault.steps and (fault.is_forbidden or fault.at_key):
            self._dialogue.say(f"\n{self._complaint(fault)}\nIt is left out.")
            self._form.answer(fault.steps, ABSENT)
        else:
            self._dialogue.say(f"\n{self._complaint(fault)}")
            await self._fill(fault.steps, is_required=True)

    def _complaint(self, fault: Fault) -> str:
        return statement(self._schema, fault, root="the answer")

    async def _fill(self, steps: Steps, *, is_required: bool) -> bool:
        """Ask for the value at `steps`, and return whether one was given."""
        self._form.reopen(steps)
        view = self._form.rules(steps).applying
        if len(steps) > _DEEPEST or view.is_forbidden:
            value = ABSENT
        elif _is_container(view):
            self._show_question(steps, view)
            value = await self._container(steps, view, is_required)
        elif (value := self._only_value(view)) is ABSENT or not (is_required and steps):
            self._show_question(steps, view)
            value = await self._scalar(steps, view, is_required)
        self._form.answer(steps, value)
        return value is not ABSENT

    def _show_question(self, steps: Steps, view: View) -> None:
        """A field's description is its question. For the whole answer, the prompt was."""
        if steps:
            asked = _question(view, str(steps[-1]))
            self._dialogue.say(f"\n{field_name(steps)}" + (f": {asked}" if asked else ""))

    def _entry(self, view: View) -> Entry:
        entry = _entry_for(view)
        options = [option for option in entry.options if self._form.accepts(view, option.value)]
        return Entry(options, entry.types)

    def _only_value(self, view: View) -> Any:
        """The only value that there can be, or else `ABSENT`."""
        entry = self._entry(view)
        if not entry.options and list(entry.types) == ["null"]:
            return None
        return entry.options[0].value if len(entry.options) == 1 and not entry.types else ABSENT

    async def _scalar(self, steps: Steps, view: View, is_required: bool) -> Any:
        def objection(value: Any) -> str | None:
            fault = self._form.first_fault(view, value, steps)
            return self._complaint(fault) if fault else None

        entry, on_enter = self._entry(view), None
        if not is_required:
            on_enter = OnEnter(ABSENT, "to end the list" if isinstance(steps[-1], int) else "to skip")
        elif "null" in entry.types:
            on_enter = OnEnter(None, "for none")
        return await self._dialogue.read(entry, objection, on_enter)

    async def _container(self, steps: Steps, view: View, is_required: bool) -> Any:
        if _likely_types(view) == ["array"] and not _open_union(view):
            return await self._items(steps, view, is_required)
        if not is_required and not await self._dialogue.confirm(f"Add {field_name(steps)}?"):
            return ABSENT
        while union := _open_union(view):
            branches = _possible_branches(union)
            # Whoever has just said yes does not mean null.
            branches = [one for one in branches if is_required or one.types != {"null"}] or branches
            index = await self._dialogue.choose([_branch_label(union, one) for one in branches])
            self._form.choose(steps, *branches[index].starts)
            view = self._form.rules(steps).applying
        if not _is_container(view):
            value = self._only_value(view)
            return await self._scalar(steps, view, is_required=True) if value is ABSENT else value
        types = [name for name in _likely_types(view) if is_required or name != "null"]
        kind = types[await self._dialogue.choose([Option(_TYPE_NAMES.get(name, name)) for name in types])]
        if kind == "object":
            return await self._fields(steps)
        if kind == "array":
            return await self._items(steps, view, is_required=True)
        return None if kind == "null" else await self._dialogue.read(Entry(types=[kind]))

    async def _fields(self, steps: Steps) -> Any:
        form = self._form
        form.begin(steps, {})
        while field := form.next_field(steps):
            await self._fill((*steps, field.name), is_required=field.is_required)
        if _takes_any_names(form.rules(steps).applying):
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

    async def _items(self, steps: Steps, view: View, is_required: bool) -> Any:
        least = max(view.all("minItems"), default=0)
        most = min(view.all("maxItems"), default=math.inf)
        self._form.begin(steps, [])
        length = 0
        while length < most:
            # An optional list may be left out whole, but once begun it needs all its items.
            is_needed = length < least and (is_required or length > 0)
            if not await self._fill((*steps, length), is_required=is_needed):
                break
            length += 1
        return get(self._form.value, steps) if length or is_required else ABSENT


def _likely_types(view: View) -> list[str]:
    """The declared types; or else the one that the keywords suggest; or else none."""
    if view.declared_types is not None:
        return view.declared_types
    suggested = (
        name for name in ("object", "array", "number") if view.all(*json_types.KEYWORDS_OF_TYPE[name])
    )
    return list(islice(suggested, 1))


def _open_union(view: View) -> Union | None:
    """The first union of which no branch has been chosen yet."""
    unchosen = (union for union in view.unions if set(union.nodes).isdisjoint(view.nodes))
    return next(filter(_possible_branches, unchosen), None)


def _possible_branches(union: Union | None) -> list[View]:
    return [branch for branch in union.branches if not branch.is_forbidden] if union else []


def _is_container(view: View) -> bool:
    """Whether the value may be an object or a list that is put together from several answers."""
    if view.values:
        return False
    if types := _likely_types(view):
        return not _CONTAINERS.isdisjoint(types)
    return any(_is_container(view.plus(*one.starts)) for one in _possible_branches(_open_union(view)))


def _entry_for(view: View) -> Entry:
    """How to type a value that is not a container."""
    if view.values:
        return Entry([Option(value) for value in view.values])
    options: list[Option] = []
    types: list[str] = []
    for branch in _possible_branches(_open_union(view)):
        inner = _entry_for(view.plus(*branch.starts))
        note = (_text(branch, "description") or _text(branch, "title")) if len(inner.options) == 1 else ""
        options += (Option(option.value, option.note or note) for option in inner.options)
        types += inner.types
    if not options and not types:
        types = _likely_types(view) or ["string"]
    return Entry(options, list(dict.fromkeys(types)))


def _branch_label(union: Union, branch: View) -> Option:
    """What to call one branch: by its tag, else by any constant field, its title or its description."""
    constants = branch.constants
    tag = constants.get(union.tag or next(iter(constants), ()))
    name = tag or _text(branch, "title") or describe(branch)
    return Option(None if name == "null" else name, _text(branch, "description"))


def _takes_any_names(view: View) -> bool:
    """Whether an object is a map, whose keys the writer chooses."""
    others = view.all("additionalProperties")
    if any(isinstance(other, dict) for other in others) or view.all("patternProperties"):
        return True
    return False not in others and not view.all("properties", "required")


def _question(view: View, name: str) -> str:
    """A field's description, or else a title that says more than its name."""
    title = _text(view, "title")
    is_the_name = title.lower().split() == name.lower().replace("_", " ").replace("-", " ").split()
    return _text(view, "description") or ("" if is_the_name else title)


def _text(view: View, keyword: str) -> str:
    return " ".join(view.first(keyword, "").split())


def _first_error(problems: Sequence[Problem]) -> Problem | None:
    return next((problem for problem in problems if problem.level == "error"), None)
