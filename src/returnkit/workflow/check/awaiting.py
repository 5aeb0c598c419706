"""Finds calls that are never awaited, are awaited in vain, or have no label."""

import ast
from collections.abc import Iterator

from returnkit.problems import Problem
from returnkit.workflow.check.names import AGENT, AWAITED, PLAIN, Comprehension, Names, Variable, keyword_of
from returnkit.workflow.check.script import Script

_NEED_A_VALUE = frozenset(
    {"print", "str", "len", "sorted", "list", "json.dumps", "json.loads", *PLAIN, AGENT}
)
_COROUTINE_ATTRIBUTES = ("close", "send", "throw", "cr_", "__")


def check_calls(script: Script) -> Iterator[Problem]:
    names = script.names
    for call in (node for node in names.nodes if isinstance(node, ast.Call)):
        called, shown = names.called(call), script.code_of(call.func, "this function")
        if called == AGENT and _lacks_label(call):
            message = (
                'this call has no label\nadd one, such as label="review": it names the call in the progress'
            )
            yield script.problem("missing-label", message + " and in errors", call.func)
        if called in PLAIN and isinstance(names.parents[call], ast.Await):
            message = f"{shown} is a plain function, so awaiting it fails\nremove the await"
            yield script.problem("needless-await", message, call.func)
        is_lost_group = called == "asyncio.gather" and isinstance(names.parents[call], ast.Expr)
        is_awaitable = called in AWAITED or _is_coroutine(names, call)
        if is_lost_group or (is_awaitable and _is_dropped(names, call, set())):
            is_read = isinstance(names.parents[call], ast.Subscript | ast.Attribute)
            fix = f"(await {shown}(...)), with the brackets" if is_read else f"await {shown}(...)"
            message = f"this call is never awaited, so it gives no result\nwrite {fix}"
            yield script.problem("unawaited-call", message, call.func)


def _lacks_label(call: ast.Call) -> bool:
    label = keyword_of(call, "label") or keyword_of(call, None)
    return label is None or (isinstance(label, ast.Constant) and not label.value)


def _is_coroutine(names: Names, call: ast.Call) -> bool:
    function = names.definition(call.func)
    return (
        isinstance(function, ast.AsyncFunctionDef)
        and not function.decorator_list
        and function not in names.generators
    )


def _is_dropped(names: Names, node: ast.AST, seen: set[Variable], depth: int = 0) -> bool:
    """Whether an awaitable, which lies `depth` lists deep in a value, plainly goes nowhere that could await it."""
    match parent := names.parents[node]:
        case ast.Expr() | ast.FormattedValue():
            return True
        case ast.Return():
            return isinstance(names.main, ast.AsyncFunctionDef) and names.main is names.function_around(
                parent
            )
        case ast.Assign(targets=[ast.Name() as target]) | ast.AnnAssign(target=ast.Name() as target):
            return _is_never_awaited(names, target, seen, depth)
        case ast.Call(func=ast.Attribute(ast.Name() as target, "append")) if _is_own_list(names, target):
            return _is_never_awaited(names, target, seen, depth + 1)
        case ast.Attribute(attr="append") if depth:
            return True
        case ast.For(target=ast.Name() as target) | ast.comprehension(target=ast.Name() as target) if depth:
            return _is_never_awaited(names, target, seen, depth - 1)
        case ast.IfExp() if node is not parent.test:
            return _is_dropped(names, parent, seen, depth)
    if isinstance(parent, ast.List | ast.Tuple | ast.Dict | Comprehension):
        return _is_dropped(names, parent, seen, depth + 1)
    return not depth and _needs_a_value(names, parent)


def _is_never_awaited(names: Names, name: ast.Name, seen: set[Variable], depth: int) -> bool:
    variable = names.variable(name, name.id)
    if variable in seen or isinstance(variable.scope, ast.ClassDef):
        return False
    seen.add(variable)
    return all(_is_dropped(names, use, seen, depth) for use in names.uses[variable])


def _is_own_list(names: Names, name: ast.Name) -> bool:
    """Whether a name is the only one for a list, so that its uses are all that happens to the items."""
    written = names.definition(name)
    return isinstance(written, ast.List) and len(getattr(names.parents[written], "targets", [name])) == 1


def _needs_a_value(names: Names, node: ast.AST) -> bool:
    match node:
        case ast.Attribute():
            return not node.attr.startswith(_COROUTINE_ATTRIBUTES)
        case ast.Assign(targets=[ast.Tuple() | ast.List()]):
            return True
        case ast.Subscript():
            return isinstance(node.ctx, ast.Load)
        case ast.Call():
            return names.called(node) in _NEED_A_VALUE
    tests = ast.Compare | ast.If | ast.IfExp | ast.While | ast.Assert | ast.Match | ast.UnaryOp
    return isinstance(node, tests | ast.BinOp | ast.For | ast.comprehension)
