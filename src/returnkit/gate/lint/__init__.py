"""Strict checks on schemas: what Ajv's strict mode refuses, the house rules, and mends for some of both."""

from returnkit.gate.lint.fixing import fix_schema
from returnkit.gate.lint.linting import lint_schema
from returnkit.gate.lint.rules import RULES, Rule, RuleSet

__all__ = ["RULES", "Rule", "RuleSet", "fix_schema", "lint_schema"]
