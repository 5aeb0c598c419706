"""One version of a schema, and the two validators that confirm a witness against it."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from returnkit.schema.keywords import DEFINITIONS
from returnkit.schema.node import Node
from returnkit.schema.patterns import PatternLimitError
from returnkit.schema.schema import Schema
from returnkit.validation.engine import Engine
from returnkit.validation.metaschema import check_schema
from returnkit.validation.second_opinion import NoVerdictError, SecondOpinion
from returnkit.values import to_pointer

OLD, NEW = SIDES = (0, 1)
"""Indexes into everything that has one entry for each version."""


class SchemaVersion:
    """One side of a comparison. `samples` are valid documents. Raises `UnusableError` for an invalid schema.

    A caller that has checked and compiled the schema already passes its `engine`, so that neither is repeated.
    """

    def __init__(self, schema: Schema, samples: Sequence[Any] = (), *, engine: Engine | None = None) -> None:
        if engine is None:
            check_schema(schema)
        self.schema = schema
        self.engine = engine or Engine(schema, formats=True)
        self.samples = samples

    @cached_property
    def definitions(self) -> dict[str, Node]:
        """The file's definitions by name. One that is nested in another, or shares its name, has its pointer."""
        found: dict[str, Node] = {}
        holders = [self.schema.root]
        for holder in holders:  # the list grows while it is read
            for keyword in sorted(DEFINITIONS):
                for name, node in holder.under(keyword).items():
                    is_plain = holder is self.schema.root and name not in found
                    found[name if is_plain else to_pointer(node.steps)] = node
                    holders.append(node)
        return found

    def verdict(self, document: Any, definition: str | None = None) -> bool | None:
        """Whether the schema, or one of its definitions, accepts a document. None unless both validators agree."""
        node = None if definition is None else self.definitions[definition]
        with suppress(NoVerdictError, PatternLimitError):
            first = self.engine.subschema_accepts(node, document) if node else self.engine.accepts(document)
            return first if first == self._second_opinion.accepts(document, node) else None
        return None

    @cached_property
    def _second_opinion(self) -> SecondOpinion:
        return SecondOpinion(self.schema, formats=True)
