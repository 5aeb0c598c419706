"""The shapes that an answer can be asked to have. Each describes itself to a backend, and parses the answer."""

import json
import os
import re
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple, Protocol

from returnkit.api import Registry, checker_of
from returnkit.asking import models
from returnkit.asking.frozen import freeze
from returnkit.export.bundle import bundle
from returnkit.problems import Problem, UnreadableError
from returnkit.reading.document import Document, Syntax
from returnkit.reading.markdown import report_body
from returnkit.reading.source import Source, decode
from returnkit.registry.catalog import Catalog, catalog_for
from returnkit.text import count, listing, quote, series
from returnkit.validation.checker import Checker, Options
from returnkit.validation.contract import Contract

_ONE_FENCE = re.compile(r"(```+|~~~+)\w*\n(.*)\n\1")
# A model uses these words to agree with anything, whichever choice they were meant to stand for.
_AMBIGUOUS_CHOICES = frozenset({"all right", "alright", "correct", "fine", "good", "ok", "okay", "right"})


Answer = str | bytes


class Parsed(NamedTuple):
    """The value of an answer, or the problems that keep it from having one."""

    value: Any = None
    problems: tuple[Problem, ...] = ()


class Shape(Protocol):
    @property
    def schema(self) -> dict[str, Any] | None:
        """The shape as a self-contained schema, for a backend that takes one natively."""

    @property
    def instructions(self) -> str:
        """The shape as text for the prompt, for a backend that takes no schema."""

    def read(self, answer: Answer, name: str) -> Parsed:
        """Parse and validate an answer. `name` is used as the file name in problems."""


def shape_from(wanted: object, registry: Registry | None) -> Shape:
    """Convert the `shape` argument of `ask`. Raises `UnusableError` for a schema that cannot be used."""
    if wanted is None:
        return WholeText()
    if isinstance(wanted, list | tuple):
        shape = Choice(wanted)
        if warning := ambiguity_warning(wanted):
            warnings.warn(warning, stacklevel=3)
        return shape
    return schema_shape(wanted, registry)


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
    if models.is_model(wanted):
        return ModelInstance(checker, wanted)
    raise TypeError(
        f"{wanted!r:.80} is not a shape; give a list of choices, a schema's name, "
        "the path of a schema file, a schema as a dict, or a pydantic model"
    )


class WholeText:
    schema = None
    instructions = ""

    def read(self, answer: Answer, name: str) -> Parsed:
        if isinstance(answer, str):
            return Parsed(answer)
        try:
            return Parsed(answer.decode())
        except UnicodeDecodeError as error:
            message = f"byte 0x{answer[error.start]:02X} is not UTF-8; the answer must be UTF-8 text"
            line = answer.count(b"\n", 0, error.start) + 1
            return Parsed(problems=(Problem(code="encoding", file=name, line=line, message=message),))


class Choice:
    """One of a list of strings. The whole answer must match, so that "not clean" never passes as "clean"."""

    def __init__(self, members: Sequence[str]) -> None:
        _check_members(members)
        self._members = tuple(members)
        self.schema = {"type": "string", "enum": list(members)}
        self.instructions = "\n".join(["Answer with exactly one of these lines, and nothing else:", *members])

    def read(self, answer: Answer, name: str) -> Parsed:
        try:
            return Parsed(_chosen_member(self._members, decode(answer, name)))
        except UnreadableError as error:
            return Parsed(problems=(error.problem,))


def _check_members(members: Sequence[object]) -> None:
    if not members:
        raise ValueError("a choice needs at least one member")
    for index, member in enumerate(members):
        if not isinstance(member, str):
            raise TypeError(f"each choice must be a string, not {type(member).__name__}")
        if not member.strip():
            raise ValueError("a choice cannot be blank")
        if member != member.strip() or len(member.splitlines()) > 1:
            raise ValueError(f"the choice {quote(member)} must be one line, with no space at either end")
        if member in members[:index]:
            raise ValueError(f"the choice {quote(member)} is given twice")


