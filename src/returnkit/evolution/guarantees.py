"""What a reader may rely on in a schema: which fields are there, and of which types."""

from typing import Any

from returnkit.evolution.terms import ANYTHING, Term, all_of
from returnkit.reasoning.edits import identity

_TYPE_NAMES = {
    type(None): "null",
    bool: "boolean",
    int: "integer",
    str: "string",
    list: "array",
    dict: "object",
}


def guarantees(term: Term) -> Term:
    """A looser term, which keeps presence and types and drops bounds, patterns, values and closedness."""
    return _Loosener().loosen(term)


def type_of(value: Any) -> str:
    return _TYPE_NAMES.get(type(value)) or ("integer" if value == int(value) else "number")


class _Loosener:
    def __init__(self) -> None:
        self._done: dict[Term, Term] = {}

    def loosen(self, term: Term) -> Term:
        if term in self._done:
            return self._done[term]
        loose = self._done[term] = Term({}, term.origin)
        also: list[Term] = []
        for keyword, value in term.keywords.items():
            if keyword in ("type", "required", "if") or (
                keyword == "not" and value.keywords.keys() == {"type"}
            ):
                loose.keywords[keyword] = value
            elif keyword in ("then", "else", "items", "additionalProperties"):
                loose.keywords[keyword] = self.loosen(value)
            elif keyword in ("properties", "patternProperties"):
                loose.keywords[keyword] = {name: self.loosen(inner) for name, inner in value.items()}
            elif keyword == "prefixItems":
                loose.keywords[keyword] = list(map(self.loosen, value))
            elif keyword == "allOf":
                also += map(self.loosen, value)
            elif keyword == "enum" and value:
                also.append(Term({"type": sorted(set(map(type_of, value)))}, term.origin))
            elif keyword in ("anyOf", "oneOf"):
                also.append(self._union(value, term))
        if also:
            loose.keywords["allOf"] = also
        return loose

    def _union(self, branches: list[Term], holder: Term) -> Term:
        """Among tagged branches, a new one must keep what all had, and an old one what it had."""
        branches = [branch for branch in branches if "false" not in branch.keywords] or branches
        tags = [_tags(branch) for branch in branches]
        tag = next(
            (name for name in tags[0] if len({own.get(name) for own in tags} - {None}) == len(tags) > 1), None
        )
        if tag is None:
            return Term({"anyOf": list(map(self.loosen, branches))}, holder.origin)
        required = [name for name in _required(branches[0]) if all(name in _required(b) for b in branches)]
        shared = {
            name: Term(
                {"anyOf": [all_of(ANYTHING, *map(self.loosen, _described(b, name))) for b in branches]},
                holder.origin,
            )
            for name in required
        }
        is_object = all(any(part.get("type") == "object" for part in branch.applied()) for branch in branches)
        common = Term(
            {"required": required, "properties": shared} | ({"type": "object"} if is_object else {}),
            holder.origin,
        )
        tagged = (
            {"type": "object", "required": [tag], "properties": {tag: all_of(*_described(b, tag))}}
            for b in branches
        )
        own = (
            Term({"if": Term(test), "then": self.loosen(b)}, b.origin)
            for test, b in zip(tagged, branches, strict=True)
        )
        return all_of(common, *own)


def _required(branch: Term) -> list[str]:
    return [name for part in branch.applied() for name in part.get("required")]


def _described(branch: Term, name: str) -> list[Term]:
    return [part.get("properties")[name] for part in branch.applied() if name in part.get("properties")]


def _tags(branch: Term) -> dict[str, str]:
    """The required fields that a branch pins to one value."""
    lists = (
        (name, part.get("enum"))
        for name in _required(branch)
        for term in _described(branch, name)
        for part in term.applied()
    )
    return {name: identity(values[0]) for name, values in lists if len(values) == 1}
