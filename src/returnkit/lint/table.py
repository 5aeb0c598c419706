"""The lint rules, by their stable codes.

To add a rule, write a module in `rules/` with a `check` function, and give it a row here and a heading in the manual.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Literal, get_args

from returnkit.lint.context import Contexts
from returnkit.lint.findings import Finding
from returnkit.lint.rules import (
    ajv_differs,
    conditional_type,
    if_matches_absent,
    impossible_condition,
    metaschema,
    missing_stub,
    stub_type,
    unchecked_format,
    unportable_reference,
    yaml_values,
)
from returnkit.problems import Level
from returnkit.schema.keywords import Draft
from returnkit.schema.node import Node

RuleSet = Literal["ajv", "all"]

_ANY_DRAFT: tuple[Draft, ...] = get_args(Draft)


@dataclass(frozen=True, slots=True)
class LintRule:
    level: Level
    rule_set: RuleSet
    """The smallest set that has this rule: "all" includes "ajv"."""
    summary: str
    check: Callable[[Node, Contexts], Iterator[Finding]] | None = None
    """Called for each subschema. None for a rule that the Ajv emulation reports."""
    drafts: tuple[Draft, ...] = ("2020-12",)
    """The drafts that it applies to. Most rules would misread the keywords of an older one."""
    superseded_by: tuple[str, ...] = ()
    """Rules that ask for the same fix. Where one of them reports the same subschema, this one does not."""
    fixed_by_type: bool = False
    """Whether `--fix` may resolve a finding by adding `type`."""
    once_per_pointer: bool = False
    """Whether findings at one pointer are duplicates even if two routes to it word them differently."""


RULES: Mapping[str, LintRule] = {
    "metaschema": LintRule(
        "error",
        "ajv",
        "the file is not a well-formed draft 2020-12 schema",
        metaschema.check,
        drafts=_ANY_DRAFT,
    ),
    "reference": LintRule(
        "error", "ajv", "a reference does not resolve, or an $id or anchor is used twice", drafts=_ANY_DRAFT
    ),
    "reference-cycle": LintRule("error", "ajv", "references lead in a circle", drafts=_ANY_DRAFT),
    "missing-type": LintRule(
        "error",
        "ajv",
        "a keyword is used without the type that it applies to",
        fixed_by_type=True,
        once_per_pointer=True,
    ),
    "contradictory-type": LintRule("error", "ajv", "a type is ruled out by the enclosing schema's type"),
    "undefined-required": LintRule("error", "ajv", "a required field is not declared in properties"),
    "open-tuple": LintRule("error", "ajv", "prefixItems does not fix the length of the array"),
    "unknown-keyword": LintRule("error", "ajv", "a key is not a keyword that Ajv knows"),
    "unknown-format": LintRule("error", "ajv", "a format is not one that Ajv knows"),
    "format-limit": LintRule("error", "ajv", "formatMinimum or a relative has no ordered format to limit"),
    "ignored-conditional": LintRule("error", "ajv", "an if, then or else lacks its counterpart"),
    "contains-bounds": LintRule("error", "ajv", "minContains or maxContains is useless or cannot be met"),
    "property-matches-pattern": LintRule("error", "ajv", "a declared field also matches patternProperties"),
    "invalid-regex": LintRule(
        "error", "ajv", "a pattern is not an ECMAScript regular expression", drafts=_ANY_DRAFT
    ),
    "empty-enum": LintRule("error", "ajv", "an enum has no values"),
    "nullable": LintRule("error", "ajv", "nullable is not a boolean that agrees with a type beside it"),
    "conditional-type": LintRule(
        "error",
        "all",
        'an if or then about an object lacks "type": "object"',
        conditional_type.check,
        superseded_by=("missing-type",),
        fixed_by_type=True,
    ),
    "missing-stub": LintRule(
        "error",
        "all",
        "a then requires a field that has no stub in its properties",
        missing_stub.check,
        superseded_by=("undefined-required",),
    ),
    "stub-type": LintRule("error", "all", "a stub's type disagrees with the real field's", stub_type.check),
    "if-matches-absent": LintRule(
        "warning", "all", "an if also matches when its field is absent", if_matches_absent.check
    ),
    "impossible-condition": LintRule(
        "warning",
        "all",
        "a condition is on a value the field can never hold",
        impossible_condition.check,
        superseded_by=("contradictory-type", "stub-type"),
    ),
    "unportable-reference": LintRule(
        "warning", "all", "a $ref resolves by path, but not by $id", unportable_reference.check
    ),
    "unchecked-format": LintRule(
        "warning",
        "all",
        "returnkit does not check this format",
        unchecked_format.check,
        drafts=_ANY_DRAFT,
        superseded_by=("unknown-format",),
    ),
    "ajv-differs": LintRule(
        "warning",
        "all",
        "Ajv and returnkit give different verdicts on some value",
        ajv_differs.check,
        drafts=_ANY_DRAFT,
        superseded_by=("nullable", "format-limit"),
    ),
    "comment-cuts-value": LintRule(
        "warning",
        "all",
        'a "#" ends a plain YAML value early',
        partial(yaml_values.check, "comment-cuts-value"),
        drafts=_ANY_DRAFT,
    ),
    "big-integer": LintRule(
        "warning",
        "all",
        "an integer in a YAML file is too large for JavaScript",
        partial(yaml_values.check, "big-integer"),
        drafts=_ANY_DRAFT,
    ),
}

_OTHER_WARNINGS = (
    "builtin-registry",
    "default-changed",
    "exclusion",
    "lost-rule",
    "narrowed",
    "no-block",
    "no-expectation",
    "no-second-verdict",
    "none-valid",
    "not-compared",
    "other-block",
    "overlap",
    "reasoning-tag",
    "undeclared-field",
    "untested-rule",
    "version",
    "yaml-1.1",
)

IGNORABLE = (*RULES, *_OTHER_WARNINGS)
"""What `--ignore` and `lint.ignore` take. Of the codes that are not lint rules, only warnings are skipped."""


def rule_for(code: str) -> LintRule:
    """A reference to an unreadable file keeps the reader's code, such as `truncated`, and counts as `reference`."""
    return RULES.get(code, RULES["reference"])
