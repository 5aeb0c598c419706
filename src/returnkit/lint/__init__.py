"""Strict checks on schemas: Ajv's strict mode, returnkit's own rules, and automatic fixes."""

from returnkit.lint.fix import fix_schema
from returnkit.lint.linter import lint_schema
from returnkit.lint.table import RULES, RuleSet

__all__ = ["RULES", "RuleSet", "fix_schema", "lint_schema"]
