"""What a reader may rely on in a schema: which fields are there, and of which types."""

from returnkit.evolution.tags import describing, required_by, tag_of
from returnkit.evolution.terms import ANYTHING, Term, all_of, with_field
from returnkit.registry.keywords import type_of


def guarantees(term: Term) -> Term:
    """A looser term, which keeps presence and types and drops bounds, patterns, values and closedness."""
    return _Loosener().loosen(term)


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
        if (tag := tag_of(branches)) is None:
            return Term({"anyOf": list(map(self.loosen, branches))}, holder.origin)
        required = [
            name for name in required_by(branches[0]) if all(name in required_by(b) for b in branches)
        ]
        shared = {
            name: Term(
                {"anyOf": [all_of(ANYTHING, *map(self.loosen, describing(b, name))) for b in branches]},
                holder.origin,
            )
            for name in required
        }
        is_object = all(any(part.get("type") == "object" for part in branch.applied()) for branch in branches)
        common = Term(
            {"required": required, "properties": shared} | ({"type": "object"} if is_object else {}),
            holder.origin,
        )
        own = (
            Term({"if": with_field(tag, all_of(*describing(b, tag))), "then": self.loosen(b)}, b.origin)
            for b in branches
        )
        return all_of(common, *own)
