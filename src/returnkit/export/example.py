"""A valid document of a schema: one of its own fixtures if there is a suitable one, or else a generated one."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from returnkit.generate.believable import believable
from returnkit.generate.builder import ValueBuilder
from returnkit.generate.search import Fixed, example_labels, find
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
from returnkit.values import ABSENT, get


def example(
    catalog: Catalog | None, schema: Schema, status: str | None = None, fixtures: list[Any] | None = None
) -> Any:
    """A document that both validators accept, within max-bytes. Raises `UnusableError` if none is found.

    Its role selects `schema` in `catalog`, wherever the schema allows such a role.
    `fixtures` are the documents of its valid fixtures, for a caller that has read them already.
    """
    check_schema(schema)
    if status is not None and schema.statuses and status not in schema.statuses:
        message = f"{quote(schema.name)} has no status {quote(status)}; it has {listing(schema.statuses)}"
        message += did_you_mean(status, schema.statuses)
        raise UnusableError([Problem(code="unknown-status", file=schema.root.file.name, message=message)])
    document = _ExampleSearch(catalog, schema, status).best(fixtures)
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


class _ExampleSearch:
    def __init__(self, catalog: Catalog | None, schema: Schema, status: str | None) -> None:
        self.schema, self.status = schema, status
        # A file from elsewhere may share its name with a listed schema.
        entry = catalog.map.entries.get(schema.name) if catalog else None
        is_listed = catalog and entry and catalog.path_of(entry.file) == schema.root.file.path
        self.catalog = catalog if is_listed else None
        self.prefixes = entry.prefixes if entry and is_listed else ()
        self._engine = Engine(schema, formats=True)
        self._builder = ValueBuilder(schema, self._engine)
        self._second = SecondOpinion(schema)

    def best(self, fixtures: list[Any] | None) -> Any:
        """A valid document whose role selects the schema, else any valid one, else `ABSENT`."""
        # A fixture's prose is about its own status, so one with another status is only a last resort.
        fixtures = self._fixtures() if fixtures is None else fixtures
        fitting = list(filter(self._is_valid, fixtures))
        if routed := list(filter(self._is_routed, fitting)):
            return routed[0]
        status: Fixed = {} if self.status is None else {self.schema.paths.status: self.status}
        labelled = [
            {**status, self.schema.paths.role: label}
            for prefix in self.prefixes
            for label in example_labels(prefix)
        ]
        found = self._attempts(fixtures, fitting, [status, *labelled])
        return next((document for document in found if document is not ABSENT), ABSENT)

    def _attempts(self, fixtures: list[Any], fitting: list[Any], fixed: list[Fixed]) -> Iterator[Any]:
        """The result of each way to get a document, the best way first."""
        for accept in (self._is_valid_and_routed, self._is_valid) if self.prefixes else (self._is_valid,):
            if fitting:
                yield find(self._builder, accept, fitting, fixed)
            yield believable(self._builder, accept, fixed)
            yield find(self._builder, accept, (), fixed)
            if fixtures:
                yield find(self._builder, accept, fixtures, fixed)

    def _is_valid_and_routed(self, value: Any) -> bool:
        return self._is_valid(value) and self._is_routed(value)

    def _is_valid(self, value: Any) -> bool:
        if value is ABSENT or (
            self.status is not None and get(value, self.schema.paths.status) != self.status
        ):
            return False
        if self.schema.max_bytes is not None and compact_size(value) > self.schema.max_bytes:
            return False
        with suppress(NoVerdictError, PatternLimitError):
            return self._engine.accepts(value) and self._second.accepts(value)
        return False

    def _is_routed(self, value: Any) -> bool:
        if self.catalog is None or not self.prefixes:
            return True
        role = get(value, self.schema.paths.role)
        return isinstance(role, str) and self.catalog.name_for(role) == self.schema.name

    def _fixtures(self) -> list[Any]:
        if self.catalog is None:
            return []
        own = [f for f in take_inventory(self.catalog, ()).fixtures if f.schema == self.schema.name]
        own.sort(key=lambda fixture: (len(fixture.path), fixture.path))  # <name>-valid comes first
        return [value for _, value in valid_documents(own)]
