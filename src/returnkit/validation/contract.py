"""A schema that is ready to validate documents."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from returnkit.problems import Problem, UnreadableError
from returnkit.reading.document import Document
from returnkit.schema.node import Node
from returnkit.schema.patterns import PatternLimitError
from returnkit.schema.schema import Schema
from returnkit.text import count, printable, quote
from returnkit.validation.engine import Engine
from returnkit.validation.metaschema import check_schema
from returnkit.values import Steps, members

# Most reports are valid, so the modules that explain a failure are imported when there is one.
if TYPE_CHECKING:
    from returnkit.validation.faults import Fault


class Contract:
    """Raises `UnusableError` if the schema is unsound, and `UnreadableError` for a document past a limit."""

    def __init__(self, schema: Schema, *, formats: bool = True) -> None:
        check_schema(schema)
        self.schema = schema
        self._engine = Engine(schema, formats=formats)

    def accepts(self, document: Document) -> bool:
        try:
            return self.fits(document.value) and self._engine.accepts(document.value)
        except PatternLimitError as error:
            raise _past_backtracking_limit(document, error) from None

    def subschema_accepts(self, node: Node, value: Any) -> bool:
        """One subschema's verdict. A value that is past a pattern's backtracking limit fails."""
        try:
            return self._engine.subschema_accepts(node, value)
        except PatternLimitError:
            return False

    def faults(self, document: Document) -> Iterator["Fault"]:
        """Yield each fault, in the order of the document."""
        from returnkit.validation.explainer import Explainer
        from returnkit.validation.faults import Fault, Rule

        value, root = document.value, Rule(self.schema.root)
        if not self.fits(value):
            yield Fault("max-bytes", root, (), value)
        is_explained = False
        try:
            if self._engine.accepts(value):
                return
            for fault in Explainer(self.schema, self._engine).faults([root], value):
                is_explained = True
                yield fault
        except RecursionError:
            is_explained = False
        except PatternLimitError as error:
            raise _past_backtracking_limit(document, error) from None
        if not is_explained:  # the verdict stands even where it cannot be traced to a keyword
            yield Fault("schema", root, (), value)

    def reported_faults(self, document: Document) -> Iterator["Fault"]:
        """The faults to show the document's writer."""
        from returnkit.validation.causes import root_causes

        return root_causes(self.faults(document))

    def problem(self, document: Document, fault: "Fault") -> Problem:
        from returnkit.validation.messages import to_problem

        if fault.keyword not in ("schema", "max-bytes"):
            return to_problem(self.schema, document, fault)
        name = printable(self.schema.name)
        if fault.keyword == "schema":
            message = f"{name} rejects the document, at a place too deeply nested to trace"
        else:
            message = (
                f"the document is {count(compact_size(fault.value), 'byte')} as compact JSON; "
                f"max-bytes for {name} is {self.schema.max_bytes:,}\n"
                "move the long parts to a file, and return its path"
            )
        return document.problem(fault.keyword, message)

    def fits(self, value: Any) -> bool:
        """Whether a value is within the schema's `max-bytes`."""
        return self.schema.max_bytes is None or compact_size(value) <= self.schema.max_bytes


def compact_json(value: Any) -> str:
    """The text that a byte ceiling is measured on."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def compact_size(value: Any) -> int:
    return len(compact_json(value).encode())


def _past_backtracking_limit(document: Document, error: PatternLimitError) -> UnreadableError:
    message = (
        f"this text is past the backtracking limit for the pattern {quote(error.pattern)}\n"
        "shorten the text, or rewrite the pattern without lookarounds and backreferences"
    )
    steps = next(_places_of(error.text, document.value, ()), ())
    return UnreadableError(document.problem("limit", message, steps))


def _places_of(text: str, value: Any, steps: Steps) -> Iterator[Steps]:
    for step, member in members(value):
        if text in (step, member):
            yield (*steps, step)
        yield from _places_of(text, member, (*steps, step))
