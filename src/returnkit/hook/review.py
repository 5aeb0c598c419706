"""Decides from a brief which schema and which file to check, and validates the return."""

from collections.abc import Sequence
from typing import NamedTuple

from returnkit.hook.brief import Brief, Dispatch, locate
from returnkit.hook.destination import find_destination
from returnkit.hook.dispatch import agent_role, cited_schemas, described_schema
from returnkit.problems import Problem, Result, UnreadableError
from returnkit.reading.files import read_bytes
from returnkit.reading.report import syntax_of
from returnkit.registry.catalog import Catalog
from returnkit.text import listing, quote, series
from returnkit.validation.checker import Checker, Options
from returnkit.validation.selection import schema_for

FINAL_MESSAGE = "<final message>"


class Skip(NamedTuple):
    """Why nothing was validated."""

    outcome: str
    reason: str


class Review(NamedTuple):
    """The review of one return. It is only a plan until it has a `result` or is `skipped`."""

    dispatch: Dispatch
    brief: Brief
    schemas: list[str]
    """The schema that applies, or the candidates if the brief allows several."""
    source: str | None = None
    """The report's path as the brief gives it, or `FINAL_MESSAGE`."""
    result: Result | None = None
    skipped: Skip | None = None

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
    """Choose the schemas and the source from the brief. None if it cites no schema of the registry."""
    cited = cited_schemas(catalog, brief.citations)
    if not cited:
        return None
    described = described_schema(catalog, dispatch.description)
    meant = [name for name in cited if name == described] or cited
    role = agent_role(catalog, dispatch.agent_type)
    allowed = [name for name in meant if role is None or name in catalog.map.roles[role]]
    if role is not None and not allowed:
        return Review(dispatch, brief, meant, skipped=_not_allowed(meant, role, catalog.map.roles[role]))
    destination = find_destination(brief.texts)
    if destination.is_ambiguous:
        return Review(dispatch, brief, allowed, skipped=_ambiguous_file(destination.paths))
    return Review(dispatch, brief, allowed, destination.paths[0] if destination.paths else FINAL_MESSAGE)


def run_review(catalog: Catalog, plan: Review, message: str, folders: Sequence[str]) -> Review:
    """Validate the final `message` or the report file, as the plan says. The file is looked for in `folders`."""
    if plan.source is None:
        return plan
    checker, source = Checker(catalog, Options()), plan.source
    try:
        content = message if source == FINAL_MESSAGE else read_bytes(locate(source, folders), source)
        if plan.schema:
            return plan._replace(result=checker.check(content, source, plan.schema, syntax_of(source)))
        document = checker.read(content, source)
    except UnreadableError as error:
        return plan._replace(result=checker.unread(_explain_missing(error.problem, folders[0]), plan.schema))
    schema = schema_for(catalog, document)
    if schema is None or schema not in plan.schemas:
        return plan._replace(skipped=_ambiguous_schema(plan.schemas))
    return plan._replace(schemas=[schema], result=checker.check_document(document, schema))


def not_reviewed(plan: Review) -> Review:
    """Mark a plan as skipped because its agent ended with no stop event."""
    reason = (
        "the agent ended without the stop at which returns are reviewed, as when it runs out of turns or fails. "
        f"Its return was not reviewed against {schema_files(plan.schemas, 'or')}, and may be incomplete."
    )
    return plan._replace(skipped=Skip("not-reviewed", reason))


def schema_files(names: Sequence[str], conjunction: str = "and") -> str:
    return series((f"{name}.schema.json" for name in names), conjunction)


def _not_allowed(cited: Sequence[str], role: str, allowed: Sequence[str]) -> Skip:
    reason = (
        f"its brief cites {schema_files(cited)}, but the agent role {quote(role)} may return "
        f"{listing(allowed) or 'no schema'}. Cite a schema of that role, or dispatch another type of agent."
    )
    return Skip("not-allowed", reason)


def _ambiguous_file(paths: Sequence[str]) -> Skip:
    places = series((quote(path, 200) for path in paths[:5]), "or")
    advice = 'Give it a line "Report: PATH".'
    return Skip("ambiguous", f"its brief is ambiguous about which file is the report: {places}. {advice}")


def _ambiguous_schema(cited: Sequence[str]) -> Skip:
    reason = (
        f"its brief is ambiguous: it cites {schema_files(cited)}, and neither the description nor "
        "handover.role picks one of them. Start the description with the prefix of the schema that applies."
    )
    return Skip("ambiguous", reason)


def _explain_missing(problem: Problem, folder: str) -> Problem:
    if problem.code != "missing":
        return problem
    lead = "the report file that the brief names is missing"
    return problem._replace(message=f"{lead}: it does not exist, seen from {quote(folder, 300)}")
