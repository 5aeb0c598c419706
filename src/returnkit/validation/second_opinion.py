"""The verdict of python-jsonschema, which shares no code with the validator behind `validate`."""

import re
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from functools import cache, lru_cache
from typing import Any

import jsonschema
import jsonschema_rs
import referencing
import referencing.exceptions
import regress
from referencing.jsonschema import DRAFT202012, specification_with

from returnkit import lazy_re
from returnkit.schema import patterns
from returnkit.schema.keywords import METASCHEMAS
from returnkit.schema.node import Node
from returnkit.schema.schema import Schema
from returnkit.validation.engine import address, checked_formats, link
from returnkit.values import size_of

_REPEATED_GROUP = lazy_re.compile(r"\)[*+{]")
_SAFE_LENGTH = 20
_SAFE_ALTERNATIVES = 1000

# A step applies one subschema to one value. The library tries every branch of a union in full, so under a
# recursive union its steps grow exponentially with the depth of the document.
_BASE_STEPS = 20_000
_STEPS_PER_SUBSCHEMA = 20
_STEPS_PER_VALUE = 500

_steps_left: ContextVar[Iterator[int]] = ContextVar("steps_left")


class NoVerdictError(Exception):
    """python-jsonschema could not validate the document."""


class _OutOfStepsError(Exception):
    pass


class SecondOpinion:
    """Unless asked, it ignores formats, on which validators may differ. `schema` must pass `check_schema`."""

    def __init__(self, schema: Schema, *, formats: bool = False) -> None:
        dialect = METASCHEMAS[schema.root.file.draft]
        validator_class = _extended(jsonschema.validators.validator_for({"$schema": dialect}))
        self._steps = _BASE_STEPS + _STEPS_PER_SUBSCHEMA * len(schema.nodes)
        registry = referencing.Registry[Any]().with_resources(_resources(schema, dialect)).crawl()
        self._validator = validator_class(
            {"$ref": schema.root.base},
            registry=registry,
            format_checker=_format_checker(schema) if formats else None,
        )

    def accepts(self, value: Any, node: Node | None = None) -> bool:
        """The verdict of the schema, or of its subschema `node`.

        Raises `NoVerdictError` if the library fails, or runs out of its budget of steps.
        """
        budget = self._steps + _STEPS_PER_VALUE * size_of(value)
        _steps_left.set(iter(range(budget)))
        try:
            validator = self._validator.evolve(schema={"$ref": address(node)}) if node else self._validator
            return bool(validator.is_valid(value))
        except _OutOfStepsError:
            raise NoVerdictError(f"it ran out of its budget of {budget:,} steps") from None
        except (re.error, RecursionError, ArithmeticError, referencing.exceptions.Unresolvable) as error:
            raise NoVerdictError(str(error)) from None


@cache
def _extended(stock: Any) -> Any:
    """The library's class for one draft, with ECMA-262 patterns and a budget."""
    validators: Any = jsonschema.validators
    ecma = {
        "pattern": _pattern,
        "patternProperties": _pattern_properties,
        "additionalProperties": _additional,
    }
    extended = validators.extend(stock, ecma)
    arguments = [(field.alias, field.name) for field in extended.__attrs_attrs__ if field.init]

    # The library calls this for each subschema. Its own version goes back to a stock class at a $schema.
    def evolve(self: Any, **changes: Any) -> Any:
        if next(_steps_left.get(), None) is None:
            raise _OutOfStepsError
        given = {alias: getattr(self, name) for alias, name in arguments} | changes
        return _extended(validators.validator_for(given["schema"], default=stock))(**given)

    extended.evolve = evolve
    return extended


def _resources(schema: Schema, dialect: str) -> Iterator[tuple[str, referencing.Resource[Any]]]:
    for uri, contents in link(schema).items():
        declared = contents.get("$schema", dialect) if isinstance(contents, dict) else dialect
        specification = specification_with(declared, DRAFT202012)
        yield uri, specification.create_resource(contents)


def _format_checker(schema: Schema) -> jsonschema.FormatChecker:
    """The library's own checks. For a format that it checks only with extra packages, the first validator's."""
    own, checker = jsonschema.Draft202012Validator.FORMAT_CHECKER.checkers, jsonschema.FormatChecker(())
    for name in checked_formats(schema.root.file.draft):
        first = jsonschema_rs.Draft202012Validator({"format": name}, validate_formats=True)
        checker.checkers[name] = own.get(name, (first.is_valid, ()))
    return checker


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> regress.Regex:
    return regress.Regex(pattern, "u")


def _matches(pattern: str, text: str) -> bool:
    # regress limits neither its backtracking nor its stack, so it could hang or crash the gate.
    # The stricter guard of `js_patterns.finds` would leave most real patterns to the first validator.
    may_hang = len(text) > _SAFE_LENGTH and _REPEATED_GROUP.search(pattern)
    may_crash = pattern.count("|") > _SAFE_ALTERNATIVES
    if may_hang or may_crash:
        return patterns.matches(pattern, text)
    return _compiled(pattern).find(text) is not None


def _fields(instance: Any) -> Iterable[tuple[str, Any]]:
    return instance.items() if isinstance(instance, dict) else ()


def _pattern(validator: Any, pattern: str, instance: Any, schema: Any) -> Iterator[Any]:
    if isinstance(instance, str) and not _matches(pattern, instance):
        yield jsonschema.ValidationError("no match")


def _pattern_properties(validator: Any, subschemas: Any, instance: Any, schema: Any) -> Iterator[Any]:
    for key, value in _fields(instance):
        for pattern, subschema in subschemas.items():
            if _matches(pattern, key):
                yield from validator.descend(value, subschema)


def _additional(validator: Any, subschema: Any, instance: Any, schema: Any) -> Iterator[Any]:
    named, patterned = schema.get("properties", ()), schema.get("patternProperties", ())
    for key, value in _fields(instance):
        if key not in named and not any(_matches(pattern, key) for pattern in patterned):
            yield from validator.descend(value, subschema)
