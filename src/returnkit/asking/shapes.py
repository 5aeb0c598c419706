"""The shapes that an answer can be asked to have. Each describes itself to a backend, and parses the answer."""

import json
import os
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, Protocol, get_args

from returnkit.api import Registry, checker_of
from returnkit.asking import models
from returnkit.asking.choices import Choice
from returnkit.asking.frozen import freeze
from returnkit.asking.parsed import Answer, Parsed
from returnkit.export.bundle import bundle
from returnkit.problems import Problem, UnreadableError
from returnkit.reading.document import Document, Syntax
from returnkit.reading.markdown import report_body
from returnkit.reading.source import decode
from returnkit.registry.catalog import Catalog, catalog_for
from returnkit.text import count
from returnkit.validation.checker import Checker, Options
from returnkit.validation.contract import Contract

_WHAT_TO_WRITE: dict[Syntax | None, str] = {
    None: (
        "Answer with one JSON document in a fenced block labelled json. "
        "It must be the first json or yaml block that you write."
    ),
    "json": "The file must hold one JSON document and nothing else, not even a fence.",
    "yaml": "The file must hold one YAML document and nothing else, not even a fence.",
}


class Shape(Protocol):
    """Where a method takes a `syntax`, it is that of the answer's file. It is None for a message or a report."""

    @property
    def schema(self) -> dict[str, Any] | None:
        """The shape as a self-contained schema, for a backend that takes one natively."""

    @property
    def identity(self) -> str:
        """Text that changes when the shape's rules do, and is the same in every process."""

    def instructions(self, syntax: Syntax | None) -> str:
        """Return the shape as text for the prompt."""

    def read(self, answer: Answer, name: str, syntax: Syntax | None = None) -> Parsed:
        """Parse and validate an answer. `name` is used as the file name in problems."""


def shape_from(wanted: object, registry: Registry | None, *, warn: bool = True) -> Shape:
    """Convert the `shape` argument of `ask`. Raises `UnusableError` for a schema that cannot be used."""
    if wanted is None or wanted is str:
        return WholeText()
    choice = Choice.of_strings(wanted) if isinstance(wanted, list | tuple) else Choice.of_type(wanted)
    if choice is None:
        return schema_shape(wanted, registry)
    # A type's members are not the caller's to rename.
    if warn and choice.warning and isinstance(wanted, list | tuple):
        warnings.warn(choice.warning, stacklevel=3)
    return choice


def schema_shape(wanted: object, registry: Registry | None) -> "JsonValue":
    if registry is not None and not isinstance(registry, Registry):
        raise TypeError(f"registry must be a Registry, not {type(registry).__name__}; see Registry.load")
    if isinstance(wanted, str | os.PathLike):
        name = os.fspath(wanted)
        checker = checker_of(registry) if registry else Checker(catalog_for(None, name), Options())
        return JsonValue(checker, checker.contract(name))
    checker = checker_of(registry) if registry else Checker(Catalog(None), Options())
    if isinstance(wanted, Mapping):
        return JsonValue(checker, checker.literal_contract(dict(wanted)))
    if parser := _generated_parser(wanted):
        return GeneratedValue(checker, parser)
    if models.is_type(wanted):
        return TypedValue(checker, models.PythonType(wanted))
    raise TypeError(
        f"{wanted!r:.80} is not a shape; give a list of choices, a schema's name, "
        "the path of a schema file, a schema as a dict, or a Python type"
    )


class WholeText:
    schema = None
    identity = "text"

    def instructions(self, syntax: Syntax | None) -> str:
        return ""

    def read(self, answer: Answer, name: str, syntax: Syntax | None = None) -> Parsed:
        if isinstance(answer, str):
            return Parsed(answer)
        try:
            return Parsed(answer.decode())
        except UnicodeDecodeError as error:
            message = f"byte 0x{answer[error.start]:02X} is not UTF-8; the answer must be UTF-8 text"
            line = answer.count(b"\n", 0, error.start) + 1
            return Parsed(problems=(Problem(code="encoding", file=name, line=line, message=message),))


