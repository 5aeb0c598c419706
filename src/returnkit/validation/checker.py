"""Validating one report: read its document, pick its schema, and build the result."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from returnkit.problems import Outcome, Problem, Result, UnreadableError, UnusableError, in_file_order
from returnkit.reading.document import Document, Syntax
from returnkit.reading.files import is_json_lines, read_bytes
from returnkit.reading.limits import MAX_SIZE
from returnkit.reading.report import other_blocks, read_document, syntax_of
from returnkit.reading.source import Source, decode
from returnkit.registry.catalog import Catalog, lone_schema, looks_like_path
from returnkit.schema.keywords import SIGNS_OF_A_SCHEMA
from returnkit.schema.python_types import TypeReference
from returnkit.schema.schema import Schema
from returnkit.text import printable
from returnkit.validation.contract import Contract
from returnkit.validation.selection import schema_for, unmatched

MAX_PROBLEMS = 100


class Options(NamedTuple):
    """Whether `format` is checked, the largest report in bytes, and how many problems a result lists."""

    formats: bool = True
    max_size: int = MAX_SIZE
    max_problems: int = MAX_PROBLEMS
    digests: bool = True
    """Whether results carry their schema's digest. A command that prints none is spared importing hashlib."""


class Checker:
    """Validates reports, and caches each compiled schema. Only an unusable schema raises: `UnusableError`."""

    def __init__(self, catalog: Catalog, options: Options) -> None:
        if options.max_size < 1 or options.max_problems < 1:
            raise ValueError("max_size and max_problems must be 1 or more")
        self.catalog = catalog
        self.options = options
        self._contracts: dict[str, Contract] = {}

    def contract(self, schema: str) -> Contract:
        """The contract for a name in the map, the path of a schema file, or a `TypeReference`."""
        is_listed = schema in self.catalog.map.entries
        is_name = is_listed or isinstance(schema, TypeReference) or not looks_like_path(schema)
        key = schema if is_name else os.path.abspath(schema)
        if key not in self._contracts:
            if isinstance(schema, TypeReference) and not is_listed:
                found = self.catalog.schema_of_type(schema)
            elif is_name:
                found = self.catalog.schema(key)
            else:
                found = _require_rules(self.catalog.schema_at(key) or lone_schema(key))
            self._contracts[key] = Contract(found, formats=self.options.formats)
        return self._contracts[key]

    def describe(self, schema: str | None) -> str:
        """What reports are checked against, for a summary: the registry, or a schema from outside it."""
        if schema is None or self.contract(schema).schema.folder is self.catalog.folder:
            return self.catalog.description
        return f"the {'JSON Schema of' if isinstance(schema, TypeReference) else 'schema file'} {schema}"

    def literal_contract(self, value: Any, name: str = "the schema") -> Contract:
        """The contract for a schema given as a value. Its references resolve in the registry."""
        folder = self.catalog.folder
        try:
            schema = Schema(name, folder.literal(value, "<schema>"), folder)
        except UnreadableError as error:
            raise UnusableError([error.problem]) from None
        return Contract(_require_rules(schema), formats=self.options.formats)

    def check_file(self, path: str | os.PathLike[str], schema: str | None = None) -> Result:
        """Validate a file, as JSON, YAML or JSON Lines if its extension says so."""
        name = os.fspath(path)
        if is_json_lines(name):
            from returnkit.validation.records import check_as_one

            return check_as_one(self, name, schema)
        try:
            content = read_bytes(name, name, self.options.max_size)
        except UnreadableError as error:
            return self.unread(error.problem, schema)
        return self.check(content, name, schema, syntax_of(name))

    def check(
        self,
        content: bytes | str,
        name: str,
        schema: Contract | str | None = None,
        syntax: Syntax | None = None,
    ) -> Result:
        """Validate a report's text. `name` is its path. Without `schema`, that or its role picks one."""
        return self.check_and_keep(content, name, schema, syntax)[0]

    def check_value(self, value: object, name: str, schema: Contract | str | None = None) -> Result:
        """Validate a Python value. One that is not a JSON value is unreadable."""
        from returnkit.reading.python_value import read_value

        try:
            document = read_value(value, name, self.options.max_size)
        except UnreadableError as error:
            return self.unread(error.problem, schema)
        return self.check_document(document, schema)

    def check_and_keep(
        self, content: bytes | str, name: str, schema: Contract | str | None, syntax: Syntax | None
    ) -> tuple[Result, Document | None]:
        """Like `check`, but also return the document if one was read, for a caller with checks of its own."""
        source = None
        try:
            source = decode(content, name, self.options.max_size, may_be_cut=True)
            document = read_document(source, syntax)
        except UnreadableError as error:
            given = self._given(schema, name)
            problems = self._with_passing_block(error.problem, source, given)
            return self._result(name, "unreadable", given, problems), None
        return self.check_document(document, schema), document

    def read(self, content: bytes | str, name: str) -> Document:
        """The document that `check_file` would find in a file of that name. Raises `UnreadableError`."""
        return read_document(decode(content, name, self.options.max_size, may_be_cut=True), syntax_of(name))

    def check_document(self, document: Document, schema: Contract | str | None = None) -> Result:
        """Validate a document that is already read."""
        source = document.block.source
        given = self._given(schema, source.name)
        contract = given or self._contract_for(document)
        if contract is None:
            problems = [unmatched(self.catalog, document), *self._misreadings(document, given)]
            return self._result(source.name, "unmatched", None, problems, document.value)
        try:
            if not document.warning_count and contract.accepts(document):
                return self._result(source.name, "valid", contract, [], document.value)
            return self._explain(document, contract, given)
        except UnreadableError as error:
            problems = self._with_passing_block(error.problem, source, given)
            return self._result(source.name, "unreadable", contract, problems)

    def unread(self, problem: Problem, schema: Contract | str | None) -> Result:
        """The result for an input that could not be read."""
        outcome: Outcome = "missing" if problem.code == "missing" else "unreadable"
        return self._result(problem.file, outcome, self._given(schema, problem.file), [problem])

    def _result(
        self,
        source: str,
        outcome: Outcome,
        contract: Contract | None,
        problems: list[Problem],
        value: Any = None,
        omitted: int = 0,
    ) -> Result:
        return Result(
            source=source,
            outcome=outcome,
            schema=contract.schema.name if contract else None,
            digest=contract.schema.digest if contract and self.options.digests else None,
            document=value,
            problems=tuple(problems),
            omitted=omitted,
        )

    def _given(self, schema: Contract | str | None, path: str) -> Contract | None:
        """The contract that is known without reading the report: the one named, or the one that its path picks."""
        if schema is None and len(names := self.catalog.names_for_path(path)) == 1:
            schema = names[0]
        return self.contract(schema) if isinstance(schema, str) else schema

    def _explain(self, document: Document, contract: Contract, given: Contract | None) -> Result:
        most = self.options.max_problems
        faults = contract.reported_faults(document)
        errors = [contract.problem(document, fault) for fault in islice(faults, most)]
        warnings = document.warnings(most - len(errors))
        omitted = sum(1 for _ in faults) + document.warning_count - len(warnings)
        problems = in_file_order([*errors, *warnings])
        if errors:
            problems += self._misreadings(document, given)
        outcome: Outcome = "invalid" if errors else "valid"
        return self._result(document.block.source.name, outcome, contract, problems, document.value, omitted)

    def _contract_for(self, document: Document) -> Contract | None:
        name = schema_for(self.catalog, document)
        return None if name is None else self.contract(name)

    def _misreadings(self, document: Document, given: Contract | None) -> list[Problem]:
        """Warnings that a failing document may not be the one that its writer meant."""
        return [*document.failure_warnings, *self._passing_block(document.block.source, given)]

    def _with_passing_block(
        self, cause: Problem, source: Source | None, given: Contract | None
    ) -> list[Problem]:
        if source is None or cause.code == "limit":
            return [cause]
        return [cause, *self._passing_block(source, given)]

    def _passing_block(self, source: Source, given: Contract | None) -> Iterator[Problem]:
        """A warning at the first unused block that would pass, if there is one."""
        for what, other in other_blocks(source):
            contract = given or self._contract_for(other)
            with suppress(UnreadableError):
                if contract and contract.accepts(other):
                    message = (
                        f"{what} would pass {printable(contract.schema.name)}, but it is not used: "
                        "only the first json or yaml fence is read"
                    )
                    yield other.block.problem("other-block", message, 0, level="warning")
                    return


def _require_rules(schema: Schema) -> Schema:
    """Return the schema, or raise `UnusableError` for a data file that was given in its place."""
    if schema.root.keywords and SIGNS_OF_A_SCHEMA.isdisjoint(schema.root.keywords):
        message = "this is not a schema: none of its top-level keys is a rule, so it would pass everything"
        raise UnusableError([schema.root.problem("schema", message)])
    return schema
