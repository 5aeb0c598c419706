"""Finds and names the schemas in a folder with no map, and sorts them into envelope, roles and shared files."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from returnkit.gate.roster import envelope_problems, is_schema_file
from returnkit.problems import Problem, UnreadableError
from returnkit.reading.files import read_bytes
from returnkit.registry.fixtures import match_fixture
from returnkit.registry.map import name_from_path, schema_name
from returnkit.scaffold.changes import refusal
from returnkit.scaffold.conventions import uses_of
from returnkit.scaffold.fields import infer_fields, stated_roles, text_fields
from returnkit.schema.folder import SCHEMA_SUFFIXES, SchemaFolder
from returnkit.schema.keywords import DEFINITIONS, REFERENCES, SIGNS_OF_A_SCHEMA
from returnkit.schema.schema import HANDOVER, Schema
from returnkit.text import quote, series, unused_name

_RULES = SIGNS_OF_A_SCHEMA - DEFINITIONS - {"$schema", "$id", "type"}


@dataclass(frozen=True, slots=True, eq=False)
class Found:
    """A schema file in the folder."""

    path: str
    file: str
    """As the map writes it."""
    name: str
    schema: Schema | None
    error: Problem | None = None
    """Why the file cannot be read, if `schema` is None."""

    def reaches(self, other: "Found") -> bool:
        return self.schema is not None and any(file.path == other.path for file in self.schema.files[1:])

    def includes(self, other: "Found") -> bool:
        """Whether it refers to the whole of `other`, and not merely to a part."""
        if self.schema is None or other.schema is None or other is self:
            return False
        outside = (node for node in self.schema.nodes if node.file is not other.schema.root.file)
        return any(
            self.schema.target(node, key) == other.schema.root for node in outside for key in REFERENCES
        )


def survey(home: str) -> list[Found]:
    folder = SchemaFolder(home)
    paths = [path for path in folder.data_files() if may_be_a_schema(folder, path)]
    stems = {name_from_path(folder.relative(path)) for path in paths}
    paths = [path for path in paths if not _is_fixture(path, stems)]
    found = []
    for path, name in _names(folder, paths).items():
        file = folder.relative(path)
        if not file.isprintable() or "\\" in file:
            raise refusal("map", path, "a map cannot hold this file's name; rename the file")
        try:
            found.append(Found(path, file, name, Schema(name, folder.open(path), folder)))
        except UnreadableError as error:
            found.append(Found(path, file, name, None, error.problem))
    return found


def may_be_a_schema(folder: SchemaFolder, path: str) -> bool:
    """Wider than the gate's test, for the files with no `$schema` that pydantic writes, even if malformed."""
    if is_schema_file(folder, path):
        return True
    try:
        rules = folder.open(path).root.rules
    except UnreadableError:
        with suppress(UnreadableError):
            return b'"properties"' in read_bytes(path, path)
        return False
    return "type" in rules and ("items" in rules or "additionalProperties" in rules)


def _is_fixture(path: str, names: set[str]) -> bool:
    """A fixture may look like a schema, with a field called "required" or "properties"."""
    return not path.lower().endswith(SCHEMA_SUFFIXES) and match_fixture(path, names) is not None


def _names(folder: SchemaFolder, paths: list[str]) -> dict[str, str]:
    """A distinct schema name for each file. Files with the same name get their subfolder in front."""
    stems = {path: name_from_path(folder.relative(path)) for path in paths}
    uses = Counter(stems.values())
    names: dict[str, str] = {}
    taken: set[str] = set()
    for path, stem in stems.items():
        wanted = stem if uses[stem] == 1 else f"{os.path.dirname(folder.relative(path))}/{stem}"
        names[path] = unused_name(re.sub(r"[^\w.-]+", "-", wanted).strip("-.") or "schema", taken)
    return names


@dataclass
class Sorting:
    """The part that each schema file plays."""

    envelope: Found | None = None
    roles: list[Found] = field(default_factory=list)
    shared: list[Found] = field(default_factory=list)
    """Reached by `$ref`, so the map need not name them."""
    unused: list[Found] = field(default_factory=list)
    exempt: list[Found] = field(default_factory=list)
    """The roles that do not use the envelope."""
    questions: list[str] = field(default_factory=list)
    """What the user must decide."""

    @property
    def listed(self) -> list[Found]:
        """Those that the map names."""
        return [self.envelope, *self.roles] if self.envelope else self.roles


class _Rank(NamedTuple):
    """How likely a file is to be the envelope. Earlier fields count for more."""

    is_used_as_handover: bool
    is_named_so: bool
    has_status: bool
    is_outermost: bool
    users: int


def sort_schemas(found: list[Found], with_fixtures: Collection[str]) -> Sorting:
    """`with_fixtures` names the schemas that have a fixture, which is a sign of a role."""
    candidates = _best_envelopes(found)
    envelope = candidates[0] if len(candidates) == 1 else None
    others = [one for one in found if one is not envelope]
    roles = [one for one in others if _is_role(one, found, envelope, has_fixtures=one.name in with_fixtures)]
    tagged = _with_a_role_of_their_own(others, roles)
    roles = [one for one in others if one in roles or one in tagged]
    sorting = Sorting(envelope, roles)
    if envelope:
        sorting.exempt = [
            one for one in roles if one.schema and not one.schema.problems and not _uses(one, envelope)
        ]
    for one in others:
        if one in roles:
            continue
        if _is_reached(one, sorting.listed):
            sorting.shared.append(one)
        else:
            sorting.unused.append(one)
    sorting.questions = [*_envelope_questions(candidates), *_role_questions(sorting, with_fixtures)]
    return sorting


