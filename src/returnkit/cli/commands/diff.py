"""Compare two schema files, registries or git refs: each change, its bump, and whom it hurts."""

import os
import sys
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack, suppress
from dataclasses import replace

from returnkit.cli import options
from returnkit.cli.console import renderer_for, summary_stream
from returnkit.diff import render
from returnkit.diff.changes import Diff, raised, version_key
from returnkit.diff.compare import compare
from returnkit.diff.evidence import Version
from returnkit.diff.git import Snapshot, snapshot
from returnkit.diff.registries import compare_registries
from returnkit.output.json_output import problem_objects, record
from returnkit.problems import Problem, UnreadableError, UnusableError
from returnkit.reading.files import display_name
from returnkit.reading.report import read_data_file
from returnkit.registry.catalog import Catalog, lone_schema
from returnkit.registry.fixtures import samples_of
from returnkit.registry.locating import MAP_NAME, find_map, map_at
from returnkit.schema.schema import Schema
from returnkit.text import count, quote

EXAMPLES = """\
examples:
  returnkit diff main schemas                 the registry at a git ref, against today's
  returnkit diff v1.0.0 HEAD --format markdown
  returnkit diff old.schema.json new.schema.json
  returnkit diff main schemas/probe.schema.json
"""

_Side = Catalog | Schema

_ANSWERS = {True: "yes", False: "no", None: "unproven"}
_USUAL_MAP = os.path.join("schemas", MAP_NAME)


def configure(parser: ArgumentParser) -> None:
    side = "a schema file, a map or its folder, a git ref, or REF:PATH"
    parser.add_argument("old", metavar="OLD", help=side)
    parser.add_argument("new", metavar="NEW", help=side)
    options.add_registry(parser)
    parser.add_argument(
        "--format", choices=("text", "json", "markdown"), default="text", help="default: text"
    )


def run(args: Namespace) -> int:
    with _Sides(args.registry) as sides:
        old, new = sides.open(args.old, other=args.new), sides.open(args.new, other=args.old)
        diff = _compare(old, new, args.new)
        for taken in sides.snapshots:
            diff = replace(diff, warnings=list(map(taken.relocated, diff.warnings)))
    if args.format == "json":
        print(_as_json(diff))
    elif args.format == "markdown":
        print(render.as_markdown(diff, _next_version(old, new, diff)))
    elif diff.changes:
        print(render.as_text(diff, renderer_for(sys.stdout)))
    print(_summary(diff), file=summary_stream(args.format))
    return 0


class _Sides(ExitStack):
    """Opens OLD and NEW. What comes from git lasts until the block ends."""

    def __init__(self, registry: str | None) -> None:
        super().__init__()
        self._registry = registry
        self.snapshots: list[Snapshot] = []

    def open(self, given: str, other: str) -> _Side:
        """A path wins over a git ref of the same name. A bare ref stands for the other side's path, or the registry."""
        if os.path.exists(given):
            path = map_at(given)
            return Catalog(path).usable() if _is_map(path) else _schema_in(path)
        ref, _, named = given.partition(":")
        if not named and os.path.exists(other) and self._registry is None:
            named = other
        path = map_at(named or other.partition(":")[2] or find_map(self._registry) or _USUAL_MAP)
        taken = self.enter_context(snapshot(ref, path))
        self.snapshots.append(taken)
        if (copy := taken.file(path)) is None:  # it may be a folder that is gone today
            path = os.path.join(path, MAP_NAME)
            copy = taken.file(path)
        if copy is None:
            where = quote(named or display_name(os.path.dirname(path)), 300)
            message = f"there is no schema or registry at {where} in this commit"
            raise UnusableError([Problem(code="git", file=ref, message=message)])
        catalog = taken.catalog(path) if _is_map(copy) else None
        return catalog or lone_schema(copy)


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


def _compare(old: _Side, new: _Side, name: str) -> Diff:
    if isinstance(old, Catalog) and isinstance(new, Catalog):
        return compare_registries(old, new, samples_of(new))
    if isinstance(old, Schema) and isinstance(new, Schema):
        return compare(Version(old), Version(new))
    message = "one side is a registry and the other a schema file"
    raise UnusableError([Problem(code="diff", file=name, message=message)])


def _as_json(diff: Diff) -> str:
    answers = {"bump": diff.bump, "narrows": diff.narrows, "widens": diff.widens}
    return record(True, problems=problem_objects(diff.warnings), **answers, changes=render.as_objects(diff))


def _summary(diff: Diff) -> str:
    answers = f"Narrows: {_ANSWERS[diff.narrows]}. Widens: {_ANSWERS[diff.widens]}."
    if not diff.changes:
        return f"No changes. {answers}"
    return f"{count(len(diff.changes), 'change')}: the bump is {diff.bump}. {answers}"


def _next_version(old: _Side, new: _Side, diff: Diff) -> str | None:
    if isinstance(old, Schema) or isinstance(new, Schema):
        return None
    return max(new.map.version, raised(old.map.version, diff.bump), key=version_key)
