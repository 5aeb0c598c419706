"""Reducing a failed `anyOf` or `oneOf` to what the writer should do."""

from collections.abc import Callable
from typing import Any

from returnkit.schema.keywords import UNIONS
from returnkit.schema.schema import Schema
from returnkit.validation.faults import CHOICES, Fault, Rule
from returnkit.values import Steps

Objections = list[tuple[Rule, list[Fault]]]
"""Each branch, with its first few faults."""


def reduce_union(schema: Schema, whole: Fault, objections: Objections) -> Rule | list[Fault]:
    """The one branch that the writer meant; or else the faults to report in place of the union."""
    objections = [one for one in objections if not schema.view(one[0].node).is_impossible] or objections
    fitting = _without(objections, lambda fault: _rules_out(fault, whole))
    if not fitting:
        return _shared_faults(whole, objections, CHOICES) or [whole]
    choices = [fault for fault in _wrong_choices(fitting) if fault.steps == whole.steps]
    others = [rule for rule, _ in objections if schema.view(rule.node).types != {"null"}]
    if len(choices) == len(fitting) < len(others):  # listing only those values would hide the other branches
        whole.absorbed = choices
        return [whole]
    tags = _tags(schema, whole, fitting)
    candidates = _without(fitting, lambda fault: fault.steps in tags) or fitting
    if len(candidates) == 1:
        return candidates[0][0]
    if shared := _shared_faults(whole, candidates, (*CHOICES, "required")):
        return shared
    if likeliest := _most_alike(schema, whole.value, candidates):
        return likeliest
    whole.options = [faults for _, faults in candidates]
    return [whole]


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
    is_unfit_union = fault.keyword in UNIONS and not (fault.options or fault.is_ambiguous)
    return fault.keyword == "type" or fault.is_forbidden or is_unfit_union


def _tags(schema: Schema, whole: Fault, objections: Objections) -> set[Steps]:
    """The fields whose value says which branch is meant: those that several branches pin down.

    Fields pinned to one value come first, since a list of values is more often a rule of the branch.
    """
    lengths: dict[Steps, list[int]] = {}
    for rule, _ in objections:
        for steps, allowed in schema.view(rule.node).listed_fields.items():
            lengths.setdefault((*whole.steps, *steps), []).append(len(allowed))
    pinned = {steps: max(found) for steps, found in lengths.items() if len(found) > 1}
    contested = pinned.keys() & {fault.steps for fault in _wrong_choices(objections)}
    if constants := {steps for steps in contested if pinned[steps] == 1}:
        return constants
    tag = whole.union.discriminator if whole.union else None
    return contested & {(*whole.steps, *(tag or ()))} or set(contested)


def _shared_faults(whole: Fault, objections: Objections, keywords: tuple[str, ...]) -> list[Fault]:
    """The faults that every branch finds, with the values that any of them allows."""
    first, *others = (_by_subject(faults, keywords) for _, faults in objections)
    shared = [subject for subject in first if all(subject in other for other in others)]
    return [_combined(whole, [branch[subject] for branch in (first, *others)]) for subject in shared]


def _by_subject(faults: list[Fault], keywords: tuple[str, ...]) -> dict[tuple[Steps, str | None], Fault]:
    """The faults of those keywords, each by its place and the name of any field that it misses."""
    kept = (fault for fault in faults if fault.keyword in keywords)
    return {(fault.steps, fault.constraint if fault.is_missing else None): fault for fault in kept}


def _combined(whole: Fault, twins: list[Fault]) -> Fault:
    combined = twins[0].absorbing(twins[1:])
    combined.rule = combined.rule._replace(branches=whole.rule.branches)  # it belongs to no one branch
    combined.siblings = [node for twin in twins for node in twin.siblings]
    if combined.keyword in CHOICES:
        combined.keyword = "enum"
        combined.constraint = [value for twin in twins for value in twin.constraint]
    return combined


def _most_alike(schema: Schema, value: Any, objections: Objections) -> Rule | None:
    """The branch that clearly declares more of an object's fields than any other."""
    if not isinstance(value, dict):
        return None
    scored = [(len(schema.view(rule.node).fields.keys() & value.keys()), rule) for rule, _ in objections]
    (best, rule), (runner_up, _), *_ = sorted(scored, key=lambda pair: -pair[0])
    return rule if best > max(runner_up, 1) else None
