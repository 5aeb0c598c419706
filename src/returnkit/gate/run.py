"""The whole gate, which goes on past every fault so that one run reports them all."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from returnkit.gate.roster import envelope_problems, roster_problems
from returnkit.gate.suite import FixtureRun, Judges, run_fixtures
from returnkit.lint import RULES, lint_schema
from returnkit.lint.findings import site_of
from returnkit.problems import Problem, UnusableError, has_errors, in_file_order
from returnkit.registry.catalog import Catalog
from returnkit.registry.fixtures import take_inventory
from returnkit.registry.map import Entry
from returnkit.schema.schema import Schema
from returnkit.text import count, did_you_mean, quote

if TYPE_CHECKING:
    from returnkit.gate.coverage.measure import Coverage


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
    schemas, judges, unusable = _open_schemas(catalog)
    problems = [*registry_map.problems, *_unknown_rule_codes(catalog), *unusable]
    problems += _lint(schemas.values(), {*ignore, *registry_map.ignored_rules}, told=problems)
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

    # These two checks load much code that the others do without.
    coverage = None
    if since is not None and not unusable and not registry_map.problems:
        from returnkit.gate.releases import release_problems

        problems += release_problems(catalog, since)
    if min_coverage is not None and not unusable:
        from returnkit.gate.coverage.measure import Coverage

        coverage = Coverage(judges, runs)
        problems += _shortfall(catalog, coverage, min_coverage)
    return GateReport(in_file_order(problems), list(registry_map.entries), list(judges), runs, coverage)


def _open_schemas(catalog: Catalog) -> tuple[dict[str, Schema], dict[str, Judges], list[Problem]]:
    """The schemas that can be read, the judges of those that are also sound, and why the rest are not."""
    schemas: dict[str, Schema] = {}
    judges: dict[str, Judges] = {}
    problems: list[Problem] = []
    for name in catalog.map.entries:
        try:
            schemas[name] = catalog.schema(name)
            judges[name] = Judges(schemas[name])
        except UnusableError as error:
            problems += error.problems
    return schemas, judges, problems


def _lint(schemas: Iterable[Schema], ignored: Collection[str], told: Iterable[Problem]) -> list[Problem]:
    sites = set(map(site_of, told))
    findings = (finding for schema in schemas for finding in lint_schema(schema))
    return [finding for finding in findings if finding.code not in ignored and site_of(finding) not in sites]


def _shortfall(catalog: Catalog, coverage: Coverage, least: float) -> Iterator[Problem]:
    # Dividing rounds just as reading the flag did. Multiplied out, 161 of 250 would fall short of 64.4%.
    if coverage.total and coverage.tested * 100 / coverage.total < least:
        message = (
            f"the fixtures test {coverage.tested:,} of {count(coverage.total, 'rule')} "
            f"({coverage.percentage}), which is below {least:g}%\n"
            "returnkit coverage --write adds the missing cases"
        )
        yield catalog.map.document.problem("coverage", message)
        yield from coverage.untested_rules()


def _unknown_rule_codes(catalog: Catalog) -> Iterator[Problem]:
    for code in catalog.map.ignored_rules:
        if code not in RULES:
            index = catalog.map.document.value["lint"]["ignore"].index(code)
            message = f"{quote(code)} is not a lint rule" + did_you_mean(code, RULES)
            yield catalog.map.document.problem("map", message, ("lint", "ignore", index))


def _role_schemas(catalog: Catalog) -> dict[str, Entry]:
    """The listed schemas, less any entry for the envelope's own file."""
    envelope = catalog.map.envelope and catalog.path_of(catalog.map.envelope.file)
    entries = catalog.map.schemas.items()
    return {name: entry for name, entry in entries if catalog.path_of(entry.file) != envelope}


def _overlaps(catalog: Catalog, runs: Sequence[FixtureRun]) -> Iterator[Problem]:
    roles, document = _role_schemas(catalog), catalog.map.document
    valid = [run for run in runs if run.was_read and run.fixture.kind == "valid"]
    for owner in roles:
        own = [run for run in valid if run.fixture.schema == owner]
        for name, entry in roles.items():
            if name != owner and own and all(name in run.accepted_by for run in own):
                message = (
                    f"{quote(name)} accepts every valid fixture of {quote(owner)}, so it would not catch a mix-up\n"
                    f"narrow its status list, or add a valid fixture that only {quote(owner)} accepts"
                )
                yield document.problem("overlap", message, entry.steps[:2], level="warning", at_key=True)
