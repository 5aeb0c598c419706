"""Follows a script's statements and functions.

Only paths that the script can take are followed, though not all of them: a loop runs twice at most, and a call
that cannot be followed gives an unknown value. So a fault that is found on one of them is real.
"""

import ast
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial

from returnkit.problems import Problem, UnreadableError
from returnkit.workflow.check.calls import Calls
from returnkit.workflow.check.conditions import truth
from returnkit.workflow.check.flow import Exit, State
from returnkit.workflow.check.logic import TRUE, Condition, Opaque, Place, all_of, negate
from returnkit.workflow.check.names import Function, Variable, bound_name
from returnkit.workflow.check.patterns import matches
from returnkit.workflow.check.script import Script
from returnkit.workflow.check.shapes import Shapes
from returnkit.workflow.check.symbols import (
    NONE,
    Closure,
    Collection,
    Members,
    Symbol,
    Unknown,
    is_scalar,
    literal,
    map_leaves,
    pending,
    truth_value,
)

_DEEPEST_CALL = 8
_ENUMS = ("enum.Enum", "enum.StrEnum", "enum.IntEnum")


def check_results(script: Script, shapes: Shapes) -> list[Problem]:
    return _Statements(script, shapes, {}).follow_all()


class _Statements(Calls):
    def __init__(self, script: Script, shapes: Shapes, modules: dict[str, dict[str, Symbol]]) -> None:
        super().__init__(script, shapes)
        self._modules = modules
        self._entered: dict[Function, list[str]] = {}
        """The functions that were followed from a call, with the exceptions that their callers handle."""
        self._running: list[Function] = []
        self._exits: dict[type[ast.stmt], list[Exit]] = {}
        """Where `return`, `break` and `continue` lead from here."""

    def follow_all(self) -> list[Problem]:
        """Follow the module, and then each function by itself, with nothing known of its arguments."""
        self._block(self.names.tree.body)
        module = self.flow.state.variables
        functions = [node for node in self.names.nodes if isinstance(node, Function)]
        for function in sorted(functions, key=lambda node: node is not self.names.main):
            outer = {one: Unknown() for one in self.names.captured(function)}
            self.flow.state = State({**module, **outer})
            self.flow.caught = self._entered.get(function, [])
            self.reads.knows_callers = function in self._entered and function is not self.names.main
            self._run(function, {})
        return self.reads.problems

    def constant_in(self, path: str, name: str) -> Symbol | None:
        if path not in self._modules:
            self._modules[path] = {}
            with suppress(UnreadableError):
                module = _Statements(Script(path), self.shapes, self._modules)
                module._block(module.names.tree.body)
                own = (one for one in module.names.bindings if one.scope is module.names.tree)
                variables = module.flow.state.variables
                self._modules[path] = {
                    one.name: variables[one]
                    for one in own
                    if one in variables and one not in module.names.shared
                }
        return self._modules[path].get(name)

    def enter(
        self, closure: Closure, given: Sequence[Symbol], named: dict[str | None, Symbol]
    ) -> Symbol | None:
        function = closure.function
        is_too_deep = function in self._running or len(self._running) > _DEEPEST_CALL
        if is_too_deep or self.fuel <= 0 or None in named or function in self.names.generators:
            return None
        parameters = [parameter.arg for parameter in function.args.posonlyargs + function.args.args]
        arguments = dict([*closure.defaults.items(), *zip(parameters, given, strict=False), *named.items()])
        if function.args.vararg:
            arguments[function.args.vararg.arg] = Collection.of(given[len(parameters) :])
        if function.args.kwarg:
            arguments[function.args.kwarg.arg] = Unknown(Collection(named).about)
        self._entered[function] = list({*self._entered.get(function, ()), *self.flow.caught})
        value = self._run(function, arguments)
        return pending(value) if isinstance(function, ast.AsyncFunctionDef) else value

    def _run(self, function: Function, arguments: dict[str | None, Symbol]) -> Symbol:
        self._running.append(function)
        for parameter in ast.iter_child_nodes(function.args):
            if isinstance(parameter, ast.arg):
                self.flow.bind(Variable(function, parameter.arg), arguments.get(parameter.arg) or Unknown())
        with self._leading_to(ast.Return) as exits:
            value = (
                self.evaluate(function.body)
                if isinstance(function, ast.Lambda)
                else self._block(function.body)
            )
        self._running.pop()
        exits.append(Exit(self.flow.state, value))
        return self.flow.join([Exit(state.without(function), value) for state, value in exits])

    @contextmanager
    def _leading_to(self, kind: type[ast.stmt]) -> Iterator[list[Exit]]:
        before, self._exits = self._exits, {**self._exits, kind: []}
        yield self._exits[kind]
        self._exits = before

    def _block(self, statements: Sequence[ast.stmt]) -> Symbol:
        for statement in statements:
            if self.flow.state.is_reachable:
                self.fuel -= 1
                self._statement(statement)
        return NONE

    def _statement(self, node: ast.stmt) -> None:
        flow = self.flow
        match node:
            case ast.Assign():
                value = self.evaluate(node.value)
                for target in node.targets:
                    self.assign(target, value)
            case ast.AnnAssign(value=ast.expr() as written):
                self.assign(node.target, self.evaluate(written))
            case ast.AugAssign():
                self._update(node)
            case ast.Delete():
                for target in node.targets:
                    self.assign(target, Unknown())
            case ast.Expr():
                self.evaluate(node.value)
            case ast.If():
                flow.branch(
                    self.test(node.test), partial(self._block, node.body), partial(self._block, node.orelse)
                )
            case ast.Assert():
                flow.branch(self.test(node.test), lambda: NONE, partial(self._raise, node.msg))
            case ast.Raise():
                self._raise(node.exc)
            case ast.Return() | ast.Break() | ast.Continue():
                value = self.evaluate(node.value) if isinstance(node, ast.Return) and node.value else NONE
                self._exits[type(node)].append(Exit(flow.leave(), value))
            case ast.For() | ast.AsyncFor() | ast.While():
                self._loop(node)
            case ast.Match():
                self._match(self.evaluate(node.subject), node.cases)
            case ast.With() | ast.AsyncWith():
                self._with(node)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                closure = self.closure(node)
                flow.bind(
                    self.names.variable(node, node.name),
                    Unknown(closure.about) if node.decorator_list else closure,
                )
            case ast.ClassDef():
                flow.bind(self.names.variable(node, node.name), self._class(node))
            case ast.Import() | ast.ImportFrom():
                self._forget(node, Unknown())
            case _ if hasattr(node, "handlers"):  # also `except*`, which Python 3.10 lacks
                self._try(node)  # type: ignore[arg-type]

    def _raise(self, exception: ast.expr | None) -> Symbol:
        if exception:
            self.evaluate(exception)
        self.flow.leave()
        return NONE

    def _update(self, node: ast.AugAssign) -> None:
        if isinstance(node.target, ast.Subscript) and isinstance(self.evaluate(node.target.value), Place):
            self.assign(node.target, self.evaluate(node.value))  # the fault is the change, not the read
            return
        before, operand = self.evaluate(node.target), self.evaluate(node.value)
        if isinstance(node.target, ast.Name) or not isinstance(before, Place):
            self.access.change(map_leaves(before, _if_updated_in_place), [operand], node.target)
        self.assign(node.target, self.flow.derive(type(node.op).__name__, before, operand))

    def _class(self, node: ast.ClassDef) -> Symbol:
        if not any(self.names.qualified(base) in _ENUMS for base in node.bases):
            return Unknown()
        members = {
            ast.unparse(line.targets[0]): literal(self.evaluate(line.value))
            for line in node.body
            if isinstance(line, ast.Assign)
        }
        return Members(members) if all(map(is_scalar, members.values())) else Unknown()

    def _forget(self, code: ast.AST, symbol: Unknown) -> None:
        """Give up on each variable that some code assigns."""
        for node in ast.walk(code):
            if name := bound_name(node):
                self.flow.bind(self.names.variable(node, name), Unknown(symbol.about))

    def _loop(self, node: ast.For | ast.AsyncFor | ast.While) -> None:
        flow, ends = self.flow, []
        items = (
            None if isinstance(node, ast.While) else self.access.items(self.evaluate(node.iter), node.iter)
        )
        with self._leading_to(ast.Break) as breaks:
            for goes_on, item in self._rounds(node, items):
                flow.round += 1
                ends.append(Exit(flow.state.given(negate(goes_on)), NONE))
                flow.assume(goes_on)
                if not isinstance(node, ast.While):
                    self.assign(node.target, item)
                with self._leading_to(ast.Continue) as continues:
                    flow.loops += 1
                    self._block(node.body)
                    flow.loops -= 1
                flow.join([*continues, Exit(flow.state, NONE)])
        if isinstance(node, ast.While):
            flow.assume(negate(self.test(node.test)))
        flow.join([*ends, Exit(flow.state, NONE)])
        self._block(node.orelse)
        flow.join([*breaks, Exit(flow.state, NONE)])

    def _rounds(self, node: ast.stmt, items: Collection | None) -> Iterator[tuple[Condition, Symbol]]:
        """For each round of a loop that is followed, the condition for it to start, and its item."""
        if items is not None and items.entries is not None:
            with self.repeated(len(items.entries)) as is_allowed:
                if is_allowed:
                    yield from ((TRUE, item) for item in items.entries.values())
                    return
        filled, item = (items.filled, items.element) if items else (TRUE, NONE)
        with self.repeated(2) as is_allowed:
            for goes_on in (filled, Opaque()) if is_allowed else (filled,):
                yield (self.test(node.test) if isinstance(node, ast.While) else goes_on), item

    def _match(self, subject: Symbol, cases: Sequence[ast.match_case]) -> None:
        flow, exits = self.flow, []
        for case in cases:
            before, test = flow.state, matches(self, case.pattern, subject)
            if guard := case.guard:
                test = all_of(test, truth(flow.branch(test, partial(self._guard, guard), lambda: NONE)))
            unmatched = State(before.variables, flow.state.known).given(negate(test))
            flow.assume(test)
            flow.tests.append(test)
            self._block(case.body)
            flow.tests.pop()
            exits.append(Exit(flow.state, NONE))
            flow.state = unmatched
        flow.join([*exits, Exit(flow.state, NONE)])

    def _guard(self, node: ast.expr) -> Symbol:
        return truth_value(self.test(node))

    def _with(self, node: ast.With | ast.AsyncWith) -> None:
        suppressed: list[ast.expr] = []
        for item in node.items:
            manager = item.context_expr
            about = self.evaluate(manager).about
            if isinstance(manager, ast.Call) and self.names.called(manager) == "contextlib.suppress":
                suppressed += manager.args
            if item.optional_vars:
                self.assign(item.optional_vars, Unknown(about))
        handlers = [ast.ExceptHandler(exception, None, [ast.Pass()]) for exception in suppressed]
        self._try(ast.Try(node.body, handlers, [], []))

    def _try(self, node: ast.Try) -> None:
        flow, exits = self.flow, []
        start, mark = flow.state, len(flow.history)
        raised = [Opaque() for _ in node.handlers]
        for one in raised:
            flow.assume(negate(one))
        with flow.catching([name for handler in node.handlers for name in self._handled(handler)]):
            self._block(node.body)
        # That the body failed may tell something of each result that it looked at.
        cause = Unknown(flow.about_since(mark))
        self._block(node.orelse)
        for index, handler in reversed(list(enumerate(node.handlers))):
            exits.append(Exit(flow.state, NONE))
            flow.state = start
            for condition in (*map(negate, raised[:index]), raised[index]):
                flow.assume(condition)
            self._interrupt(node.body, cause)
            if handler.name:
                flow.bind(self.names.variable(handler, handler.name), cause)
            self._block(handler.body)
        flow.join([Exit(flow.state, NONE), *reversed(exits)])
        if node.finalbody and not flow.state.is_reachable:
            flow.state = start
            self._interrupt(node.body, cause)
            self._block([*node.finalbody, ast.Raise()])
        self._block(node.finalbody)

    def _interrupt(self, code: Sequence[ast.AST], cause: Unknown) -> None:
        """Go on from some point inside the code."""
        if cause.about:
            self.flow.assume(Opaque(cause.about))
        for node in code:
            self._forget(node, cause)

    def _handled(self, handler: ast.ExceptHandler) -> list[str]:
        """The exceptions that a handler deals with. One that it raises again does not count."""
        if isinstance(last := handler.body[-1], ast.Raise) and last.exc is None:
            return []
        names = self.class_names(handler.type) if handler.type else [""]
        return [name or "Exception" for name in names]


def _if_updated_in_place(symbol: Symbol) -> Symbol:
    """The symbol, unless `+=` may make a new value of it, as of a number or a typed result's tuple."""
    if not isinstance(symbol, Place):
        return symbol
    outline = symbol.result.outline
    is_container = outline.attributes is None and outline.types(symbol.steps) <= {"object", "array", "null"}
    return symbol if is_container else NONE
