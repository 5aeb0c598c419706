"""Check schema files against Ajv's strict rules and the house rules, without Node."""

import os
from argparse import ArgumentParser, Namespace
from contextlib import suppress

from returnkit.cli import findings
from returnkit.cli.rule_codes import add_ignore
from returnkit.lint import fix_schema, lint_schema
from returnkit.problems import Problem, UnusableError, has_errors, in_file_order
from returnkit.registry.catalog import Catalog, lone_schema
from returnkit.registry.locating import find_map
from returnkit.schema.schema import Schema
from returnkit.text import count

EXAMPLES = """\
examples:
  returnkit lint schemas/*.schema.json
  returnkit lint my.schema.json --rules ajv
  returnkit lint my.schema.json --fix
"""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE")
    parser.add_argument(
        "--rules", choices=("ajv", "all"), default="all", help="ajv: only Ajv's verdict (default: all)"
    )
    parser.add_argument(
        "--fix", action="store_true", help="add missing types and stubs, and leave all other bytes alone"
    )
    findings.add_flags(parser)
    add_ignore(parser)


def run(args: Namespace) -> int:
    opener = _Opener(args.registry, args.ignore)
    try:
        fixed, problems = _fix(args, opener) if args.fix else (0, [])
    except UnusableError as error:
        return findings.report_unreadable_map(args, error.problems, fixed=0)
    is_incomplete = has_errors(problems)
    linted = []
    for path in args.files:
        try:
            schema, ignored = opener.open(path)
            problems += (found for found in lint_schema(schema, args.rules) if found.code not in ignored)
            linted.append(path)
        except UnusableError as error:
            problems += error.problems
            is_incomplete = True
    checked = count(len(args.files), "schema file")
    if args.fix:
        checked += f", after {count(fixed, 'mend')}"
    status = findings.report(args, in_file_order(problems), checked, files=linted, fixed=fixed)
    return 2 if is_incomplete else status


class _Opener:
    """Opens schema files as their registries' gates would see them. Each map is read once."""

    def __init__(self, registry: str | None, ignore: list[str]) -> None:
        self._registry = registry
        self._ignore = ignore
        self._catalogs: dict[str | None, Catalog] = {}

    def open(self, path: str) -> tuple[Schema, set[str]]:
        """The schema, and the rules to ignore in it. Raises `UnusableError`."""
        catalog = self._catalog_for(path)
        schema = catalog.schema_at(path) if catalog else None
        ignored = set(self._ignore)
        if catalog and (schema or self._registry is not None):
            ignored.update(catalog.map.ignored_rules)
        return schema or lone_schema(path), ignored

    def users(self, paths: list[str]) -> dict[str | None, list[str]]:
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
        """For when a file has changed: a catalog keeps the schemas that it has read."""
        self._catalogs.clear()

    def _catalog_for(self, path: str) -> Catalog | None:
        """A map that cannot be read is an error only if it was asked for."""
        map_path = find_map(self._registry, os.path.dirname(path))
        if map_path not in self._catalogs:
            try:
                self._catalogs[map_path] = Catalog(map_path)
            except UnusableError:
                if self._registry is not None:
                    raise
        return self._catalogs.get(map_path)


def _fix(args: Namespace, opener: _Opener) -> tuple[int, list[Problem]]:
    """How many findings were mended, with a warning for each that narrows and an error for each unwritten file.

    Raises `UnusableError` if the map that was asked for cannot be read.
    """
    users = opener.users(args.files)
    problems: list[Problem] = []
    fixed = 0
    for path in args.files:
        try:
            schema, ignored = opener.open(path)
            others = [opener.open(user)[0] for user in users.get(os.path.abspath(path), ())]
            if mended := fix_schema(schema, args.rules, ignored, notes=problems, users=others):
                fixed += mended
                opener.forget()
        except UnusableError:
            continue  # linting it says why
        except OSError as error:
            message = f"this cannot be written: {error.strerror}"
            problems.append(Problem(code="io", file=path, message=message))
    return fixed, problems
