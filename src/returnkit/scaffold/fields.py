"""Works out from a set of schemas where their returns state a role and a status."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from returnkit.schema.schema import HANDOVER, Fields, Schema
from returnkit.schema.view import View
from returnkit.text import words_in
from returnkit.values import Steps

# The usual last words of such a field's name, the likeliest first.
_ROLE_WORDS = ("role", "agent", "subagent", "worker", "kind", "type", "schema")
_STATUS_WORDS = ("status", "outcome", "verdict", "result", "decision", "state")
_VERSION = re.compile(r"[vV]?[0-9][0-9.-]*")

Declared = Mapping[Steps, Sequence[str]]
"""A schema's text fields, down to the second level, each with the values that it is limited to, if any."""


def infer_fields(schemas: Collection[Schema]) -> Fields:
    """The role and status fields. Each keeps its default if the schemas use that, or show no other."""
    declared = [text_fields(schema.root_view) for schema in schemas]
    uses = Counter(path for fields in declared for path in fields)
    shared = [path for path, number in uses.items() if 2 * number >= len(declared)]
    # A name such as "result" may hold prose, so only "status" counts without a list of values.
    statuses = [path for path in shared if path[-1] == "status" or _is_limited(path, declared)]
    named = [path for path in statuses if _status_rank(path) is not None]
    status = min(named, key=lambda path: (-uses[path], len(path), _status_rank(path)), default=None)
    ranks = {path: rank for path in shared if path not in named and (rank := _role_rank(path, declared))}
    role = min(ranks, key=lambda path: (-uses[path], ranks[path]), default=None)
    return Fields(
        HANDOVER.role if role is None or HANDOVER.role in shared else role,
        HANDOVER.status if status is None or HANDOVER.status in shared else status,
    )


def stated_roles(schemas: Mapping[str, Schema], path: Steps) -> dict[str, list[str]]:
    """For each schema, the values of the field at `path` that no other schema lists."""
    values = {name: text_fields(schema.root_view).get(path, ()) for name, schema in schemas.items()}
    uses = Counter(value for own in values.values() for value in own)
    return {
        name: [value for value in own if uses[value] == 1 and value.strip()] for name, own in values.items()
    }


def text_fields(view: View, depth: int = 2) -> dict[Steps, list[str]]:
    """See `Declared`. A union counts for a field that each of its forms declares."""
    found = _own_text_fields(view, depth)
    for union in view.unions:
        forms = [_own_text_fields(form, depth) for form in union.forms if "object" in form.types]
        for path in forms[0] if forms else ():
            if not found.get(path) and all(path in form for form in forms):
                is_limited = all(form[path] for form in forms)
                found[path] = list(dict.fromkeys(v for form in forms for v in form[path] if is_limited))
    return found


def _own_text_fields(view: View, depth: int) -> dict[Steps, list[str]]:
    found: dict[Steps, list[str]] = {}
    for name, field in view.fields.items():
        if not name or "." in name:  # the map's dotted paths cannot name it
            continue
        if "string" in field.types:
            found[name,] = [value for value in field.choices or () if isinstance(value, str)]
        if depth > 1:
            found |= {(name, *path): values for path, values in text_fields(field, depth - 1).items()}
    return found


def _is_limited(path: Steps, declared: Sequence[Declared]) -> bool:
    return any(fields.get(path) for fields in declared)


def _status_rank(path: Steps) -> int | None:
    last = _words(path)[-1]
    return _STATUS_WORDS.index(last) if last in _STATUS_WORDS else None


def _role_rank(path: Steps, declared: Sequence[Declared]) -> tuple[bool, int, int] | None:
    """Lower is likelier. None if the field does not say which schema a return is written to."""
    lists = [fields[path] for fields in declared if path in fields]
    values = [value for own in lists for value in own]
    words = _words(path)
    position = min(
        (_ROLE_WORDS.index(word) for word in words if word in _ROLE_WORDS), default=len(_ROLE_WORDS)
    )
    if len(set(values)) < len(values) or any(map(_VERSION.fullmatch, values)):
        return None
    signs = [all(len(own) == 1 for own in lists), position < len(_ROLE_WORDS), len(lists) > 1]
    # With no listed values, only the labels in fixtures can give prefixes, and the name must be plain.
    is_role = sum(signs) >= 2 if all(lists) else words in (["role"], ["agent"])
    return (not all(lists), position, len(path)) if is_role else None


def _words(path: Steps) -> list[str]:
    return words_in(str(path[-1])) or [""]
