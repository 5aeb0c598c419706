"""A valid and an invalid fixture for a new role, whatever the registry's envelope requires."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count
from typing import Any

from returnkit.gate.expectations import reasons_to_state
from returnkit.gate.fixtures import take_inventory
from returnkit.gate.samples import valid_documents
from returnkit.gate.spelling import as_yaml
from returnkit.phrases import quote
from returnkit.pointers import field_or_none
from returnkit.problems import UnreadableError, UnusableError
from returnkit.reading.decoding import decode
from returnkit.reading.document import Document
from returnkit.reading.yaml_text import read_yaml
from returnkit.reasoning.builder import Builder
from returnkit.reasoning.edits import ABSENT
from returnkit.registry.catalog import Catalog
from returnkit.registry.schema import Schema
from returnkit.scaffolding.conventions import Conventions
from returnkit.scaffolding.request import Request
from returnkit.validation.contract import Contract
from returnkit.validation.engine import Engine


class RoleFixtures:
    """Raises `UnusableError` if the envelope rules out a status, or no valid return can be found."""

    def __init__(self, catalog: Catalog, request: Request, conventions: Conventions, schema: Schema) -> None:
        self._catalog, self._request, self._conventions = catalog, request, conventions
        self._contract = Contract(schema)
        self._way = (*conventions.mount, *conventions.inner)
        self._nodes = [schema.root]
        for key in self._way:
            self._nodes = schema.fields(*self._nodes)[key]
        self._valid = self._trimmed(self._first_valid())
        self._check_statuses()

    @property
    def label(self) -> Any:
        """The valid fixture's `handover.role`."""
        return field_or_none(self._valid, ("handover", "role"))

    def valid(self) -> str:
        return as_yaml(self._valid)

    def invalid(self) -> str:
        words = ("unknown" if number == 1 else f"unknown-{number}" for number in count(1))
        value = self._with(self._valid, status=next(w for w in words if w not in self._request.statuses))
        reasons = reasons_to_state(list(self._contract.faults(_document(value))))
        return as_yaml(value, *(f"expect: {reason}" for reason in reasons))

    def _first_valid(self) -> Any:
        bases, statuses = list(self._bases()), self._statuses()
        prefix = self._request.prefixes[0]
        has_role = "role" in self._contract.schema.fields(*self._nodes)
        labels = [prefix + "example", prefix + "1", prefix, self._request.name] if has_role else []
        # The last resort keeps a base's own label, for an envelope that allows only certain ones.
        changes = [*({"role": label} for label in labels), {}]
        tries = (self._with(base, **c, status=s) for c in changes for base in bases for s in statuses)
        if found := next(filter(self._accepts, tries), None):
            return found
        self._valid = self._with(bases[0], **changes[0], status=statuses[0])
        self._check_statuses()
        document = _document(self._valid)
        reason = self._contract.problem(document, next(self._contract.faults(document))).message
        message = (
            f"no valid fixture of {quote(self._request.name)} could be made: {reason}\n"
            "give the envelope a valid fixture that still passes with one of the new statuses"
        )
        raise UnusableError([(self._conventions.envelope or self._nodes[0]).problem("envelope", message)])

    def _bases(self) -> Iterator[Any]:
        """Returns that hold only an envelope: from its own fixtures, from the roles', and from its schema."""
        envelope, mount = self._catalog.map.envelope, self._conventions.mount
        if envelope:
            documents = list(valid_documents(take_inventory(self._catalog, ()).fixtures))
            own = [value for name, value in documents if name == envelope.name]
            for value in (*own, *(field_or_none(value, mount) for _, value in documents)):
                if isinstance(value, dict):
                    yield {mount[0]: value} if mount else value
        schema = self._contract.schema
        if (example := Builder(schema, Engine(schema, formats=True)).example([schema.root])) is not ABSENT:
            yield example

    def _statuses(self) -> list[str]:
        """Those that no other schema has come first, so that the fixture tells the roles apart."""
        taken: set[str] = set()
        for name in self._catalog.map.schemas:
            with suppress(UnusableError):
                taken.update(self._catalog.schema(name).statuses)
        return sorted(self._request.statuses, key=taken.__contains__)

    def _check_statuses(self) -> None:
        problems = []
        for status in self._request.statuses:
            document = _document(self._with(self._valid, status=status))
            for fault in self._contract.faults(document):
                if fault.steps == (*self._way, "status") and not fault.rule.because:
                    message = (
                        f"the envelope does not allow the status {quote(status)}; widen it, or use another"
                    )
                    node = fault.rule.node
                    steps = [fault.keyword] if fault.keyword in node.keywords else []
                    problems.append(node.problem("envelope", message, *steps))
        if problems:
            raise UnusableError(problems)

    def _trimmed(self, value: Any) -> Any:
        """Without the optional fields, which spoke of another role."""
        for key in [key for key in field_or_none(value, self._way) if key not in ("role", "status")]:
            rest = {name: member for name, member in field_or_none(value, self._way).items() if name != key}
            if self._accepts(shorter := _replaced(value, self._way, rest)):
                value = shorter
        return value

    def _with(self, value: Any, **fields: str) -> Any:
        old = field_or_none(value, self._way)
        return _replaced(value, self._way, {**old, **fields} if isinstance(old, dict) else fields)

    def _accepts(self, value: Any) -> bool:
        with suppress(UnreadableError):
            return self._contract.accepts(_document(value))
        return False


def _replaced(value: Any, way: Sequence[str], new: Any) -> Any:
    if not way:
        return new
    fields = value if isinstance(value, dict) else {}
    return {**fields, way[0]: _replaced(fields.get(way[0]), way[1:], new)}


def _document(value: Any) -> Document:
    return read_yaml(decode(as_yaml(value), "the new fixture").block())
