"""Turns the patterns of `match` into conditions."""

import ast

from returnkit.workflow.check.calls import Calls
from returnkit.workflow.check.conditions import contains, equals, is_instance, longer
from returnkit.workflow.check.logic import TRUE, Condition, Fact, Opaque, Place, all_of, any_of, negate
from returnkit.workflow.check.names import bound_name
from returnkit.workflow.check.symbols import (
    Collection,
    Constant,
    Symbol,
    Unknown,
    literal,
    map_leaves,
)


def matches(code: Calls, pattern: ast.pattern, subject: Symbol) -> Condition:
    """The condition under which a pattern matches. Its names are bound as if it does."""
    if name := bound_name(pattern):
        captured = subject if isinstance(pattern, ast.MatchAs) else Unknown(subject.about)
        code.flow.bind(code.names.variable(pattern, name), captured)
    match pattern:
        case ast.MatchValue():
            value = code.evaluate(pattern.value)
            code.reads.comparison(subject, [literal(value)], pattern.value)
            return equals(subject, value)
        case ast.MatchSingleton():
            return equals(subject, Constant(pattern.value))
        case ast.MatchAs(pattern=ast.pattern() as inner):
            return matches(code, inner, subject)
        case ast.MatchOr():
            start, options = code.flow.state, [matches(code, one, subject) for one in pattern.patterns]
            for variable, symbol in code.flow.state.variables.items():
                if symbol is not start.variables.get(variable) and symbol is not subject:
                    code.flow.bind(variable, Unknown(subject.about))
            return any_of(*options)
        case ast.MatchMapping():
            fields = zip(pattern.keys, pattern.patterns, strict=True)
            return all_of(is_instance(subject, ["dict"]), *(_field(code, subject, *one) for one in fields))
        case ast.MatchSequence():
            return _sequence(code, pattern.patterns, subject)
        case ast.MatchClass():
            return _instance(code, pattern, subject)
    return TRUE


def _field(code: Calls, subject: Symbol, key_node: ast.expr, pattern: ast.pattern) -> Condition:
    key = code.evaluate(key_node)
    field = map_leaves(subject, lambda one: code.access.get(one, key, Constant(None), key_node))
    return all_of(contains(subject, key), matches(code, pattern, field))


def _sequence(code: Calls, patterns: list[ast.pattern], subject: Symbol) -> Condition:
    size = len(patterns)
    star = next((index for index, one in enumerate(patterns) if isinstance(one, ast.MatchStar)), size)
    fits: Condition = Opaque(subject.about)
    if isinstance(subject, Place):
        has_size = all_of(longer(subject, size - 1), negate(longer(subject, size)))
        fits = all_of(Fact(subject, "instance", list), longer(subject, size - 2) if star < size else has_size)
    elif isinstance(subject, Collection) and len(subject.entries or ()) == size == star:
        fits = TRUE
    items = (
        code.access.unpack(subject, index) if index < star else Unknown(subject.about)
        for index in range(size)
    )
    return all_of(fits, *(matches(code, one, item) for one, item in zip(patterns, items, strict=True)))


def _instance(code: Calls, pattern: ast.MatchClass, subject: Symbol) -> Condition:
    name = code.names.qualified(pattern.cls)
    is_builtin = name in ("str", "int", "float", "bool", "list", "dict")  # their one argument is the subject
    parts = [
        matches(code, one, subject if is_builtin else Unknown(subject.about)) for one in pattern.patterns
    ]
    for attribute, one in zip(pattern.kwd_attrs, pattern.kwd_patterns, strict=True):
        value = code.access.attribute(subject, attribute)
        parts.append(matches(code, one, value))
    return all_of(is_instance(subject, [name]), *parts)
