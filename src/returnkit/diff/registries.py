"""Two versions of a registry: the changes to its schemas, and to its map."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from returnkit.diff.changes import Change, Diff, MapKey, any_of, by_cause
from returnkit.diff.compare import compare
from returnkit.diff.evidence import SchemaVersion
from returnkit.diff.semver import BUMPS
from returnkit.problems import Problem, in_file_order
from returnkit.registry.catalog import Catalog
from returnkit.registry.map import Entry, RegistryMap
from returnkit.text import bare, quote


def compare_registries(
    old: Catalog, new: Catalog, samples: Mapping[str, Sequence[Any]] | None = None, *, attribute: bool = False
) -> Diff:
    """Compare each schema that both registries list, and their maps. Raises `UnusableError`.

    `samples` are valid documents by schema name, whose strings a witness may use. `attribute` is as in `compare`.
    With it, a renamed schema is compared with its successor too, since that is what its returns now meet.
    """
    # Role schemas come first, so that a change to the envelope is named as their writers know it.
    names = [name for name in {**new.map.schemas, **new.map.entries} if name in old.map.entries]
    renames = list(_renames(old.map, new.map)) if attribute else []
    diffs = []
    for old_name, name in [*zip(names, names, strict=True), *renames]:
        own = samples.get(name, ()) if samples else ()
        before, after = SchemaVersion(old.schema(old_name), own), SchemaVersion(new.schema(name), own)
        diffs.append(compare(before, after, attribute=attribute))
    in_schemas = _one_for_each_edit(change for diff in diffs for change in diff.changes)
    changes = [
        *_listing_changes(old.map, new.map),
        *(own for a, b in renames for own in _size_changes(old.map.entries[a], new.map.entries[b])),
        *_field_changes(old, new),
        *_role_changes(old.map, new.map),
        *in_schemas,
    ]
    changes.sort(key=lambda change: BUMPS.index(change.bump), reverse=True)
    # A new max-bytes changes verdicts too, but it has no small witness, so the answer is unproven.
    ceilings = [(_ceiling(old.map.entries[name]), _ceiling(new.map.entries[name])) for name in names]
    narrows = [diff.narrows for diff in diffs] + [None for before, after in ceilings if after < before]
    widens = [diff.widens for diff in diffs] + [None for before, after in ceilings if after > before]
    whole = Diff(changes, any_of(narrows), any_of(widens), _warnings_once(diffs))
    indexes = {change.edit: index for index, change in enumerate(changes)}
    for diff in diffs:
        for attribution in diff.attributions.values():
            attribution.renumber([indexes[change.edit] for change in diff.changes])
        whole.attributions.update(diff.attributions)
    return whole


def _renames(old: RegistryMap, new: RegistryMap) -> Iterator[tuple[str, str]]:
    """Each removed schema, with each new one that takes over its file, a prefix or a `files` pattern."""
    gone = [entry for name, entry in old.schemas.items() if name not in new.entries]
    came = [entry for name, entry in new.schemas.items() if name not in old.entries]
    for before, after in product(gone, came):
        shared = set(before.prefixes) & set(after.prefixes) or set(before.files) & set(after.files)
        if shared or os.path.basename(before.file) == os.path.basename(after.file):
            yield before.name, after.name


def _one_for_each_edit(changes: Iterable[Change]) -> list[Change]:
    """Merge the changes that one edit of a shared file causes in several schemas."""
    return [
        replace(group[0], schemas=tuple(dict.fromkeys(change.schemas[0] for change in group)))
        for group in by_cause(changes)
    ]


def _warnings_once(diffs: list[Diff]) -> list[Problem]:
    """One warning for each place, in the words of the first schema that reaches it."""
    warnings = (warning for diff in reversed(diffs) for warning in diff.warnings)
    return in_file_order({(warning.file, warning.pointer): warning for warning in warnings}.values())


def _listing_changes(old: RegistryMap, new: RegistryMap) -> Iterator[Change]:
    for name in {**old.entries, **new.entries}:
        if name not in new.entries:
            yield _breaking(f"the schema {bare(name)} is removed", name, ("schema", name))
        elif name not in old.entries:
            yield _minor(f"{bare(name)} is a new schema", name, ("schema", name))
        else:
            yield from _entry_changes(old.entries[name], new.entries[name])


def _field_changes(old: Catalog, new: Catalog) -> Iterator[Change]:
    """Moving the role or status field breaks only the schemas that had prefixes or statuses."""
    for key, before in old.map.dotted_fields.items():
        if (after := new.map.dotted_fields[key]) != before:
            message = f"the {key} is now read from {quote(after)}, not {quote(before)}"
            kept = (entry for name, entry in old.map.schemas.items() if name in new.map.schemas)
            users = tuple(
                e.name for e in kept if (e.prefixes if key == "role" else old.schema(e.name).statuses)
            )
            change = Change(message=message, bump="minor", map_key=("field", key))
            yield (
                replace(change, bump="major", hurts=("writers", "readers"), schemas=users)
                if users
                else change
            )


def _role_changes(old: RegistryMap, new: RegistryMap) -> Iterator[Change]:
    for role in {**old.roles, **new.roles}:
        subject = f"the agent role {bare(role)}"
        if role not in new.roles:
            yield Change(
                message=f"{subject} is removed", bump="major", hurts=("writers",), map_key=("role", role)
            )
        elif role not in old.roles:
            yield Change(message=f"{subject} is new", bump="minor", map_key=("role", role))
        else:
            for name in old.roles[role]:
                if name not in new.roles[role] and name in new.entries:
                    yield _breaking(
                        f"{subject} may no longer return {bare(name)}", name, ("role", role, name)
                    )
            for name in new.roles[role]:
                if name not in old.roles[role]:
                    yield _minor(f"{subject} may now return {bare(name)}", name, ("role", role, name))


def _entry_changes(old: Entry, new: Entry) -> Iterator[Change]:
    name = bare(new.name)
    if os.path.basename(old.file) != os.path.basename(new.file):
        message = f"the file of {name} is renamed from {quote(old.file)} to {quote(new.file)}"
        yield _breaking(message, new.name, ("file", new.name))
    for noun, had, has in (("prefix", old.prefixes, new.prefixes), ("file pattern", old.files, new.files)):
        for text in dict.fromkeys((*had, *has)):
            if text not in has:
                yield _breaking(
                    f"the {noun} {quote(text)} no longer picks {name}", new.name, (noun, new.name, text)
                )
            elif text not in had:
                yield _minor(f"the {noun} {quote(text)} now picks {name}", new.name, (noun, new.name, text))
    yield from _size_changes(old, new)


def _size_changes(old: Entry, new: Entry) -> Iterator[Change]:
    before, after = (f"{entry.max_bytes:,}" if entry.max_bytes else "no limit" for entry in (old, new))
    message = f"max-bytes of {bare(new.name)} goes from {before} to {after}"
    change = _minor(message, new.name, ("max-bytes", new.name))
    if _ceiling(new) < _ceiling(old):
        yield replace(change, bump="major", hurts=("writers",))
    elif _ceiling(new) > _ceiling(old):
        yield change


def _breaking(message: str, schema: str, key: MapKey) -> Change:
    return Change(message=message, bump="major", hurts=("writers", "readers"), schemas=(schema,), map_key=key)


def _minor(message: str, schema: str, key: MapKey) -> Change:
    return Change(message=message, bump="minor", schemas=(schema,), map_key=key)


def _ceiling(entry: Entry) -> float:
    return entry.max_bytes or float("inf")
