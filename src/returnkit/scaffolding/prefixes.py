"""The prefixes that the labels in valid fixtures bear out."""

import re
from collections.abc import Iterable, Mapping

from returnkit.gate.fixtures import Fixture
from returnkit.gate.samples import valid_documents
from returnkit.pointers import field_or_none

_SEPARATOR = re.compile(r"[-_:/. ]")


def infer_prefixes(names: Iterable[str], fixtures: Iterable[Fixture]) -> dict[str, list[str]]:
    """A schema gets prefixes only if they fit all of its labels, and take none from another schema."""
    labels: dict[str, list[str]] = {name: [] for name in names}
    for name, value in valid_documents(fixtures):
        if name in labels and isinstance(label := field_or_none(value, ("handover", "role")), str):
            labels[name].append(label)
    prefixes = {name: _proposed(name, own) for name, own in labels.items()}
    while takers := _takers(prefixes, labels):
        prefixes |= {name: [] for name in takers}
    return prefixes


def _proposed(name: str, labels: list[str]) -> list[str]:
    by_name = {label: _from_name(name, label) for label in labels}
    prefixes = list(dict.fromkeys(filter(None, by_name.values())))
    if rest := [label for label, prefix in by_name.items() if not prefix]:
        # One label alone does not show which part of it is fixed.
        starts = [rest[0][: separator.end()] for separator in _SEPARATOR.finditer(rest[0], 1)]
        common = [start for start in starts if all(label.startswith(start) for label in rest)]
        if len(rest) == 1 or not common:
            return []
        prefixes.append(common[-1])
    return [prefix for prefix in prefixes if not _is_covered(prefix, prefixes)]


def _is_covered(prefix: str, prefixes: list[str]) -> bool:
    return any(prefix.startswith(other) for other in prefixes if other != prefix)


def _from_name(name: str, label: str) -> str | None:
    """The longest start of the name, in whole words, that also starts the label."""
    if label == name:
        return name
    for end in reversed([separator.start() for separator in _SEPARATOR.finditer(name + "-", 1)]):
        if label.startswith(name[:end]) and _SEPARATOR.match(label, end):
            return label[: end + 1]
    return None


def _takers(prefixes: Mapping[str, list[str]], labels: Mapping[str, list[str]]) -> set[str]:
    """The schemas that another's label would pick."""
    takers = set()
    for owner, own in labels.items():
        for label in own:
            takers |= _picked_by(label, prefixes) - {owner}
    return takers


def _picked_by(label: str, prefixes: Mapping[str, list[str]]) -> set[str]:
    """The schemas with the longest prefix that starts `label`."""
    by_length: dict[int, set[str]] = {}
    for name, own in prefixes.items():
        for prefix in filter(label.startswith, own):
            by_length.setdefault(len(prefix), set()).add(name)
    return by_length[max(by_length)] if by_length else set()
