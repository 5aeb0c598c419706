"""Conditional and other cross-field rules of a bundle, in plain words."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from returnkit.export.words import all_of, demand, later_items, member, other_members
from returnkit.schema.node import Node
from returnkit.schema.schema import Schema
from returnkit.text import count, printable, series
from returnkit.wording.old import as_fact, children, constraints

_MOST_SUBSCHEMAS = 2000
_DEEPEST = 40


@dataclass(frozen=True, slots=True)
class Place:
    """A value that is being spoken of."""

    name: str
    known: tuple[Node, ...] = ()
    """The subschemas that always apply to it. What they say goes without saying."""
    is_demand: bool = True
    """Whether to say "must be" rather than "is"."""
    trail: tuple[tuple[Node, str], ...] = ()
    """The subschemas that are being told, each with its subject, so that a recursive one is told once."""

    @property
    def subject(self) -> str:
        return self.name or "the document"

    def says(self, asked: str) -> str:
        return f"{self.subject} must {asked}" if self.is_demand else f"{self.subject} {as_fact(asked)}"

    def telling(self, node: Node) -> "Place":
        return replace(self, trail=(*self.trail, (node, self.subject)))

    def as_condition(self) -> "Place":
        return replace(self, is_demand=False)

    def inside(self, name: str, known: tuple[Node, ...] = ()) -> "Place":
        return replace(self, name=name, known=known)


class RuleWriter:
    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self._budget = 0

    def rules(self, node: Node, place: Place, *, unions: bool, is_certain: bool) -> list[str]:
        """One sentence for each rule of `node` that a list of fields cannot show.

        `is_certain` says that every valid document has a value at `place`.
        """
        self._budget, place = _MOST_SUBSCHEMAS, place.telling(node)
        clauses = [*self._logic(node, place), *(self._unions(node, place) if unions else ())]
        if not is_certain:
            return [f"Wherever {place.subject} is present: {text}." for text in clauses]
        return list(map(_as_sentence, clauses))

    def _clauses(self, start: Node, place: Place) -> list[str]:
        """All that a subschema says. Empty if it accepts whatever may be at `place`."""
        self._budget -= 1
        if self._budget < 0 or len(place.trail) > _DEEPEST:
            return [place.says("match further rules, too many to list")]
        outer, clauses = place, []
        for node in self.schema.always_applied(start):
            if node.value is False:
                return [place.says("be absent")]
            place = outer.telling(node)
            # A bundle has a second copy of a subschema that is both used in place and referred to.
            like = [name for told, name in outer.trail if told.value == node.value]
            if like and like[0] != place.subject:
                clauses.append(place.says(f"be shaped like {like[0]}"))
            elif node not in place.known:
                clauses += [*self._assertions(node, place), *self._fields(node, place)]
                clauses += [*self._other_members(node, place), *self._unions(node, place)]
                clauses += map(_set_apart, self._logic(node, place))
        return list(dict.fromkeys(clauses))

    def _assertions(self, node: Node, place: Place) -> Iterator[str]:
        for keyword, value in node.keywords.items():
            asked = demand(keyword, value)
            known = [demand(keyword, other) for other in constraints(place.known, keyword)]
            if asked and asked not in known:
                yield place.says(asked)

    def _fields(self, node: Node, place: Place) -> Iterator[str]:
        required, declared = node.keywords.get("required", ()), node.under("properties")
        always = {name for names in constraints(place.known, "required") for name in names}
        known = self.schema.fields(*place.known)
        for name in dict.fromkeys([*required, *declared]):
            inner = place.inside(member(place.name, name), tuple(known.get(name, ())))
            clauses = self._clauses(declared[name], inner) if name in declared else []
            if name in always or (name not in required and clauses == [inner.says("be absent")]):
                yield from clauses
            elif name in required:
                yield from _with_presence(inner, clauses)
            elif clauses:
                yield f"({series(clauses)}, or {inner.name} is absent)"

    def _other_members(self, node: Node, place: Place) -> Iterator[str]:
        for index, child in node.under("prefixItems").items():
            yield from self._clauses(child, place.inside(member(place.name, index)))
        for pattern, child in node.under("patternProperties").items():
            yield from self._clauses(child, place.inside(other_members(place.name, pattern)))
        if "items" in node.keywords:
            is_tuple = bool(constraints(place.known, "prefixItems"))
            known = [] if is_tuple else self.schema.always_applied(*children(place.known, "items"))
            item = place.inside(later_items(place.name, len(node.under("prefixItems"))), tuple(known))
            if clauses := self._clauses(node.child("items"), item):
                yield f"for each item of {place.subject}, {all_of(clauses)}"
        if node.keywords.get("additionalProperties") is False:
            names = [member("", name) for name in node.under("properties")]
            names += (other_members("", pattern) for pattern in node.under("patternProperties"))
            yield place.says(f"have no fields besides {series(names)}" if names else "have no fields")
        elif "additionalProperties" in node.keywords:
            other = place.inside(other_members(place.name))
            yield from self._clauses(node.child("additionalProperties"), other)

    def _unions(self, node: Node, place: Place) -> Iterator[str]:
        condition = place.as_condition()
        for keyword, how_many in (("anyOf", "at least"), ("oneOf", "exactly")):
            branches = [self._clauses(branch, condition) for branch in node.under(keyword).values()]
            if branches and (all(branches) or keyword == "oneOf"):
                options = "; ".join(series(clauses) if clauses else "anything" for clauses in branches)
                yield f"{how_many} one of these {'must hold' if place.is_demand else 'holds'}: [{options}]"

    def _logic(self, node: Node, place: Place) -> Iterator[str]:
        keywords = node.keywords
        if "if" in keywords:
            yield from self._conditional(node, place)
        if "not" in keywords:
            test = self._clauses(node.child("not"), place.as_condition())
            opening = "it must not be that" if place.is_demand else "it is not so that"
            yield f"{opening} {all_of(test)}" if test else place.says("be absent")
        yield from self._dependencies(node, place)
        if "contains" in keywords:
            yield from self._contains(node, place)
        if "propertyNames" in keywords:
            names = place.inside(f"each field name in {place.subject}")
            yield from self._clauses(node.child("propertyNames"), names)
        yield from self._unevaluated(node, place)
        if "$ref" in keywords and self.schema.target(node) is None:
            yield place.says(f"be a JSON Schema ({printable(keywords['$ref'])})")

    def _conditional(self, node: Node, place: Place) -> Iterator[str]:
        test = self._clauses(node.child("if"), place.as_condition())
        for keyword, sentence in (("then", "if {}, then {}"), ("else", "unless {}, {}")):
            clauses = self._clauses(node.child(keyword), place) if keyword in node.keywords else []
            if clauses and test:
                yield sentence.format(series(test), _in_turn(clauses))
            elif keyword == "then":  # a test that says nothing always holds
                yield from clauses

    def _dependencies(self, node: Node, place: Place) -> Iterator[str]:
        for keyword in ("dependentRequired", "dependentSchemas", "dependencies"):
            for name, needs in node.keywords.get(keyword, {}).items():
                if isinstance(needs, list):
                    clauses = [place.inside(member(place.name, need)).says("be present") for need in needs]
                else:
                    clauses = self._clauses(node.child(keyword, name), place)
                if clauses:
                    yield f"if {member(place.name, name)} is present, then {_in_turn(clauses)}"

    def _unevaluated(self, node: Node, place: Place) -> Iterator[str]:
        for keyword, noun in (("unevaluatedProperties", "field"), ("unevaluatedItems", "item")):
            if node.keywords.get(keyword) is False:
                yield place.says(f"have no {noun}s besides those described for its case")
            elif keyword in node.keywords:
                other = place.inside(f"each other {noun} of {place.subject}")
                yield from self._clauses(node.child(keyword), other)

    def _contains(self, node: Node, place: Place) -> Iterator[str]:
        least, most = node.keywords.get("minContains", 1), node.keywords.get("maxContains")
        bounds = [f"at least {count(least, 'item')}"] if least else []
        bounds += [] if most is None else [f"at most {count(most, 'item')}"]
        test = self._clauses(node.child("contains"), place.inside(f"{place.name}[]").as_condition())
        if bounds:
            yield place.says(f"have {series(bounds)}" + (f" where {all_of(test)}" if test else ""))


def _with_presence(field: Place, clauses: list[str]) -> list[str]:
    """The clauses about a required field, with its presence among them."""
    if field.is_demand:
        opening = f"{field.name} must "
        asked = [text.removeprefix(opening) for text in clauses if text.startswith(opening)]
        others = [text for text in clauses if not text.startswith(opening)]
        return [field.says(series(["be present", *asked])), *others]
    about_it = (text for text in clauses if text.startswith((f"{field.name} ", f"{field.name}.")))
    goes_without_saying = any(not text.endswith(" is absent") for text in about_it)
    return clauses if goes_without_saying else [field.says("be present"), *clauses]


def _as_sentence(text: str) -> str:
    """A field's name keeps its case, even at the start."""
    if text.startswith(("if ", "unless ", "at least ", "exactly ", "it ", "the ", "each ")):
        text = text[0].upper() + text[1:]
    return f"{text}."


def _set_apart(text: str) -> str:
    """Among other clauses, a conditional needs brackets to show where it ends."""
    return f"({text})" if text.startswith(("if ", "unless ")) else text


def _in_turn(clauses: list[str]) -> str:
    """Join clauses, which may have an "and" of their own."""
    return "; and ".join(clauses) if any(" and " in text for text in clauses) else series(clauses)
