"""The map's `dispatch` and `audit` sections: the rules of a pipeline that no schema can hold."""

from typing import Any, NamedTuple

from returnkit.values import Steps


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
    """How many items a dispatch of those roles must name to get a note."""


class DispatchContract(NamedTuple):
    """The `dispatch` section: which rounds need one agent per item."""

    state_dir: str
    ledger: StateField | None
    markers: tuple[str, ...]
    forbidden_modes: tuple[str, ...]
    work: tuple[Work, ...]

    def work_of(self, schema: str | None) -> Work | None:
        return next((work for work in self.work if schema in work.schemas), None)


class Checklist(NamedTuple):
    """If the field `when` is `equals`, each of `items` must have its `flag` true."""

    when: Steps
    equals: Any
    items: Steps
    flag: str


class AuditChecks(NamedTuple):
    """The `audit` section."""

    counts: tuple[tuple[Steps, Steps], ...] = ()
    """Each count, with the list that it counts."""
    paths: tuple[Steps, ...] = ()
    checklists: tuple[Checklist, ...] = ()


def read_dispatch_contract(section: dict[str, Any] | None) -> DispatchContract | None:
    """`section` must have passed the map's schema."""
    if section is None:
        return None
    return DispatchContract(
        state_dir=section.get("state-dir", "."),
        ledger=_state_field(section.get("ledger")),
        markers=tuple(section.get("markers", ())),
        forbidden_modes=tuple(section.get("forbidden-modes", ())),
        work=tuple(_work(name, given) for name, given in (section["work"] or {}).items()),
    )


def read_audit_checks(section: dict[str, Any] | None) -> AuditChecks:
    """`section` must have passed the map's schema."""
    if section is None:
        return AuditChecks()
    counts = section.get("counts") or {}
    return AuditChecks(
        counts=tuple((_dotted(count), _dotted(counted)) for count, counted in counts.items()),
        paths=tuple(map(_dotted, section.get("paths", ()))),
        checklists=tuple(map(_checklist, section.get("checklists", ()))),
    )


def _work(name: str, given: dict[str, Any]) -> Work:
    crowded = given.get("crowded", {})
    return Work(
        name=name,
        item=given["one-agent-per"],
        schemas=tuple(given["schemas"]),
        number=tuple(map(_dotted, given["number"])),
        state=_state_field(given.get("state")),
        crowded_roles=tuple(crowded.get("roles", ())),
        crowded_at=crowded.get("at"),
    )


def _state_field(given: dict[str, str] | None) -> StateField | None:
    return StateField(given["file"], _dotted(given["field"])) if given else None


def _checklist(given: dict[str, Any]) -> Checklist:
    return Checklist(_dotted(given["when"]), given["is"], _dotted(given["every"]), given["must-be-true"])


def _dotted(name: str) -> Steps:
    return tuple(name.split("."))
