"""Finds the outline for the `shape` of a call, without importing anything."""

import ast
from collections import defaultdict
from contextlib import suppress
from typing import Any

from returnkit.asking.choices import Choice
from returnkit.problems import UnreadableError, UnusableError
from returnkit.registry.catalog import catalog_for
from returnkit.schema.schema import literal_schema
from returnkit.text import printable, quote
from returnkit.validation.checker import Checker, Options
from returnkit.validation.contract import Contract
from returnkit.values import Steps
from returnkit.workflow.check.outline import Outline, Tag
from returnkit.workflow.check.script import Script


class BadShapeError(Exception):
    """The arguments are a problem's code and its message."""


class Shapes:
    """Gives the same outline each time for the same shape. Raises `UnusableError` for a map that it cannot read."""

    def __init__(self, registry: str | None) -> None:
        self._registry = registry
        self._outlines: dict[str, Outline] = {}
        self._generated: dict[tuple[str, str], Outline | None] = {}
        self._checkers: dict[str, Checker] = {}
        self.prose = Outline(Contract(literal_schema("prose", {"type": "string"}, "<schema>")), "prose")

    def of_choice(self, members: list[Any]) -> Outline:
        """Raises `BadShapeError`."""
        try:
            return self._of_choice(Choice.of_strings(members))
        except (TypeError, ValueError) as error:
            raise BadShapeError("unusable-shape", str(error)) from None

    def of_type(self, members: list[Any]) -> Outline | None:
        """For the values of a `Literal`, an `Enum` or `bool`. None if they do not make a choice."""
        with suppress(TypeError, ValueError):
            return self._of_choice(Choice(members))
        return None

    def _of_choice(self, choice: Choice) -> Outline:
        if choice.identity not in self._outlines:
            contract = Contract(literal_schema("choice", choice.schema, "<schema>"))
            self._outlines[choice.identity] = Outline(contract, "the choice")
        return self._outlines[choice.identity]

    def of_schema(self, schema: str | dict[Any, Any]) -> Outline:
        """For a name, a path or the schema itself. Raises `BadShapeError`."""
        key = repr(schema)
        if key not in self._outlines:
            checker = self._checker(schema if isinstance(schema, str) else "literal.json")
            try:
                if isinstance(schema, str):
                    contract, name = checker.contract(schema), f"the schema {printable(schema)}"
                else:
                    contract, name = checker.literal_contract(schema), "the schema"
            except UnusableError as error:
                raise _bad_shape(error, schema) from None
            except (TypeError, ValueError) as error:  # it is not JSON, or not a path
                raise BadShapeError("unusable-shape", f"this schema cannot be used: {error}") from None
            self._outlines[key] = Outline(contract, name)
        return self._outlines[key]

    def of_generated(self, path: str, name: str) -> Outline | None:
        """For the result type of a module that `export --as python` wrote. None for any other module or name."""
        if (path, name) not in self._generated:
            self._generated[path, name] = None
            with suppress(UnreadableError, UnusableError, ValueError, TypeError):
                self._generated[path, name] = _read_generated(Script(path), name)
        return self._generated[path, name]

    def _checker(self, schema: str) -> Checker:
        catalog = catalog_for(self._registry, schema)
        return self._checkers.setdefault(catalog.path, Checker(catalog, Options()))


def _bad_shape(error: UnusableError, schema: object) -> BadShapeError:
    problem = error.problems[0]
    if problem.code == "unknown-schema":
        return BadShapeError(problem.code, problem.message)
    if problem.code == "missing" and problem.line is None:
        message = f"there is no schema file {quote(schema)}\nthe path starts from the working folder"
        return BadShapeError("unknown-schema", message)
    place = f"{problem.file}:{problem.line}: " if isinstance(schema, str) and problem.line else ""
    return BadShapeError("unusable-shape", f"this schema cannot be used: {place}{problem.message}")


def _read_generated(module: Script, name: str) -> Outline | None:
    names = module.names
    calls = [node for node in names.nodes if isinstance(node, ast.Call)]
    attributes: dict[str, list[Steps]] = defaultdict(list)
    for case in (call for call in calls if names.called(call) == "returnkit.typed.Case"):
        for attribute, path in dict(ast.literal_eval(case.args[1]) if case.args[1:] else {}).items():
            attributes[attribute].append(tuple(path))
    for call in (call for call in calls if names.called(call) == "returnkit.typed.Parser"):
        match call.args:
            case [ast.Constant(str(title)), ast.Name(id=shape), schema, *_] if shape == name:
                written = names.definition(schema)
                if isinstance(written, ast.expr):
                    contract = Contract(literal_schema(title, ast.literal_eval(written), "<schema>"))
                    return Outline(contract, f"the schema {printable(title)}", attributes, _tags(module))
    return None


def _tags(module: Script) -> dict[str, Tag]:
    """For each class in a union, a `Literal` attribute whose values no other class there shares."""
    literals: dict[str, dict[str, list[Any]]] = defaultdict(dict)
    unions = []
    for node in module.names.nodes:
        match node, module.names.parents.get(node):
            case ast.AnnAssign(ast.Name(name), ast.Subscript(ast.Name("Literal"), values)), ast.ClassDef(
                owner
            ):
                listed = values.elts if isinstance(values, ast.Tuple) else [values]
                literals[owner][name] = [ast.literal_eval(value) for value in listed]
            case ast.BinOp(), parent if not isinstance(parent, ast.BinOp):
                unions.append({one.id for one in ast.walk(node) if isinstance(one, ast.Name)})
    tags = {}
    for owner, attributes in literals.items():
        rivals = [literals.get(other, {}) for union in unions if owner in union for other in union - {owner}]
        for name, own in attributes.items():
            if rivals and all(set(rival.get(name, own)).isdisjoint(own) for rival in rivals):
                tags[owner] = name, own
    return tags