class JsonValue:
    def __init__(self, checker: Checker, contract: Contract) -> None:
        self.checker = checker
        self.contract = contract

    @cached_property
    def schema(self) -> dict[str, Any]:
        bundled = bundle(self.contract.schema)
        if isinstance(bundled, bool):
            return {} if bundled else {"not": {}}
        return bundled

    @property
    def identity(self) -> str:
        return f"{self.contract.schema.digest} {self.contract.schema.max_bytes}"

    def instructions(self, syntax: Syntax | None) -> str:
        lines = [_WHAT_TO_WRITE[syntax]]
        if (most := self.contract.schema.max_bytes) is not None:
            lines.append(f"As compact JSON it must be at most {count(most, 'byte')}.")
        # The schema is in mid-line and has no example, so that an echo of the prompt cannot pass for an answer.
        lines.append(
            f"It must be valid against this JSON Schema: {json.dumps(self.schema, ensure_ascii=False)}"
        )
        return "\n".join(lines)

    def read(self, answer: Answer, name: str, syntax: Syntax | None = None) -> Parsed:
        content, known_syntax = (answer, syntax) if syntax else _as_input(answer)
        result, document = self.checker.check_and_keep(content, name, self.contract, known_syntax)
        if document is None or not result.ok:
            return Parsed(problems=result.problems)
        if syntax is None and self._is_prose(document):
            message = (
                "this reads as a sentence with a colon in it; put the answer in a fenced block labelled json"
            )
            return Parsed(problems=(document.block.problem("no-document", message, 0),))
        return self.value_of(document)

    def value_of(self, document: Document) -> Parsed:
        return Parsed(freeze(document.value))

    def _is_prose(self, document: Document) -> bool:
        """Detect a sentence such as "Sorry: I cannot", which is a YAML mapping and would pass a lenient schema."""
        is_unfenced = document.block.source_ends[-1] == len(document.block.source.text)
        if document.syntax != "yaml" or not is_unfenced:
            return False
        schema = self.contract.schema
        declared = schema.root_view.fields.keys() | schema.root.keywords.get("required", ())
        return declared.isdisjoint(document.value) if declared else bool(document.failure_warnings)


class TypedValue(JsonValue):
    def __init__(self, checker: Checker, python_type: models.PythonType) -> None:
        super().__init__(checker, checker.literal_contract(python_type.schema, python_type.name))
        self._type = python_type

    def value_of(self, document: Document) -> Parsed:
        try:
            return Parsed(self._type.instance_from(document))
        except ValueError as error:  # pydantic's ValidationError
            return Parsed(problems=tuple(models.problems_in(document, error)))


class GeneratedValue(JsonValue):
    """A typed result from a module that `export --as python` wrote. `parser` is a `returnkit.typed.Parser`."""

    def __init__(self, checker: Checker, parser: Any) -> None:
        super().__init__(checker, parser.contract)
        self._parser = parser

    def value_of(self, document: Document) -> Parsed:
        try:
            return Parsed(self._parser.convert(document))
        except UnreadableError as error:
            return Parsed(problems=(error.problem,))


def _generated_parser(annotation: object) -> Any:
    """Return the parser of the generated module whose result type this is. None if no generated class is in it."""
    parser = next(_parsers_in(annotation), None)
    if parser is not None and parser.shape != annotation:
        # pydantic would take the classes, but with other field names and without the schema's rules.
        raise TypeError(f"{annotation!r:.80} is not a shape; give the whole result type of {parser.name}")
    return parser


def _parsers_in(annotation: object) -> Iterator[Any]:
    if parser := getattr(annotation, "__returnkit_parser__", None):
        yield parser
    for argument in get_args(annotation):
        yield from _parsers_in(argument)


def _as_input(answer: Answer) -> tuple[Answer, Syntax | None]:
    """Return an answer's text and syntax. Bare JSON is read like a .json file, so it may be a list or a scalar."""
    with suppress(UnreadableError, ValueError, RecursionError):
        body = report_body(decode(answer, "").block())
        json.loads(body.text)
        return "\n" * (body.line(0) - 1) + body.text, "json"
    return answer, None