def ambiguity_warning(members: Sequence[str]) -> str | None:
    """Return a warning if a choice is a general word of agreement, such as "ok"."""
    ambiguous = [quote(member) for member in members if member.casefold() in _AMBIGUOUS_CHOICES]
    if not ambiguous:
        return None
    return (
        f"{series(ambiguous)} can also read as a verdict for another branch; "
        'name each choice for what should happen, as in "merge" and "revise"'
    )


def _chosen_member(members: Sequence[str], source: Source) -> str:
    """Return the member that the answer equals, ignoring leading reasoning, JSON quotes and a fence."""
    if (whole := source.text.strip()) in members:
        return whole
    body = report_body(source.block())
    text = body.text.strip()
    inner = fence[2].strip() if (fence := _ONE_FENCE.fullmatch(text)) else text
    if inner in members:
        return inner
    with suppress(ValueError):
        if inner.startswith('"') and (unquoted := json.loads(inner)) in members:
            return str(unquoted)
    start = body.text.index(text)
    message = (
        f"{_why_not_a_choice(members, text)}\nanswer with one of these and nothing else: {listing(members)}"
    )
    raise body.error("enum", message, start, start + len(text))


def _why_not_a_choice(members: Sequence[str], text: str) -> str:
    if not text:
        return "the answer is empty"
    # The longest first, or "not clean" would count as a mention of "clean" too.
    alternatives = "|".join(map(re.escape, sorted(members, key=len, reverse=True)))
    named = list(dict.fromkeys(re.findall(rf"(?<![\w-])(?:{alternatives})(?![\w-])", text)))
    if len(named) > 1:
        return f"the answer names {series(map(quote, named))}, and so picks none"
    if named:
        return f"the answer is {quote(text)}, which is more than a choice"
    return f"the answer is {quote(text)}, which is not one of the choices"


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

    @cached_property
    def instructions(self) -> str:
        lines = [
            "Answer with one JSON document in a fenced block labelled json. "
            "It must be the first json or yaml block that you write."
        ]
        if (most := self.contract.schema.max_bytes) is not None:
            lines.append(f"As compact JSON it must be at most {count(most, 'byte')}.")
        # The schema is in mid-line and has no example, so that an echo of the prompt cannot pass for an answer.
        lines.append(
            f"It must be valid against this JSON Schema: {json.dumps(self.schema, ensure_ascii=False)}"
        )
        return "\n".join(lines)

    def read(self, answer: Answer, name: str) -> Parsed:
        content, syntax = _as_input(answer)
        result, document = self.checker.check_and_keep(content, name, self.contract, syntax)
        if document is None or not result.ok:
            return Parsed(problems=result.problems)
        if self._is_prose(document):
            message = (
                "this reads as a sentence with a colon in it; put the answer in a fenced block labelled json"
            )
            return Parsed(problems=(document.block.problem("no-document", message, 0),))
        return self._value_of(document)

    def _value_of(self, document: Document) -> Parsed:
        return Parsed(freeze(document.value))

    def _is_prose(self, document: Document) -> bool:
        """Detect a sentence such as "Sorry: I cannot", which is a YAML mapping and would pass a lenient schema."""
        is_unfenced = document.block.source_ends[-1] == len(document.block.source.text)
        if document.syntax != "yaml" or not is_unfenced:
            return False
        schema = self.contract.schema
        declared = schema.root_view.fields.keys() | schema.root.keywords.get("required", ())
        return declared.isdisjoint(document.value) if declared else bool(document.caveats)


class ModelInstance(JsonValue):
    def __init__(self, checker: Checker, model: type[models.Model]) -> None:
        super().__init__(checker, checker.literal_contract(models.schema_of(model), model.__name__))
        self._model = model

    def _value_of(self, document: Document) -> Parsed:
        try:
            return Parsed(models.instance_of(self._model, document))
        except ValueError as error:  # pydantic's ValidationError
            return Parsed(problems=tuple(models.problems_in(document, error)))


def _as_input(answer: Answer) -> tuple[Answer, Syntax | None]:
    """Return an answer's text and syntax. Bare JSON is read like a .json file, so it may be a list or a scalar."""
    with suppress(UnreadableError, ValueError, RecursionError):
        body = report_body(decode(answer, "").block())
        json.loads(body.text)
        return "\n" * (body.line(0) - 1) + body.text, "json"
    return answer, None
