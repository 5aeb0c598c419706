"""The gate: every check on a registry. It continues after an error, so one run reports them all."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from returnkit.gate.overlap import overlap_problems
from returnkit.gate.roster import envelope_problems, roster_problems
from returnkit.gate.suite import FixtureRun, Validators, run_fixtures
from returnkit.lint import lint_schema
from returnkit.lint.findings import problem_key
from returnkit.lint.run import rule_codes
from returnkit.lint.table import IGNORABLE
from returnkit.problems import Problem, UnusableError, has_errors, in_file_order
from returnkit.registry.catalog import Catalog
from returnkit.registry.fixtures import missing_kinds, take_inventory
from returnkit.registry.map import Allowed, Entry
from returnkit.results import DiffResult, GateResult, MatrixRow
from returnkit.schema.schema import Schema
from returnkit.text import count, did_you_mean, quote

if TYPE_CHECKING:
    from returnkit.diff.replay import Replay
    from returnkit.gate.coverage.measure import Coverage
    from returnkit.gate.examples.check import ExampleReport


@dataclass(frozen=True, slots=True)
class GateReport:
    """A run of the gate in full detail, for the pytest plugin and `add`. Callers get a `GateResult`."""

    problems: list[Problem]
    schemas: list[str]
    usable: dict[str, Validators]
    """The schemas that fixtures could be run against."""
    runs: list[FixtureRun]
    coverage: Coverage | None
    """None unless it was asked for and every schema is usable."""
    diff: DiffResult | None
    examples: ExampleReport | None


def gate_registry(
    catalog: Catalog,
    *,
    ignore: Iterable[str] = (),
    min_coverage: float | None = None,
    since: str | None = None,
    replay: Replay | None = None,
    strict: bool = False,
    matrix: bool = False,
) -> GateResult:
    """Run the gate. Raises `UnusableError` only if the registry cannot be read at the git ref `since`."""
    if not isinstance(min_coverage, int | float | None) or isinstance(min_coverage, bool):
        raise TypeError(f"min_coverage must be a number, not {type(min_coverage).__name__}")
    if min_coverage is not None and not 0 <= min_coverage <= 100:
        raise ValueError(f"min_coverage must be a percentage from 0 to 100, not {min_coverage}")
    if not isinstance(since, str | None):
        raise TypeError(f"since must be a git ref as a string, not {type(since).__name__}")
    if replay and since is None:
        raise ValueError("replay needs since, the git ref of the version to compare with")
    report = run_gate(catalog, rule_codes(ignore), min_coverage, since, replay)
    runs = [run for run in report.runs if run.was_read]
    files = [run for run in runs if run.fixture.case is None]
    schema_files = (catalog.schema(name).root.file.name for name in report.usable)
    fixture_files = dict.fromkeys(run.fixture.name for run in runs if run.fixture.schema in report.usable)
    return GateResult(
        problems=tuple(report.problems),
        strict=strict,
        schemas=len(report.schemas),
        fixtures=len(files),
        cases=len(runs) - len(files),
        tested=report.coverage.tested if report.coverage else None,
        total=report.coverage.total if report.coverage else None,
        matrix=tuple(_matrix_row(run, report.usable) for run in files) if matrix else (),
        diff=report.diff,
        examples=report.examples.checked if report.examples else 0,
        files=(
            catalog.name,
            *schema_files,
            *fixture_files,
            *(report.examples.files if report.examples else ()),
        ),
    )


def run_gate(
    catalog: Catalog,
    ignore: Collection[str] = (),
    min_coverage: float | None = None,
    since: str | None = None,
    replay: Replay | None = None,
) -> GateReport:
    """Check the map, the schemas and the fixtures, and also the release and the coverage if asked."""
    registry_map = catalog.map
    ignored = {*ignore, *registry_map.ignored_rules}
    schemas, validators, unusable = _open_schemas(catalog)
    problems = [*registry_map.problems, *_unknown_rule_codes(catalog), *unusable]
    problems += _lint(schemas.values(), ignored, registry_map.allowed, reported=problems)
    if registry_map.envelope and (envelope := schemas.get(registry_map.envelope.name)):
        bound = [schema for name, schema in schemas.items() if registry_map.entries[name].needs_envelope]
        problems += envelope_problems(envelope, bound)

    inventory = take_inventory(catalog, {file.path for schema in schemas.values() for file in schema.files})
    problems += inventory.problems
    problems += roster_problems(catalog, schemas.values(), [fixture.path for fixture in inventory.fixtures])

    runs = run_fixtures(inventory.fixtures, validators)
    problems += missing_kinds(catalog, [run.fixture for run in runs])
    problems += (problem for run in runs for problem in run.problems)
    problems += overlap_problems(catalog, _role_schemas(catalog), validators, runs)
    if not (_role_schemas(catalog) and runs) and not has_errors(problems):
        message = "the map lists no role schema, so nothing was checked\nadd one under schemas"
        problems.append(registry_map.document.problem("nothing-checked", message, ("schemas",), at_key=True))

    # These checks are imported only when asked for, since they load much code.
    if any(entry.targets for entry in registry_map.schemas.values()):
        from returnkit.gate.targets import target_problems

        problems += target_problems(catalog, validators)
    examples = None
    if registry_map.examples:
        from returnkit.gate.examples.check import check_examples

        examples = check_examples(catalog, {name: pair.contract for name, pair in validators.items()})
        problems += examples.problems
    coverage = diff = None
    if since is not None and not unusable and not registry_map.problems:
        from returnkit.gate.releases import check_release

        of_release, diff = check_release(catalog, since, replay)
        problems += of_release
    if min_coverage is not None and not unusable:
        from returnkit.gate.coverage.measure import Coverage

        coverage = Coverage(validators, runs, branches=registry_map.covers_branches)
        coverage.set_aside_redundant()
        problems += _shortfall(catalog, coverage, min_coverage)
    problems = [problem for problem in problems if problem.level == "error" or problem.code not in ignored]
    return GateReport(
        in_file_order(problems), list(registry_map.entries), validators, runs, coverage, diff, examples
    )


def _matrix_row(run: FixtureRun, usable: Mapping[str, Validators]) -> MatrixRow:
    verdicts = {name: validators.accepts(run) for name, validators in usable.items()}
    return MatrixRow(
        fixture=run.fixture.name,
        schema=run.fixture.schema,
        kind=run.fixture.kind,
        accepted_by=tuple(name for name in verdicts if verdicts[name]),
        rejected_by=tuple(name for name in verdicts if not verdicts[name]),
    )


def _open_schemas(catalog: Catalog) -> tuple[dict[str, Schema], dict[str, Validators], list[Problem]]:
    """The schemas that can be read, validators for those that are usable, and the errors of the rest."""
    schemas: dict[str, Schema] = {}
    validators: dict[str, Validators] = {}
    problems: list[Problem] = []
    for name in catalog.map.entries:
        try:
            schemas[name] = catalog.schema(name)
            validators[name] = Validators(schemas[name])
        except UnusableError as error:
            problems += error.problems
    return schemas, validators, problems


def _lint(
    schemas: Iterable[Schema], ignored: Collection[str], allowed: Allowed, reported: Iterable[Problem]
) -> list[Problem]:
    """The lint findings that are neither ignored nor already reported."""
    sites = set(map(problem_key, reported))
    findings = (finding for schema in schemas for finding in lint_schema(schema, allowed=allowed))
    return [
        finding for finding in findings if finding.code not in ignored and problem_key(finding) not in sites
    ]


def _shortfall(catalog: Catalog, coverage: Coverage, least: float) -> Iterator[Problem]:
    # Division rounds as parsing `least` did. With multiplication, 161 of 250 would fall short of 64.4%.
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
        if code not in IGNORABLE:
            index = catalog.map.document.value["lint"]["ignore"].index(code)
            message = f"{quote(code)} is not a lint rule or a warning" + did_you_mean(code, IGNORABLE)
            yield catalog.map.document.problem("map", message, ("lint", "ignore", index))


def _role_schemas(catalog: Catalog) -> dict[str, Entry]:
    """The listed schemas, without any entry for the envelope's own file."""
    envelope = catalog.map.envelope and catalog.path_of(catalog.map.envelope.file)
    entries = catalog.map.schemas.items()
    return {name: entry for name, entry in entries if catalog.path_of(entry.file) != envelope}
