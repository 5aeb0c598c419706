"""The rules by their stable codes, and what a rule finds. `docs/lint.md` has a heading for each code."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Literal, NamedTuple

from returnkit.problems import Level, Problem
from returnkit.schema.node import Node

RuleSet = Literal["ajv", "all"]


@dataclass(frozen=True, slots=True)
class Rule:
    level: Level
    rule_set: RuleSet
    """The smallest set that has this rule: "all" includes "ajv"."""
    summary: str


RULES: Mapping[str, Rule] = MappingProxyType(
    {
        "metaschema": Rule("error", "ajv", "the file is not a well-formed draft 2020-12 schema"),
        "reference": Rule("error", "ajv", "a reference does not resolve, or an $id or anchor is used twice"),
        "reference-cycle": Rule("error", "ajv", "references lead in a circle"),
        "missing-type": Rule("error", "ajv", "a keyword is used without the type that it applies to"),
        "contradictory-type": Rule("error", "ajv", "a type is ruled out by the enclosing schema's type"),
        "undefined-required": Rule("error", "ajv", "a required field is not declared in properties"),
        "open-tuple": Rule("error", "ajv", "prefixItems does not fix the length of the array"),
        "unknown-keyword": Rule("error", "ajv", "a key is not a keyword that Ajv knows"),
        "unknown-format": Rule("error", "ajv", "a format is not one that Ajv knows"),
        "format-limit": Rule("error", "ajv", "formatMinimum or a relative has no ordered format to limit"),
        "ignored-conditional": Rule("error", "ajv", "an if, then or else lacks its counterpart"),
        "contains-bounds": Rule("error", "ajv", "minContains or maxContains is useless or cannot be met"),
        "property-matches-pattern": Rule("error", "ajv", "a declared field also matches patternProperties"),
        "invalid-regex": Rule("error", "ajv", "a pattern is not an ECMAScript regular expression"),
        "empty-enum": Rule("error", "ajv", "an enum has no values"),
        "nullable": Rule("error", "ajv", "nullable is not a boolean that agrees with a type beside it"),
        "conditional-type": Rule("error", "all", 'an if or then about an object lacks "type": "object"'),
        "missing-stub": Rule("error", "all", "a then requires a field that has no stub in its properties"),
        "stub-type": Rule("error", "all", "a stub's type disagrees with the real field's"),
        "if-matches-absent": Rule("warning", "all", "an if also matches when its field is absent"),
        "impossible-condition": Rule("warning", "all", "a condition is on a value the field can never hold"),
        "unportable-reference": Rule("warning", "all", "a $ref resolves by path, but not by $id"),
        "unchecked-format": Rule("warning", "all", "returnkit does not check this format"),
    }
)


class Finding(NamedTuple):
    problem: Problem
    node: Node
    """The subschema to mend."""
    field: str | None = None
    """The required field, where the mend is a stub for it."""


def finding(node: Node, code: str, fault: str, mend: str, *steps: str | int, at_key: bool = False) -> Finding:
    """What is wrong with `node`, or at `steps` below it, and how to mend that."""
    problem = node.problem(code, f"{fault}\n{mend}", *steps, level=RULES[code].level, at_key=at_key)
    return Finding(problem, node)


def site_of(problem: Problem) -> tuple[str, str, str | None]:
    """The same for one fault however it is worded, and on whichever line it lies."""
    return problem.code, problem.file, problem.pointer
