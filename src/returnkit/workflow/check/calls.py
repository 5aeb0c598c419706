"""Follows calls: those of the workflow, of the script's own functions, and of the library functions that matter."""

import ast
import sys
from abc import abstractmethod
from collections.abc import Sequence
from functools import partial
from types import MappingProxyType
from typing import NamedTuple

from returnkit.asking.choices import ambiguity_warning
from returnkit.values import ABSENT
from returnkit.workflow.check.conditions import is_instance, truth
from returnkit.workflow.check.expressions import Expressions
from returnkit.workflow.check.logic import EVERYTHING, TRUE, Opaque, Place, Result, all_of
from returnkit.workflow.check.names import AGENT, PARALLEL, PIPELINE, RUNNERS, STEP, keyword_of
from returnkit.workflow.check.outline import Outline
from returnkit.workflow.check.script import Script
from returnkit.workflow.check.shapes import BadShapeError, Shapes
from returnkit.workflow.check.symbols import (
    NONE,
    Closure,
    Collection,
    Constant,
    Failure,
    Length,
    Members,
    Pending,
    Symbol,
    Unknown,
    about_all,
    awaited,
    either,
    is_prose,
    literal,
    map_leaves,
    pending,
    truth_value,
)

_SAME_AWAITABLE = tuple(f"asyncio.{name}" for name in ("create_task", "ensure_future", "wait_for", "shield"))
_NEVER_RETURN = ("exit", "quit", "sys.exit", "os._exit", "os.abort", "typing.assert_never")
_SEARCHES = ("search", "match", "fullmatch", "findall", "finditer", "split")
_LOADERS = (
    "json.loads",
    "orjson.loads",
    "ast.literal_eval",
    "yaml.safe_load",
    "yaml.load",
    "tomllib.loads",
    "eval",
)
_PARSERS = {f"re.{name}": 1 for name in _SEARCHES} | dict.fromkeys(_LOADERS, 0)
"""Each with the position of the text among its arguments."""
_TEXT_KEYWORDS = ("s", "string", "stream")
_PARSING_METHODS = (*_SEARCHES, "raw_decode", "model_validate_json", "validate_json")
_CHANGING_METHODS = frozenset({*dir(list), *dir(dict)} - {*dir(tuple), *dir(MappingProxyType), "fromkeys"})
_CHANGING_FUNCTIONS = ("random.shuffle", "heapq.heapify", "heapq.heappush", "heapq.heappop", "setattr")
_OUTPUT_METHODS = ("debug", "info", "warning", "write", "write_text", "put", "put_nowait", "add", "discard")


class Arguments(NamedTuple):
    node: ast.Call
    positional: Collection
    named: dict[str | None, Symbol]

    @property
    def listed(self) -> list[Symbol]:
        """The positional arguments. Empty if a `*` hides how many there are."""
        return list((self.positional.entries or {}).values())

    @property
    def symbols(self) -> list[Symbol]:
        return [*(self.listed or [self.positional]), *self.named.values()]

    def node_at(self, index: int) -> ast.expr:
        return self.node.args[index] if index < len(self.node.args) else self.node

    def text_at(self, index: int) -> Symbol:
        """The text that a parser is given, by position or by name."""
        by_name = (self.named[name] for name in _TEXT_KEYWORDS if name in self.named)
        return self.listed[index] if index < len(self.listed) else next(by_name, NONE)


