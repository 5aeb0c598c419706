"""Runs a set of rules over a schema, and keeps one finding for each fault."""

from collections.abc import Callable, Iterator

from returnkit.lint.ajv.compiler import compile_faults
from returnkit.lint.context import Places
from returnkit.lint.findings import Finding, RuleSet, site_of
from returnkit.lint.rules.absent_fields import matches_when_absent
from returnkit.lint.rules.drafts import file_faults
from returnkit.lint.rules.formats import unchecked_format
from returnkit.lint.rules.house_rules import conditional_types, stubs_in_then
from returnkit.lint.rules.impossible_conditions import impossible_conditions
from returnkit.lint.rules.portability import unportable_reference
from returnkit.problems import Problem, in_file_order
from returnkit.schema.node import Node
from returnkit.schema.schema import Schema

_RULES_FOR_CONDITIONALS: tuple[Callable[[Node, Places], Iterator[Finding]], ...] = (
    conditional_types,
    stubs_in_then,
    matches_when_absent,
    impossible_conditions,
)

# Where two rules want the same mend in the same place, the one that fails Ajv, or else the error, is kept.
_GIVES_WAY_TO = {
    "conditional-type": ("missing-type",),
    "missing-stub": ("undefined-required",),
    "impossible-condition": ("contradictory-type", "stub-type"),
    "unchecked-format": ("unknown-format",),
}

# The other rules would mistake an older draft's keywords for faults.
_CODES_FOR_ANY_DRAFT = ("metaschema", "reference", "reference-cycle", "invalid-regex", "unchecked-format")


def lint_schema(schema: Schema, rules: RuleSet = "all") -> list[Problem]:
    """Everything that `rules` find in a schema and the files that it refers to, in file order."""
    problems = [finding.problem for finding in findings(Places(schema), rules)]
    if rules == "all":
        told = set(map(site_of, schema.problems))
        problems = [problem for problem in problems if site_of(problem) not in told] + schema.problems
    return in_file_order(problems)


def findings(places: Places, rules: RuleSet) -> list[Finding]:
    found = [*file_faults(places.schema), *compile_faults(places)]
    if rules == "all":
        for node in places.schema.nodes:
            found += [*unchecked_format(node), *unportable_reference(node, places.schema)]
            if "if" in node.keywords:
                found += (finding for rule in _RULES_FOR_CONDITIONALS for finding in rule(node, places))
    return _one_for_each_fault(found)


def _one_for_each_fault(found: list[Finding]) -> list[Finding]:
    reported = {(finding.problem.code, finding.node, finding.field) for finding in found}
    kept: dict[tuple[str, str, str | None], Finding] = {}
    for finding in found:
        problem, node, field = finding
        applies = node.file.draft == "2020-12" or problem.code in _CODES_FOR_ANY_DRAFT
        gives_way = any((code, node, field) in reported for code in _GIVES_WAY_TO.get(problem.code, ()))
        if applies and not gives_way:
            kept.setdefault(_identity(problem), finding)
    return list(kept.values())


def _identity(problem: Problem) -> tuple[str, str, str | None]:
    """A subschema that is reached twice may be faulted twice, in other words, for one missing type."""
    what = problem.code if problem.code == "missing-type" else problem.message
    return what, problem.file, problem.pointer
