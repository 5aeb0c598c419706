"""Decides whether a change is major, with one term for writers and one for readers.

A change that narrows is major if it has a witness `without_new_fields`. One that widens is major if it has a witness
that fails the old version's `guarantees`. `docs/versions.md` has the policy in words.
"""

from collections.abc import Iterator
from functools import partial

from returnkit.diff.alignment import Alignment
from returnkit.diff.evidence import OLD
from returnkit.diff.forms import forms_of, tag_of
from returnkit.diff.pairs import Pair
from returnkit.diff.terms import ANYTHING, NOTHING, Term, kind_of, negation
from returnkit.schema.node import Node
from returnkit.schema.view import Union, View


class Policy:
    def __init__(self, alignment: Alignment) -> None:
        self._translator, self._terms = alignment.translator, alignment.terms
        sources: dict[Pair, list[Pair]] = {}
        for link in (link for pair in alignment.pairs for link in pair.links):
            sources.setdefault(link.target, []).append(link.source)
        pending = [pair for pair in alignment.pairs if pair.new_names]
        self._above_new_fields = set(pending)
        for pair in pending:
            found = [
                source
                for source in dict.fromkeys(sources.get(pair, ()))
                if source not in self._above_new_fields
            ]
            self._above_new_fields.update(found)
            pending += found

    def without_new_fields(self, pair: Pair) -> Term:
        """The term for a value with no field, at any depth, that only the new version declares.

        Writers who keep to the old declarations send only such values.
        """
        if pair not in self._above_new_fields:
            return ANYTHING
        return self._terms.named(("writers", pair), partial(self._without_new_fields, pair))

    def _without_new_fields(self, pair: Pair) -> Term:
        terms = self._terms
        parts = [terms.member(name, NOTHING) for name in pair.new_names]
        for link in pair.links:
            if (inner := self.without_new_fields(link.target)) is not ANYTHING:
                applies = link.target.terms[OLD] if link.step is None else ANYTHING
                parts.append(negation(link.enclose(terms.all_of(applies, negation(inner)), OLD)))
        return terms.all_of(*parts)

    def guarantees(self, view: View) -> Term:
        """The term for what a reader may rely on: which fields are present, and their types.

        Bounds, listed values and the absence of other fields are not guarantees.
        """
        if not view.nodes:
            return ANYTHING

        def build() -> Term:
            # A valid value always meets the guarantees. Stating that saves a proof for each unchanged part.
            return self._terms.any_of(
                self._translator.view(view), self._terms.all_of(*self._guarantees(view))
            )

        return self._terms.named(("readers", view), build)

    def _guarantees(self, view: View) -> Iterator[Term]:
        terms = self._terms
        if view.values:
            yield terms.of_kinds(*map(kind_of, view.values))
        for node in view.nodes:
            keywords = ["type", "required", "dependentRequired"]
            if (banned := node.rule_child("not")) and banned.rules.keys() == {"type"}:
                keywords.append("not")
            yield from (self._translator.rule(view, node, keyword) for keyword in keywords)
            yield from self._of_members(view, node)
        for conditional in view.conditionals:
            met = self._translator.condition(conditional)
            yield terms.implies(met, self._of(view, conditional.then))
            yield terms.implies(negation(met), self._of(view, conditional.otherwise))
        yield from map(self.of_union, view.unions)

    def _of(self, outer: View, node: Node | None) -> Term:
        return self.guarantees(outer.schema.view(node)) if node else ANYTHING

    def _of_members(self, view: View, node: Node) -> Iterator[Term]:
        terms, translator = self._terms, self._translator
        named, patterned, prefix = map(node.rule_children, ("properties", "patternProperties", "prefixItems"))
        yield from (terms.member(step, self._of(view, child)) for step, child in (named | prefix).items())
        yield from (
            terms.fields(translator.pattern(key), self._of(view, child)) for key, child in patterned.items()
        )
        if (rest := node.rule_child("additionalProperties")) and rest.rules:
            yield terms.fields(translator.keys_besides(named, patterned), self._of(view, rest))
        yield terms.items(len(prefix), self._of(view, node.rule_child("items")))

    def of_union(self, union: Union) -> Term:
        """The guarantees of a union.

        If it has a tag, an object with a known tag must keep that form's guarantees, and every object must have the
        fields that all forms require.
        """
        terms = self._terms
        forms = [form for form in forms_of(union) if self._translator.view(form) is not NOTHING]
        if not forms:
            return ANYTHING
        if (tag := tag_of(forms)) is None:
            return terms.any_of(*map(self.guarantees, forms))
        objects = [form for form in forms if "object" in form.types]
        parts = [
            terms.implies(terms.with_tag(tag, form.constants[tag]), self.guarantees(form)) for form in objects
        ]
        for name in required_by_all(objects):
            parts.append(
                terms.with_member(name, terms.any_of(*(self.guarantees(own.member(name)) for own in objects)))
            )
        others = terms.all_of(negation(terms.of_kinds("object")), terms.any_of(*map(self.guarantees, forms)))
        return terms.any_of(
            *map(self._translator.view, forms), terms.all_of(terms.of_kinds("object"), *parts), others
        )


def required_by_all(forms: list[View]) -> list[str]:
    return (
        [name for name in forms[0].required if all(name in form.required for form in forms)] if forms else []
    )
