"""What the modules from `export --as python` need at run time. Only such modules should import it.

Users commit those modules, so `Case`, `Json` and the arguments of `Parser` must stay compatible.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from types import UnionType
from typing import (
    Any,
    Generic,
    Literal,
    NamedTuple,
    TypeAlias,
    TypeVar,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

from returnkit.asking.frozen import FrozenDict, freeze
from returnkit.problems import Problem, UnreadableError
from returnkit.reading.document import Document
from returnkit.reading.python_value import read_value
from returnkit.registry.catalog import Catalog
from returnkit.schema.node import Node
from returnkit.schema.schema import HANDOVER, Fields, literal_schema
from returnkit.text import field_name
from returnkit.validation.checker import Checker, Options
from returnkit.validation.contract import Contract
from returnkit.values import Steps, field_or_none

T = TypeVar("T")

Json: TypeAlias = Mapping[str, "Json"] | Sequence["Json"] | str | int | float | bool | None
"""Any JSON value. Its lists and objects are read-only."""

_TESTS = "case tests"  # no bundle has a definition with a space in its name


class Case(NamedTuple):
    """How to fill in one generated class."""

    cls: type
    paths: Mapping[str, Sequence[str]]
    """Where each attribute's value is, unless under its own name. An empty path stands for all other fields."""
    test: Any = True
    """A schema that tells a valid object of this class from those of others in the same union."""


class InvalidDocumentError(ValueError):
    """A document does not pass the schema. `problems` says why."""

    def __init__(self, problems: Sequence[Problem]) -> None:
        self.problems = tuple(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class Parser(Generic[T]):
    """Validates documents, and converts them to `shape`. `names` resolves the classes' forward references."""

    def __init__(
        self,
        name: str,
        shape: object,
        schema: Any,
        cases: Sequence[Case],
        names: dict[str, Any],
        *,
        max_bytes: int | None = None,
        status: Sequence[str | int] = HANDOVER.status,
    ) -> None:
        self.name = name
        self.shape = shape
        self._schema = schema
        self._cases = {case.cls: case for case in cases}
        self._names = names
        self._max_bytes = max_bytes
        self._status = tuple(status)
        self._hints: dict[type, dict[str, Any]] = {}
        for case in cases:
            case.cls.__returnkit_parser__ = self  # type: ignore[attr-defined]  # by this, ask knows the shape

    @cached_property
    def checker(self) -> Checker:
        return Checker(Catalog(None), Options())

    @cached_property
    def contract(self) -> Contract:
        schema = literal_schema(self.name, self._schema, "<schema>")
        schema.max_bytes, schema.paths = self._max_bytes, Fields(status=self._status)
        return Contract(schema)

    def parse(self, value: object) -> T:
        """Raises `InvalidDocumentError`."""
        try:
            document = read_value(value, "<value>", self.checker.options.max_size)
            result = self.checker.check_document(document, self.contract)
            if not result.ok:
                raise InvalidDocumentError(result.problems)
            return self.convert(document)
        except UnreadableError as error:
            raise InvalidDocumentError([error.problem]) from None

    def convert(self, document: Document) -> T:
        """Convert a valid document. Raises `UnreadableError` for a value that passed only for want of a `type`."""
        converted: T = self._value(self.shape, document.value, document, ())
        return converted

    @cached_property
    def _tests(self) -> tuple[Contract, dict[type, Node]]:
        tests = {_TESTS: {"anyOf": [case.test for case in self._cases.values()]}}
        whole = {**self._schema, "$defs": self._schema.get("$defs", {}) | tests}
        schema = literal_schema(self.name, whole, "<schema>")
        nodes = schema.root.child("$defs", _TESTS).under("anyOf").values()
        return Contract(schema), dict(zip(self._cases, nodes, strict=True))

    def _value(self, hint: Any, value: Any, document: Document, steps: Steps) -> Any:
        options = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
        kinds = {get_origin(option) or option: option for option in options}
        if Sequence in kinds:  # only Json has it
            return freeze(value)
        if isinstance(value, dict):
            if cls := self._class_for([kind for kind in kinds if kind in self._cases], value):
                return self._instance(cls, value, document, steps)
            if Mapping in kinds:
                inner = get_args(kinds[Mapping])[1]
                return FrozenDict({k: self._value(inner, v, document, (*steps, k)) for k, v in value.items()})
        elif isinstance(value, list):
            if tuple in kinds:
                hints = get_args(kinds[tuple])
                hints = hints[:1] * len(value) if hints[-1] is ... else hints
                return tuple(
                    self._value(hints[i], item, document, (*steps, i)) for i, item in enumerate(value)
                )
        elif _is_scalar_of(value, kinds):
            return int(value) if isinstance(value, float) and float not in kinds else value
        message = f"{field_name(steps)} does not have the type that the schema's other keywords imply"
        raise UnreadableError(document.problem("type", message, steps))

    def _class_for(self, classes: list[type], value: dict[str, Any]) -> type | None:
        """Of the classes whose test a value passes, the one that keeps most of its fields."""
        fitting = [cls for cls in classes if self._passes(cls, value)]
        return max(fitting, key=lambda cls: len(self._keys(cls) & value.keys()), default=None)

    def _passes(self, cls: type, value: dict[str, Any]) -> bool:
        return self._cases[cls].test is True or self._tests[0].subschema_accepts(self._tests[1][cls], value)

    def _paths(self, cls: type) -> dict[str, Steps]:
        return {name: tuple(self._cases[cls].paths.get(name, [name])) for name in self._hints_of(cls)}

    def _keys(self, cls: type) -> set[str | int]:
        return {path[0] for path in self._paths(cls).values() if path}

    def _hints_of(self, cls: type) -> dict[str, Any]:
        if cls not in self._hints:
            self._hints[cls] = get_type_hints(cls, self._names, {"Json": Json})
        return self._hints[cls]

    def _instance(self, cls: type, value: dict[str, Any], document: Document, steps: Steps) -> Any:
        attributes = {}
        for name, path in self._paths(cls).items():
            if path:
                member = field_or_none(value, path)
            else:
                member = {key: value[key] for key in value if key not in self._keys(cls)}
            if member is not None:
                member = self._value(self._hints_of(cls)[name], member, document, (*steps, *path))
            attributes[name] = member
        return cls(**attributes)


def _is_scalar_of(value: Any, kinds: Mapping[Any, Any]) -> bool:
    if type(value) in (int, float) and (int in kinds or float in kinds):
        return True
    return type(value) in kinds or (value is None and None in kinds) or value in get_args(kinds.get(Literal))
