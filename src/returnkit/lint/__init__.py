"""Strict checks on schemas: what Ajv's strict mode refuses, the house rules, and mends for some of both."""

from returnkit.lint.findings import RULES, Rule, RuleSet
from returnkit.lint.fix import fix_schema
from returnkit.lint.linter import lint_schema

__all__ = ["RULES", "Rule", "RuleSet", "fix_schema", "lint_schema"]
