"""Two versions of a registry: the changes to its schemas, and to its map."""

import os
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from returnkit.evolution.changes import BUMPS, Change, Diff, any_of
from returnkit.evolution.comparing import compare
from returnkit.evolution.evidence import Version
from returnkit.phrases import bare, quote
from returnkit.problems import in_file_order
from returnkit.registry.catalog import Catalog
from returnkit.registry.map import Entry, RegistryMap


def compare_registries(
    old: Catalog, new: Catalog, samples: Mapping[str, Sequence[Any]] | None = None
) -> Diff:
    """`samples` are valid documents by schema name, for witnesses to start from. Raises `UnusableError`."""
    # Role schemas come first, so that a change to the envelope is named as their writers know it.
    names = [name for name in {**new.map.schemas, **new.map.entries} if name in old.map.entries]
    diffs = [
        compare(*(Version(side.schema(name), (samples or {}).get(name, ())) for side in (old, new)))
        for name in names
    ]
    changes = [
        *_map_changes(old.map, new.map),
        *_told_once(change for diff in diffs for change in diff.changes),
    ]
    # A ceiling on size changes verdicts too, but no small document shows that.
    sizes = [(_ceiling(old.map.entries[name]), _ceiling(new.map.entries[name])) for name in names]
    return Diff(
        sorted(changes, key=lambda change: -BUMPS.index(change.bump)),
        narrows=any_of(
            [*(diff.narrows for diff in diffs), *(None for before, after in sizes if after < before)]
        ),
        widens=any_of(
            [*(diff.widens for diff in diffs), *(None for before, after in sizes if after > before)]
        ),
        warnings=in_file_order(
            {(w.file, w.pointer): w for diff in reversed(diffs) for w in diff.warnings}.values()
        ),
    )


def _told_once(changes: Iterable[Change]) -> list[Change]:
    """One edit of a shared file is one change, which shows in several schemas."""
    groups: dict[Hashable, list[Change]] = {}
    for change in changes:
        groups.setdefault((change.cause, change.bump, change.is_proven), []).append(change)
    return [
        replace(group[0], schemas=tuple(dict.fromkeys(change.schemas[0] for change in group)))
        for group in groups.values()
    ]


def _map_changes(old: RegistryMap, new: RegistryMap) -> Iterator[Change]:
    for name in {**old.entries, **new.entries}:
        if name not in new.entries:
            yield _breaking(f"the schema {bare(name)} is removed", name)
        elif name not in old.entries:
            yield Change(message=f"{bare(name)} is a new schema", bump="minor", schemas=(name,))
        else:
            yield from _entry_changes(old.entries[name], new.entries[name])
    for role in {**old.roles, **new.roles}:
        subject = f"the agent role {bare(role)}"
        if role not in new.roles:
            yield Change(message=f"{subject} is removed", bump="major", hurts=("writers",))
        elif role not in old.roles:
            yield Change(message=f"{subject} is new", bump="minor")
        else:
            before, after = old.roles[role], new.roles[role]
            yield from (
                _breaking(f"{subject} may no longer return {bare(n)}", n)
                for n in before
                if n not in after and n in new.entries
            )
            yield from (
                Change(message=f"{subject} may now return {bare(n)}", bump="minor", schemas=(n,))
                for n in after
                if n not in before
            )


def _entry_changes(old: Entry, new: Entry) -> Iterator[Change]:
    name, schemas = bare(new.name), (new.name,)
    if os.path.basename(old.file) != os.path.basename(new.file):
        yield _breaking(
            f"the file of {name} is renamed from {quote(old.file)} to {quote(new.file)}", new.name
        )
    for prefix in dict.fromkeys((*old.prefixes, *new.prefixes)):
        if prefix not in new.prefixes:
            yield _breaking(f"the prefix {quote(prefix)} no longer picks {name}", new.name)
        elif prefix not in old.prefixes:
            yield Change(
                message=f"the prefix {quote(prefix)} now picks {name}", bump="minor", schemas=schemas
            )
    before, after = (f"{entry.max_bytes:,}" if entry.max_bytes else "no limit" for entry in (old, new))
    message = f"max-bytes of {name} goes from {before} to {after}"
    if _ceiling(new) < _ceiling(old):
        yield Change(message=message, bump="major", hurts=("writers",), schemas=schemas)
    elif _ceiling(new) > _ceiling(old):
        yield Change(message=message, bump="minor", schemas=schemas)


def _breaking(message: str, schema: str) -> Change:
    return Change(message=message, bump="major", hurts=("writers", "readers"), schemas=(schema,))


def _ceiling(entry: Entry) -> float:
    return entry.max_bytes or float("inf")
