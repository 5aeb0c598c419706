"""Digests of Python values that are the same in every process. They name items, branches and steps."""

import ast
import hashlib
import inspect
import linecache
import os
import re
import sysconfig
from collections.abc import Iterable, Mapping, Set
from contextlib import suppress
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cache, partial
from itertools import islice
from types import BuiltinFunctionType, CodeType, CoroutineType, FunctionType, MethodType, ModuleType
from typing import Any

_SCALARS = (str, bytes, int, float, bool, type(None))
_DATA = (*_SCALARS, list, tuple, dict, os.PathLike)
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_LIBRARY_FOLDERS = (
    *(os.path.join(sysconfig.get_path(name), "") for name in ("stdlib", "purelib", "platlib")),
    os.path.join(os.path.dirname(os.path.dirname(__file__)), ""),
)
_MOST_MEMBERS_IN_OUTLINE = 16
_DEEPEST_OUTLINE, _DEEPEST = 6, 100
_LONGEST_DESCRIPTION = 200


def digest(*parts: object) -> str:
    """Return a digest of strings, numbers, None, and lists of those."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


def fingerprint(value: object) -> str:
    """Return a digest of a value's content. For a function, that is its source and the values that it captures."""
    return digest(_Describer().describe(value))


def outline(value: object) -> str:
    """Like `fingerprint`, but quick: it leaves out source code, and all but the start of large collections."""
    return digest(_Describer(is_outline=True).describe(value))


def snapshot(value: object) -> str:
    """Like `fingerprint`, but for this process only, so objects that do not show their content still differ."""
    return digest(_Describer(has_addresses=True).describe(value))


def settings_of(backend: object) -> list[str]:
    """Return the strings that a function or an object was made with. Its other values may change as it is used."""
    values: Iterable[object]
    if backend is None:
        return []
    if isinstance(identity := getattr(backend, "identity", None), str):
        values = [identity]
    elif isinstance(backend, partial):
        values = [*settings_of(backend.func), *backend.args, *backend.keywords.values()]
    elif isinstance(backend, FunctionType):
        values = [*(backend.__defaults__ or ()), *_enclosed(backend)]
    else:
        values = getattr(getattr(backend, "__self__", backend), "__dict__", {}).values()
    return [value for value in values if isinstance(value, str)]


def is_user_code(file: str) -> bool:
    return not file.startswith((*_LIBRARY_FOLDERS, "<"))


