"""What a reader may rely on in a schema: which fields are there, and of which types."""

from returnkit.diff.tags import describing, required_by, tag_of
from returnkit.diff.terms import ANYTHING, NAMING, UNIONS, Term, all_of, with_field
from returnkit.schema.keywords import type_of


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
            bans_a_type = keyword == "not" and value.keywords.keys() == {"type"}
            if keyword in ("type", "required", "if") or bans_a_type:
                loose.keywords[keyword] = value
            elif keyword in ("then", "else", "items", "additionalProperties"):
                loose.keywords[keyword] = self.loosen(value)
            elif keyword in NAMING:
                loose.keywords[keyword] = {name: self.loosen(inner) for name, inner in value.items()}
            elif keyword == "prefixItems":
                loose.keywords[keyword] = list(map(self.loosen, value))
            elif keyword == "allOf":
                also += map(self.loosen, value)
            elif keyword == "enum" and value:
                also.append(Term({"type": sorted(set(map(type_of, value)))}, term.origin))
            elif keyword in UNIONS:
                also.append(self._union(value, term))
        if also:
            loose.keywords["allOf"] = also
        return loose

    def _union(self, branches: list[Term], holder: Term) -> Term:
        """Among tagged branches, a new one must keep what all had, and an old one what it had."""
        branches = [branch for branch in branches if "false" not in branch.keywords] or branches
        if (tag := tag_of(branches)) is None:
            return Term({"anyOf": list(map(self.loosen, branches))}, holder.origin)
        conditionals = []
        for branch in branches:
            is_this_branch = with_field(tag, all_of(*describing(branch, tag)))
            conditionals.append(Term({"if": is_this_branch, "then": self.loosen(branch)}, branch.origin))
        return all_of(self._common_to(branches, holder), *conditionals)

    def _common_to(self, branches: list[Term], holder: Term) -> Term:
        demands = list(map(required_by, branches))
        required = [name for name in demands[0] if all(name in names for names in demands)]
        fields = {}
        for name in required:
            forms = [all_of(ANYTHING, *map(self.loosen, describing(branch, name))) for branch in branches]
            fields[name] = Term({"anyOf": forms}, holder.origin)
        common = Term({"required": required, "properties": fields}, holder.origin)
        if all(map(_is_object, branches)):
            common.keywords["type"] = "object"
        return common


def _is_object(term: Term) -> bool:
    return any(part.get("type") == "object" for part in term.applied())
