"""One fault gives one problem, however many subschemas noticed it."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

from returnkit.phrases import near_miss, quote
from returnkit.registry.schema_file import Node
from returnkit.validation.faults import CHOICES, Fault

_STRICTEST: dict[str, Callable[..., Fault]] = {
    **dict.fromkeys(("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"), max),
    **dict.fromkeys(("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"), min),
}
_MOST_KEYS_COMPARED = 200


def merge(faults: list[Fault]) -> list[Fault]:
    """Merge the faults at one place."""
    if len(faults) < 2:
        return faults
    # A rule that always applies explains a fault better than a conditional one.
    faults = sorted(faults, key=lambda fault: len(fault.rule.because))
    if forbidden := next((fault for fault in faults if fault.is_forbidden), None):
        return [_absorb(forbidden, faults)]
    of_value = [fault for fault in faults if not fault.at_key]
    return [fault for fault in faults if fault.at_key] + _merge_value_faults(of_value)


def spot_misspellings(faults: Sequence[Fault], value: Any, nodes: Sequence[Node]) -> dict[str, Fault]:
    """Pair each missing field with an unknown key that resembles it, and return those keys."""
    missing = {fault.constraint: fault for fault in faults if fault.is_missing}
    found: dict[str, Fault] = {}
    if not missing or len(value) > _MOST_KEYS_COMPARED:
        return found
    declared = declared_names(nodes)
    for key in value:
        # Compared with every declared name, so that a slip for an optional field is not claimed.
        if key not in declared and (meant := near_miss(key, [*declared, *missing])) in missing:
            found[key] = missing.pop(meant)
            found[key].misspelt_as = key
    return found


def declared_names(nodes: Sequence[Node]) -> list[str]:
    names: list[str] = []
    for node in nodes:
        names += (name for name, field in node.keywords.get("properties", {}).items() if field is not False)
    return list(dict.fromkeys(names))


def _merge_value_faults(faults: list[Fault]) -> list[Fault]:
    if choices := [fault for fault in faults if fault.keyword in CHOICES]:
        return [_absorb(_narrowed(choices), faults)]
    if wrong_type := next((fault for fault in faults if fault.keyword == "type"), None):
        return [_absorb(wrong_type, faults)]
    groups: dict[Hashable, list[Fault]] = {}
    for fault in faults:
        groups.setdefault(_likeness(fault), []).append(fault)
    return [_absorb(_most_telling(group), group) for group in groups.values()]


def _likeness(fault: Fault) -> Hashable:
    """Equal for the faults that one message can stand for."""
    if fault.is_missing:
        return "required", fault.constraint
    if fault.value == "" and fault.keyword in ("minLength", "pattern", "format"):
        return "empty"
    if fault.keyword in _STRICTEST:
        return fault.keyword
    if isinstance(fault.constraint, str | int | float):
        return fault.keyword, fault.constraint
    return fault.keyword, fault.rule.node


def _most_telling(group: list[Fault]) -> Fault:
    if shaped := next((fault for fault in group if fault.keyword not in _STRICTEST), None):
        return shaped
    return _STRICTEST[group[0].keyword](group, key=lambda fault: fault.constraint)


def _narrowed(choices: list[Fault]) -> Fault:
    """The first list of allowed values, less those that an equally binding list rules out."""
    first = choices[0]
    for other in choices[1:]:
        if other.rule.because == first.rule.because:
            also_allowed = set(map(quote, other.constraint))
            if common := [value for value in first.constraint if quote(value) in also_allowed]:
                first.constraint = common
    return first


def _absorb(kept: Fault, faults: list[Fault]) -> Fault:
    kept.absorbed += (fault for fault in faults if fault is not kept)
    return kept
