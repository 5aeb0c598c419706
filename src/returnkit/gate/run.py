"""The whole gate, which goes on past every fault so that one run reports them all."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from returnkit.gate.coverage.measuring import Coverage, percentage
from returnkit.gate.envelope import envelope_problems
from returnkit.gate.fixtures import take_inventory
from returnkit.gate.lint import RULES, lint_schema
from returnkit.gate.roster import roster_problems
from returnkit.gate.suite import FixtureRun, Judges, run_fixtures
from returnkit.phrases import count, did_you_mean, quote
from returnkit.problems import Problem, UnusableError, has_errors, in_file_order
from returnkit.registry.catalog import Catalog
from returnkit.registry.map import Entry
from returnkit.registry.schema import Schema


@dataclass(frozen=True, slots=True)
class GateReport:
    problems: list[Problem]
    schemas: list[str]
    usable: list[str]
    """The schemas that fixtures could be run against."""
    runs: list[FixtureRun]
    coverage: Coverage | None
    """None unless it was asked for and every schema is usable."""


def run_gate(
    catalog: Catalog,
    ignore: Collection[str] = (),
    min_coverage: float | None = None,
    since: str | None = None,
) -> GateReport:
    registry_map = catalog.map
    problems = [*registry_map.problems, *unknown_rule_codes(catalog)]
    schemas: dict[str, Schema] = {}
    judges: dict[str, Judges] = {}
    for name in registry_map.entries:
        try:
            schemas[name] = catalog.schema(name)
            judges[name] = Judges(schemas[name])
        except UnusableError as error:
            problems += error.problems
    ignored = {*ignore, *registry_map.ignored_rules}
    told = {_place(problem) for problem in problems}
    findings = (finding for schema in schemas.values() for finding in lint_schema(schema))
    problems += (
        finding for finding in findings if finding.code not in ignored and _place(finding) not in told
    )

    if registry_map.envelope and (envelope := schemas.get(registry_map.envelope.name)):
        problems += envelope_problems(envelope, schemas.values())
    inventory = take_inventory(catalog, {file.path for schema in schemas.values() for file in schema.files})
    problems += inventory.problems
    problems += roster_problems(catalog, schemas.values(), [fixture.path for fixture in inventory.fixtures])

    runs = run_fixtures(inventory.fixtures, judges)
    problems += (problem for run in runs for problem in run.problems)
    problems += _overlaps(catalog, runs)
    if not (_role_schemas(catalog) and runs) and not has_errors(problems):
        message = "the map lists no role schema, so nothing was checked\nadd one under schemas"
        problems.append(registry_map.document.problem("nothing-checked", message, ("schemas",), at_key=True))
    coverage, is_usable = None, len(judges) == len(registry_map.entries)
    if since is not None and is_usable and not registry_map.problems:
        from returnkit.gate.releases import release_problems  # it loads the whole prover

        problems += release_problems(catalog, since)
    if min_coverage is not None and is_usable:
        coverage = Coverage(judges, runs)
        problems += _shortfall(catalog, coverage, min_coverage)
    return GateReport(in_file_order(problems), list(registry_map.entries), list(judges), runs, coverage)


def _shortfall(catalog: Catalog, coverage: Coverage, least: float) -> Iterator[Problem]:
    if coverage.tested * 100 < least * coverage.total:
        message = (
            f"the fixtures test {coverage.tested:,} of {count(coverage.total, 'rule')} "
            f"({percentage(coverage.tested, coverage.total)}), which is below {least:g}%\n"
            "returnkit coverage --write adds the missing cases"
        )
        yield catalog.map.document.problem("coverage", message)
        yield from coverage.untested_rules()


def unknown_rule_codes(catalog: Catalog) -> Iterator[Problem]:
    for code in catalog.map.ignored_rules:
        if code not in RULES:
            index = catalog.map.document.value["lint"]["ignore"].index(code)
            message = f"{quote(code)} is not a lint rule" + did_you_mean(code, RULES)
            yield catalog.map.document.problem("map", message, ("lint", "ignore", index))


def _place(problem: Problem) -> tuple[str, str, str | None]:
    return problem.code, problem.file, problem.pointer


def _role_schemas(catalog: Catalog) -> dict[str, Entry]:
    envelope = catalog.map.envelope and catalog.path_of(catalog.map.envelope.file)
    return {
        name: entry for name, entry in catalog.map.schemas.items() if catalog.path_of(entry.file) != envelope
    }


def _overlaps(catalog: Catalog, runs: Sequence[FixtureRun]) -> Iterator[Problem]:
    roles = _role_schemas(catalog)
    for owner in roles:
        verdicts = [
            run.accepted_by
            for run in runs
            if (run.fixture.schema, run.fixture.kind) == (owner, "valid") and run.accepted_by is not None
        ]
        for name, entry in roles.items():
            if name != owner and verdicts and all(name in accepted_by for accepted_by in verdicts):
                message = (
                    f"{quote(name)} accepts every valid fixture of {quote(owner)}, so it would not catch a mix-up\n"
                    f"narrow its status list, or add a valid fixture that only {quote(owner)} accepts"
                )
                yield catalog.map.document.problem(
                    "overlap", message, entry.steps[:2], level="warning", at_key=True
                )
