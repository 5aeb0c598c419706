"""Decides which schema applies to a dispatch, and validates its return."""

from collections.abc import Sequence
from typing import NamedTuple

from returnkit.hook.brief import Brief, Dispatch
from returnkit.hook.dispatch import described_schema, expected_schemas
from returnkit.hook.returns import FINAL_MESSAGE, Chooser, Declared, declared_report
from returnkit.hook.turn import Turn
from returnkit.problems import Result, UnreadableError
from returnkit.reading.report import syntax_of
from returnkit.registry.agents import agent_role
from returnkit.registry.catalog import Catalog
from returnkit.text import field_name, listing, quote, series
from returnkit.validation.checker import Checker
from returnkit.validation.selection import schema_for

NO_STOP = (
    "the agent ended without the stop at which returns are reviewed, as when it runs out of turns or fails"
)
_VALID_MESSAGE = "The final message holds a valid document, but the report is declared to be a file."


class Skip(NamedTuple):
    """Why nothing was validated."""

    outcome: str
    reason: str


class Review(NamedTuple):
    """The review of one return. It is only a plan until it has a `result` or is `skipped`."""

    dispatch: Dispatch
    brief: Brief
    schemas: list[str]
    """The schema that applies, or the candidates if several may."""
    declared: Declared = Declared()
    source: str | None = None
    """The report's path or `FINAL_MESSAGE`, once that is settled."""
    content: bytes | str | None = None
    """The return as it was read."""
    result: Result | None = None
    skipped: Skip | None = None
    remarks: Sequence[str] = ()
    """Sentences that help to explain a failure."""

    @property
    def outcome(self) -> str:
        if self.skipped:
            return self.skipped.outcome
        return "pending" if self.result is None else self.result.outcome

    @property
    def has_failed(self) -> bool:
        return self.result is not None and not self.result.ok

    @property
    def schema(self) -> str | None:
        """The schema that applies. None while there are several candidates."""
        return self.schemas[0] if len(self.schemas) == 1 else None


def plan_review(catalog: Catalog, dispatch: Dispatch, brief: Brief) -> Review | None:
    """Choose the schemas, and find where the report is declared to be. None if no schema applies."""
    expected = expected_schemas(catalog, dispatch.agent_type, brief)
    if not expected.schemas:
        return None
    described = described_schema(catalog, dispatch.description)
    meant = [name for name in expected.schemas if name == described] or expected.schemas
    role = agent_role(catalog, dispatch.agent_type) if expected.is_cited else None
    allowed = [name for name in meant if role is None or name in catalog.map.roles[role]]
    if role is not None and not allowed:
        return Review(dispatch, brief, meant, skipped=_not_allowed(meant, role, catalog.map.roles[role]))
    return Review(dispatch, brief, allowed, declared_report(brief, expected.report))


def run_review(checker: Checker, plan: Review, message: str, turn: Turn) -> Review:
    """Find the return of a turn that ended with `message`, and validate it."""
    if plan.skipped:
        return plan._replace(content=message)
    chooser = Chooser(checker, plan.schemas, turn, message)
    choice = chooser.choose(plan.declared, plan.brief.texts, is_brief_hidden=plan.dispatch.is_hidden)
    if choice.source is None:
        remarks = list(choice.remarks)
        if plan.declared.places and chooser.is_message_valid():
            remarks.append(_VALID_MESSAGE)
        reason = " ".join([choice.ambiguity or "", *remarks])
        return plan._replace(content=message, skipped=Skip("ambiguous", reason))
    review = plan._replace(source=choice.source, remarks=choice.remarks)
    try:
        if choice.missing:
            result = checker.unread(choice.missing._replace(code="missing"), plan.schema)
            review = review._replace(content=message, result=result._replace(problems=(choice.missing,)))
        else:
            content = chooser.content(choice.path)
            review = review._replace(content=content)
            review = _validated(checker, review, content, choice.source)
    except UnreadableError as error:
        review = review._replace(result=checker.unread(error.problem, plan.schema))
    has_no_document = review.outcome in ("missing", "unreadable") and choice.source != FINAL_MESSAGE
    if has_no_document and plan.declared.places and chooser.is_message_valid():
        return review._replace(remarks=[*review.remarks, _VALID_MESSAGE])
    return review


def not_reviewed(plan: Review, cause: str) -> Review:
    """Mark a plan as skipped, because its return could not be reviewed when the agent stopped."""
    reason = f"{cause}. Its return was not reviewed against {schema_files(plan.schemas, 'or')}, and may be incomplete."
    places = plan.declared.places or [FINAL_MESSAGE]
    source = places[0] if len(places) == 1 and not plan.skipped else None
    return plan._replace(source=source, skipped=Skip("not-reviewed", reason))


def unchecked(dispatch: Dispatch, brief: Brief, message: str | None) -> Review:
    """Return the record of a dispatch that no schema applies to."""
    reason = "its brief cites no schema of the registry, and the map has no contract for its agent type"
    source = None if message is None else FINAL_MESSAGE
    return Review(dispatch, brief, [], source=source, content=message, skipped=Skip("unchecked", reason))


def schema_files(names: Sequence[str], conjunction: str = "and") -> str:
    return series((f"{name}.schema.json" for name in names), conjunction)


def _validated(checker: Checker, review: Review, content: bytes | str, source: str) -> Review:
    if review.schema:
        return review._replace(result=checker.check(content, source, review.schema, syntax_of(source)))
    document = checker.read(content, source)
    schema = schema_for(checker.catalog, document)
    if schema is None or schema not in review.schemas:
        return review._replace(skipped=_ambiguous_schema(checker.catalog, review.schemas))
    return review._replace(schemas=[schema], result=checker.check_document(document, schema))


def _not_allowed(cited: Sequence[str], role: str, allowed: Sequence[str]) -> Skip:
    reason = (
        f"its brief cites {schema_files(cited)}, but the agent role {quote(role)} may return "
        f"{listing(allowed) or 'no schema'}. Cite a schema of that role, or dispatch another type of agent."
    )
    return Skip("not-allowed", reason)


def _ambiguous_schema(catalog: Catalog, names: Sequence[str]) -> Skip:
    role = catalog.map.fields.role
    if not any(catalog.map.schemas[name].prefixes for name in names):
        cause, advice = "the map gives them no prefixes to pick one by", "Cite only the schema that applies."
    else:
        has_role = any(role[0] in catalog.schema(name).root_view.fields for name in names)
        cause = (
            f"neither the description nor {field_name(role) if has_role else 'the return'} picks one of them"
        )
        advice = "Start the description with the prefix of the schema that applies."
    return Skip(
        "ambiguous", f"its schema is ambiguous: it may be {schema_files(names, 'or')}, and {cause}. {advice}"
    )
