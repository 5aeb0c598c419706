"""The plain rules of a case, such as bounds and patterns, as far as a dialect has keywords for them."""

import math
from collections.abc import Callable

from returnkit.export.bundle import Keywords
from returnkit.export.strict.dialects import Dialect
from returnkit.export.strict.patterns import any_text_but, portable
from returnkit.schema.case_terms import Excludes, KeywordRule
from returnkit.schema.cases import ValueCase
from returnkit.text import quote
from returnkit.validation.engine import checked_formats

Lose = Callable[[KeywordRule, str], None]
"""Records a lost rule, with the reason."""


def scalar_keywords(case: ValueCase, dialect: Dialect, lose: Lose) -> Keywords:
    """The keywords for a string or a number whose values are not listed."""
    if case.type == "string":
        return {
            "type": "string",
            **size_keywords(case, "Length", dialect, lose),
            **_pattern(case, dialect, lose),
            **_format(case, dialect, lose),
        }
    return {
        "type": case.type,
        **_bound(case, "minimum", "exclusiveMinimum", 1, dialect, lose),
        **_bound(case, "maximum", "exclusiveMaximum", -1, dialect, lose),
        **_multiple(case, dialect, lose),
    }


def size_keywords(case: ValueCase, size: str, dialect: Dialect, lose: Lose) -> Keywords:
    """The bounds on a size, which is "Length" or "Items"."""
    found: Keywords = {}
    for keyword, tightest in ((f"min{size}", max), (f"max{size}", min)):
        if rules := [(int(limit), rule) for limit, rule in case.rules(keyword) if limit or tightest is min]:
            limit, rule = tightest(rules, key=lambda pair: pair[0])
            largest = dialect.largest.get(keyword, limit)
            if keyword not in dialect.keywords:
                for _, rule in rules:
                    lose(rule, lacks(dialect, keyword))
            elif limit > largest:
                lose(rule, f"{dialect.title} takes no {keyword} above {largest}")
                found |= {keyword: largest} if tightest is max else {}
            else:
                found[keyword] = limit
    return found


def lacks(dialect: Dialect, keyword: str) -> str:
    return f"{dialect.title} has no {keyword}"


def _bound(
    case: ValueCase, inclusive: str, exclusive: str, sign: int, dialect: Dialect, lose: Lose
) -> Keywords:
    """The tightest lower bound if `sign` is 1, and the tightest upper one if it is -1."""
    bounds = [
        (limit, key == exclusive, rule) for key in (inclusive, exclusive) for limit, rule in case.rules(key)
    ]
    if not bounds:
        return {}
    limit, is_exclusive, rule = max(bounds, key=lambda bound: (sign * bound[0], bound[1]))
    if case.type == "integer":
        limit = sign * (math.floor(sign * limit) + 1 if is_exclusive else math.ceil(sign * limit))
        is_exclusive = False
    keyword = exclusive if is_exclusive else inclusive
    if keyword in dialect.keywords:
        return {keyword: limit}
    if inclusive in dialect.keywords:
        lose(rule, lacks(dialect, keyword))
        return {inclusive: limit}
    for _, _, rule in bounds:
        lose(rule, f"{dialect.title} has no bounds on numbers")
    return {}


def _multiple(case: ValueCase, dialect: Dialect, lose: Lose) -> Keywords:
    found: Keywords = {}
    for step, rule in case.rules("multipleOf"):
        if step == 1 and case.type == "integer":
            continue
        if "multipleOf" not in dialect.keywords:
            lose(rule, lacks(dialect, "multipleOf"))
        elif _digits_of(step) > dialect.largest.get("multipleOf", math.inf):
            lose(rule, f"{dialect.title} takes no multipleOf with so many digits in floating point")
        elif found.setdefault("multipleOf", step) != step:
            lose(rule, "a value can have only one multipleOf")
    return found


def _digits_of(step: float) -> float:
    """A step without its decimal point, as llguidance finds it. Rounding makes 7000000000000001 of 0.07."""
    while step % 1:
        step *= 10
    return step


def _pattern(case: ValueCase, dialect: Dialect, lose: Lose) -> Keywords:
    wanted: list[tuple[str | None, KeywordRule]] = [*case.rules("pattern")]
    exclusions = case.terms_of(Excludes)
    if texts := [text for term in exclusions for text in term.texts]:
        wanted += ((any_text_but(texts), term.origin) for term in exclusions)
    found: Keywords = {}
    for pattern, rule in wanted:
        if "pattern" not in dialect.keywords:
            lose(rule, lacks(dialect, "pattern"))
        elif pattern is None:
            lose(rule, f"{dialect.title} cannot rule out these values")
        elif (usable := portable(pattern, dialect)) is None:
            what = (
                "inner anchors"
                if dialect.needs_anchors
                else "large counts"
                if "pattern" in dialect.largest
                else ""
            )
            lose(
                rule, f"{dialect.title} takes no lookaround, backreferences or \\b{what and ', nor ' + what}"
            )
        elif found.setdefault("pattern", usable) != usable:
            lose(rule, "a value can have only one pattern")
    return found


def _format(case: ValueCase, dialect: Dialect, lose: Lose) -> Keywords:
    found: Keywords = {}
    for name, rule in case.rules("format"):
        if rule.keyword == "format" and name not in checked_formats(rule.node.file.draft):
            continue  # validation does not check it either
        if name not in dialect.formats:
            lose(rule, lacks(dialect, f"format {quote(name)}"))
        elif found.setdefault("format", name) != name:
            lose(rule, "a value can have only one format")
    return found
