"""Which faults to show a writer: those that stay true whichever way the others are fixed.

While a tag is missing or wrong, nobody knows which branch or conditional applies. Their demands would steer the
writer to one of them, so they are held back. The gate still sees every fault.
"""

from collections.abc import Iterator
from itertools import chain, islice

from returnkit.validation.faults import CHOICES, Fault
from returnkit.values import Steps

_MOST_COMPARED = 1000


def root_causes(faults: Iterator[Fault]) -> Iterator[Fault]:
    """`faults` in their order, less those that depend on a field which another of them finds missing or wrong."""
    first = [part for fault in islice(faults, _MOST_COMPARED) for part in _common_to_all_options(fault)]
    if len(first) < 2:
        return chain(first, faults)
    plain = {(fault.keyword, fault.subject) for fault in first if not fault.options}
    first = [fault for fault in first if not _follows_from(plain, fault)]
    deciders = {fault: deciding_fields(fault) for fault in first}
    undecided: set[Steps] = set()
    kept = set()
    # The least dependent come first, so that of two faults that depend on each other, one is kept.
    for fault in sorted(first, key=lambda fault: len(deciders[fault])):
        if not any(path[:end] in undecided for path in deciders[fault] for end in range(len(path) + 1)):
            kept.add(fault)
            if fault.is_missing or (fault.keyword in CHOICES and not fault.at_key):
                undecided.add(fault.subject)
    return chain((fault for fault in first if fault in kept), faults)


def deciding_fields(fault: Fault) -> set[Steps]:
    """The fields whose values made the fault's rule apply, apart from the one that it is about."""
    paths = {(*one.steps, *path) for one in fault.rule.because for path in one.conditional.tested}
    unions = [(branch.steps, branch.union) for branch in fault.rule.branches]
    if fault.union:
        unions.append((fault.steps, fault.union))
    paths |= {(*steps, *union.discriminator) for steps, union in unions if union.discriminator}
    return {path for path in paths if path[: len(fault.subject)] != fault.subject or fault.union}


def _follows_from(others: set[tuple[str, Steps]], fault: Fault) -> bool:
    """Whether a union would be satisfied by fixing faults that are reported anyway, given by keyword and subject."""
    return any(
        option and all((part.keyword, part.subject) in others for part in option) for option in fault.options
    )


def _common_to_all_options(fault: Fault) -> list[Fault]:
    """A union whose branches all forbid the same members is no choice: those members are the faults."""
    options = fault.options
    if not options or not all(option and all(part.is_forbidden for part in option) for option in options):
        return [fault]
    if len({tuple(part.steps for part in option) for option in options}) > 1:
        return [fault]
    common = []
    for first, *twins in zip(*options, strict=True):
        common.append(first.absorbing(twins))
        common[-1].rule = first.rule._replace(branches=fault.rule.branches)
    return common
