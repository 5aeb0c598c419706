"""Follows a script's expressions, other than calls."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import pairwise

from returnkit.values import ABSENT
from returnkit.workflow.check import conditions
from returnkit.workflow.check.access import Access
from returnkit.workflow.check.conditions import members_of, truth
from returnkit.workflow.check.flow import Flow
from returnkit.workflow.check.logic import EVERYTHING, NOTHING, Condition, Place, all_of, any_of, negate
from returnkit.workflow.check.names import Comprehension, Function
from returnkit.workflow.check.reads import Reads
from returnkit.workflow.check.script import Script
from returnkit.workflow.check.symbols import (
    NONE,
    Closure,
    Collection,
    Constant,
    Either,
    Failure,
    Members,
    Symbol,
    Unknown,
    about_all,
    awaited,
    is_scalar,
    leaves,
    literal,
    truth_value,
)

_MOST_REPEATS = 16  # how often loops, together, may make one piece of code be followed
_BASE_FUEL, _FUEL_FOR_A_NODE = 10_000, 4


class Expressions(ABC):
    def __init__(self, script: Script) -> None:
        self.script = script
        self.names = script.names
        self.flow = Flow()
        self.reads = Reads(script, self.flow)
        self.access = Access(self.flow, self.reads)
        self.fuel = _BASE_FUEL + _FUEL_FOR_A_NODE * len(self.names.nodes)
        """Once this is spent, no code is followed a second time, which keeps the work linear."""
        self._repeats = 1

    @abstractmethod
    def call(self, node: ast.Call) -> Symbol: ...

    def evaluate(self, node: ast.expr) -> Symbol:
        self.fuel -= 1
        match node:
            case ast.Constant():
                return Constant(node.value)
            case ast.Name():
                return self._load(node)
            case ast.Call():
                return self.call(node)
            case ast.Await():
                return awaited(self.evaluate(node.value))
            case ast.NamedExpr():
                self.assign(node.target, value := self.evaluate(node.value))
                return value
            case ast.Subscript() if self.names.qualified(node.value).endswith(".Literal"):
                return self._literal_type(node)
            case ast.Subscript():
                return self.access.subscript(self.evaluate(node.value), self.evaluate(node.slice), node)
            case ast.Attribute():
                return self.flow.split(self.evaluate(node.value), partial(self._attribute, node))
            case ast.Compare() | ast.UnaryOp(ast.Not()):
                return truth_value(self.test(node))
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
                return Constant(-number)
            case ast.BoolOp():
                return self._short_circuit(node.op, node.values)
            case ast.IfExp():
                then, otherwise = partial(self.evaluate, node.body), partial(self.evaluate, node.orelse)
                return self.flow.branch(self.test(node.test), then, otherwise)
            case ast.Lambda():
                return self.closure(node)
            case ast.List() | ast.Tuple() | ast.Set():
                return self.started(self.sequence(node.elts))
            case ast.Dict():
                return self._dict(node)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                return self._comprehension(node)
            case ast.FormattedValue():
                return self._formatted(node)
        parts = (self.evaluate(part) for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr))
        return self.flow.derive(type(getattr(node, "op", node)).__name__, *parts)

    def test(self, node: ast.expr) -> Condition:
        """The condition under which an expression is true."""
        match node:
            case ast.UnaryOp(ast.Not(), operand):
                return negate(self.test(operand))
            case ast.BoolOp(op, operands):
                return (
                    self._test_all(operands)
                    if isinstance(op, ast.And)
                    else negate(self._test_all(operands, negate))
                )
            case ast.Compare():
                operands = [node.left, *node.comparators]
                pairs = pairwise([(self.evaluate(operand), operand) for operand in operands])
                return all_of(
                    *(
                        self._compare(*left, how, *right)
                        for (left, right), how in zip(pairs, node.ops, strict=True)
                    )
                )
        return truth(self.evaluate(node))

    def _test_all(
        self, nodes: Sequence[ast.expr], convert: Callable[[Condition], Condition] = all_of
    ) -> Condition:
        """Follow each operand of `and` or `or` where those before it have not settled the outcome."""
        tests: list[Condition] = []

        def follow(node: ast.expr) -> Symbol:
            tests.append(convert(self.test(node)))
            return NONE

        for node in nodes:
            self.flow.branch(all_of(*tests), partial(follow, node), lambda: NONE)
        return all_of(*tests)

    def assign(self, target: ast.expr, symbol: Symbol) -> None:
        match target:
            case ast.Name():
                self.flow.bind(self.names.variable(target, target.id), symbol)
                if self.flow.loops and len(self.names.bindings[self.names.variable(target, target.id)]) > 1:
                    self.reads.assigned_in_loops |= {
                        one.value for one in leaves(symbol) if isinstance(one, Constant)
                    }
            case ast.Tuple(elts=targets) | ast.List(elts=targets):
                is_counted = True
                for index, one in enumerate(targets):
                    is_counted = is_counted and not isinstance(one, ast.Starred)
                    self.assign(
                        one, self.access.unpack(symbol, index) if is_counted else Unknown(symbol.about)
                    )
            case ast.Starred():
                self.assign(target.value, symbol)
            case ast.Subscript():
                self.access.store(self.evaluate(target.value), self.evaluate(target.slice), symbol, target)
            case ast.Attribute():
                self.access.change(self.evaluate(target.value), [symbol], target)

    def closure(self, node: Function) -> Closure:
        positional = [*node.args.posonlyargs, *node.args.args]
        pairs = [
            *zip(reversed(positional), reversed(node.args.defaults), strict=False),
            *zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True),
        ]
        defaults = {parameter.arg: self.evaluate(default) for parameter, default in pairs if default}
        return Closure(node, defaults, NOTHING if self.names.scopes[node] is self.names.tree else EVERYTHING)

    def sequence(self, nodes: Sequence[ast.expr]) -> Collection:
        """The items of a display, or the positional arguments of a call."""
        parts = [
            self.access.items(self.evaluate(node.value), node.value)
            if isinstance(node, ast.Starred)
            else Collection.of([self.evaluate(node)])
            for node in nodes
        ]
        if all(part.entries is not None for part in parts):
            return Collection.of(item for part in parts for item in (part.entries or {}).values())
        if len(parts) == 1:
            return self.access.copy(parts[0])
        return Collection.each(Unknown(about_all(parts)), any_of(*(part.filled for part in parts)))

    def started(self, collection: Collection) -> Collection:
        collection.known_at_start = self.flow.state.known
        return collection

    @contextmanager
    def repeated(self, times: int) -> Iterator[bool]:
        """Whether the code inside may be followed that many times."""
        before = self._repeats
        is_allowed = times <= 1 or (self.fuel > 0 and before * times <= _MOST_REPEATS)
        self._repeats *= max(times, 1) if is_allowed else 1
        yield is_allowed
        self._repeats = before

    def for_each(self, items: Collection, follow: Callable[[Symbol], Symbol]) -> Collection:
        """Follow code for each item if they are few and known, or else once for the one that stands for all."""
        with self.repeated(len(items.entries or ())) as is_allowed:
            if items.entries is not None and is_allowed:
                return self.started(items.map(follow))
        found = self.started(Collection({}, is_dict=items.is_dict))
        self.flow.branch(items.filled, lambda: self._collect(found, follow(items.element)), lambda: NONE)
        found.is_uniform = items.is_uniform
        return found

    def _collect(self, found: Collection, element: Symbol) -> Symbol:
        self.access.append(found, element)
        return NONE

    def _load(self, node: ast.Name) -> Symbol:
        variable = self.names.variable(node, node.id)
        if variable in self.flow.state.variables and variable not in self.names.shared:
            return self.flow.state.variables[variable]
        if variable.scope is not self.names.tree or variable in self.names.shared:
            return Unknown(EVERYTHING)
        return self.flow.derive(variable)

    def _attribute(self, node: ast.Attribute, holder: Symbol) -> Symbol:
        if isinstance(holder, Failure) or not self.reads.value(holder, node.value):
            return Unknown(holder.about)
        found = self.access.attribute(holder, node.attr)
        if isinstance(holder, Place) and not isinstance(found, Place):
            if node.attr == "value" and holder.result.is_member:
                return holder
            self.reads.attribute(holder, node.attr, node, node.value)
        return found

    def _formatted(self, node: ast.FormattedValue) -> Symbol:
        symbol = self.evaluate(node.value)
        if isinstance(symbol, Place) and node.conversion != ord("r"):  # a repr is meant to show None
            self.reads.shown(symbol, node.value)
        return self.flow.derive(
            "format", symbol, self.evaluate(node.format_spec) if node.format_spec else NONE
        )

    def _literal_type(self, node: ast.Subscript) -> Symbol:
        values = literal(
            self.sequence(node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice])
        )
        is_known = values is not ABSENT and all(map(is_scalar, values))
        return Members({repr(value): value for value in values}) if is_known else Unknown()

    def _short_circuit(self, how: ast.boolop, nodes: Sequence[ast.expr]) -> Symbol:
        first = self.evaluate(nodes[0])
        if len(nodes) == 1:
            return first
        is_and, truths = isinstance(how, ast.And), [truth(first)]

        def follow_rest() -> Symbol:
            truths.append(truth(rest := self._short_circuit(how, nodes[1:])))
            return rest

        value = self.flow.branch(truths[0] if is_and else negate(truths[0]), follow_rest, lambda: first)
        if isinstance(value, Either) and value is not first:
            value.truth = all_of(*truths) if is_and else any_of(*truths)
        return value

    def _compare(
        self, left: Symbol, left_node: ast.expr, how: ast.cmpop, right: Symbol, right_node: ast.expr
    ) -> Condition:
        if isinstance(how, ast.Eq | ast.NotEq | ast.Is | ast.IsNot):
            self._check_equal(left, right, right_node)
            self._check_equal(right, left, left_node)
        elif isinstance(how, ast.In | ast.NotIn):
            self._check_membership(left, left_node, right, right_node)
        return conditions.compare(left, how, right)

    def _check_equal(self, symbol: Symbol, other: Symbol, node: ast.expr) -> None:
        self.reads.comparison(symbol, [literal(leaf) for leaf in leaves(other)], node)

    def _check_membership(self, member: Symbol, node: ast.expr, container: Symbol, written: ast.expr) -> None:
        members = members_of(container)
        displayed = written.elts if isinstance(written, ast.Tuple | ast.List | ast.Set) else []
        if members is not None and len(displayed) == len(members):
            for one, place in zip(members, displayed, strict=True):
                self._check_equal(member, one, place)
        elif members is not None:  # a named collection may serve several schemas
            self.reads.comparison(member, [*map(literal, members)], written)
        else:
            element = self.access.items(container, written).element
            self._check_equal(element, member, node)
            if isinstance(key := literal(member), str):
                self.reads.lookup(container, key, node)

    def _dict(self, node: ast.Dict) -> Symbol:
        entries, parts, is_known = {}, [], True
        for key_node, value_node in zip(node.keys, node.values, strict=True):
            key = self.evaluate(key_node) if key_node else None
            parts += [key or NONE, value := self.evaluate(value_node)]
            if isinstance(key, Constant):
                entries[key.value] = value
            elif (
                key is None and isinstance(value, Collection) and value.is_dict and value.entries is not None
            ):
                entries |= value.entries
            else:
                is_known = False
        return Collection(entries, is_dict=True) if is_known else Unknown(about_all(parts))

    def _comprehension(self, node: Comprehension) -> Symbol:
        found = self.started(Collection({}, is_dict=isinstance(node, ast.DictComp)))

        def produce(clauses: list[ast.comprehension]) -> Symbol:
            if clauses:
                items = self.access.items(self.evaluate(clauses[0].iter), clauses[0].iter)
                produced = self.for_each(items, partial(take, clauses))
                found.is_uniform &= items.is_uniform
                return produced
            if isinstance(node, ast.DictComp):
                found.about |= self.evaluate(node.key).about
            element = self.evaluate(node.value if isinstance(node, ast.DictComp) else node.elt)
            self.access.append(found, element)
            return element

        def take(clauses: list[ast.comprehension], item: Symbol) -> Symbol:
            self.assign(clauses[0].target, item)
            return self.flow.branch(
                self._test_all(clauses[0].ifs), lambda: produce(clauses[1:]), lambda: NONE
            )

        in_order = produce(node.generators)
        is_plain = len(node.generators) == 1 and not node.generators[0].ifs and not found.is_dict
        return in_order if is_plain else found
