"""How each side of a replay picks the schema for a return, and which parts of its map that choice rests on."""

import os
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from returnkit.diff.changes import MapKey
from returnkit.diff.evidence import SIDES
from returnkit.problems import Problem
from returnkit.reading.document import Document
from returnkit.reading.hook_log import LogLine
from returnkit.registry.agents import agent_role, contract_of
from returnkit.registry.catalog import Catalog
from returnkit.registry.citations import cited_schemas
from returnkit.registry.map import path_ends_with
from returnkit.text import quote
from returnkit.validation.selection import schema_for, unmatched
from returnkit.values import get


class Choice(NamedTuple):
    """The name of the schema that one side picks, if any."""

    schema: str | None
    barred_role: str | None = None
    """The agent role of a logged return, if that role may not return the schema."""


class Selector:
    """Picks as `validate` does, or for a logged return as the hook does. A named `schema` overrides both."""

    def __init__(self, old: Catalog, new: Catalog, schema: str | None) -> None:
        self._catalogs, self._schema = (old, new), schema
        before, after = (
            (own.map.fields.role, [(e.name, e.prefixes, e.files) for e in own.map.schemas.values()])
            for own in self._catalogs
        )
        self._pick_alike = before == after
        self._for_log = lru_cache(maxsize=1024)(self._logged_choices)

    def choices(self, document: Document, log: LogLine | None) -> list[Choice]:
        """The choice of each side."""
        if self._schema is not None:
            return [
                Choice(self._schema if self._schema in own.map.entries else None) for own in self._catalogs
            ]
        if log and log.schema:
            logged = zip(self._catalogs, self._for_log(log.schema, log.agent_type), strict=True)
            return [choice or Choice(schema_for(own, document)) for own, choice in logged]
        if self._pick_alike:
            return [Choice(schema_for(self._catalogs[0], document))] * 2
        return [Choice(schema_for(own, document)) for own in self._catalogs]

    def unmatched(self, side: int, document: Document) -> Problem:
        """The error that says why one side picks no schema."""
        if self._schema is not None:
            return document.problem("unmatched", f"there is no schema named {quote(self._schema)}")
        return unmatched(self._catalogs[side], document)

    def grounds(self, side: int, schema: str | None, document: Document) -> Iterator[MapKey]:
        """The parts of one side's map that may have made it pick `schema`, where the other side did not."""
        own, other, path = self._catalogs[side], self._catalogs[1 - side], document.block.source.name
        for name in own.names_for_path(path) if self._schema is None else ():
            patterns = own.map.schemas[name].files
            yield from (("file pattern", name, text) for text in patterns if path_ends_with(path, text))
            yield "schema", name
        if schema is None:
            return
        yield "schema", schema
        role = get(document.value, own.map.fields.role)
        if self._schema is None and isinstance(role, str) and len(other.names_for_path(path)) != 1:
            prefixes = own.map.entries[schema].prefixes
            yield from (("prefix", schema, text) for text in prefixes if role.startswith(text))
            if role != get(document.value, other.map.fields.role):
                yield "field", "role"

    def _logged_choices(self, logged: str, agent_type: str) -> list[Choice | None]:
        """None for a side that knows the logged schema neither by its name nor by its file."""
        contracts = [contract_of(own, agent_type) for own in self._catalogs]
        declared = [contract.schema if contract else None for contract in contracts]
        files = [own.map.schemas[logged].file for own in self._catalogs if logged in own.map.schemas]
        citations = [logged, *(os.path.basename(file).removesuffix(".schema.json") for file in files)]
        return [
            Choice(declared[side])
            if declared[side] and logged in declared
            else _cited(self._catalogs[side], citations, agent_type)
            for side in SIDES
        ]


def _cited(catalog: Catalog, citations: list[str], agent_type: str) -> Choice | None:
    if not (names := cited_schemas(catalog, citations)):
        return None
    role = agent_role(catalog, agent_type)
    return Choice(names[0], None if role is None or names[0] in catalog.map.roles[role] else role)
