"""Compare two schema files, registries or git refs: each change, its bump, and whom it hurts."""

import os
import sys
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack, suppress

from returnkit.cli import options
from returnkit.cli.console import renderer_for, summary_stream
from returnkit.evolution import rendering
from returnkit.evolution.changes import Diff
from returnkit.evolution.comparing import compare
from returnkit.evolution.evidence import Version
from returnkit.evolution.git import Snapshot, snapshot
from returnkit.evolution.registries import compare_registries
from returnkit.evolution.versions import raised, version_key
from returnkit.gate.samples import samples_of
from returnkit.output.json_output import problem_objects, record
from returnkit.phrases import count, quote
from returnkit.problems import Problem, UnreadableError, UnusableError
from returnkit.reading.files import display_name
from returnkit.reading.report import read_data_file
from returnkit.registry.catalog import Catalog, lone_schema
from returnkit.registry.locating import MAP_NAME, find_map, map_at
from returnkit.registry.schema import Schema

EXAMPLES = """\
examples:
  returnkit diff main schemas                 the registry at a git ref, against today's
  returnkit diff v1.0.0 HEAD --format markdown
  returnkit diff old.schema.json new.schema.json
  returnkit diff main schemas/probe.schema.json
"""

_ANSWERS = {True: "yes", False: "no", None: "unproven"}


def configure(parser: ArgumentParser) -> None:
    for name in ("old", "new"):
        parser.add_argument(
            name, metavar=name.upper(), help="a schema file, a map or its folder, a git ref, or REF:PATH"
        )
    options.add_registry(parser)
    parser.add_argument(
        "--format", choices=("text", "json", "markdown"), default="text", help="default: text"
    )


def run(args: Namespace) -> int:
    with ExitStack() as stack:
        snapshots: list[Snapshot] = []
        old, new = (
            _open(given, other, args, stack, snapshots)
            for given, other in ((args.old, args.new), (args.new, args.old))
        )
        diff = _compare(old, new, args.new)
        for taken in snapshots:
            diff.warnings[:] = map(taken.relocated, diff.warnings)
    if args.format == "json":
        answers = {"bump": diff.bump, "narrows": diff.narrows, "widens": diff.widens}
        print(
            record(
                True, problems=problem_objects(diff.warnings), **answers, changes=rendering.as_objects(diff)
            )
        )
    elif args.format == "markdown":
        print(rendering.as_markdown(diff, _next_version(old, new, diff)))
    elif diff.changes:
        print(rendering.as_text(diff, renderer_for(sys.stdout)))
    needs = (
        f"{count(len(diff.changes), 'change')}: the bump is {diff.bump}." if diff.changes else "No changes."
    )
    print(
        f"{needs} Narrows: {_ANSWERS[diff.narrows]}. Widens: {_ANSWERS[diff.widens]}.",
        file=summary_stream(args.format),
    )
    return 0


def _open(
    given: str, other: str, args: Namespace, stack: ExitStack, snapshots: list[Snapshot]
) -> Catalog | Schema:
    """A path wins over a git ref of the same name. A bare ref stands for the other side's path, or the registry."""
    if os.path.exists(given):
        path = map_at(given)
        return Catalog(path).usable() if _is_map(path) else _schema_in(path)
    ref, _, named = given.partition(":")
    if not named and os.path.exists(other) and args.registry is None:
        named = other
    path = map_at(
        named or other.partition(":")[2] or find_map(args.registry) or os.path.join("schemas", MAP_NAME)
    )
    snapshots.append(taken := stack.enter_context(snapshot(ref, path)))
    copy = taken.file(path) or taken.file(path := os.path.join(path, MAP_NAME))
    if copy is None:
        where = quote(named or display_name(os.path.dirname(path)), 300)
        message = f"there is no schema or registry at {where} in this commit"
        raise UnusableError([Problem(code="git", file=ref, message=message)])
    return (_is_map(copy) and taken.catalog(path)) or lone_schema(copy)


def _is_map(path: str) -> bool:
    try:
        value = read_data_file(path, path).value
    except UnreadableError:
        return os.path.basename(path).lower().startswith("registry.")
    return isinstance(value, dict) and {"schemas", "version"} <= value.keys()


def _schema_in(path: str) -> Schema:
    """A file of a registry may refer to any other there, not only to those below it."""
    map_path = find_map(None, os.path.dirname(path))
    with suppress(UnusableError):
        if map_path and (schema := Catalog(map_path).schema_at(path)):
            return schema
    return lone_schema(path)


def _compare(old: Catalog | Schema, new: Catalog | Schema, name: str) -> Diff:
    if isinstance(old, Catalog) and isinstance(new, Catalog):
        return compare_registries(old, new, samples_of(new))
    if isinstance(old, Schema) and isinstance(new, Schema):
        return compare(Version(old), Version(new))
    raise UnusableError(
        [Problem(code="diff", file=name, message="one side is a registry and the other a schema file")]
    )


def _next_version(old: Catalog | Schema, new: Catalog | Schema, diff: Diff) -> str | None:
    if isinstance(old, Schema) or isinstance(new, Schema):
        return None
    return max(new.map.version, raised(old.map.version, diff.bump), key=version_key)
