"""A schema's rules, each with the smallest change that weakens it and with its name in reports and cases."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from returnkit.generate.routes import SubschemaRoute
from returnkit.schema.keywords import ASSERTIONS, DEFINITIONS, EXCLUSIVE_BOUNDS, REFERENCES, UNIONS
from returnkit.schema.node import Node
from returnkit.text import bare, field_name
from returnkit.values import ABSENT, Steps, put, value_at
from returnkit.wording.rules import phrase_for

_DROPPED_WHOLE = ASSERTIONS | {*REFERENCES, *UNIONS, "not", "contains", "then", "else"}
_LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties", "minContains")
_UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties", "maxContains")
_BOUNDS_ON_NUMBERS = ("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum")
_CLOSING = ("additionalProperties", "unevaluatedProperties", "items", "additionalItems", "unevaluatedItems")
_SETTINGS = {"if": "in a condition", "not": "under not", "then": "conditional", "else": "conditional"}


@dataclass(frozen=True)
class Mutation:
    node: Node
    steps: Steps
    """From `node` to the rule: a keyword, or one member of it. Empty for a `false` subschema."""
    replacement: Any = field(default=ABSENT, compare=False)

    @property
    def keyword(self) -> str:
        return str(self.steps[0]) if self.steps else "false"

    @property
    def is_branch(self) -> bool:
        """Whether the rule is a branch of a union, or a member of a `type` list."""
        return len(self.steps) == 2 and self.keyword in ("type", *UNIONS)

    @property
    def is_only_loosened(self) -> bool:
        """Whether the rule is a bound that still limits something after the change."""
        is_gone = self.replacement == 0 and self.keyword in ("minLength", "minItems", "minProperties")
        return self.keyword in (*_LOWER_BOUNDS, *_UPPER_BOUNDS) and not is_gone

    @cached_property
    def weakened(self) -> Any:
        """The subschema without the rule."""
        return put(self.node.value, self.steps, self.replacement)


def mutations(node: Node, *, branches: bool = False) -> Iterator[Mutation]:
    """One subschema's own rules. With `branches`, those of a union and the members of a `type` list count too."""
    is_definition = len(node.steps) > 1 and node.steps[-2] in DEFINITIONS
    if node.value is False and not is_definition:
        yield Mutation(node, (), True)
    for keyword, constraint in node.keywords.items():
        if keyword in _BOUNDS_ON_NUMBERS and isinstance(constraint, bool):
            continue  # in draft-04 this flag is part of the bound beside it
        if keyword in _LOWER_BOUNDS or keyword in _UPPER_BOUNDS:
            yield Mutation(node, (keyword,), _loosened(node, keyword))
        elif keyword in _DROPPED_WHOLE:
            # An emptied outcome keeps its `if` meaningful to validators that insist on one.
            yield Mutation(node, (keyword,), True if keyword in ("then", "else") else ABSENT)
        if keyword in ("required", "enum"):
            yield from (Mutation(node, (keyword, index)) for index in range(len(constraint)))
        elif (
            branches and keyword in ("type", *UNIONS) and isinstance(constraint, list) and len(constraint) > 1
        ):
            # A branch keeps its place, since a reference may lead to a later one.
            replacement = ABSENT if keyword == "type" else False
            yield from (Mutation(node, (keyword, index), replacement) for index in range(len(constraint)))
        elif keyword in ("dependentRequired", "dependencies"):
            for trigger, names in constraint.items():
                if isinstance(names, list):
                    yield from (Mutation(node, (keyword, trigger, index)) for index in range(len(names)))


def _loosened(node: Node, keyword: str) -> Any:
    """A bound moved by one, or to the next multiple that it excludes."""
    bound = node.value[keyword]
    direction = 1 if keyword in _UPPER_BOUNDS else -1
    if keyword not in _BOUNDS_ON_NUMBERS:  # it limits a count
        return max(bound + direction, 0)
    moved = bound + direction * max(node.keywords.get("multipleOf", 1), 1)
    return ABSENT if moved == bound else moved  # a float too large to tell from its neighbour


def rule_name(mutation: Mutation, route: SubschemaRoute | None) -> str:
    """Such as "size must be at most 9". `route` is None for a subschema that nothing uses."""
    setting = next((_SETTINGS[step] for step in reversed(mutation.node.steps) if step in _SETTINGS), None)
    statement = _statement(mutation, route)
    return f"{statement} ({setting})" if setting and route and route.wants else statement


def _subject(route: SubschemaRoute | None) -> str:
    if route is None:
        return "an unused subschema"
    name = field_name(route.steps)
    return f"each key of {name}" if route.is_about_keys else name


def _statement(mutation: Mutation, route: SubschemaRoute | None) -> str:
    steps = route.steps if route else ()
    subject, keyword = _subject(route), mutation.keyword
    rule = value_at(mutation.node.value, mutation.steps)
    if not mutation.steps:
        is_closing = steps and mutation.node.steps[-1] in _CLOSING
        return f"{field_name(steps[:-1])} is closed" if is_closing else f"{subject} is forbidden"
    if keyword == "required":
        return f"{field_name((*steps, rule))} is required"
    if keyword.startswith("depend"):
        return f"{field_name((*steps, mutation.steps[1]))} needs {bare(rule)}"
    if keyword == "enum" and mutation.steps[1:]:
        return f"{subject} may {phrase_for('const', rule)}"
    if mutation.is_branch:
        return f"{subject} may {phrase_for('type', rule) if keyword == 'type' else _form(mutation)}"
    if keyword in ("then", "else"):
        return f"{subject} follows a {'condition' if keyword == 'then' else 'failed condition'}"
    if keyword in EXCLUSIVE_BOUNDS and mutation.node.keywords.get(EXCLUSIVE_BOUNDS[keyword]) is True:
        keyword = EXCLUSIVE_BOUNDS[keyword]
    phrase = phrase_for(keyword, rule)
    return f"{subject} must {phrase}" if phrase else f"{subject} follows its {keyword}"


def _form(branch: Mutation) -> str:
    """What a branch of a union is called: by its type if that is all it says, or else by its position."""
    rules = branch.node.child(*branch.steps).rules
    if rules.keys() == {"type"}:
        return str(phrase_for("type", rules["type"]))
    name = rules["$ref"].rpartition("/")[2] if "$ref" in rules else ""
    return f"take its form {bare(name) if name else int(branch.steps[1]) + 1}"
