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
        if (called in AWAITED or _is_coroutine(names, call)) and _is_dropped(names, call, set()):
            is_read = isinstance(names.parents[call], ast.Subscript | ast.Attribute)
            fix = f"(await {shown}(...)), with the brackets" if is_read else f"await {shown}(...)"
            message = f"this call is never awaited, so it does not run\nwrite {fix}"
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


def _is_dropped(names: Names, node: ast.AST, seen: set[Variable], *, is_list: bool = False) -> bool:
    """Whether an awaitable, or a list of them, plainly goes nowhere that could await it."""
    match parent := names.parents[node]:
        case ast.Expr() | ast.FormattedValue():
            return True
        case ast.Return():
            return isinstance(names.main, ast.AsyncFunctionDef) and names.main is names.function_around(
                parent
            )
        case ast.Assign(targets=[ast.Name() as target]) | ast.AnnAssign(target=ast.Name() as target):
            variable = names.variable(target, target.id)
            if variable in seen or isinstance(variable.scope, ast.ClassDef):
                return False
            seen.add(variable)
            return all(_is_dropped(names, use, seen, is_list=is_list) for use in names.uses[variable])
        case ast.List() | ast.Tuple() | ast.Dict():
            return _is_dropped(names, parent, seen, is_list=True)
        case ast.IfExp() if node is not parent.test:
            return _is_dropped(names, parent, seen, is_list=is_list)
        case _ if isinstance(parent, Comprehension):
            return _is_dropped(names, parent, seen, is_list=True)
    return not is_list and _needs_a_value(names, parent)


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
