"""Short labels for the cases of a value, from which type names and the keys of strict forms are made."""

from collections.abc import Iterator, Sequence

from returnkit.schema.cases import ValueCase
from returnkit.schema.splitter import Splitter
from returnkit.values import Steps

_DEEPEST_LABEL = 2


def case_labels(splitter: Splitter, cases: Sequence[ValueCase]) -> list[str]:
    """Words for what sets each case apart from the others, such as its status. They may repeat."""
    facts = [dict(_facts(splitter, case, (), _DEEPEST_LABEL)) for case in cases]
    places = dict.fromkeys([splitter.schema.paths.status, *(steps for own in facts for steps in own)])
    words: list[list[str]] = [[] for _ in cases]
    for steps in sorted(places, key=lambda steps: steps[-1:] == ("",)):
        groups: dict[tuple[str, ...], list[int]] = {}
        for index, own in enumerate(words):
            groups.setdefault(tuple(own), []).append(index)
        for group in groups.values():
            if len({facts[index].get(steps) for index in group}) > 1:
                for index in group:
                    words[index] += filter(None, [facts[index].get(steps)])
    return [" ".join(own) or _own_name(case, cases) for own, case in zip(words, cases, strict=True)]


def _facts(splitter: Splitter, case: ValueCase, steps: Steps, depth: int) -> Iterator[tuple[Steps, str]]:
    """Yield a path and a label for each required field that has one value, and for each field's presence.

    The path for a field's presence ends in an empty name, so that the caller can try values first.
    """
    for name in case.required if case.type == "object" and case.values is None else ():
        terms = case.field(name)
        inner = splitter.cases(terms) if terms is not None else []
        values = [value for one in inner for value in one.values or (None, None)]
        if len(values) == 1:
            yield (
                (*steps, name),
                values[0] if isinstance(values[0], str) else f"{name} {values[0]}".lower(),
            )
        elif len(inner) == 1 and depth > 1:
            yield from _facts(splitter, inner[0], (*steps, name), depth - 1)
        yield (*steps, name, ""), f"with {name}"


def _own_name(case: ValueCase, cases: Sequence[ValueCase]) -> str:
    """The title of the branch that sets a case apart, or else its type."""
    own = (node for node in case.view.nodes if any(node not in other.view.nodes for other in cases))
    title: str | None = next((node.rules["title"] for node in own if "title" in node.rules), None)
    return title or ("other" if all(other.type == case.type for other in cases) else case.type)
