"""Reviewing one return against its brief."""

from collections.abc import Sequence

from returnkit.phrases import listing, quote, series
from returnkit.problems import Problem, Result, UnreadableError
from returnkit.reading.decoding import decode
from returnkit.reading.files import read_bytes
from returnkit.reading.report import read_document, syntax_of
from returnkit.records import FrozenRecord
from returnkit.registry.catalog import Catalog
from returnkit.review.brief import Brief, Dispatch, locate
from returnkit.review.destination import find_destination
from returnkit.review.roles import agent_role, cited_schemas, described_schema
from returnkit.validation.checker import Checker, Options
from returnkit.validation.selecting import schema_for

FINAL_MESSAGE = "<final message>"


class Review(FrozenRecord):
    dispatch: Dispatch
    brief: Brief
    schemas: list[str]
    """The schema that applies, or those among which the brief leaves the choice open."""
    source: str | None = None
    """The report's path as the brief gives it, or `FINAL_MESSAGE`."""
    result: Result | None = None
    skipped: tuple[str, str] | None = None
    """Where nothing was validated: the outcome to log, and why."""

    @property
    def outcome(self) -> str:
        return (
            self.skipped[0] if self.skipped else self.result.outcome if self.result is not None else "pending"
        )


def plan_review(catalog: Catalog, dispatch: Dispatch, brief: Brief) -> Review | None:
    """What the brief alone decides. None if it cites no listed schema."""
    cited = cited_schemas(catalog, brief.citations)
    if not cited:
        return None
    role = agent_role(catalog, dispatch.agent_type)
    allowed = [name for name in cited if role is None or name in catalog.map.roles[role]]
    described = described_schema(catalog, dispatch.description)
    if role is not None and (not allowed or (described in cited and described not in allowed)):
        wrong = [described] if described is not None and described in cited else cited
        may_return = listing(catalog.map.roles[role]) or "no schema"
        why = (
            f"its brief cites {schema_files(wrong)}, but the agent role {quote(role)} may return {may_return}"
        )
        advice = "Cite a schema of that role, or dispatch another type of agent."
        return Review(dispatch, brief, wrong, skipped=("not-allowed", f"{why}. {advice}"))
    review = Review(
        dispatch, brief, [described] if described is not None and described in allowed else allowed
    )
    destination = find_destination(brief.texts)
    if destination.is_ambiguous:
        places = series((quote(path, 200) for path in destination.paths[:5]), "or")
        why = (
            f'its brief is ambiguous about which file is the report: {places}. Give it a line "Report: PATH".'
        )
        return review._replace(skipped=("ambiguous", why))
    return review._replace(source=destination.paths[0] if destination.paths else FINAL_MESSAGE)


def carry_out(catalog: Catalog, review: Review, message: str, folders: Sequence[str]) -> Review:
    """Validate the return that a plan names. A report's path starts from one of `folders`."""
    if review.source is None:
        return review
    checker, source = Checker(catalog, Options()), review.source
    schema = review.schemas[0] if len(review.schemas) == 1 else None
    try:
        content = message if source == FINAL_MESSAGE else read_bytes(locate(source, folders), source)
        schema = schema or schema_for(
            catalog, read_document(decode(content, source, may_be_cut=True), syntax_of(source))
        )
    except UnreadableError as error:
        return review._replace(result=checker.unread(_told_as_absent(error.problem, folders[0]), schema))
    if schema is None or schema not in review.schemas:
        why = (
            f"its brief is ambiguous: it cites {schema_files(review.schemas)}, and neither the description nor "
            "handover.role picks one of them. Start the description with the prefix of the schema that applies."
        )
        return review._replace(skipped=("ambiguous", why))
    return review._replace(schemas=[schema], result=checker.check(content, source, schema, syntax_of(source)))


def schema_files(names: Sequence[str], conjunction: str = "and") -> str:
    return series((f"{name}.schema.json" for name in names), conjunction)


def _told_as_absent(problem: Problem, folder: str) -> Problem:
    if problem.code != "missing":
        return problem
    message = (
        f"the report file that the brief names is missing: it does not exist, seen from {quote(folder, 300)}"
    )
    return problem._replace(message=message)
