"""One version of a schema, and the two validators that confirm a witness against it."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from returnkit.schema import uris
from returnkit.schema.keywords import DEFINITIONS
from returnkit.schema.node import Node, SchemaFile
from returnkit.schema.patterns import PatternLimitError
from returnkit.schema.schema import Schema
from returnkit.validation.engine import Engine
from returnkit.validation.metaschema import check_schema
from returnkit.validation.second_opinion import NoVerdictError, SecondOpinion
from returnkit.values import to_pointer


class Version:
    """One side of a comparison. `samples` are valid documents. Raises `UnusableError` for an unsound schema."""

    def __init__(self, schema: Schema, samples: Sequence[Any] = ()) -> None:
        check_schema(schema)
        self.schema = schema
        self.engine = Engine(schema, formats=True)
        self.samples = samples

    @cached_property
    def definitions(self) -> dict[str, Node]:
        """The definitions at the top of the file, by name."""
        held = (self.schema.root.under(keyword) for keyword in sorted(DEFINITIONS))
        return {name: node for nodes in held for name, node in nodes.items()}

    def verdict(self, document: Any, definition: str | None = None) -> bool | None:
        """Whether the schema, or one of its definitions, accepts a document. None unless both validators agree."""
        with suppress(NoVerdictError, PatternLimitError):
            if definition is None:
                first, second = self.engine.accepts(document), self._second_opinion.accepts(document)
            else:
                first = self.engine.subschema_accepts(self.definitions[definition], document)
                second = self._opinion_on_definitions.accepts({definition: document})
            return first if first == second else None
        return None

    @cached_property
    def _second_opinion(self) -> SecondOpinion:
        return SecondOpinion(self.schema, formats=True)

    @cached_property
    def _opinion_on_definitions(self) -> SecondOpinion:
        """For a copy of the file that has one field for each definition, with the same name."""
        file, folder = self.schema.root.file, self.schema.folder
        fields = {
            name: {"$ref": "#" + uris.encode_literal(to_pointer(node.steps))}
            for name, node in self.definitions.items()
        }
        document = folder.literal(file.root.keywords | {"properties": fields}, file.name).document
        copy = Schema(self.schema.name, SchemaFile(document, file.location, file.path), folder)
        return SecondOpinion(copy, formats=True)