class Calls(Expressions):
    def __init__(self, script: Script, shapes: Shapes) -> None:
        super().__init__(script)
        self.shapes = shapes
        self._has_own_registry = any(
            isinstance(node, ast.Call) and self.names.called(node) in RUNNERS and keyword_of(node, "registry")
            for node in self.names.nodes
        )

    @abstractmethod
    def enter(
        self, closure: Closure, given: Sequence[Symbol], named: dict[str | None, Symbol]
    ) -> Symbol | None:
        """Follow a function of the script from a call. None if it cannot be followed."""

    @abstractmethod
    def constant_in(self, path: str, name: str) -> Symbol | None:
        """What a module beside the script assigns to a name."""

    def call(self, node: ast.Call) -> Symbol:
        called = self.names.called(node)
        method = node.func if isinstance(node.func, ast.Attribute) and not called else None
        target = self.evaluate(method.value if method else node.func)
        positional = self.sequence(node.args)
        arguments = Arguments(node, positional, {one.arg: self.evaluate(one.value) for one in node.keywords})
        if called:
            found = self._workflow_call(called, arguments) or self._library_call(called, arguments)
            return found or self._unknown_call(called, target, arguments)
        if method:
            return self.flow.split(target, partial(self._method, method, arguments))
        return self.flow.split(target, partial(self._own_call, arguments))

    def invoke(self, function: Symbol, given: Sequence[Symbol]) -> Symbol:
        """Follow a function that other code calls, as `pipeline` does."""

        def follow(one: Symbol) -> Symbol:
            found = self.enter(one, given, {}) if isinstance(one, Closure) else None
            return found or Unknown(about_all([one, *given]))

        return self.flow.split(function, follow)

    def _own_call(self, arguments: Arguments, function: Symbol) -> Symbol:
        if isinstance(function, Closure) and arguments.positional.entries is not None:
            found = self.enter(function, arguments.listed, arguments.named)
            if found is not None:
                return found
        return self._unknown_call("", function, arguments)

    def _unknown_call(self, called: str, function: Symbol, arguments: Arguments) -> Symbol:
        """Code from elsewhere may change its arguments. If it is called for its effect, it may be a guard."""
        found = self.flow.derive(self.flow.round, function, *arguments.symbols)
        root = called.partition(".")[0]
        if root == "returnkit" or root in sys.stdlib_module_names or (called and "." not in called):
            return found
        self.access.hand_over(arguments.symbols)
        if self._is_statement(arguments.node):
            self.flow.assume(Opaque(found.about.union(*(test.about for test in self.flow.tests[-1:]))))
        return found

    def _workflow_call(self, called: str, arguments: Arguments) -> Symbol | None:
        given = arguments.listed
        collect = partial(self._collected, arguments.named.get("return_exceptions", NONE))
        if called == AGENT:
            return pending(self._result(arguments))
        if called == PARALLEL and given:
            calls = given[0] if isinstance(given[0], Collection) else self.access.items(given[0])
            is_listed = calls.entries is not None and self.fuel > 0  # then each call is code of its own
            follow = calls.map if is_listed else partial(self.for_each, calls)
            return pending(self.started(follow(lambda call: collect(self._outcome(call)))))
        if called == "asyncio.gather":
            return pending(self.started(arguments.positional.map(lambda call: collect(awaited(call)))))
        if called == PIPELINE and given:
            items = self.access.items(given[0], arguments.node_at(0))
            return pending(self.for_each(items, lambda item: collect(self._through(arguments, item))))
        if called == STEP and given[1:]:
            return pending(Unknown(self.invoke(given[1], given[2:]).about))
        return given[0] if called in _SAME_AWAITABLE and given else None

    def _outcome(self, call: Symbol) -> Symbol:
        return awaited(
            self.flow.split(call, lambda one: one if isinstance(one, Pending) else self.invoke(one, []))
        )

    def _through(self, arguments: Arguments, item: Symbol) -> Symbol:
        result = item
        for index, stage in enumerate(arguments.listed[1:]):
            if self.names.qualified(node := arguments.node_at(index + 1)) in _LOADERS:
                self._check_parsing(result, node)
            signature = stage.function.args if isinstance(stage, Closure) else None
            takes_one = signature and len(signature.posonlyargs + signature.args) < 2 and not signature.vararg
            result = awaited(self.invoke(stage, [result] if takes_one or not index else [result, item]))
        return result

    def _collected(self, return_exceptions: Symbol, result: Symbol) -> Symbol:
        if return_exceptions == Constant(True):
            failed = Opaque()
            return either(failed, Failure(failed, result.about), result)
        return result

    def _result(self, arguments: Arguments) -> Symbol:
        given, named = arguments.listed, arguments.named
        node = keyword_of(arguments.node, "shape") or arguments.node_at(1)
        shape = given[1] if given[1:] else named.get("shape", NONE)
        if arguments.positional.entries is None or (None in named and shape == NONE):
            return Unknown()
        try:
            outline = self._outline(
                shape, node, "registry" in named or None in named or self._has_own_registry
            )
        except BadShapeError as error:
            self.reads.report(error.args[0], error.args[1], node)
            return Unknown()
        if outline is None:
            return Unknown()
        may_be_none = named.get("or_none") == Constant(True)
        place = Place(Result(outline, may_be_none, outline is self.shapes.prose, isinstance(shape, Members)))
        if named.get("check", NONE) != NONE:  # the check may ask for more than the schema does
            self.flow.assume(Opaque(place.about))
        return place

    def _outline(
        self, shape: Symbol, node: ast.expr, has_own_registry: bool, *, is_imported: bool = False
    ) -> Outline | None:
        value, name = literal(shape), self.names.qualified(node)
        if value is None or name == "str":
            return self.shapes.prose
        if name == "bool":
            return self.shapes.of_type([True, False])
        if isinstance(shape, Members) or isinstance(value, list):
            members = list(shape.values.values()) if isinstance(shape, Members) else value
            outline = (
                self.shapes.of_type(members) if isinstance(shape, Members) else self.shapes.of_choice(members)
            )
            if warning := ambiguity_warning([member for member in members if isinstance(member, str)]):
                self.reads.report("ambiguous-choice", warning.replace("; ", "\n", 1), node)
            return outline
        if value is not ABSENT:
            needs_registry = isinstance(value, str) or "$ref" in repr(value)
            is_known = isinstance(value, str | dict) and not (has_own_registry and needs_registry)
            return self.shapes.of_schema(value) if is_known else None
        module, _, attribute = name.rpartition(".")
        path = self.script.sibling(module) if module and not is_imported else None
        if path is None:
            return None
        uses = self.names.uses[self.names.variable(node, node.id)] if isinstance(node, ast.Name) else []
        is_untouched = not any(
            isinstance(self.names.parents[use], ast.Subscript | ast.Attribute) for use in uses
        )
        imported = self.constant_in(path, attribute) if is_untouched else None
        if isinstance(imported, Constant | Collection | Members):
            return self._outline(imported, node, has_own_registry, is_imported=True)
        return self.shapes.of_generated(path, attribute)

    def _library_call(self, called: str, arguments: Arguments) -> Symbol | None:
        given, access = arguments.listed, self.access
        if called in _NEVER_RETURN:
            self.flow.leave()
        elif called in _PARSERS:
            self._check_parsing(arguments.text_at(_PARSERS[called]), arguments.node.func)
        elif called in _CHANGING_FUNCTIONS and given:
            access.change(given[0], given[1:], arguments.node_at(0))
        match called, given:
            case "len", [value]:
                access.items(value, arguments.node_at(0))
                return map_leaves(value, self._length)
            case "bool", [value]:
                return truth_value(truth(value))
            case "isinstance", [value, _]:
                return truth_value(is_instance(value, self.class_names(arguments.node_at(1))))
            case "list" | "tuple" | "sorted" | "reversed" | "frozenset" | "set", [value]:
                items = access.items(value, arguments.node_at(0))
                self.for_each(items, lambda item: self.invoke(arguments.named.get("key", NONE), [item]))
                is_in_order = items.entries is not None and called in ("list", "tuple")
                return self.started(items.map(lambda item: item)) if is_in_order else access.copy(items)
            case "enumerate", [value, *_]:
                items = access.items(value, arguments.node_at(0))
                return items.map(lambda item: Collection.of([Unknown(), item]))
            case "zip", [_, *_]:
                return self._zip([access.items(value) for value in given])
            case "range", [Constant(int(first)), *rest] if not rest and first > 0:
                return Collection.each(Unknown(), TRUE)
            case "range", [Constant(int(first)), Constant(int(end))] if first < end:
                return Collection.each(Unknown(), TRUE)
            case ("re.sub", [_, _, text, *_]) | ("str" | "textwrap.dedent", [text]) if is_prose(text):
                return Unknown(text.about, is_prose=True)
            case "asyncio.run", [value]:
                return awaited(value)
            case "locals" | "vars" | "globals", []:
                return Unknown(EVERYTHING)
        return None

    def class_names(self, node: ast.expr) -> list[str]:
        """The classes that `isinstance` or `except` names."""
        if isinstance(node, ast.Tuple | ast.BinOp):
            parts = node.elts if isinstance(node, ast.Tuple) else [node.left, node.right]
            return [name for part in parts for name in self.class_names(part)]
        own = self.names.definition(node)
        return [own.name if isinstance(own, ast.ClassDef) else self.names.qualified(node)]

    def _length(self, value: Symbol) -> Symbol:
        match value:
            case Place():
                return Length(value, value.about)
            case Constant(str(text)):
                return Constant(len(text))
            case Collection(entries={**entries}) if not entries:
                return Constant(0)
            case Collection(
                element=Place(steps=())
            ):  # how many results there are says nothing of their fields
                return Unknown(value.filled.about)
        return self.flow.derive("len", value)

    def _zip(self, lists: list[Collection]) -> Symbol:
        if all(items.entries is not None for items in lists):
            rows = zip(*((items.entries or {}).values() for items in lists), strict=False)
            return Collection.of(map(Collection.of, rows))
        row = Collection.of(items.element for items in lists)
        return Collection.each(row, all_of(*(items.filled for items in lists)))

    def _method(self, node: ast.Attribute, arguments: Arguments, holder: Symbol) -> Symbol:
        name, given = node.attr, arguments.listed
        is_of_exception = isinstance(holder, Failure) and not (hasattr(dict, name) or hasattr(str, name))
        if is_of_exception or not self.reads.value(holder, node.value):
            return Unknown(holder.about)
        if name in _PARSING_METHODS and self._is_parser(node):
            self._check_parsing(arguments.text_at(0), node)
        match name, given:
            case "get", [Constant(str(wanted)), *_] if isinstance(holder, Place) and holder.result.is_prose:
                self.reads.field(holder, wanted, arguments.node_at(0), node.value)
                return Unknown(holder.about)
            case "get", [key, *default]:
                return self.access.get(holder, key, default[0] if default else NONE, arguments.node_at(0))
            case "values" | "items", []:
                return self.access.values(holder, with_keys=name == "items")
            case "keys", []:
                return holder
            case "append", [item] if isinstance(holder, Collection):
                self.access.append(holder, item)
                return NONE
            case "result", [] if isinstance(holder, Pending):
                return holder.value
            case "create_task", [Pending() as task]:
                return task
        if name in _CHANGING_METHODS or (
            not isinstance(holder, Place) and self._is_statement(arguments.node)
        ):
            self.access.change(holder, arguments.symbols, node)
        if is_prose(holder):
            return Unknown(about_all([holder, *arguments.symbols]), is_prose=True)
        is_output = name in _OUTPUT_METHODS or self._maker_of(node) == "logging.getLogger"
        is_plain = not isinstance(holder, Unknown) or name in _CHANGING_METHODS or is_output
        return self._unknown_call("method" if is_plain else "", self.flow.derive(name, holder), arguments)

    def _is_statement(self, node: ast.Call) -> bool:
        parent = self.names.parents[node]
        return isinstance(self.names.parents[parent] if isinstance(parent, ast.Await) else parent, ast.Expr)

    def _is_parser(self, method: ast.Attribute) -> bool:
        return method.attr not in _SEARCHES or self._maker_of(method) == "re.compile"

    def _maker_of(self, method: ast.Attribute) -> str:
        """The library function that returned the method's object, if that is plain."""
        return self.names.called(self.names.definition(method.value) or method.value)

    def _check_parsing(self, text: Symbol, node: ast.expr) -> None:
        if is_prose(text):
            message = (
                "this parses an agent's prose, which nothing has validated\n"
                "give agent a schema or a list of choices as its shape, and use the result as it is"
            )
            self.reads.report("parsed-prose", message, node)
