"""Opening the two sides of a diff, as paths or git refs, and turning their comparison into a `DiffResult`."""

import os
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from copy import deepcopy
from dataclasses import replace

from returnkit.diff.changes import Change, Diff
from returnkit.diff.compare import compare
from returnkit.diff.evidence import SchemaVersion
from returnkit.diff.git import Snapshot, snapshot
from returnkit.diff.graph import has_rules
from returnkit.diff.registries import compare_registries
from returnkit.diff.replay import Replay, tally_replay
from returnkit.diff.semver import covers, needed_bump, next_version
from returnkit.diff.settling import settled
from returnkit.problems import Problem, UnreadableError, UnusableError
from returnkit.reading.files import display_name
from returnkit.reading.report import read_data_file
from returnkit.registry.catalog import Catalog, lone_schema
from returnkit.registry.fixtures import samples_of
from returnkit.registry.locating import MAP_NAME, find_map, map_at
from returnkit.results import DiffResult, ReplayResult, SchemaChange
from returnkit.schema.schema import Schema
from returnkit.text import quote
from returnkit.values import ABSENT

_USUAL_MAP = os.path.join("schemas", MAP_NAME)


def diff_registries(old: Catalog, new: Catalog, replay: Replay | None = None) -> DiffResult:
    """Compare two registries. Raises `UnusableError` if a schema that both list is unusable."""
    diff = compare_registries(old, new, samples_of(new), attribute=replay is not None)
    diff, replayed = _replayed((old, new), diff, replay)
    return replace(registry_result(old, new, diff), replay=replayed)


def registry_result(old: Catalog, new: Catalog, diff: Diff) -> DiffResult:
    """A comparison of two registries, with the version that the newer one should have."""
    before, given = old.map.version, new.map.version
    bump = needed_bump(before, diff.bump, initial_development=new.map.is_in_initial_development)
    return _result(diff, given if covers(before, given, bump) else next_version(before, bump))


def diff_sides(old: str, new: str, registry: str | None = None, replay: Replay | None = None) -> DiffResult:
    """Compare two sides, each a schema file, a map or its folder, a git ref, or REF:PATH.

    `registry` is the path that a bare ref stands for. Raises `UnusableError`.
    """
    with _Sides(registry) as sides:
        before, after = sides.open(old, other=new), sides.open(new, other=old)
        if isinstance(before, Catalog) and isinstance(after, Catalog):
            result = diff_registries(before, after, replay)
        elif isinstance(before, Schema) and isinstance(after, Schema):
            result = _diff_schemas(before, after, replay)
        else:
            message = "one side is a registry and the other a schema file"
            raise UnusableError([Problem(code="diff", file=new, message=message)])
        for taken in sides.snapshots:
            result = replace(result, problems=tuple(map(taken.relocated, result.problems)))
    return result


def _diff_schemas(old: Schema, new: Schema, replay: Replay | None) -> DiffResult:
    versions = SchemaVersion(old), SchemaVersion(new)
    if replay and replay.schema is not None:
        message = "--schema picks one schema of a registry, but the two sides are schema files"
        raise UnusableError([Problem(code="usage", file=replay.schema, message=message)])
    if replay and all(own.definitions and not has_rules(own.schema.root) for own in versions):
        message = (
            "this file holds only definitions, so it would pass every return\n"
            "compare two schemas that refer to the definition that the returns follow"
        )
        raise UnusableError([new.root.problem("nothing-replayed", message)])
    diff, replayed = _replayed((old, new), compare(*versions, attribute=replay is not None), replay)
    return replace(_result(diff, None), replay=replayed)


def _replayed(
    sides: Sequence[Catalog] | Sequence[Schema], diff: Diff, replay: Replay | None
) -> tuple[Diff, ReplayResult | None]:
    return settled(diff, tally_replay(sides, diff, replay), replay.paths[0]) if replay else (diff, None)


class _Sides(ExitStack):
    """Opens the two sides. Files that come from git are deleted when the `with` block ends."""

    def __init__(self, registry: str | None) -> None:
        super().__init__()
        self._registry = registry
        self.snapshots: list[Snapshot] = []

    def open(self, given: str, other: str) -> Catalog | Schema:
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
        return catalog or taken.schema(path, find_map(None, os.path.dirname(path)))


def _is_map(path: str) -> bool:
    try:
        value = read_data_file(path, path).value
    except UnreadableError:
        return os.path.basename(path).lower().startswith("registry.")
    return isinstance(value, dict) and {"schemas", "version"} <= value.keys()


def _schema_in(path: str) -> Schema:
    """Open a schema file through its registry if it has one, so that its references resolve anywhere there."""
    map_path = find_map(None, os.path.dirname(path))
    with suppress(UnusableError):
        if map_path and (schema := Catalog(map_path).schema_at(path)):
            return schema
    return lone_schema(path)


def _result(diff: Diff, next_version: str | None) -> DiffResult:
    return DiffResult(
        problems=tuple(diff.warnings),
        changes=tuple(map(_public_change, diff.changes)),
        bump=diff.bump,
        narrows=diff.narrows,
        widens=diff.widens,
        next_version=next_version,
    )


def _public_change(change: Change) -> SchemaChange:
    has_witness = change.witness is not ABSENT
    return SchemaChange(
        message=change.message,
        summary=change.located_message,
        bump=change.bump,
        hurts=change.hurts,
        schemas=change.schemas,
        proven=change.is_proven,
        direction=change.direction if has_witness else None,
        definition=change.definition if has_witness else None,
        repeats=change.is_repeat,
        subject=change.subject,
        # A witness can share parts with a cached schema, which a caller's edits must not reach.
        witness=deepcopy(change.witness) if has_witness else None,
    )
