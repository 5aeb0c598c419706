"""Finds the clock and randomness outside `step`, where a resumed run would get another value."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from returnkit.problems import Problem
from returnkit.workflow.check.names import (
    AWAITED,
    PARALLEL,
    PIPELINE,
    WORKFLOW,
    Comprehension,
    Function,
    Names,
    Variable,
    bound_name,
)
from returnkit.workflow.check.script import Script

_TIMERS = ("time", "monotonic", "perf_counter", "process_time", "clock_gettime")
_CLOCKS = frozenset(
    {f"time.{name}{ending}" for name in _TIMERS for ending in ("", "_ns")}
    | {f"datetime.{name}" for name in ("datetime.now", "datetime.utcnow", "datetime.today", "date.today")}
)
_CLOCKS_UNLESS_GIVEN = {f"time.{name}": 1 for name in ("localtime", "gmtime", "ctime", "asctime")} | {
    "time.strftime": 2
}
"""With this many arguments, they only convert a time."""
_RANDOM = frozenset(
    {"os.urandom", "uuid.uuid1", "uuid.uuid4", "uuid.uuid6", "uuid.uuid7", "random.SystemRandom"}
)
_RANDOM_MODULES = ("random", "secrets", "numpy.random")
_NOT_RANDOM = ("seed", "getstate", "setstate", "compare_digest")
_SEEDABLE = ("Random", "default_rng", "RandomState", "Generator")

_CALL_THEIR_ARGUMENTS = (PARALLEL, PIPELINE, "sorted", "min", "max", "map", "filter")
_ONLY_SHOW_OR_WAIT = frozenset(
    {"print", "time.sleep", "asyncio.sleep", "asyncio.timeout", "sys.stderr.write", f"{WORKFLOW}.log"}
)
_LOGGING_METHODS = ("debug", "info", "warning", "error", "exception", "critical", "log")
_NOT_IN_A_KEY = ("timeout", "backend", "on_turn")
_CONVERTERS = frozenset(
    {"round", "int", "float", "str", "format", "min", "max", "abs", "sum", "divmod", "datetime.timedelta"}
)


def check_clock(script: Script) -> Iterator[Problem]:
    names = script.names
    replay = _Replay(names)
    calls = [node for node in names.nodes if isinstance(node, ast.Call)]
    seeded = {names.called(call).removesuffix(".seed") for call in calls if call.args}
    for call in calls:
        source = _source(names.called(call), len(call.args) + len(call.keywords), seeded)
        if source and replay.matters(call):
            shown = script.code_of(call.func, "this call")
            yield script.problem("unrecorded-value", _message(script, call, shown, source), call)


def _source(called: str, arguments: int, seeded: set[str]) -> str | None:
    if called in _CLOCKS or arguments < _CLOCKS_UNLESS_GIVEN.get(called, 0):
        return "reads the clock"
    module, _, name = called.rpartition(".")
    is_fixed = module in seeded or name in _NOT_RANDOM or (name in _SEEDABLE and arguments)
    return "is random" if called in _RANDOM or (module in _RANDOM_MODULES and not is_fixed) else None


def _message(script: Script, call: ast.Call, shown: str, source: str) -> str:
    called, code = script.names.called(call), script.code_of(call, "...")
    if called.startswith(("datetime.", "uuid.")):
        code = f"str({code})"  # a step's value must be JSON
    elif called == "random.shuffle":
        code = "random.sample(items, len(items))"
    elif called.endswith(("Random", "default_rng", "RandomState", "urandom", "token_bytes")):
        code = "..."
    name = "now" if "clock" in source else "pick"
    return (
        f"{shown} {source} outside step, so a resumed run would get another value\n"
        f'record it, in an async function: await step("{name}", lambda: {code})'
    )


class _Replay:
    """Which code a resumed run repeats, and which of its values can change what the run does."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self._in_main_block = {
            inner for node in names.tree.body if _is_main_block(node) for inner in ast.walk(node)
        }
        self._repeated = self._functions_that_run()
        self._harmless: set[Variable] = set()

    def matters(self, node: ast.AST) -> bool:
        seen: set[Variable] = set()
        pending = [node]
        for value in pending:
            if self._is_repeated(value):
                following = self._destinations(value, seen)
                if following is None:
                    return True
                pending += following
        self._harmless |= seen
        return False

    def _is_repeated(self, node: ast.AST) -> bool:
        return node not in self._in_main_block and self._names.function_around(node) in self._repeated

    def _functions_that_run(self) -> set[ast.AST]:
        """The module, `main`, each function that uses the workflow, and what those plainly call."""
        names = self._names
        callees: dict[ast.AST | None, list[ast.AST]] = defaultdict(list)
        pending = [names.tree, *filter(None, [names.main])]
        for node in names.nodes:
            if names.called(node) in AWAITED:
                pending.append(names.function_around(node))
            elif isinstance(node, ast.Name | ast.Lambda) and node not in self._in_main_block:
                function = node if isinstance(node, ast.Lambda) else names.definition(node)
                if isinstance(function, Function) and self._is_called(node):
                    callees[names.function_around(node)].append(function)
        for function in pending:
            pending += callees.pop(function, ())
        return set(pending)

    def _is_called(self, node: ast.AST) -> bool:
        names = self._names
        parent = names.parents[node]
        if isinstance(parent, ast.Call) and parent.func is node:
            return True
        holders = ast.List | ast.Tuple | ast.Dict | ast.Starred | ast.keyword | Comprehension
        while isinstance(parent, holders) or names.called(parent) == "functools.partial":
            parent = names.parents[parent]
        return names.called(parent) in _CALL_THEIR_ARGUMENTS

    def _destinations(self, node: ast.AST, seen: set[Variable]) -> list[ast.AST] | None:
        """The expressions that a value goes into. None if it may go anywhere."""
        names = self._names
        match parent := names.parents[node]:
            case ast.keyword():
                return [] if parent.arg in _NOT_IN_A_KEY else [parent]
            case ast.Call() if self._only_shows(parent):
                return []
            case ast.Call() if parent.func is node or names.called(parent) in _CONVERTERS:
                return [parent]
            case ast.Call(func=ast.Attribute(attr="format")):
                return [parent]
            case ast.Call(func=ast.Attribute(value=ast.Name() as target, attr="append")):
                return self._uses(target, seen)
            case ast.Call() if isinstance(function := names.definition(parent.func), Function):
                parameters = dict(
                    zip(parent.args, function.args.posonlyargs + function.args.args, strict=False)
                )
                return self._uses(parameters[node], seen) if node in parameters else None
            case ast.Assign(targets=[target]) | ast.AnnAssign(target=target) | ast.AugAssign(target=target):
                return self._uses(target.value if isinstance(target, ast.Subscript) else target, seen)
            case ast.Return() if (function := names.function_around(parent)) is not names.main:
                return self._uses(function, seen)
            case ast.If() if all(map(self._only_shows, parent.body + parent.orelse)):
                return []
            case ast.Expr() if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
                return [] if node.func.attr == "append" else None
        parts = ast.BinOp | ast.UnaryOp | ast.Compare | ast.FormattedValue | ast.JoinedStr | ast.Tuple
        return [parent] if isinstance(parent, parts | ast.Attribute | ast.Subscript | ast.Await) else None

    def _uses(self, target: ast.AST, seen: set[Variable]) -> list[ast.AST] | None:
        name = target.id if isinstance(target, ast.Name) else bound_name(target)
        if name is None:
            return None
        variable = self._names.variable(target, name)
        if variable in seen or variable in self._harmless:
            return []
        seen.add(variable)
        uses = self._names.uses[variable]
        stores = (
            use for use in uses if isinstance(getattr(self._names.parents[use], "ctx", None), ast.Store)
        )
        return list(set(uses).difference(stores)) or None

    def _only_shows(self, node: ast.AST) -> bool:
        while isinstance(node, ast.Expr | ast.Await):
            node = node.value
        called = self._names.called(node)
        method = getattr(getattr(node, "func", None), "attr", None)
        is_logging = method in _LOGGING_METHODS and (not called or called.startswith("logging."))
        return is_logging or called in _ONLY_SHOW_OR_WAIT


def _is_main_block(node: ast.AST) -> bool:
    test = ast.unparse(node.test) if isinstance(node, ast.If) else ""
    return test in ("__name__ == '__main__'", "'__main__' == __name__")
