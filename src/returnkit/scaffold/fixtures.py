"""A valid and an invalid fixture for a new role, whatever the registry's envelope requires."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, count, product
from typing import Any

from returnkit.gate.cases import reasons_to_state
from returnkit.generate.builder import ValueBuilder
from returnkit.generate.search import example_labels, shrink, with_fields
from returnkit.problems import Problem, UnreadableError, UnusableError
from returnkit.reading.document import Document
from returnkit.reading.source import decode
from returnkit.reading.yaml.reader import read_yaml
from returnkit.registry.catalog import Catalog
from returnkit.registry.fixtures import take_inventory, valid_documents
from returnkit.scaffold.conventions import Conventions, readable_schemas
from returnkit.scaffold.role import Request, status_path
from returnkit.schema.schema import Schema
from returnkit.text import quote
from returnkit.validation.contract import Contract
from returnkit.validation.engine import Engine
from returnkit.values import ABSENT, agree_at, field_or_none
from returnkit.yaml_writer import as_yaml


class RoleFixtures:
    """Raises `UnusableError` if the envelope rules out a status, or no valid return can be found."""

    def __init__(self, catalog: Catalog, request: Request, conventions: Conventions, schema: Schema) -> None:
        self._catalog, self._request, self._conventions = catalog, request, conventions
        self._contract = Contract(schema)
        self._status = status_path(conventions)
        self._valid = self._trimmed(self._first_valid())
        self._check_statuses(self._valid)

    @property
    def label(self) -> Any:
        """The valid fixture's role, where the map expects it."""
        return field_or_none(self._valid, self._catalog.map.fields.role)

    def valid(self) -> str:
        return as_yaml(self._valid)

    def invalid(self) -> str:
        if not self._request.statuses:
            return invalid_fixture(self._contract, self._valid) or ""
        words = chain(["unknown"], (f"unknown-{number}" for number in count(2)))
        unlisted = next(word for word in words if word not in self._request.statuses)
        return _with_reasons(self._contract, self._with(self._valid, unlisted))

    def _first_valid(self) -> Any:
        attempts = list(self._attempts()) or [{}]
        if found := next(filter(self._accepts, attempts), None):
            return found
        likeliest = attempts[0]
        self._check_statuses(likeliest)
        document = _document(likeliest)
        reason = self._contract.problem(document, next(self._contract.faults(document))).message
        message = (
            f"no valid fixture of {quote(self._request.name)} could be made: {reason}\n"
            "give the envelope a valid fixture that still passes with one of the new statuses"
        )
        raise UnusableError(
            [(self._conventions.envelope or self._contract.schema.root).problem("envelope", message)]
        )

    def _attempts(self) -> Iterator[Any]:
        bases = list(self._bases())
        statuses: Sequence[str | None] = self._statuses() or [None]
        if role := self._conventions.role:
            labels = [*example_labels(self._request.prefixes[0]), self._request.name]
            for label, base, status in product(labels, bases, statuses):
                yield self._with(with_fields(base, {role: label}), status)
        # The last resort keeps a base's own label, for an envelope that allows only certain ones.
        for base, status in product(bases, statuses):
            yield self._with(base, status)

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
        if (
            example := ValueBuilder(schema, Engine(schema, formats=True)).example(schema.root_view)
        ) is not ABSENT:
            yield example

    def _statuses(self) -> list[str]:
        """Those that no other schema has come first, so that the fixture tells the roles apart."""
        taken = {status for schema in readable_schemas(self._catalog) for status in schema.statuses}
        return sorted(self._request.statuses, key=lambda status: status in taken)

    def _check_statuses(self, base: Any) -> None:
        problems = [problem for status in self._request.statuses for problem in self._refusals(base, status)]
        if problems:
            raise UnusableError(problems)

    def _refusals(self, base: Any, status: str) -> Iterator[Problem]:
        """Each rule that forbids `status` whatever else the return holds."""
        message = f"the envelope does not allow the status {quote(status)}; widen it, or use another"
        for fault in self._contract.faults(_document(self._with(base, status))):
            if fault.steps == self._status and not fault.rule.because:
                node = fault.rule.node
                steps = [fault.keyword] if fault.keyword in node.keywords else []
                yield node.problem("envelope", message, *steps)

    def _trimmed(self, value: Any) -> Any:
        """Without the optional fields, which were written for another role."""
        kept = list(filter(None, (self._conventions.role, self._status)))
        return shrink(value, lambda smaller: agree_at(smaller, value, kept) and self._accepts(smaller))

    def _with(self, value: Any, status: str | None) -> Any:
        return value if status is None else with_fields(value, {self._status: status})

    def _accepts(self, value: Any) -> bool:
        with suppress(UnreadableError):
            return self._contract.accepts(_document(value))
        return False


def invalid_fixture(contract: Contract, valid: Any) -> str | None:
    """`valid` without a required field, or else a value of another type. None if the schema takes them all."""
    fields = valid if isinstance(valid, dict) else {}
    lacking = ({key: value for key, value in fields.items() if key != name} for name in fields)
    rejected = (value for value in (*lacking, [], {}) if not contract.accepts(_document(value)))
    return next((_with_reasons(contract, value) for value in rejected), None)


def _with_reasons(contract: Contract, value: Any) -> str:
    reasons = reasons_to_state(list(contract.faults(_document(value))))
    return as_yaml(value, *(f"expect: {reason}" for reason in reasons))


def _document(value: Any) -> Document:
    return read_yaml(decode(as_yaml(value), "the new fixture").block())
