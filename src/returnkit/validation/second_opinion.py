"""The verdict of python-jsonschema, which shares no code with the validator behind `validate`."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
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
from returnkit.schema.schema import Schema
from returnkit.validation.engine import checked_formats, link

_REPEATED_GROUP = lazy_re.compile(r"\)[*+{]")
_SAFE_LENGTH = 20
_SAFE_ALTERNATIVES = 1000


class NoVerdictError(Exception):
    """python-jsonschema could not validate the document."""


class SecondOpinion:
    """Unless asked, it ignores formats, on which validators may differ. `schema` must pass `check_schema`."""

    def __init__(self, schema: Schema, *, formats: bool = False) -> None:
        dialect = METASCHEMAS[schema.root.file.draft]
        validators: Any = jsonschema.validators
        ecma = {
            "pattern": _pattern,
            "patternProperties": _pattern_properties,
            "additionalProperties": _additional,
        }
        validator_class = validators.extend(validators.validator_for({"$schema": dialect}), ecma)
        registry = referencing.Registry[Any]().with_resources(_resources(schema, dialect)).crawl()
        self._validator = validator_class(
            {"$ref": schema.root.base},
            registry=registry,
            format_checker=_format_checker(schema) if formats else None,
        )

    def accepts(self, value: Any) -> bool:
        try:
            return bool(self._validator.is_valid(value))
        except (re.error, RecursionError, ArithmeticError, referencing.exceptions.Unresolvable) as error:
            raise NoVerdictError(str(error)) from None


def _resources(schema: Schema, dialect: str) -> Iterator[tuple[str, referencing.Resource[Any]]]:
    for uri, contents in link(schema).items():
        declared = contents.get("$schema", dialect) if isinstance(contents, dict) else dialect
        if isinstance(contents, dict) and declared == dialect:
            # At a $schema the library goes back to its stock class, and with it to Python's own patterns.
            contents.pop("$schema", None)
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
