"""Follows reads from values and changes to them: subscripts, attributes, `get` and iteration."""

import ast

from returnkit.wording.paths import ANY_FIELD, ANY_ITEM
from returnkit.workflow.check.conditions import members_of, truth
from returnkit.workflow.check.flow import Flow
from returnkit.workflow.check.logic import Fact, Opaque, Place, all_of, choose
from returnkit.workflow.check.reads import Reads
from returnkit.workflow.check.symbols import (
    Collection,
    Constant,
    Either,
    Members,
    Symbol,
    Unknown,
    about_all,
    either,
    is_prose,
    leaves,
    literal,
    map_leaves,
)


class Access:
    def __init__(self, flow: Flow, reads: Reads) -> None:
        self._flow = flow
        self._reads = reads

    def subscript(self, holder: Symbol, key: Symbol, node: ast.Subscript) -> Symbol:
        def read(one: Symbol) -> Symbol:
            if not self._reads.value(one, node.value):
                return Unknown(one.about)
            return self._flow.split(key, lambda name: self._subscript(one, name, node))

        return self._flow.split(holder, read)

    def _subscript(self, holder: Symbol, key: Symbol, node: ast.Subscript) -> Symbol:
        step = key.value if isinstance(key, Constant) else None
        if isinstance(node.slice, ast.Slice):
            if is_prose(holder):
                return Unknown(holder.about, is_prose=True)
            return self.some_of(holder, key)
        if isinstance(holder, Place):
            is_list = "array" in holder.result.outline.types(holder.steps)
            if isinstance(step, str):
                is_read = self._reads.field(holder, step, node.slice, node.value)
                return holder.at(step) if is_read else Unknown(holder.about)
            if (
                isinstance(step, int)
                and is_list
                and not self._reads.index(holder, step, node.slice, node.value)
            ):
                return Unknown(holder.about)
        found = self.member(holder, key)
        if isinstance(found, Place) and isinstance(holder, Place) and step is None:
            self._flow.assume(Fact(found, "present"))
        return found

    def member(self, holder: Symbol, key: Symbol) -> Symbol:
        """The value at a key or an index, which is taken to be there."""
        step = key.value if isinstance(key, Constant) else None
        if key.about:  # it may pick the item by what the item holds
            return self._flow.derive("member", holder, key)
        if isinstance(holder, Place):
            is_list = "array" in holder.result.outline.types(holder.steps)
            if isinstance(step, str) or (is_list and isinstance(step, int) and step >= 0):
                return holder.at(step)
            if any_member := _any_member(holder):
                return any_member
        elif isinstance(holder, Collection) and holder.entries is None and holder.is_uniform:
            self._flow.assume(holder.filled)
            return holder.element
        elif isinstance(holder, Collection) and holder.entries is not None and isinstance(key, Constant):
            if isinstance(step, int) and step < 0 and not holder.is_dict:
                step += len(holder.entries)
            if step in holder.entries:
                return holder.entries[step]
        found = self._flow.derive("member", holder, key)
        found.is_prose = isinstance(holder, Unknown) and holder.is_prose
        return found

    def get(self, holder: Symbol, key: Symbol, default: Symbol, node: ast.expr) -> Symbol:
        """Follow `holder.get(key, default)`."""
        if isinstance(key, Either):
            return self._flow.split(key, lambda one: self.get(holder, one, default, node))
        if isinstance(key, Constant) and isinstance(key.value, str) and isinstance(holder, Place):
            self._reads.lookup(holder, key.value, node)
            field = holder.at(key.value)
            if not holder.result.outline.declares(holder.steps, key.value):
                return either(Fact(field, "present"), Unknown(field.about), default)
            return field if default == Constant(None) else either(Fact(field, "present"), field, default)
        if isinstance(key, Constant) and isinstance(holder, Collection) and holder.entries is not None:
            return holder.entries.get(key.value, default)
        return self._flow.derive("get", holder, key, default)

    def attribute(self, holder: Symbol, name: str) -> Symbol:
        if isinstance(holder, Place) and (path := holder.result.outline.attribute(holder.steps, name)):
            return holder.at(*path)
        if isinstance(holder, Members) and name in holder.values:
            return Constant(holder.values[name])
        return self._flow.derive(name, holder)

    def items(self, symbol: Symbol, node: ast.expr | None = None) -> Collection:
        """What iterating over a value gives. With its node, this also checks that it is not None."""
        if node is not None:
            symbol = self._flow.split(
                symbol, lambda one: one if self._reads.value(one, node) else Unknown(one.about)
            )
        if isinstance(symbol, Either):
            then, otherwise = self.items(symbol.then), self.items(symbol.otherwise)
            element = either(symbol.test, then.element, otherwise.element)
            return Collection.each(element, choose(symbol.test, then.filled, otherwise.filled))
        if isinstance(symbol, Collection) and not symbol.is_dict:
            return symbol
        if (keys := members_of(symbol)) is not None:
            return Collection.of(keys)
        if isinstance(symbol, Place) and (item := _any_member(symbol)) and item.steps[-1] == ANY_ITEM:
            return Collection.each(item, Fact(symbol, "longer", 0))
        if isinstance(symbol, Collection):
            return Collection.each(self._flow.derive("key", symbol), symbol.filled)
        element = self._flow.derive("item", symbol)
        element.is_prose = isinstance(symbol, Unknown) and symbol.is_prose
        return Collection.each(element, truth(symbol))

    def values(self, holder: Symbol, *, with_keys: bool) -> Symbol:
        """Follow `holder.values()`, or `holder.items()`."""
        key = self._flow.derive("key", holder)
        if isinstance(holder, Collection) and holder.entries is not None:
            pairs = holder.entries.items()
            return Collection.of(Collection.of([Constant(k), one]) if with_keys else one for k, one in pairs)
        if isinstance(holder, Collection):
            element, filled = holder.element, holder.filled
        elif isinstance(holder, Place) and (field := _any_member(holder)):
            element, filled = field, all_of(Fact(holder, "true"), Fact(field, "present"))
        else:
            return key
        return Collection.each(Collection.of([key, element]) if with_keys else element, filled)

    def some_of(self, symbol: Symbol, picker: Symbol) -> Symbol:
        """A slice of a list."""
        if not isinstance(symbol, Place | Collection):
            return self._flow.derive("slice", symbol, picker)
        items = self.items(symbol)
        is_picked = Opaque(picker.about, (symbol, picker))
        return (
            self.copy(items)
            if items.entries
            else Collection.each(items.element, all_of(items.filled, is_picked))
        )

    def copy(self, items: Collection) -> Collection:
        """A new list with the same items, in any order."""
        copy = Collection.each(items.element, items.filled)
        copy.is_uniform, copy.known_at_start = items.is_uniform, self._flow.state.known
        return copy

    def change(self, holder: Symbol, operands: list[Symbol], node: ast.expr) -> None:
        """Follow a change to a value that is not understood any further."""
        about = about_all(operands).union(*(test.about for test in self._flow.tests))

        def change_one(one: Symbol) -> Symbol:
            if isinstance(one, Place):
                self._reads.change(one, node)
            elif isinstance(one, Collection):
                one.forget(about)
            elif isinstance(one, Unknown):
                self._flow.taint(one, about)
            return one

        self._flow.split(holder, change_one)

    def store(self, holder: Symbol, key: Symbol, value: Symbol, node: ast.expr) -> None:
        """Follow `holder[key] = value`. A later read of that field is no second fault."""
        self.change(holder, [key, value], node)
        name = literal(key)
        if (
            isinstance(holder, Place)
            and isinstance(name, str)
            and holder.result.outline.may_hold(holder.steps, name)
        ):
            self._flow.assume(Fact(holder.at(name), "present"))

    def append(self, holder: Collection, element: Symbol) -> None:
        holder.add(element, all_of(*self._flow.state.since(holder.known_at_start)))

    def hand_over(self, arguments: list[Symbol]) -> None:
        """Give up on the collections that code from elsewhere gets, since it may change them."""
        for leaf in (leaf for argument in arguments for leaf in leaves(argument)):
            if isinstance(leaf, Collection):
                leaf.forget(about_all(arguments))

    def unpack(self, symbol: Symbol, index: int) -> Symbol:
        """What one of several targets gets."""
        is_dict = any(isinstance(leaf, Collection) and leaf.is_dict for leaf in leaves(symbol))
        return (
            Unknown(symbol.about)
            if is_dict
            else map_leaves(symbol, lambda one: self.member(one, Constant(index)))
        )


def _any_member(place: Place) -> Place | None:
    """The place that stands for each item of a list, or for each field of a map."""
    outline = place.result.outline
    types = outline.types(place.steps) - {"null"}
    if not outline.is_uniform(place.steps) or types not in ({"array"}, {"object"}):
        return None
    return place.at(ANY_ITEM if types == {"array"} else ANY_FIELD)