def _is_role(one: Found, found: list[Found], envelope: Found | None, *, has_fixtures: bool) -> bool:
    if _is_part_of_another(one, found):
        return has_fixtures and (envelope is None or _uses(one, envelope))
    if _is_reached(one, found) and envelope and not _uses(one, envelope):
        return False
    return has_fixtures or not _only_defines(one)


def _is_part_of_another(one: Found, found: list[Found]) -> bool:
    return any(user.reaches(one) and user.includes(one) and not one.reaches(user) for user in found)


def _with_a_role_of_their_own(found: list[Found], roles: list[Found]) -> list[Found]:
    """Those with their own constant in the role field. Such a schema is a return, even if another includes it."""
    schemas = {one.name: one.schema for one in found if one.schema}
    fields = infer_fields(list(schemas.values()))
    stated = stated_roles(schemas, fields.role)
    # The branches of one schema's union have constants too, but no other role has that field.
    is_shared = any(stated.get(one.name) for one in roles)
    return [one for one in found if is_shared and stated.get(one.name)]


def _is_reached(one: Found, users: list[Found]) -> bool:
    return any(user.reaches(one) for user in users)


def _best_envelopes(found: list[Found]) -> list[Found]:
    tops = [one for one in found if one.schema and not _is_reached(one, found) and not _only_defines(one)]
    ranks = {one: rank for one in found if (rank := _rank(one, found, tops))}
    return [one for one, rank in ranks.items() if rank == max(ranks.values())]


def _rank(one: Found, found: list[Found], tops: list[Found]) -> _Rank | None:
    """None if `one` cannot be the envelope. `tops` describe returns, and nothing refers to them."""
    if one.schema is None or _only_defines(one):
        return None
    users = [other for other in found if _uses(other, one)]
    mounts = [use.mount for user in users if user.schema for use in uses_of(one.schema, user.schema)]
    is_used_as_handover = ("handover",) in mounts
    is_named_so = schema_name(one.path).lower() in ("handover", "envelope")
    # A file that most schemas use may be any shared object, such as an address.
    is_about_the_return = () in mounts or _states_role_or_status(one.schema)
    is_common = is_about_the_return and 2 * sum(top in users for top in tops) > len(tops)
    if not (is_used_as_handover or is_common or (is_named_so and (users or len(found) == 1))):
        return None
    # An envelope that builds on another file outranks that file, which the roles reach only through it.
    is_outermost = not any(_is_used_by_the_rest(user, users) for user in users if user not in tops)
    has_status = "status" in one.schema.root_view.fields
    return _Rank(is_used_as_handover, is_named_so, has_status, is_outermost, len(users))


def _states_role_or_status(schema: Schema) -> bool:
    return infer_fields([schema]) != HANDOVER or HANDOVER.status in text_fields(schema.root_view)


def _is_used_by_the_rest(one: Found, group: list[Found]) -> bool:
    return all(_uses(other, one) for other in group if other is not one)


def _uses(user: Found, envelope: Found) -> bool:
    if user.schema is None or envelope.schema is None or not user.reaches(envelope):
        return False
    return not any(envelope_problems(envelope.schema, [user.schema]))


def _only_defines(one: Found) -> bool:
    """Whether a file describes no return: its root has no rules, or is not about an object."""
    if one.schema is None or not isinstance(one.schema.root.value, dict):
        return False
    keywords = one.schema.root.keywords
    if keywords.get("type") in ("string", "integer", "number", "boolean") or "enum" in keywords:
        return True
    return not keywords.keys() & _RULES and ("type" not in keywords or bool(keywords.keys() & DEFINITIONS))


def _envelope_questions(candidates: list[Found]) -> Iterator[str]:
    if len(candidates) > 1:
        files = series((quote(one.file) for one in candidates), "or")
        yield f"the envelope could be {files}; name it"


def _role_questions(sorting: Sorting, with_fixtures: Collection[str]) -> Iterator[str]:
    for one in sorting.roles:
        file = quote(one.file, 300)
        if one.error:
            place = f" at line {one.error.line}, column {one.error.column}" if one.error.line else ""
            cause = one.error.message.partition("\n")[0]
            yield f"{file} is listed as a role, but cannot be read{place}: {cause}"
        elif one.schema and one.schema.problems:
            problem = one.schema.problems[0]
            cause = problem.message.partition("\n")[0]
            yield f"{file} depends on an error at {quote(f'{problem.file}:{problem.line}', 300)}: {cause}"
        elif one in sorting.exempt:
            yield f"{file} does not use the envelope, so its entry has envelope: false; remove that if it should"
    for one in sorting.shared:
        if one.name in with_fixtures:
            yield f"{quote(one.file, 300)} holds shared definitions, so its fixtures belong to no listed schema"
    if not sorting.roles:
        yield "there is no role schema yet; add one with returnkit add"