class _Describer:
    def __init__(self, *, is_outline: bool = False, has_addresses: bool = False) -> None:
        self._is_outline = is_outline
        self._has_addresses = has_addresses
        self._depth_left = _DEEPEST_OUTLINE if is_outline else _DEEPEST
        self._seen: dict[int, tuple[str, object]] = {}
        """Each object is described once, or a graph would take for ever. Holding it keeps its id from being reused."""

    def describe(self, value: Any) -> str:
        if type(value) in _SCALARS:
            return ascii(value)
        if id(value) not in self._seen:
            if self._depth_left < 0:
                return "..."
            self._seen[id(value)] = "...", value
            self._depth_left -= 1
            text = self._content(value)
            self._depth_left += 1
            self._seen[id(value)] = text if len(text) <= _LONGEST_DESCRIPTION else digest(text), value
        return self._seen[id(value)][0]

    def _content(self, value: Any) -> str:
        if isinstance(value, list | tuple | Set | Mapping):
            members: Iterable[Any] = value.items() if isinstance(value, Mapping) else value
            if self._is_outline and len(value) > _MOST_MEMBERS_IN_OUTLINE:
                members = () if isinstance(value, Set) else islice(members, _MOST_MEMBERS_IN_OUTLINE)
            texts = map(self.describe, list(members))
            return f"[{','.join(texts if isinstance(value, list | tuple) else sorted(texts))}]"
        if isinstance(value, type | ModuleType):
            return value.__name__
        if (parts := self._parts(value)) is None:
            return self._shown(value)
        return f"({','.join(map(self.describe, parts))})"

    def _shown(self, value: Any) -> str:
        """Describe a library's object by its repr. If that has only an address, add its public data."""
        text = ascii(value)
        if self._has_addresses or not _ADDRESS.search(text):
            return text
        attributes = getattr(value, "__dict__", {}).items()
        data = {name: one for name, one in attributes if name[:1] != "_" and isinstance(one, _DATA)}
        return _ADDRESS.sub("", text) + self.describe(data)

    def _parts(self, value: Any) -> list[Any] | None:
        """Return the values that a function or an object is made of, or None if its repr must do."""
        if isinstance(value, FunctionType):
            source = "" if self._is_outline else _source_of(value.__code__, value.__code__.co_filename)
            return [source or value.__name__, value.__defaults__, value.__kwdefaults__, *_captured(value)]
        if isinstance(value, MethodType | BuiltinFunctionType):
            return [getattr(value, "__func__", value.__name__), value.__self__]
        if isinstance(value, partial):
            return [value.func, value.args, value.keywords]
        if isinstance(value, CoroutineType):
            return [value.__name__, *inspect.getcoroutinelocals(value).values()]
        cls: type = type(value)
        if isinstance(identity := getattr(value, "identity", None), str) and not _is_users(cls):
            return [identity]
        if is_dataclass(value):
            return [
                type(value),
                *(getattr(value, field.name, None) for field in fields(value) if field.compare),
            ]
        if _is_users(cls) and not isinstance(value, str | int | float):
            slots = [getattr(value, name, None) for name in getattr(value, "__slots__", ())]
            return [cls, getattr(value, "__dict__", None), *slots]
        return None


@cache
def _is_users(cls: type) -> bool:
    try:
        return is_user_code(inspect.getfile(cls)) and not issubclass(cls, Enum)
    except (OSError, TypeError):  # built in, or defined at a prompt
        return cls.__module__ == "__main__"


def _enclosed(function: FunctionType) -> list[Any]:
    values = []
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # not assigned yet
            values.append(cell.cell_contents)
    return values


def _captured(function: FunctionType) -> list[Any]:
    """Return the values of the enclosing functions' variables, and of the constants, that a function reads."""
    values = _enclosed(function)
    if is_user_code(function.__code__.co_filename):
        names = sorted(_names_in(function.__code__) & function.__globals__.keys())
        constants = (function.__globals__[name] for name in names)
        values += [value for value in constants if isinstance(value, (*_SCALARS, tuple, os.PathLike))]
    return values


def _names_in(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names_in(one) for one in code.co_consts if isinstance(one, CodeType)))


@cache
def _source_of(code: CodeType, file: str) -> str:
    """Return a user's function without its comments and layout. Bytecode would differ between Pythons."""
    if not is_user_code(file):
        return ""
    linecache.checkcache(file)
    functions = _functions_in("".join(linecache.getlines(file))).get(code.co_firstlineno, ())
    return "\n".join(functions).replace("lambda :", "lambda:")  # only Python 3.10 writes the space


@cache
def _functions_in(source: str) -> dict[int, list[str]]:
    """Return the functions that start on each line."""
    found: dict[int, list[str]] = {}
    with suppress(SyntaxError):  # it has been edited since it was loaded
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                found[min(part.lineno for part in [node, *node.decorator_list])] = [ast.unparse(node)]
            elif isinstance(node, ast.Lambda) and not _makes_calls(node):
                found.setdefault(node.lineno, []).append(ast.unparse(node))
    return found


def _makes_calls(node: ast.Lambda) -> bool:
    """Whether a lambda is a stage that may share its line with a step's function."""
    names = (getattr(part, "id", None) or getattr(part, "attr", None) for part in ast.walk(node))
    return not {"agent", "step"}.isdisjoint(names)
