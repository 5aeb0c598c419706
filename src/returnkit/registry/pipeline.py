"""The map's `dispatch` and `audit` sections: the rules of a pipeline that no schema can hold."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from returnkit.registry.map_fields import MapFields
from returnkit.values import Steps

_FIELD = "a field, such as handover.cycle"


class StateField(NamedTuple):
    """Where a pipeline records its mode: a file in the state folder, and a field in that."""

    file: str
    field: Steps


class Work(NamedTuple):
    """One kind of numbered round, such as a pass or a cycle."""

    name: str
    item: str
    """What each agent should have only one of."""
    schemas: tuple[str, ...]
    number: tuple[Steps, ...]
    """The fields of a return that may hold the round's number. The first that is present counts."""
    state: StateField | None
    crowded_roles: tuple[str, ...]
    crowded_at: int | None
    """How many items in one dispatch of those roles earn a note."""


class DispatchContract(NamedTuple):
    state_dir: str
    ledger: StateField | None
    markers: tuple[str, ...]
    forbidden_modes: tuple[str, ...]
    work: tuple[Work, ...]

    def work_of(self, schema: str | None) -> Work | None:
        return next((work for work in self.work if schema in work.schemas), None)


class Checklist(NamedTuple):
    when: Steps
    equals: Any
    items: Steps
    flag: str


class AuditChecks(NamedTuple):
    counts: tuple[tuple[Steps, Steps], ...] = ()
    """Each count, with the list that it counts."""
    paths: tuple[Steps, ...] = ()
    checklists: tuple[Checklist, ...] = ()


def read_dispatch_contract(
    fields: MapFields, schemas: Sequence[str], roles: Sequence[str]
) -> DispatchContract | None:
    optional = ("state-dir", "ledger", "markers", "forbidden-modes")
    if not fields.mapping(("dispatch",), optional, required=("work",)):
        return None
    return DispatchContract(
        state_dir=fields.text(("dispatch", "state-dir"), "the path of a folder") or ".",
        ledger=_state_field(fields, ("dispatch", "ledger")),
        markers=fields.texts(("dispatch", "markers"), 'text in quotes, such as "[group]"'),
        forbidden_modes=fields.texts(("dispatch", "forbidden-modes"), "a value of handover.dispatch-mode"),
        work=tuple(_work(fields, name, schemas, roles) for name in fields.mapping(("dispatch", "work"))),
    )


def read_audit_checks(fields: MapFields) -> AuditChecks:
    fields.mapping(("audit",), ("counts", "paths", "checklists"))
    counts = fields.mapping(("audit", "counts"))
    return AuditChecks(
        counts=tuple((_dotted(name), _field(fields, ("audit", "counts", name))) for name in counts),
        paths=tuple(map(_dotted, fields.texts(("audit", "paths"), _FIELD))),
        checklists=tuple(_checklist(fields, steps) for steps in fields.items(("audit", "checklists"))),
    )


def _work(fields: MapFields, name: str, schemas: Sequence[str], roles: Sequence[str]) -> Work:
    steps = ("dispatch", "work", name)
    fields.mapping(steps, ("state", "crowded"), required=("one-agent-per", "schemas", "number"))
    fields.mapping((*steps, "crowded"), required=("roles", "at"))
    return Work(
        name=name,
        item=fields.text((*steps, "one-agent-per"), "a noun, such as journey"),
        schemas=fields.names((*steps, "schemas"), "schemas", schemas),
        number=tuple(map(_dotted, fields.texts((*steps, "number"), _FIELD))),
        state=_state_field(fields, (*steps, "state")),
        crowded_roles=fields.names((*steps, "crowded", "roles"), "roles", roles),
        crowded_at=fields.positive((*steps, "crowded", "at"), "items"),
    )


def _state_field(fields: MapFields, steps: Steps) -> StateField | None:
    if not fields.mapping(steps, required=("file", "field")):
        return None
    return StateField(fields.text((*steps, "file"), "the name of a file"), _field(fields, (*steps, "field")))


def _checklist(fields: MapFields, steps: Steps) -> Checklist:
    given = fields.mapping(steps, required=("when", "is", "every", "must-be-true"))
    flag = fields.text((*steps, "must-be-true"), "the name of a field")
    when, items = _field(fields, (*steps, "when")), _field(fields, (*steps, "every"))
    return Checklist(when, given.get("is"), items, flag)


def _field(fields: MapFields, steps: Steps) -> Steps:
    return _dotted(fields.text(steps, _FIELD))


def _dotted(name: str) -> Steps:
    return tuple(name.split("."))
