"""Which of a folder's schemas is the envelope, which are roles, and which hold shared definitions."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from returnkit.gate.envelope import envelope_problems
from returnkit.phrases import quote, series
from returnkit.registry.keywords import DEFINITIONS, SIGNS_OF_A_SCHEMA
from returnkit.registry.map import schema_name
from returnkit.scaffolding.conventions import uses_of
from returnkit.scaffolding.survey import Found

_RULES = SIGNS_OF_A_SCHEMA - DEFINITIONS - {"$schema", "$id", "type"}


@dataclass
class Sorting:
    envelope: Found | None = None
    roles: list[Found] = field(default_factory=list)
    shared: list[Found] = field(default_factory=list)
    """Reached by `$ref`, so the map need not name them."""
    unused: list[Found] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)


def sort_schemas(found: list[Found], with_fixtures: Collection[str]) -> Sorting:
    sorting = Sorting()
    sorting.envelope = envelope = _envelope(found, sorting.doubts)
    others = [one for one in found if one is not envelope]
    for one in others:
        has_fixtures = one.name in with_fixtures
        if any(other.reaches(one) for other in found):
            is_role = has_fixtures and (envelope is None or _uses(one, envelope))
        else:
            is_role = has_fixtures or not _only_defines(one)
        if is_role:
            sorting.roles.append(one)
    listed = [*filter(None, [envelope]), *sorting.roles]
    for one in others:
        if one not in listed:
            (sorting.shared if any(user.reaches(one) for user in listed) else sorting.unused).append(one)
    sorting.doubts += _doubts(sorting, with_fixtures)
    return sorting


def _envelope(found: list[Found], doubts: list[str]) -> Found | None:
    tops = [one for one in found if one.schema and not any(other.reaches(one) for other in found)]
    tops = [one for one in tops if not _only_defines(one)]
    ranks = {one: rank for one in found if (rank := _rank(one, found, tops))}
    best = [one for one, rank in ranks.items() if rank == max(ranks.values())]
    if len(best) == 1:
        return best[0]
    if best:
        doubts.append(f"the envelope could be {series((quote(one.file) for one in best), 'or')}; name it")
    else:
        doubts.append("no file is an envelope that the others refer to; if there is one, name it")
    return None


def _rank(one: Found, found: list[Found], tops: list[Found]) -> tuple[int, ...] | None:
    """How well a file does as the envelope. None if it cannot be."""
    if one.schema is None or _only_defines(one):
        return None
    users = [other for other in found if _uses(other, one)]
    mounts = [use.mount for user in users if user.schema for use in uses_of(one.schema, user.schema)]
    as_handover = mounts.count(("handover",))
    is_named_so = schema_name(one.path).lower() in ("handover", "envelope")
    is_common = 2 * sum(top in users for top in tops) > len(tops)
    if not (as_handover or is_common or (is_named_so and (users or len(found) == 1))):
        return None
    # An envelope that builds on another file outranks that file, which the roles reach only through it.
    is_outermost = not any(
        user.reaches(one) and all(other is user or _uses(other, user) for other in users) and user not in tops
        for user in users
    )
    return (
        bool(as_handover),
        is_named_so,
        "status" in one.schema.fields(one.schema.root),
        is_outermost,
        len(users),
    )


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


def _doubts(sorting: Sorting, with_fixtures: Collection[str]) -> Iterator[str]:
    for one in sorting.roles:
        file = quote(one.file, 300)
        if one.fault:
            place = f" at line {one.fault.line}, column {one.fault.column}" if one.fault.line else ""
            cause = one.fault.message.partition("\n")[0]
            yield f"{file} is listed as a role, but cannot be read{place}: {cause}"
        elif one.schema and one.schema.problems:
            problem = one.schema.problems[0]
            cause = problem.message.partition("\n")[0]
            yield f"{file} depends on a fault at {quote(f'{problem.file}:{problem.line}', 300)}: {cause}"
        elif sorting.envelope and not _uses(one, sorting.envelope):
            yield f"{file} does not use the envelope; make it do so, or move it to excluded"
    for one in sorting.shared:
        if one.name in with_fixtures:
            yield f"{quote(one.file, 300)} holds shared definitions, so its fixtures belong to no listed schema"
    if not sorting.roles:
        yield "there is no role schema yet; add one with returnkit add"
