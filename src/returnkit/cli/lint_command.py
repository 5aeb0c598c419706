"""Check schema files against Ajv's strict rules and the house rules, without Node."""

import os
from argparse import ArgumentParser, Namespace

from returnkit.cli import findings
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
    findings.configure(parser)


def run(args: Namespace) -> int:
    problems: list[Problem] = []
    fixed, is_incomplete = 0, False
    for path in args.files if args.fix else ():
        try:
            schema, ignored = _open(path, args)
            fixed += fix_schema(schema, args.rules, ignored, notes=problems)
        except UnusableError:
            continue  # reported below
        except OSError as error:
            problems.append(
                Problem(code="io", file=path, message=f"this cannot be written: {error.strerror}")
            )
            is_incomplete = True
    for path in args.files:
        try:
            schema, ignored = _open(path, args)
            problems += (
                finding for finding in lint_schema(schema, args.rules) if finding.code not in ignored
            )
        except UnusableError as error:
            problems += error.problems
            is_incomplete = True
    checked = count(len(args.files), "schema file") + (f", after {count(fixed, 'mend')}" if args.fix else "")
    status = findings.report(args, in_file_order(problems), checked, fixed=fixed)
    return 2 if is_incomplete else status


def _open(path: str, args: Namespace) -> tuple[Schema, set[str]]:
    """The schema and the rules to ignore: as its registry's gate would see them, if it belongs to one."""
    try:
        catalog = Catalog(find_map(args.registry, os.path.dirname(path)))
    except UnusableError:
        if args.registry is not None:
            raise
        return lone_schema(path), set(args.ignore)
    schema = catalog.schema_at(path)
    ignored = catalog.map.ignored_rules if schema or args.registry is not None else ()
    return schema or lone_schema(path), {*args.ignore, *ignored}
