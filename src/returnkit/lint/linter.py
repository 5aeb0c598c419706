"""Runs a set of rules over a schema, and reports each mistake once."""

from collections.abc import Iterator

from returnkit.lint.ajv.compiler import compile_findings
from returnkit.lint.allowed import with_allowances
from returnkit.lint.context import Contexts
from returnkit.lint.findings import Finding, problem_key
from returnkit.lint.table import RULES, RuleSet, rule_for
from returnkit.problems import Problem, in_file_order
from returnkit.registry.map import Allowed
from returnkit.schema.schema import Schema


def lint_schema(schema: Schema, rules: RuleSet = "all", allowed: Allowed | None = None) -> list[Problem]:
    """Everything that `rules` find in a schema and the files that it refers to, in file order."""
    found = findings(Contexts(schema), rules)
    problems = [finding.problem for finding in with_allowances(found, schema, allowed or Allowed())]
    if rules == "all":
        known = set(map(problem_key, schema.problems))
        problems = [problem for problem in problems if problem_key(problem) not in known] + schema.problems
    return in_file_order(problems)


def findings(contexts: Contexts, rules: RuleSet) -> list[Finding]:
    found = [*_run_checks(contexts, "ajv"), *compile_findings(contexts)]
    if rules == "all":
        found += _run_checks(contexts, "all")
    reported = {(finding.problem.code, finding.node, finding.field) for finding in found}
    kept: dict[tuple[str, str, str | None], Finding] = {}
    for problem, node, field in found:
        rule = rule_for(problem.code)
        is_superseded = any((code, node, field) in reported for code in rule.superseded_by)
        if node.file.draft in rule.drafts and not is_superseded:
            kept.setdefault(_duplicate_key(problem), Finding(problem._replace(level=rule.level), node, field))
    return list(kept.values())


def _run_checks(contexts: Contexts, rule_set: RuleSet) -> Iterator[Finding]:
    """The findings of the rules that have a function, and that `rule_set` is the first to include."""
    checks = [rule.check for rule in RULES.values() if rule.check and rule.rule_set == rule_set]
    for node in contexts.schema.nodes:
        for check in checks:
            yield from check(node, contexts)


def _duplicate_key(problem: Problem) -> tuple[str, str, str | None]:
    what = problem.code if rule_for(problem.code).once_per_pointer else problem.message
    return what, problem.file, problem.pointer
