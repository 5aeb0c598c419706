"""A valid document of a schema: one of its own fixtures if that will do, or else one that is built."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from returnkit.generate.builder import Builder
from returnkit.problems import Problem, UnusableError
from returnkit.registry.catalog import Catalog
from returnkit.registry.fixtures import take_inventory, valid_documents
from returnkit.schema.patterns import PatternLimitError
from returnkit.schema.schema import Schema
from returnkit.text import count, did_you_mean, listing, quote
from returnkit.validation.contract import compact_size
from returnkit.validation.engine import Engine
from returnkit.validation.metaschema import check_schema
from returnkit.validation.second_opinion import NoVerdictError, SecondOpinion
from returnkit.values import ABSENT, Steps, get, put

_STATUS: Steps = ("handover", "status")
_ROLE: Steps = ("handover", "role")
_MOST_BUILT = 8
_MOST_VARIED = 600


def example(catalog: Catalog | None, schema: Schema, status: str | None = None) -> Any:
    """A document that both validators accept, within max-bytes. Raises `UnusableError` if none is found.

    Its `handover.role` picks `schema` in `catalog`, wherever the schema allows such a role.
    """
    check_schema(schema)
    if status is not None and schema.statuses and status not in schema.statuses:
        message = f"{quote(schema.name)} has no status {quote(status)}; it has {listing(schema.statuses)}"
        message += did_you_mean(status, schema.statuses)
        raise UnusableError([Problem(code="unknown-status", file=schema.root.file.name, message=message)])
    document = _Search(catalog, schema, status).best()
    if document is ABSENT:
        raise UnusableError([_no_example(schema, status)])
    return document


def _no_example(schema: Schema, status: str | None) -> Problem:
    message = f"found no valid document of {quote(schema.name)}"
    if status is not None:
        message += f" with the status {quote(status)}"
    if schema.max_bytes is not None:
        message += f" within {count(schema.max_bytes, 'byte')}"
    message += "\nif there is one, add it as a valid fixture, or under examples in the schema"
    return Problem(code="no-example", file=schema.root.file.name, message=message)


class _Search:
    def __init__(self, catalog: Catalog | None, schema: Schema, status: str | None) -> None:
        self.schema, self.status = schema, status
        # A file from elsewhere may share its name with a listed schema.
        entry = catalog.map.entries.get(schema.name) if catalog else None
        is_listed = catalog and entry and catalog.path_of(entry.file) == schema.root.file.path
        self.catalog = catalog if is_listed else None
        self.prefixes = entry.prefixes if entry and is_listed else ()
        self._engine = Engine(schema, formats=True)
        self._builder = Builder(schema, self._engine)
        self._second = SecondOpinion(schema)

    def best(self) -> Any:
        """The first valid document whose role picks the schema, else the first valid one, else `ABSENT`."""
        first = ABSENT
        with suppress(PatternLimitError, RecursionError):
            for value in filter(self._is_valid, self._candidates()):
                if self._is_routed(value):
                    return value
                if first is ABSENT:
                    first = value
        return first

    def _is_valid(self, value: Any) -> bool:
        if value is ABSENT or (self.status is not None and get(value, _STATUS) != self.status):
            return False
        if self.schema.max_bytes is not None and compact_size(value) > self.schema.max_bytes:
            return False
        with suppress(NoVerdictError, PatternLimitError):
            return self._engine.accepts(value) and self._second.accepts(value)
        return False

    def _is_routed(self, value: Any) -> bool:
        if self.catalog is None or not self.prefixes:
            return True
        role = get(value, _ROLE)
        return isinstance(role, str) and self.catalog.name_for(role) == self.schema.name

    def _candidates(self) -> Iterator[Any]:
        """The fixtures as they are; then with a fitting role; then built documents; then mended fixtures."""
        fixtures, root = self._fixtures(), [self.schema.root]
        yield from fixtures
        for fixture in filter(self._is_valid, fixtures):
            yield from self._with_roles(fixture)
        # A fixture's prose tells of its own status, so a document that is built afresh misleads less.
        built = list(islice(self._builder.examples(root), _MOST_BUILT))
        # A status may be tied to another field, which no fault points at: so each field is varied too.
        varied = (other for start in built[:1] for other in self._builder.variations(root, start, depth=2))
        starts: Iterator[Any] = chain(built, [{}], islice(varied, _MOST_VARIED), fixtures)
        for start in starts:
            value = start if self.status is None else self._with(start, _STATUS, self.status)
            yield value
            yield from self._with_roles(value)

    def _fixtures(self) -> list[Any]:
        if self.catalog is None:
            return []
        own = [f for f in take_inventory(self.catalog, ()).fixtures if f.schema == self.schema.name]
        own.sort(key=lambda fixture: (len(fixture.path), fixture.path))  # <name>-valid comes first
        return [value for _, value in valid_documents(own)]

    def _with_roles(self, value: Any) -> Iterator[Any]:
        for prefix in self.prefixes:
            yield from (self._with(value, _ROLE, role) for role in (prefix + "example", prefix + "1", prefix))

    def _with(self, value: Any, steps: Steps, text: str) -> Any:
        """`value` with `text` in its envelope, mended around that."""
        if not isinstance(value, dict):
            return ABSENT
        if not isinstance(value.get("handover"), dict):
            value = put(value, ("handover",), {})
        keep = [steps] if self.status is None else [steps, _STATUS]
        return self._builder.mend([self.schema.root], put(value, steps, text), keep)
