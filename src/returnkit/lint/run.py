"""Linting and fixing several schema files, each in the context of its registry."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import get_args

from returnkit.lint import RuleSet, fix_schema, lint_schema
from returnkit.lint.table import IGNORABLE
from returnkit.problems import Problem, UnusableError, has_errors, in_file_order
from returnkit.reading.files import display_name
from returnkit.registry.catalog import Catalog, lone_schema, looks_like_path
from returnkit.registry.locating import find_map
from returnkit.registry.map import Allowed
from returnkit.results import LintResult
from returnkit.schema.python_types import TypeReference
from returnkit.schema.schema import Schema
from returnkit.text import all_values, near_miss, quote, series


def lint_files(
    paths: Sequence[str],
    registry: str | None = None,
    *,
    rules: RuleSet = "all",
    ignore: Iterable[str] = (),
    fix: bool = False,
    strict: bool = False,
) -> LintResult:
    """Lint schema files, after fixing them if asked. Without `registry`, each uses the map nearest to it.

    Raises `UnusableError` only with `fix`, if the map at `registry` cannot be read.
    """
    if rules not in get_args(RuleSet):
        raise ValueError(f"rules must be {series(map(quote, get_args(RuleSet)), 'or')}, not {rules!r}")
    opener = _Opener(registry, rule_codes(ignore))
    fixed, problems = _fix(paths, rules, opener) if fix else (0, [])
    complete = not has_errors(problems)
    linted = []
    for path in paths:
        try:
            schema, ignored = opener.open(path)
            every = lint_schema(schema, rules, opener.allowed(path))
            problems += (found for found in every if found.code not in ignored)
            linted.append(path)
        except UnusableError as error:
            problems += error.problems
            complete = False
    found = tuple(in_file_order(problems))
    return LintResult(problems=found, strict=strict, files=tuple(linted), fixed=fixed, complete=complete)


def lint_registry(
    catalog: Catalog,
    schemas: Sequence[str],
    *,
    rules: RuleSet,
    ignore: Iterable[str],
    fix: bool,
    strict: bool,
) -> LintResult:
    """Lint the given names and files or, if there are none, every schema in the map."""
    paths = list(dict.fromkeys(_file_of(catalog, name) for name in schemas or catalog.map.entries))
    result = lint_files(paths, catalog.path, rules=rules, ignore=ignore, fix=fix, strict=strict)
    if not paths:
        problem = catalog.map.document.problem("nothing-checked", "the map lists no schema")
        return replace(result, problems=(problem,))
    return result


def rule_codes(codes: Iterable[str]) -> list[str]:
    """The codes as a list. Raises `ValueError` for one that cannot be ignored."""
    if isinstance(codes, str):
        raise TypeError(f"ignore must be a list of rule codes, such as [{quote(codes)}]")
    listed = list(codes)
    for code in listed:
        if code not in IGNORABLE:
            meant = near_miss(str(code), IGNORABLE)
            advice = f"did you mean {quote(meant)}?" if meant else f"the codes are {all_values(IGNORABLE)}"
            raise ValueError(f"{quote(str(code))} is not a lint rule or a warning; {advice}")
    return listed


def _file_of(catalog: Catalog, schema: str) -> str:
    if entry := catalog.map.entries.get(schema):
        return display_name(catalog.path_of(entry.file))
    # For a name that is not in the map, `catalog.schema` raises the error that lists those that are.
    return schema if looks_like_path(schema) else catalog.schema(schema).root.file.name


class _Opener:
    """Opens schema files as the gate of their registry would. Each map is read once."""

    def __init__(self, registry: str | None, ignore: list[str]) -> None:
        self._registry = registry
        self._ignore = ignore
        self._catalogs: dict[str | None, Catalog] = {}

    def open(self, path: str) -> tuple[Schema, set[str]]:
        """The schema, and the rules to ignore in it. Raises `UnusableError`."""
        catalog = self._catalog_for(path)
        schema: Schema | None
        if isinstance(path, TypeReference):
            schema = (catalog or Catalog(None)).schema_of_type(path)
        else:
            schema = catalog.schema_at(path) if catalog else None
        ignored = set(self._ignore)
        if catalog and (schema or self._registry is not None):
            ignored.update(catalog.map.ignored_rules)
        return schema or lone_schema(path), ignored

    def allowed(self, path: str) -> Allowed | None:
        """What the file's map allows, if a map applies to it."""
        catalog = self._catalog_for(path)
        is_asked_for = self._registry is not None or isinstance(path, TypeReference)
        applies = catalog and (is_asked_for or catalog.schema_at(path))
        return catalog.map.allowed if catalog and applies else None

    def users(self, paths: Sequence[str]) -> dict[str | None, list[str]]:
        """For each file, the schemas that refer to it, among `paths` and those of their registries."""
        candidates = [os.path.abspath(path) for path in paths]
        for catalog in dict.fromkeys(filter(None, map(self._catalog_for, paths))):
            candidates += (catalog.path_of(entry.file) for entry in catalog.map.entries.values())
        users: dict[str | None, list[str]] = {}
        for path in dict.fromkeys(candidates):
            with suppress(UnusableError):
                schema, _ = self.open(path)
                for file in schema.files[1:]:
                    users.setdefault(file.path, []).append(path)
        return users

    def forget(self) -> None:
        """Drop the cached schemas, after a file has changed."""
        self._catalogs.clear()

    def _catalog_for(self, path: str) -> Catalog | None:
        """The file's registry. A map that cannot be read is an error only if the caller named it."""
        map_path = find_map(self._registry, os.path.dirname(path))
        if map_path not in self._catalogs:
            try:
                self._catalogs[map_path] = Catalog(map_path)
            except UnusableError:
                if self._registry is not None:
                    raise
        return self._catalogs.get(map_path)


def _fix(paths: Sequence[str], rules: RuleSet, opener: _Opener) -> tuple[int, list[Problem]]:
    """Return the number of fixes, with a warning for each that narrows and an error for each unwritable file.

    Raises `UnusableError` if the map that was asked for cannot be read.
    """
    users = opener.users(paths)
    problems: list[Problem] = []
    fixed = 0
    for path in paths:
        if isinstance(path, TypeReference):  # it has no file to fix
            continue
        try:
            schema, ignored = opener.open(path)
            others = [opener.open(user)[0] for user in users.get(os.path.abspath(path), ())]
            if number := fix_schema(schema, rules, ignored, notes=problems, users=others):
                fixed += number
                opener.forget()
        except UnusableError:
            continue  # linting the file reports the cause
        except OSError as error:
            message = f"this cannot be written: {error.strerror}"
            problems.append(Problem(code="io", file=path, message=message))
    return fixed, problems
