"""Gathers the counts of all returns into what every format shows."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from returnkit.output.counting import Tally
from returnkit.output.summary import CommonProblem
from returnkit.problems import Problem, UnusableError
from returnkit.reading.hook_log import InputsWithLogs
from returnkit.results import OnProgress
from returnkit.stats.counts import MOST_FOREIGN_SCHEMAS, Counts, ReturnCounter
from returnkit.stats.dispatches import ByOutcome, Dispatches
from returnkit.stats.drift import SchemaDrift, Undeclared, Usage
from returnkit.text import count, field_name, listing
from returnkit.validation.checker import Checker
from returnkit.validation.returns import tally_returns

FEWEST_FOR_USAGE = 10
"""With fewer chances than this, "never" and "always" mean nothing."""

_MOST_PROBLEMS = 10
_MOST_EXPLAINED = 200
_CAVEATS = {
    "empty": "Passed over {files} of JSON Lines with no records.",
    "no-text": "The log has no text for {returns}, which statuses and drift leave out. "
    "To keep it, give the hook --log-returns.",
    "checked-anew": "The schema has changed since the hook checked {returns}. "
    "Each schema's counts use today's version, and the dispatches' counts the verdicts in the log.",
    "outdated": "The schema has changed since the hook checked {returns} without keeping the text. "
    "The verdicts in the log are counted.",
    "foreign": "For {returns}, the log names a schema that this registry lacks ({foreign}), "
    "so only the verdicts in the log are counted. Pass the hook's --registry for the rest.",
    "too-many-schemas": f"The logs name over {MOST_FOREIGN_SCHEMAS} unknown schemas, "
    "so {returns} went under no schema.",
}


@dataclass
class SchemaStats(ByOutcome):
    """The returns of one schema. Each list has the commonest first."""

    name: str | None
    outcomes: Counter[str] = field(default_factory=Counter)
    documents: int = 0
    """How many returns statuses and drift are counted over."""
    statuses: list[Tally] = field(default_factory=list)
    problems: list[CommonProblem] = field(default_factory=list)
    undeclared: list[Undeclared] = field(default_factory=list)
    unused_fields: list[Usage] = field(default_factory=list)
    unused_values: list[Usage] = field(default_factory=list)
    always_present: list[Usage] = field(default_factory=list)


@dataclass
class Report:
    against: str
    """The registry or the schema, in words."""
    given: dict[str, str]
    """For the schema that the command line named, the way that it did."""
    schemas: list[SchemaStats]
    """The most used comes first, and the returns with no schema last."""
    dispatches: Dispatches
    """False if no input was a log."""
    is_exact: bool
    notes: list[str]
    """What was left out or approximated."""

    def argument_for(self, name: str) -> str:
        """Return how to name a schema to another command."""
        return self.given.get(name, name)

    @property
    def outcomes(self) -> Counter[str]:
        return sum((schema.outcomes for schema in self.schemas), Counter())


def gather(
    checker: Checker,
    inputs: InputsWithLogs,
    *,
    schema: str | None = None,
    jobs: int | None = None,
    on_progress: OnProgress | None = None,
) -> Report:
    """Count all returns. Raises `UnusableError` if a schema is unusable, or if none of the inputs exists."""
    contract = None if schema is None else checker.contract(schema)
    counter = ReturnCounter(checker, contract, inputs)
    counts = tally_returns(inputs, counter.count, contract=contract, jobs=jobs, on_progress=on_progress)
    if not counts.dispatches and {outcome for _, outcome in counts.outcomes} == {"missing"}:
        raise UnusableError(_why_missing(inputs))
    schemas = _by_schema(counter, counts)
    counters = (counts.statuses, counts.drift.undeclared)
    is_exact = (
        counts.problems.is_exact and counts.dispatches.is_exact and not any(one.error for one in counters)
    )
    notes = list(_notes(checker, inputs, counts, is_exact))
    given = {contract.schema.name: str(schema)} if contract else {}
    return Report(checker.describe(schema), given, schemas, counts.dispatches, is_exact, notes)


def _why_missing(inputs: InputsWithLogs) -> Iterator[Problem]:
    for path in inputs:
        yield (
            path
            if isinstance(path, Problem)
            else Problem(code="missing", file=path, message="there is no such file")
        )


def _by_schema(counter: ReturnCounter, counts: Counts) -> list[SchemaStats]:
    problems = counts.problems.by_group(_MOST_PROBLEMS)
    schemas: dict[str | None, SchemaStats] = {}
    for (name, outcome), number in counts.outcomes.most_common():
        stats = schemas.setdefault(name, SchemaStats(name, problems=problems.get(name, [])))
        stats.outcomes[outcome] = number
    statuses = _by_prefix(counts.statuses.most_common())
    # Where counts were forgotten, a field that was seen only once more is one of very many.
    undeclared = _by_prefix(
        [one for one in counts.drift.undeclared.most_common() if one.number > 1 or not one.missed]
    )
    for name, documents in counts.documents.items():
        stats, (root, prefix) = schemas[name], counter.root(name)
        drift = SchemaDrift(root, counts.drift)
        stats.documents = documents
        stats.statuses = [one._replace(key=one.key[1:]) for one in statuses.get(prefix, ())]
        stats.undeclared = [
            drift.explain(prefix, tally) if rank < _MOST_EXPLAINED else Undeclared(tally)
            for rank, tally in enumerate(undeclared.get(prefix, ()))
        ]
        stats.unused_fields = _telling(drift.unused_fields())
        stats.unused_values = _telling(drift.unused_values())
        stats.always_present = _telling(drift.always_present())
    return sorted(schemas.values(), key=lambda stats: (stats.name is None, -stats.total, stats.name))


def _by_prefix(tallies: list[Tally]) -> dict[str, list[Tally]]:
    """Group tallies by the first step of their keys, and take that step off."""
    groups: dict[str, list[Tally]] = {}
    for key, number, missed in tallies:
        end = key.find("/", 1)
        groups.setdefault(key[:end], []).append(Tally(key[end:], number, missed))
    return groups


def _telling(usages: Iterator[Usage]) -> list[Usage]:
    return sorted((one for one in usages if one.chances >= FEWEST_FOR_USAGE), key=lambda one: -one.chances)


def _notes(checker: Checker, inputs: InputsWithLogs, counts: Counts, is_exact: bool) -> Iterator[str]:
    if inputs.skipped:
        yield f"Passed over {count(inputs.skipped, 'file')} in folders: neither reports, JSON Lines nor hook logs."
    if inputs.hidden:
        yield f"Passed over what is hidden, which is read only if named: {listing(sorted(set(inputs.hidden)))}."
    has_unreadable = any(outcome == "unreadable" for _, outcome in counts.outcomes)
    if has_unreadable and not all(map(inputs.has_records, inputs.streams)):
        yield "A pipe is read as one report, unless it is a hook log. For JSON Lines, pass --jsonl."
    for caveat, text in _CAVEATS.items():
        if number := counts.caveats[caveat]:
            yield text.format(
                returns=count(number, "return"),
                files=count(number, "file"),
                foreign=listing(sorted(counts.foreign_schemas)),
            )
    if counts.documents and not counts.statuses.counts:
        status = field_name(checker.catalog.map.fields.status)
        yield f"No return has {status}. To count another field as the status, name it under fields in the map."
    if error := counts.drift.undeclared.error:
        yield (
            "There were too many different undeclared fields to keep them all. Every one that is in more than "
            f"{count(error + 1, 'return')} is listed, and no count is too low by more than that."
        )
    if not is_exact:
        yield 'Rare items were dropped to bound memory. A count that reads "at least" may be too low.'
