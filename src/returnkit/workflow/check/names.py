"""What each name in a script refers to, by Python's rules of scope."""

import ast
import builtins
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

WORKFLOW = "returnkit.workflow"
AGENT, PARALLEL, PIPELINE, STEP = (f"{WORKFLOW}.{name}" for name in ("agent", "parallel", "pipeline", "step"))
AWAITED = (AGENT, PARALLEL, PIPELINE, STEP)
PLAIN = tuple(f"{WORKFLOW}.{name}" for name in ("phase", "log", "budget", "call_id"))
RUNNERS = (f"{WORKFLOW}.run", f"{WORKFLOW}.run_async")

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp

_MOST_ALIASES = 8


class Variable(NamedTuple):
    scope: ast.AST
    name: str


class Names:
    def __init__(self, tree: ast.Module) -> None:
        self.tree = tree
        self.nodes: list[ast.AST] = []
        """Every node, each before those inside it."""
        self.parents: dict[ast.AST, ast.AST] = {}
        self.scopes: dict[ast.AST, ast.AST] = {}
        """For each node, the module, class, function or comprehension in which it is evaluated."""
        self.bindings: dict[Variable, list[ast.AST]] = defaultdict(list)
        self.uses: dict[Variable, list[ast.Name]] = defaultdict(list)
        self.shared: set[Variable] = set()
        """The variables that a function assigns by way of `global` or `nonlocal`."""
        self.generators: set[ast.AST] = set()
        self._declared: dict[Variable, ast.AST] = {}
        self._starred: list[str] = []
        self._walk()
        for variable in self._declared:
            assignments = self.bindings.pop(variable, [])
            if assignments:
                self.shared.add(outer := self._resolve(variable.scope, variable.name))
                self.bindings[outer] += assignments
        for node in self.nodes:
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                self.uses[self.variable(node, node.id)].append(node)

    def variable(self, node: ast.AST, name: str) -> Variable:
        """The variable that a name means at a node."""
        return self._resolve(self.scopes[node], name)

    def function_around(self, node: ast.AST) -> ast.AST:
        """The function, class or module that runs a node."""
        scope = self.scopes[node]
        while isinstance(scope, Comprehension):
            scope = self.scopes[scope]
        return scope

    def captured(self, function: Function) -> set[Variable]:
        """The variables of the functions around it that a function uses."""
        inside = set(ast.walk(function))
        used = {self.variable(node, node.id) for node in inside if isinstance(node, ast.Name)}
        return {one for one in used if one.scope not in inside and one.scope is not self.tree}

    def definition(self, node: ast.AST) -> ast.AST | None:
        """For a name that is bound just once, the `def` or `class`, or the expression assigned to it."""
        bindings = self.bindings.get(self.variable(node, node.id), []) if isinstance(node, ast.Name) else []
        if len(bindings) != 1:
            return None
        parent = self.parents[bindings[0]]
        is_assigned = isinstance(bindings[0], ast.Name) and isinstance(parent, ast.Assign | ast.AnnAssign)
        return getattr(parent, "value", None) if is_assigned else bindings[0]

    def qualified(self, node: ast.AST | None, aliases: int = _MOST_ALIASES) -> str:
        """The full name of something imported or built in, such as `time.time` or `len`. Otherwise empty."""
        attributes: list[str] = []
        while isinstance(node, ast.Attribute):
            attributes.insert(0, node.attr)
            node = node.value
        root = self._origin(node, aliases) if isinstance(node, ast.Name) and aliases else ""
        return root and ".".join([root, *attributes])

    def called(self, node: ast.AST | None) -> str:
        """The `qualified` name of what a call calls. Empty for any other node."""
        return self.qualified(node.func) if isinstance(node, ast.Call) else ""

    def imports(self) -> Iterator[str]:
        """The full name of all that is imported. A relative one starts with dots."""
        return (self._imported(node) for node in self.nodes if isinstance(node, ast.alias))

    @property
    def main(self) -> ast.AST | None:
        return next(reversed(self.bindings.get(Variable(self.tree, "main"), [])), None)

    @property
    def uses_workflow(self) -> bool:
        mentioned = (self.qualified(node) for node in self.nodes if isinstance(node, ast.Attribute))
        return any(f"{name}.".startswith(f"{WORKFLOW}.") for name in (*self.imports(), *mentioned))

    def _origin(self, node: ast.Name, aliases: int) -> str:
        bindings = self.bindings.get(self.variable(node, node.id))
        if not bindings:
            return self._unbound(node.id)
        imported = {self._bound_by(one) if isinstance(one, ast.alias) else "" for one in bindings}
        if len(imported) == 1 and "" not in imported:
            return imported.pop()
        return self.qualified(self.definition(node), aliases - 1)

    def _unbound(self, name: str) -> str:
        if WORKFLOW in self._starred and f"{WORKFLOW}.{name}" in (*AWAITED, *PLAIN, *RUNNERS):
            return f"{WORKFLOW}.{name}"
        if hasattr(builtins, name) or name in ("exit", "quit"):
            return name
        others = [module for module in self._starred if module != WORKFLOW]
        return f"{others[0]}.{name}" if len(others) == 1 else ""

    def _imported(self, alias: ast.alias) -> str:
        statement = self.parents[alias]
        if not isinstance(statement, ast.ImportFrom):
            return alias.name
        return "." * statement.level + ".".join(filter(None, [statement.module, alias.name]))

    def _bound_by(self, alias: ast.alias) -> str:
        is_plain = isinstance(self.parents[alias], ast.Import) and not alias.asname
        return alias.name.partition(".")[0] if is_plain else self._imported(alias)

    def _resolve(self, start: ast.AST, name: str) -> Variable:
        scope = start
        while scope is not self.tree:
            variable = Variable(scope, name)
            if isinstance(self._declared.get(variable), ast.Global):
                break
            if variable in self.bindings and (scope is start or not isinstance(scope, ast.ClassDef)):
                return variable
            scope = self.scopes[scope]
        return Variable(self.tree, name)

    def _walk(self) -> None:
        pending: list[tuple[ast.AST, ast.AST]] = [(self.tree, self.tree)]
        outside: dict[ast.AST, ast.AST] = {}
        while pending:
            node, scope = pending.pop()
            self.scopes[node] = scope = outside.get(node, scope)
            self.nodes.append(node)
            self._bind(node, scope)
            if isinstance(node, Function | Comprehension | ast.ClassDef):
                outside |= dict.fromkeys(_evaluated_outside(node), scope)
                scope = node
            elif isinstance(node, ast.NamedExpr):
                outside[node.target] = self.function_around(node)
            for child in reversed(list(ast.iter_child_nodes(node))):
                self.parents[child] = node
                pending.append((child, scope))

    def _bind(self, node: ast.AST, scope: ast.AST) -> None:
        if isinstance(node, ast.Global | ast.Nonlocal):
            self._declared |= {Variable(scope, name): node for name in node.names}
        elif isinstance(node, ast.Yield | ast.YieldFrom):
            self.generators.add(scope)
        elif isinstance(node, ast.alias) and node.name == "*":
            self._starred.append(self._imported(node).removesuffix(".*"))
        elif name := bound_name(node):
            self.bindings[Variable(scope, name)].append(node)


def bound_name(node: ast.AST) -> str | None:
    """The name that a node assigns, defines, imports or deletes."""
    match node:
        case ast.Name(id=name, ctx=ast.Store() | ast.Del()) | ast.arg(arg=name):
            return name
        case ast.alias():
            return node.asname or node.name.partition(".")[0]
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return node.name
        case ast.ExceptHandler() | ast.MatchAs() | ast.MatchStar():
            return node.name
        case ast.MatchMapping():
            return node.rest
    return None


def keyword_of(call: ast.Call, name: str | None) -> ast.expr | None:
    """The argument that a call gives by this name, or with None, by `**`."""
    return next((keyword.value for keyword in call.keywords if keyword.arg == name), None)


def _evaluated_outside(node: Function | Comprehension | ast.ClassDef) -> list[ast.AST]:
    if isinstance(node, Comprehension):
        return [node.generators[0].iter]
    if isinstance(node, ast.ClassDef):
        return [*node.bases, *node.decorator_list]
    return [*node.args.defaults, *filter(None, node.args.kw_defaults), *getattr(node, "decorator_list", ())]
