"""A schema in a strict form: the most exact layout that stays within its dialect's limits."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from returnkit.export.caveats import lost_size_limit
from returnkit.export.strict.builder import LayoutBuilder, LayoutPlan, TooLargeError
from returnkit.export.strict.decoding import decode
from returnkit.export.strict.dialects import DIALECTS, Dialect, Limit
from returnkit.export.strict.layout import Object, Wrapper
from returnkit.export.strict.limits import best_to_cut, exceeded, rebalance
from returnkit.export.strict.losses import Descriptions, warning
from returnkit.export.strict.render import render
from returnkit.problems import Problem, Result, UnreadableError, UnusableError, in_file_order
from returnkit.reading.document import Document
from returnkit.schema.case_terms import Terms
from returnkit.schema.schema import Schema
from returnkit.schema.splitter import Splitter
from returnkit.text import count, quote, series
from returnkit.validation.checker import Checker
from returnkit.validation.contract import Contract

_SHORT_ENUM = 8  # dropping one this short saves less than dropping cases does
_MOST_SINGLE_CUTS = 24  # each takes another layout; after that, whole levels are cut
_OF_FIELDS: set[Limit] = {"optional", "unions"}
_OF_VALUES: set[Limit] = {"enum values", "characters", "characters in a long enum"}


class StrictForm:
    """A schema in one dialect of structured output. Get one from `Registry.strict`."""

    def __init__(self, _checker: Checker, _contract: Contract, dialect: str) -> None:
        self._checker = AnswerChecker(_checker, _contract, dialect)
        self._contract = _contract
        self.dialect = dialect

    @property
    def schema(self) -> dict[str, Any]:
        """The bare schema, for the provider's schema field. Each use gives a new copy."""
        copy: dict[str, Any] = json.loads(json.dumps(self._checker.form.schema))
        return copy

    @property
    def lost(self) -> tuple[Problem, ...]:
        """A warning for each rule that the form does not enforce. `decode` still checks them all."""
        return self._checker.form.lost

    def decode(self, text: str | bytes, *, source: str = "<text>") -> Result:
        """Undo what the form added to an answer, and validate the document against the full schema.

        Lines and columns are those of `text`, and pointers lead into the result's `document`.
        """
        if not isinstance(text, str | bytes):
            raise TypeError(f"text must be str or bytes, not {type(text).__name__}")
        return self._checker.check(text, source, self._contract)

    def __repr__(self) -> str:
        return f"<StrictForm: {self._contract.schema.name} for {self.dialect}, {count(len(self.lost), 'rule')} lost>"


class MadeForm(NamedTuple):
    root: Object | Wrapper
    schema: dict[str, Any]
    lost: tuple[Problem, ...]

    def decode(self, answer: Document) -> Document:
        """The document that an answer stands for. Raises `UnreadableError`."""
        return decode(self.root, answer)


class AnswerChecker(Checker):
    """Validates answers that were written to the strict form of one schema."""

    def __init__(self, plain: Checker, contract: Contract, dialect: str) -> None:
        if not isinstance(dialect, str):
            raise TypeError(f"dialect must be a string, not {type(dialect).__name__}")
        if dialect not in DIALECTS:
            raise ValueError(
                f"there is no dialect named {quote(dialect)}; the dialects are {series(DIALECTS)}"
            )
        super().__init__(plain.catalog, plain.options)
        self.form = make_form(contract, DIALECTS[dialect])
        self._contract = contract

    def check_document(self, document: Document, schema: Contract | str | None = None) -> Result:
        try:
            decoded = self.form.decode(document)
        except UnreadableError as error:
            return self.unread(error.problem, self._contract)
        return super().check_document(decoded, self._contract)


def make_form(contract: Contract, dialect: Dialect) -> MadeForm:
    """The most exact form within the dialect's limits.

    Raises `UnusableError` if no value passes the schema, or if it is nested too deeply.
    """
    schema = contract.schema

    @cache
    def splitter_for(most_cases: int) -> Splitter:
        return Splitter(schema, contract.subschema_accepts, most_cases)

    words = Descriptions(schema)
    plan = LayoutPlan(depth=dialect.limits.get("depth", LayoutPlan().depth))
    try:
        splitter = splitter_for(plan.most_cases)
        if not splitter.cases(splitter.root):
            raise _unusable(schema, "no value passes it")
        while True:
            splitter = splitter_for(plan.most_cases)
            for builder, root in _layouts(splitter, dialect, plan, words):
                form = render(root, _notes(schema)) if root else {}
                excess: set[Limit] = exceeded(dialect, root, form) if root else {"size"}
                if root and not excess:
                    lost = [warning(rule, message) for rule, message in builder.lost]
                    return MadeForm(root, form, tuple(in_file_order([*lost, *lost_size_limit(schema)])))
            to_cut = best_to_cut(dialect, root) if root and excess <= _OF_FIELDS else None
            plan = _smaller(plan, builder, splitter, excess, to_cut)
    except RecursionError:
        raise _unusable(schema, "its subschemas and references are nested too deeply") from None


def _layouts(
    splitter: Splitter, dialect: Dialect, plan: LayoutPlan, words: Descriptions
) -> Iterator[tuple[LayoutBuilder, Object | Wrapper | None]]:
    """The layouts that lose the same rules, the simplest first. None stands for one that is far too large."""
    counts_optional = "optional" in dialect.limits
    roots = []
    for is_factored in (False, True) if counts_optional else (False,):
        builder = LayoutBuilder(splitter, dialect, plan._replace(is_factored=is_factored), words)
        try:
            roots.append((builder, builder.root()))
        except TooLargeError:
            yield builder, None
            return
        yield roots[-1]
    for builder, root in reversed(roots) if counts_optional else ():
        rebalance(dialect, root)
        yield builder, root


def _smaller(
    plan: LayoutPlan, builder: LayoutBuilder, splitter: Splitter, excess: set[Limit], to_cut: Terms | None
) -> LayoutPlan:
    """The next best plan: first without long enums, then with fewer cases, and then with more written as text."""
    if excess <= _OF_VALUES and builder.longest_enum > _SHORT_ENUM:
        return plan._replace(most_values=builder.longest_enum * 3 // 4)
    if (most_cases := min(plan.most_cases, splitter.largest)) > 1:
        return plan._replace(most_cases=most_cases // 2)
    if to_cut is not None and len(plan.as_text) < _MOST_SINGLE_CUTS:
        return plan._replace(as_text=plan.as_text | {to_cut})
    if (depth := min(plan.depth, builder.depth)) > 1:
        return plan._replace(depth=depth - 1 if depth < 8 else depth * 2 // 3)
    if builder.longest_enum > 1 and not excess.isdisjoint(_OF_VALUES):
        return plan._replace(most_values=builder.longest_enum // 2)
    most_fields = builder.widest_object if plan.most_fields is None else plan.most_fields
    fewer = most_fields * 3 // 4 if most_fields < 100 else most_fields // 4
    return plan._replace(most_fields=fewer) if most_fields else plan._replace(depth=0)


def _notes(schema: Schema) -> list[str]:
    if schema.max_bytes is None:
        return []
    return [f"Keep the whole answer under {count(schema.max_bytes, 'byte')}."]


def _unusable(schema: Schema, reason: str) -> UnusableError:
    message = f"this schema has no strict form: {reason}"
    return UnusableError([Problem(code="export", file=schema.root.file.name, message=message)])
