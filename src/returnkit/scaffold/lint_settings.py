"""Works out the map's `lint` settings that sound schemas need. What looks like a mistake is left to fail."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from returnkit.lint.allowed import keyword_of, with_allowances
from returnkit.lint.context import Contexts
from returnkit.lint.findings import Finding
from returnkit.lint.linter import findings
from returnkit.lint.rules.unchecked_format import CHECKED_INSTEAD
from returnkit.lint.stubs import name_meant
from returnkit.registry.map import Allowed
from returnkit.schema.keywords import ASSERTIONS, KNOWN_TO_DRAFT, SIGNS_OF_A_SCHEMA
from returnkit.schema.schema import Schema
from returnkit.text import near_miss
from returnkit.validation.engine import checked_formats

_STANDARD = KNOWN_TO_DRAFT["2020-12"].union(
    *KNOWN_TO_DRAFT.values(), ("$schema", "$id", "$defs", "definitions")
)
_RULES = ASSERTIONS | {"required", "properties", "items"}

# What pydantic, zod and editors write, and which would otherwise be taken for a mistake.
_USUAL_KEYWORDS = frozenset(
    {"$anchor", "discriminator", "example", "id", "enumNames", "enumDescriptions", "markdownDescription"}
    | {"deprecationMessage", "patternErrorMessage", "propertyOrder", "propertyOrdering"}
)
_USUAL_FORMATS = frozenset(
    {"guid", "cuid", "ulid", "ksuid", "name-email", "json-string"}
    | {"cidrv4", "cidrv6", *(f"uuid{version}" for version in range(1, 9))}
)

# Rules of style: a schema that breaks one still means what its author meant.
_ALWAYS_STYLE = ("conditional-type", "open-tuple", "property-matches-pattern")
_ABOUT_STUBS = ("undefined-required", "missing-stub")


class LintSettings(NamedTuple):
    allowed: Allowed
    ignored: tuple[str, ...]

    def as_section(self) -> dict[str, Any]:
        """The map's `lint` section, without empty parts."""
        allow = {key: list(names) for key, names in self.allowed._asdict().items() if names}
        return {key: value for key, value in (("allow", allow), ("ignore", list(self.ignored))) if value}


def lint_settings(schemas: Iterable[Schema]) -> LintSettings:
    drafts: set[str] = set()
    keywords: set[str] = set()
    formats: set[str] = set()
    is_style: dict[str, bool] = {}
    for schema in schemas:
        older = {file.draft for file in schema.files} - {"2020-12"}
        drafts |= older
        contexts = Contexts(schema)
        for one in with_allowances(findings(contexts, "all"), schema, Allowed(drafts=tuple(older))):
            code = one.problem.code
            if code == "unknown-keyword":
                if (key := keyword_of(one)) and _is_annotation(key, one.node.keywords[key]):
                    keywords.add(key)
            elif code in ("unknown-format", "unchecked-format"):
                formats.update(filter(_is_deliberate_format, [one.node.keywords["format"]]))
            else:
                is_style[code] = is_style.get(code, True) and _is_style(one, contexts)
    allowed = Allowed(*(tuple(sorted(names)) for names in (drafts, keywords, formats)))
    return LintSettings(allowed, tuple(sorted(filter(is_style.__getitem__, is_style))))


def _is_annotation(key: str, value: Any) -> bool:
    """Whether an unknown keyword is a note for people or tools, not a misspelt rule or a misplaced field."""
    if key in _USUAL_KEYWORDS or key.lower().startswith("x-"):
        return True
    word = key.lower()
    is_like_a_rule = any(rule.lower().startswith(word) or word.startswith(rule.lower()) for rule in _RULES)
    is_a_field = isinstance(value, dict) and not SIGNS_OF_A_SCHEMA.isdisjoint(value)
    return not (key in _STANDARD or is_like_a_rule or is_a_field or near_miss(key, sorted(_STANDARD)))


def _is_deliberate_format(name: str) -> bool:
    standard = checked_formats("2020-12")
    if name in _USUAL_FORMATS or name in standard:
        return True
    return bool(name.strip()) and name not in CHECKED_INSTEAD and not near_miss(name, standard)


def _is_style(one: Finding, contexts: Contexts) -> bool:
    code, keywords = one.problem.code, one.node.keywords
    if code == "missing-type":
        return "type" not in keywords  # beside another type, the keyword has no effect
    if code in _ABOUT_STUBS and one.field is not None:
        is_refused = contexts.schema.view(one.node).member(one.field).is_forbidden
        return not is_refused and name_meant(one.node, one.field, contexts) is None
    return code in _ALWAYS_STYLE
