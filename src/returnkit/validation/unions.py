"""Reducing a failed `anyOf` or `oneOf` to what the writer should do."""

from collections.abc import Callable, Iterator
from typing import Any

from returnkit.schema.node import Node
from returnkit.schema.schema import Schema
from returnkit.validation.faults import CHOICES, Fault, Rule
from returnkit.values import Steps
from returnkit.wording.describe import allowed_values

Objections = list[tuple[Rule, list[Fault]]]
"""Each branch, with its first few faults."""


def reduce_union(schema: Schema, whole: Fault, objections: Objections) -> Rule | list[Fault]:
    """The one branch that the writer meant; or else the faults to report in place of the union."""
    fitting = _without(objections, lambda fault: _rules_out(fault, whole))
    if not fitting:
        return _shared_faults(objections, CHOICES) or [whole]
    choices = [fault for fault in _wrong_choices(fitting) if fault.steps == whole.steps]
    others = [rule for rule, _ in objections if rule.node.keywords.get("type") != "null"]
    if len(choices) == len(fitting) < len(others):  # listing only those values would hide the other branches
        return [whole._replace(absorbed=choices)]
    tags = _tags(schema, whole, fitting)
    candidates = _without(fitting, lambda fault: fault.steps in tags) or fitting
    if len(candidates) == 1:
        return candidates[0][0]
    if shared := _shared_faults(candidates, (*CHOICES, "required")):
        return shared
    if likeliest := _most_alike(schema, whole.value, candidates):
        return likeliest
    return [whole._replace(options=[faults for _, faults in candidates])]


def _without(objections: Objections, is_fatal: Callable[[Fault], bool]) -> Objections:
    return [(rule, faults) for rule, faults in objections if not any(map(is_fatal, faults))]


def _wrong_choices(objections: Objections) -> list[Fault]:
    return [fault for _, faults in objections for fault in faults if fault.keyword in CHOICES]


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
    contested = pinned.keys() & {fault.steps for fault in _wrong_choices(objections)}
    return {steps for steps in contested if pinned[steps] == 1} or set(contested)


def _pinned(
    schema: Schema, nodes: list[Node], value: Any, steps: Steps, depth: int = 2
) -> Iterator[tuple[Steps, list[Any]]]:
    """Each field of `value` that `nodes` limit to a list of values, with that list."""
    if not depth or not isinstance(value, dict):
        return
    for name, described in schema.fields(*nodes).items():
        if name in value:
            if allowed := allowed_values(schema, *described):
                yield (*steps, name), allowed
            yield from _pinned(schema, described, value[name], (*steps, name), depth - 1)


def _shared_faults(objections: Objections, keywords: tuple[str, ...]) -> list[Fault]:
    """The faults that every branch finds, with the values that any of them allows."""
    first, *others = (_by_subject(faults, keywords) for _, faults in objections)
    shared = [subject for subject in first if all(subject in other for other in others)]
    return [_combined([branch[subject] for branch in (first, *others)]) for subject in shared]


def _by_subject(faults: list[Fault], keywords: tuple[str, ...]) -> dict[tuple[Steps, str | None], Fault]:
    """The faults of those keywords, each by its place and the name of any field that it misses."""
    kept = (fault for fault in faults if fault.keyword in keywords)
    return {(fault.steps, fault.constraint if fault.is_missing else None): fault for fault in kept}


def _combined(twins: list[Fault]) -> Fault:
    siblings = [node for twin in twins for node in twin.siblings]
    combined = twins[0]._replace(absorbed=twins[1:], siblings=siblings)
    if combined.keyword in CHOICES:
        combined.keyword = "enum"
        combined.constraint = [value for twin in twins for value in twin.constraint]
    return combined


def _most_alike(schema: Schema, value: Any, objections: Objections) -> Rule | None:
    """The branch that clearly declares more of an object's fields than any other."""
    if not isinstance(value, dict):
        return None
    scored = [(len(schema.fields(rule.node).keys() & value.keys()), rule) for rule, _ in objections]
    (best, rule), (runner_up, _), *_ = sorted(scored, key=lambda pair: -pair[0])
    return rule if best > max(runner_up, 1) else None
