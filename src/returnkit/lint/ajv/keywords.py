"""Ajv's checks of a single subschema: its keywords, and whether their types are stated (`strictTypes`).

The compiler decides which subschemas get them.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from returnkit.lint.ajv.vocabulary import (
    ACTIVE,
    FORMATS,
    FORMATS_WITHOUT_A_CHECK,
    INERT,
    INHERITED,
    ORDERED_FORMATS,
)
from returnkit.lint.context import Contexts
from returnkit.lint.findings import Finding, finding
from returnkit.schema import js_patterns, json_types
from returnkit.schema.json_types import ANY, APPLIES_TO, Types, as_member, in_words
from returnkit.schema.keywords import is_number
from returnkit.schema.node import Node
from returnkit.text import count, near_miss, quote, series

_KEYWORDS = sorted((ACTIVE | INERT) - {"id", "$recursiveAnchor", "$recursiveRef"})
_REPLACEMENTS = {
    "$anchor": 'Ajv lacks this standard keyword; remove it, and refer to the schema as "#/$defs/name"',
    "$recursiveAnchor": "use $dynamicAnchor, which replaced it",
    "additionalItems": "use items beside prefixItems, which replaced it",
    "discriminator": "remove it; a const in each oneOf branch tells them apart",
    "example": 'write "examples", with a list',
    "id": 'write "$id"; if it is a field, move it into properties',
}
_NEAREST_FORMATS = {
    "iri": "uri",
    "iri-reference": "uri-reference",
    "idn-email": "email",
    "idn-hostname": "hostname",
}


class InheritedTypes(NamedTuple):
    """The types that a subschema passes on to its branches."""

    stated: Types | None = None
    reported: Types = frozenset()
    """Types found missing further out. Adding one there fixes this schema too."""


def unknown_keywords(node: Node) -> Iterator[Finding]:
    for key, value in node.keywords.items():
        if not _is_accepted(key, value):
            message = f"{quote(key)} is not a keyword that Ajv accepts"
            yield finding(node, "unknown-keyword", message, keyword_advice(key, value), key, at_key=True)


def _is_accepted(key: str, value: Any) -> bool:
    if key == "$recursiveAnchor":
        return not isinstance(value, str)  # any other value has already failed the metaschema
    return key != "id" and (key in ACTIVE or key in INERT or key in INHERITED)


def keyword_advice(key: str, value: Any) -> str:
    if key in _REPLACEMENTS:
        return _REPLACEMENTS[key]
    if not key.startswith("x-") and (meant := near_miss(key, _KEYWORDS)):
        return f"did you mean {quote(meant)}?"
    if isinstance(value, dict) and "type" in value:
        return "if it is a field, move it into properties; otherwise remove it"
    return "remove it, or move what it says into description or $comment"


def stray_async(node: Node) -> Finding:
    message = "this schema is asynchronous, but is used by one that is not"
    return finding(node, "unknown-keyword", message, "remove $async", "$async", at_key=True)


def _nullable(node: Node) -> Iterator[Finding]:
    if "nullable" not in node.keywords:
        return
    value = node.value["nullable"]
    if not isinstance(value, bool):
        message = f"nullable is {quote(value)}, not true or false"
    elif "type" not in node.keywords:
        message = "nullable has no type beside it"
    elif not value and "null" in (json_types.declared(node.keywords) or ()):
        message = "nullable is false, but type allows null"
    else:
        return
    advice = 'remove nullable; to allow null, list it in type, as in ["string", "null"]'
    yield finding(node, "nullable", message, advice, "nullable", at_key=True)


def _dynamic_references(node: Node) -> Iterator[Finding]:
    for keyword in ("$dynamicRef", "$recursiveRef"):
        reference = node.keywords.get(keyword)
        if isinstance(reference, str) and not reference.startswith("#"):
            message = f'Ajv takes only a {keyword} that starts with "#", not {quote(reference)}'
            yield finding(node, "reference", message, "keep only the fragment, or use $ref", keyword)


def _empty_enum(node: Node) -> Iterator[Finding]:
    if node.keywords.get("enum") == []:
        advice = "list the allowed values; to allow none, make the schema false"
        yield finding(node, "empty-enum", "enum is empty, so no value is valid", advice, "enum")


def _conditional(node: Node) -> Iterator[Finding]:
    branches = [keyword for keyword in ("then", "else") if keyword in node.keywords]
    if "if" in node.keywords and not branches:
        message = "this if has no then or else beside it, so it has no effect"
        yield finding(node, "ignored-conditional", message, "add a then, or remove the if", "if", at_key=True)
    elif branches and "if" not in node.keywords:
        message = f"there is no if beside this {series(branches)}, so nothing in there is checked"
        advice = f"put the if in the same object, or remove the {series(branches)}"
        yield finding(node, "ignored-conditional", message, advice, branches[0], at_key=True)


def _format(node: Node) -> Iterator[Finding]:
    name = node.keywords.get("format")
    if isinstance(name, str) and name not in FORMATS:
        meant = _NEAREST_FORMATS.get(name) or near_miss(name, sorted(FORMATS))
        advice = f"use {quote(meant)}, or a pattern" if meant else "use a pattern instead, or remove it"
        yield finding(node, "unknown-format", f"Ajv does not know the format {quote(name)}", advice, "format")


def _format_limits(node: Node) -> Iterator[Finding]:
    name = node.keywords.get("format")
    is_unordered = isinstance(name, str) and name in FORMATS - {*ORDERED_FORMATS, *FORMATS_WITHOUT_A_CHECK}
    for keyword in json_types.FORMAT_LIMITS:
        if keyword not in node.keywords:
            continue
        if not isinstance(node.value[keyword], str):
            message = f"{keyword} is {quote(node.value[keyword])}, not a string"
            yield finding(node, "format-limit", message, "write the limit in the field's format", keyword)
        elif is_unordered or "format" not in node.keywords:
            message = f"{keyword} needs a format beside it whose values have an order"
            advice = f"remove it, or set format to {series(ORDERED_FORMATS, 'or')}"
            yield finding(node, "format-limit", message, advice, keyword, at_key=True)


def _pattern(node: Node) -> Iterator[Finding]:
    if isinstance(pattern := node.keywords.get("pattern"), str):
        yield from _regex(node, pattern, "pattern")


def _tuple(node: Node) -> Iterator[Finding]:
    keywords = node.keywords
    if not isinstance(prefix := keywords.get("prefixItems"), list) or not prefix:
        return
    wanted = [] if keywords.get("minItems") == len(prefix) else [f'"minItems": {len(prefix)}']
    if keywords.get("maxItems") != len(prefix) and keywords.get("items") is not False:
        wanted.append('"items": false')
    if wanted:
        items = count(len(prefix), "item")
        message = f"prefixItems describes {items}, but the array's length is not set to that"
        advice = f"set {series(wanted)} beside it"
        yield finding(node, "open-tuple", message, advice, "prefixItems", at_key=True)


def _contains(node: Node) -> Iterator[Finding]:
    bounds = [keyword for keyword in ("minContains", "maxContains") if keyword in node.keywords]
    least, most = node.keywords.get("minContains", 1), node.keywords.get("maxContains")
    if not bounds:
        return
    if "contains" not in node.keywords:
        message = f"there is no contains for {series(bounds)} to count"
        advice = "add contains in the same object"
    elif least == 0 and most is None:
        message = "minContains is 0 and there is no maxContains, so contains has no effect"
        advice = "raise minContains, add maxContains, or remove contains"
    elif is_number(least) and isinstance(most, int | float) and least > most:
        message = (
            f"contains must match at least {quote(least)} and at most {quote(most)}, so no array is valid"
        )
        advice = "set minContains, which is 1 unless given, no higher than maxContains"
    else:
        return
    yield finding(node, "contains-bounds", message, advice, bounds[0], at_key=True)


_CHECKS: tuple[Callable[[Node], Iterator[Finding]], ...] = (
    _nullable,
    _dynamic_references,
    _empty_enum,
    _conditional,
    _format,
    _format_limits,
    _pattern,
    _tuple,
    _contains,
)


def keyword_findings(node: Node) -> Iterator[Finding]:
    for check in _CHECKS:
        yield from check(node)


def pattern_key_findings(node: Node, pattern: str) -> Iterator[Finding]:
    return _regex(node, pattern, "patternProperties", pattern)


def overlapping_properties(node: Node, pattern: str) -> Iterator[Finding]:
    """Ajv tries each pattern on the declared names without the `u` flag, unlike everywhere else."""
    names = [name for name in node.under("properties") if isinstance(name, str)]
    if not names or js_patterns.syntax_fault(pattern):
        return
    if reason := js_patterns.syntax_fault(pattern, unicode=False):
        message = (
            f"beside properties, Ajv also reads {quote(pattern)} without the u flag, and fails: {reason}"
        )
        advice = "move patternProperties into an allOf branch of its own"
        yield finding(node, "invalid-regex", message, advice, "patternProperties", pattern, at_key=True)
    for name in names:
        if js_patterns.finds(pattern, name, unicode=False):
            message = (
                f"{quote(name)} also matches {quote(pattern)} in patternProperties, so both schemas apply"
            )
            advice = "narrow the pattern so that it leaves this name out; it matches anywhere unless anchored"
            yield finding(node, "property-matches-pattern", message, advice, "properties", name, at_key=True)


def _regex(node: Node, pattern: str, *steps: str) -> Iterator[Finding]:
    if reason := js_patterns.syntax_fault(pattern):
        message = f"{quote(pattern)} is not an ECMAScript regular expression: {reason}"
        advice = _regex_advice(pattern, reason)
        yield finding(node, "invalid-regex", message, advice, *steps, at_key=len(steps) > 1)


def _regex_advice(pattern: str, reason: str) -> str:
    if "(?P<" in pattern:
        return "write a named group as (?<name>…)"
    if "(?i" in pattern:
        return "spell out both cases, as in [Aa]"
    if "escape" in reason:
        return r"escape only ^ $ \ . * + ? ( ) [ ] { } | and /; write ^ and $ for \A and \Z"
    return "write it as JavaScript reads it with the u flag, where a literal bracket or brace is escaped"


def check_types(
    node: Node, outer: InheritedTypes, contexts: Contexts
) -> tuple[InheritedTypes, list[Finding]]:
    """The types that `node` passes on, and what is wrong with its own."""
    own = json_types.declared(node.keywords)
    if own is None and "type" in node.keywords:
        return InheritedTypes(ANY), []  # the metaschema check reports it
    findings = []
    if own and outer.stated and not own <= outer.stated:
        findings.append(_contradiction(node, own, outer.stated))
    stated, reported = own or outer.stated, outer.reported
    lacking: dict[Types, list[str]] = {}
    for keyword in node.keywords:
        needed = APPLIES_TO.get(keyword)
        if needed and not needed & (stated or reported):
            lacking.setdefault(needed, []).append(keyword)
    # The type that another keyword asks for would do for `format` too.
    if any(needed < APPLIES_TO["format"] for needed in lacking):
        lacking.pop(APPLIES_TO["format"], None)
    for needed, keywords in lacking.items():
        findings.append(_missing(node, keywords, stated, contexts))
        reported |= needed
    return InheritedTypes(stated, reported), findings


def _contradiction(node: Node, own: Types, outer: Types) -> Finding:
    message = f"this allows {in_words(own - outer)}, but the enclosing schema allows only {in_words(outer)}"
    here = f"write {as_member(own & outer)} here" if own & outer else "remove or correct this type"
    return finding(node, "contradictory-type", message, f"{here}, or widen the enclosing one", "type")


def _missing(node: Node, keywords: list[str], stated: Types | None, contexts: Contexts) -> Finding:
    needed = APPLIES_TO[keywords[0]]
    verb = "applies" if len(keywords) == 1 else "apply"
    subject = f"{series(keywords)} {verb} only to {in_words(needed)} values"
    if stated:
        message = f"{subject}, but the type here is {in_words(stated)}"
        advice = f"remove {series(keywords)}, or correct the type"
    else:
        known = contexts.at(node).types
        usual = json_types.named("string") if keywords == ["format"] else needed
        message = f"{subject}, but no type is stated here"
        advice = f"add {as_member(known if known != ANY and known & needed else usual)}"
    return finding(node, "missing-type", message, advice, keywords[0], at_key=True)
