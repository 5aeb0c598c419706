"""Reducing a failed `anyOf` or `oneOf` to what the writer should do."""

from collections.abc import Iterator
from typing import Any

from returnkit.pointers import Steps
from returnkit.registry.schema import Schema
from returnkit.registry.schema_file import Node
from returnkit.validation.describing import allowed_values
from returnkit.validation.faults import CHOICES, Fault, Rule

Objections = list[tuple[Rule, list[Fault]]]
"""Each branch, with its first few faults."""


def reduce_union(schema: Schema, whole: Fault, objections: Objections) -> Rule | list[Fault]:
    """The one branch that the writer meant; or else the faults to report in place of the union."""
    fitting = [(rule, faults) for rule, faults in objections if not any(_rules_out(f, whole) for f in faults)]
    if not fitting:
        return _shared_faults(objections, CHOICES) or [whole]
    choices = [
        fault
        for _, faults in fitting
        for fault in faults
        if fault.steps == whole.steps and fault.keyword in CHOICES
    ]
    others = [rule for rule, _ in objections if rule.node.keywords.get("type") != "null"]
    if len(choices) == len(fitting) < len(others):  # listing only those values would hide the other branches
        return [whole._replace(absorbed=choices)]
    tags = _tags(schema, whole, fitting)
    candidates = [pair for pair in fitting if not any(fault.steps in tags for fault in pair[1])] or fitting
    if len(candidates) == 1:
        return candidates[0][0]
    if shared := _shared_faults(candidates, (*CHOICES, "required")):
        return shared
    if likeliest := _most_alike(schema, whole.value, candidates):
        return likeliest
    return [whole._replace(options=[faults for _, faults in candidates])]


def _rules_out(fault: Fault, whole: Fault) -> bool:
    """Whether a branch is about another kind of value altogether."""
    if fault.steps != whole.steps:
        return False
    if fault.keyword in CHOICES:
        return not any(type(allowed) is type(whole.value) for allowed in fault.constraint)
    is_unfit_union = fault.keyword in ("anyOf", "oneOf") and not (fault.options or fault.is_ambiguous)
    return fault.keyword == "type" or fault.is_forbidden or is_unfit_union


def _tags(schema: Schema, whole: Fault, objections: Objections) -> set[Steps]:
    """The fields whose value says which branch is meant: those that several branches pin down.

    Fields pinned to one value come first, since a list of values is more often a rule of the branch.
    """
    lengths: dict[Steps, list[int]] = {}
    for rule, _ in objections:
        for steps, allowed in _pinned(schema, [rule.node], whole.value, whole.steps):
            lengths.setdefault(steps, []).append(len(allowed))
    pinned = {steps: max(found) for steps, found in lengths.items() if len(found) > 1}
    contested = pinned.keys() & {f.steps for _, faults in objections for f in faults if f.keyword in CHOICES}
    return {steps for steps in contested if pinned[steps] == 1} or set(contested)


def _pinned(
    schema: Schema, nodes: list[Node], value: Any, steps: Steps, depth: int = 2
) -> Iterator[tuple[Steps, list[Any]]]:
    for name, described in schema.fields(*nodes).items() if depth and isinstance(value, dict) else ():
        if name in value:
            if allowed := allowed_values(schema, *described):
                yield (*steps, name), allowed
            yield from _pinned(schema, described, value[name], (*steps, name), depth - 1)


def _shared_faults(objections: Objections, keywords: tuple[str, ...]) -> list[Fault]:
    """The faults that every branch finds, with the values that any of them allows."""

    def likeness(fault: Fault) -> tuple[Steps, Any]:
        return fault.steps, fault.constraint if fault.is_missing else None

    first, *others = ({likeness(f): f for f in faults if f.keyword in keywords} for _, faults in objections)
    shared = []
    for key, fault in first.items():
        if all(key in other for other in others):
            twins = [other[key] for other in others]
            merged = fault._replace(absorbed=twins, siblings=[n for f in (fault, *twins) for n in f.siblings])
            if fault.keyword in CHOICES:
                merged.keyword = "enum"
                merged.constraint = [value for f in (fault, *twins) for value in f.constraint]
            shared.append(merged)
    return shared


def _most_alike(schema: Schema, value: Any, objections: Objections) -> Rule | None:
    """The branch that clearly declares more of an object's fields than any other."""
    if not isinstance(value, dict):
        return None
    scored = [(len(schema.fields(rule.node).keys() & value.keys()), rule) for rule, _ in objections]
    (best, rule), (runner_up, _), *_ = sorted(scored, key=lambda pair: -pair[0])
    return rule if best > max(runner_up, 1) else None
