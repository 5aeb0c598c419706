"""Check schema files against Ajv's strict rules and the house rules, without Node."""

import os
from argparse import ArgumentParser, Namespace
from contextlib import suppress

from returnkit.cli import findings
from returnkit.cli.rule_codes import add_ignore
from returnkit.gate.lint import fix_schema, lint_schema
from returnkit.phrases import count
from returnkit.problems import Problem, UnusableError, in_file_order
from returnkit.registry.catalog import Catalog, lone_schema
from returnkit.registry.locating import find_map
from returnkit.registry.schema import Schema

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
    problems: list[Problem] = []
    fixed, is_incomplete = 0, False
    try:
        users = _users(args) if args.fix else {}
    except UnusableError as error:
        findings.report(args, error.problems, "the map cannot be read, so nothing was checked", fixed=0)
        return 2
    for path in args.files if args.fix else ():
        try:
            schema, ignored = _open(path, args)
            others = [_open(user, args)[0] for user in users.get(os.path.abspath(path), ())]
            fixed += fix_schema(schema, args.rules, ignored, notes=problems, users=others)
        except UnusableError:
            continue  # reported below
        except OSError as error:
            problems.append(
                Problem(code="io", file=path, message=f"this cannot be written: {error.strerror}")
            )
            is_incomplete = True
    linted = []
    for path in args.files:
        try:
            schema, ignored = _open(path, args)
            problems += (
                finding for finding in lint_schema(schema, args.rules) if finding.code not in ignored
            )
            linted.append(path)
        except UnusableError as error:
            problems += error.problems
            is_incomplete = True
    checked = count(len(args.files), "schema file") + (f", after {count(fixed, 'mend')}" if args.fix else "")
    status = findings.report(args, in_file_order(problems), checked, files=linted, fixed=fixed)
    return 2 if is_incomplete else status


def _users(args: Namespace) -> dict[str | None, list[str]]:
    """For each file, the schemas that refer to it, among those named and those of their registries."""
    paths = dict.fromkeys(map(os.path.abspath, args.files))
    for catalog in filter(None, (_catalog(path, args) for path in args.files)):
        paths |= dict.fromkeys(catalog.path_of(entry.file) for entry in catalog.map.entries.values())
    users: dict[str | None, list[str]] = {}
    for path in paths:
        with suppress(UnusableError):
            for file in _open(path, args)[0].files[1:]:
                users.setdefault(file.path, []).append(path)
    return users


def _open(path: str, args: Namespace) -> tuple[Schema, set[str]]:
    """The schema and the rules to ignore: as its registry's gate would see them, if it belongs to one."""
    catalog = _catalog(path, args)
    schema = catalog and catalog.schema_at(path)
    ignored = catalog.map.ignored_rules if catalog and (schema or args.registry is not None) else ()
    return schema or lone_schema(path), {*args.ignore, *ignored}


def _catalog(path: str, args: Namespace) -> Catalog | None:
    try:
        return Catalog(find_map(args.registry, os.path.dirname(path)))
    except UnusableError:
        if args.registry is not None:
            raise
        return None
