"""Finds the clock and randomness outside `step`, where a resumed run would get another value."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from returnkit.problems import Problem
from returnkit.workflow.check.names import (
    AWAITED,
    PARALLEL,
    PIPELINE,
    Comprehension,
    Function,
    Names,
    Variable,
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

_CALL_THEIR_ARGUMENTS = (PARALLEL, PIPELINE, "asyncio.to_thread", "sorted", "min", "max", "map", "filter")


def check_clock(script: Script) -> Iterator[Problem]:
    names = script.names
    calls = _repeated_calls(names)
    seeded = {names.called(call).removesuffix(".seed") for call in calls if _count_given(call)}
    for call in calls:
        source = _source(names.called(call), _count_given(call), seeded)
        if source and not _is_a_delay(names, call):
            message = (
                f"{script.code_of(call.func, 'this call')} {source} outside step, "
                f"so a resumed run would get another value\n{_fix(script, call, source)}\n"
                "or, if it is only logged, end the line with # returnkit: ignore[unrecorded-value]"
            )
            yield script.problem("unrecorded-value", message, call)


def _is_a_delay(names: Names, call: ast.Call) -> bool:
    """Whether the value only says how long to sleep, as with jitter."""
    parent = names.parents[call]
    while isinstance(parent, ast.BinOp) or names.called(parent) in ("min", "max"):
        parent = names.parents[parent]
    return names.called(parent) in ("asyncio.sleep", "time.sleep")


def _count_given(call: ast.Call) -> int:
    """How many arguments a call has, other than None."""
    arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
    return sum(not (isinstance(one, ast.Constant) and one.value is None) for one in arguments)


def _source(called: str, arguments: int, seeded: set[str]) -> str | None:
    if called in _CLOCKS or arguments < _CLOCKS_UNLESS_GIVEN.get(called, 0):
        return "reads the clock"
    module, _, name = called.rpartition(".")
    is_fixed = module in seeded or name in _NOT_RANDOM or (name in _SEEDABLE and arguments)
    return "is random" if called in _RANDOM or (module in _RANDOM_MODULES and not is_fixed) else None


def _fix(script: Script, call: ast.Call, source: str) -> str:
    called, code = script.names.called(call), script.code_of(call, "...")
    if called.rpartition(".")[2] in _SEEDABLE:
        return "give it a seed, or draw its values inside step"
    if called == "random.shuffle":
        return 'record a shuffled copy: items = await step("shuffle", random.sample, items, len(items))'
    if called in ("time.localtime", "time.gmtime"):  # a step cannot store a struct_time
        return 'give it a recorded time, from await step("now", time.time)'
    if called.endswith("SystemRandom") or any(isinstance(node, ast.Await) for node in ast.walk(call)):
        code = "..."
    name = "now" if "clock" in source else "pick"
    return f'record it, in an async function: await step("{name}", lambda: {code})'


def _repeated_calls(names: Names) -> list[ast.Call]:
    """The calls that a resumed run makes again.

    They are in the module, `main`, each function that uses the workflow, and the functions that those plainly call.
    """
    skipped = {inner for node in names.tree.body if _is_main_block(node) for inner in ast.walk(node)}
    nodes = [node for node in names.nodes if node not in skipped]
    callees: dict[ast.AST, list[ast.AST]] = defaultdict(list)
    pending = [names.tree, *filter(None, [names.main])]
    for node in nodes:
        if names.called(node) in AWAITED:
            pending.append(names.function_around(node))
        elif (function := _function_of(names, node)) and _is_called(names, node):
            callees[names.function_around(node)].append(function)
    for caller in pending:
        pending += callees.pop(caller, ())
    repeated = set(pending)
    return [node for node in nodes if isinstance(node, ast.Call) and names.function_around(node) in repeated]


def _function_of(names: Names, node: ast.AST) -> Function | None:
    """The function or method of the script that an expression stands for."""
    found = node if isinstance(node, ast.Lambda) else names.definition(node)
    if isinstance(node, ast.Attribute):
        owner = names.definition(node.value) or node.value
        if isinstance(owner, ast.Call):
            owner = names.definition(owner.func) or owner
        elif isinstance(owner, ast.arg) and owner.arg == "self":
            owner = names.scopes[names.scopes[owner]]
        methods = names.bindings.get(Variable(owner, node.attr)) if isinstance(owner, ast.ClassDef) else None
        found = methods[-1] if methods else None
    return found if isinstance(found, Function) else None


def _is_called(names: Names, node: ast.AST) -> bool:
    parent = names.parents[node]
    if isinstance(parent, ast.Call) and parent.func is node:
        return True
    holders = ast.List | ast.Tuple | ast.Dict | ast.Starred | ast.keyword | Comprehension
    while isinstance(parent, holders) or names.called(parent) == "functools.partial":
        parent = names.parents[parent]
    return names.called(parent) in _CALL_THEIR_ARGUMENTS


def _is_main_block(node: ast.AST) -> bool:
    test = ast.unparse(node.test) if isinstance(node, ast.If) else ""
    return test in ("__name__ == '__main__'", "'__main__' == __name__")
