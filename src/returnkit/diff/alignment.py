"""Lines up two versions: finds which subschemas of each describe the same value, and the routes to that value.

Each pair is made once, however many places lead to it, so the work grows with the size of the schemas.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice, zip_longest
from typing import Any

from returnkit.diff.evidence import NEW, OLD, SIDES
from returnkit.diff.forms import FormMatching, forms_of, listed_values
from returnkit.diff.pairs import (
    ANY_KEY,
    Condition,
    ConditionalCase,
    ConditionTest,
    Link,
    Pair,
    PairRoute,
    TaggedForm,
    UnionPair,
    UntaggedForm,
)
from returnkit.diff.prover import Prover
from returnkit.diff.terms import ANYTHING, KINDS, NOTHING, Kind, Term, negation
from returnkit.diff.translation import TermTranslator
from returnkit.schema.keywords import DEPENDENCIES, UNIONS
from returnkit.schema.node import Node
from returnkit.schema.view import Union, View
from returnkit.values import ABSENT
from returnkit.wording.paths import ANY_FIELD, ANY_ITEM

_CONDITIONALS = ("if", "then", "else", *DEPENDENCIES)
_DECLARING = (*UNIONS, *_CONDITIONALS)
_BASE_PAIRS = 1000
_PAIRS_PER_SUBSCHEMA = 10
_MOST_ROUTES = 5
_MOST_PATTERN_PAIRS = 25
_MOST_SIMPLE_FIELDS = 3


class Alignment:
    """All the pairs of two versions. `roots` has the two views of the document, under None, or of each definition."""

    def __init__(
        self, translator: TermTranslator, prover: Prover, roots: dict[str | None, tuple[View, View]]
    ) -> None:
        self.translator, self.prover, self.terms = translator, prover, translator.terms
        self.pairs: list[Pair] = []
        self._known: dict[tuple[frozenset[Node], frozenset[Node], tuple[Kind, ...]], Pair] = {}
        self._declared: dict[View, dict[str, None]] = {}
        self._beside: dict[View, View] = {}
        self.roots: list[Pair] = []
        # A definition that only refers to another shares its pair, which is named after that other.
        for name, views in sorted(roots.items(), key=lambda root: _only_refers(root[1][NEW].starts[0])):
            if not (pair := self._pair(views, KINDS, ((), ()))).is_root:
                pair.is_root, pair.definition = True, name
                self.roots.append(pair)
        # Recursion under overlapping subschemas can make a pair of every subset of them.
        most = _BASE_PAIRS + _PAIRS_PER_SUBSCHEMA * sum(len(view.schema.nodes) for view in roots[None])
        for pair in islice(self.pairs, most):  # the list grows while it is read
            self._expand(pair)
        self.is_complete = len(self.pairs) <= most
        self._find_routes()

    def declared(self, view: View) -> dict[str, None]:
        """The names in `properties` and `required`, and those that conditions look at. A forbidden field has none."""
        if view not in self._declared:
            tests = view.schema.view(*view.children("if")).with_branches(UNIONS)
            names = [
                name
                for node in (*view.nodes, *tests.nodes)
                for name, child in node.rule_children("properties").items()
                if self.translator.view(view.schema.view(child)) is not NOTHING
            ]
            names += (*view.required, *tests.required)
            for conditional in view.conditionals:
                names += (
                    (conditional.test, *conditional.requires) if isinstance(conditional.test, str) else ()
                )
            self._declared[view] = dict.fromkeys(names)
        return self._declared[view]

    def declared_within(self, view: View) -> dict[str, None]:
        """Like `declared`, but with the names from every branch and conditional too."""
        return self.declared(view.with_branches(_DECLARING))

    def declares(self, pair: Pair, side: int, name: str) -> bool:
        """Whether anything that may apply to the value declares the field."""
        if name in self.declared_within(pair.views[side]):
            return True
        return any(name in self.declared(view) for view in pair.around[side])

    def field_view(self, view: View, name: str) -> View:
        """What applies to a field, with `unevaluatedProperties` if nothing else does."""
        member = view.member(name)
        is_left = not member.nodes and name not in self.declared_within(view)
        return view.schema.view(*view.children("unevaluatedProperties")) if is_left else member

    def _pair(self, views: Sequence[View], kinds: Sequence[Kind], around: Sequence[Iterable[View]]) -> Pair:
        old, new = views
        key = _defining_nodes(old), _defining_nodes(new), tuple(kinds)
        if key not in self._known:
            terms = self.translator.view(old), self.translator.view(new)
            others = tuple(tuple(dict.fromkeys(view for view in own if view.nodes)) for own in around)
            self._known[key] = Pair((old, new), terms, kinds, others)
            self.pairs.append(self._known[key])
        return self._known[key]

    def _expand(self, pair: Pair) -> None:
        """Link a pair to the pairs for its forms, conditionals, fields and items, creating those that are new."""
        self._sort_kinds(pair)
        if not pair.open_kinds:
            return
        self._link_unions(pair)
        if pair.is_wrapper:
            return
        self._link_cases(pair)
        if "object" in pair.open_kinds:
            self._link_fields(pair)
            self._link_other_fields(pair)
        if "array" in pair.open_kinds:
            self._link_items(pair)

    def _sort_kinds(self, pair: Pair) -> None:
        """Fill in the pair's `open_kinds` and `limited`."""
        terms = self.terms
        kinds = [
            kind for kind in pair.kinds if all(terms.within(own, kind) is not NOTHING for own in pair.terms)
        ]
        for side in SIDES:
            if values := listed_values(pair.views[side]):
                unlisted = terms.all_of(pair.terms[side], negation(terms.among(values)))
                pair.limited[side].extend(
                    kind
                    for kind in kinds
                    if self.prover.is_empty(terms.all_of(unlisted, terms.of_kinds(kind)))
                )
        pair.open_kinds = [kind for kind in kinds if not any(kind in own for own in pair.limited)]
        always_listed = {"boolean", "null", *(set(pair.limited[OLD]) & set(pair.limited[NEW]))}
        for own in pair.limited:
            own[:] = [kind for kind in own if kind not in always_listed]

    def _link_member(
        self,
        pair: Pair,
        step: str | int,
        views: Sequence[View],
        enclose: Callable[[Term], Term],
        only: Any = None,
    ) -> None:
        if any(view.nodes for view in views):
            probe = (only or 0) if step == ANY_ITEM else step
            around = [
                [view.member(probe).with_branches(_DECLARING) for view in (*own, self._branches_of(whole))]
                for own, whole in zip(pair.around, pair.views, strict=True)
            ]
            target = self._pair(views, ("string",) if step == ANY_KEY else KINDS, around)
            pair.links.append(Link(pair, target, lambda inner, _: enclose(inner), step, only=only))

    def _branches_of(self, view: View) -> View:
        """What applies to the value only in some branches or under some conditions."""
        if view not in self._beside:
            always = set(view.nodes)
            sometimes = (node for node in view.with_branches(_DECLARING).nodes if node not in always)
            self._beside[view] = view.schema.view(*sometimes)
        return self._beside[view]

    def _link_fields(self, pair: Pair) -> None:
        names = {name: None for view in pair.views for name in (*view.fields, *self.declared(view))}
        if len({self.translator.view(view.member(ANY_FIELD)) for view in pair.views}) > 1:
            # A rule on undeclared fields also applies to those that only a branch declares.
            names |= {name: None for view in pair.views for name in self.declared_within(view)}
        for name in names:
            members = [self.field_view(view, name) for view in pair.views]
            is_declared = [self.declares(pair, side, name) for side in SIDES]
            if is_declared[OLD] != is_declared[NEW]:
                side = NEW if is_declared[NEW] else OLD
                if name in self.declared(pair.views[side]):
                    pair.own_fields[side].append(name)
                if side == OLD:
                    continue
                # In a dictionary every key was in use already, so declaring one of them tightens it.
                if self.translator.view(members[OLD]) in (ANYTHING, NOTHING):
                    pair.new_names.append(name)
                    continue
            self._link_member(pair, name, members, self._with_member(name))

    def _with_member(self, step: str | int) -> Callable[[Term], Term]:
        return lambda inner: self.terms.with_member(step, inner)

    def _link_other_fields(self, pair: Pair) -> None:
        """Link the rules on each pattern of keys, on the keys that are left, and on the keys themselves."""
        terms, translator = self.terms, self.translator
        old, new = map(_by_pattern, pair.views)
        rests = [
            view.schema.view(
                *(view.children("additionalProperties") or view.children("unevaluatedProperties"))
            )
            for view in pair.views
        ]
        if old or new or any(rest.nodes for rest in rests):
            names = [name for view in pair.views for name in (*view.fields, *self.declared_within(view))]
            gone, came = [key for key in old if key not in new], [key for key in new if key not in old]

            def link(views: Sequence[View], matched: list[str], unmatched: list[str]) -> None:
                keys = terms.all_of(
                    *map(translator.pattern, matched), translator.keys_besides(names, unmatched)
                )
                self._link_member(
                    pair,
                    ANY_FIELD,
                    views,
                    lambda inner: negation(terms.fields(keys, negation(inner))),
                    next(iter(matched), None),
                )

            link(rests, [], [*old, *new])
            for key in old:
                link((old[key], new.get(key, rests[NEW])), [key], [] if key in new else came)
            for key in came:
                link((rests[OLD], new[key]), [key], gone)
                for other in gone if len(gone) * len(came) <= _MOST_PATTERN_PAIRS else ():
                    link((old[other], new[key]), [key, other], [])
        naming = [view.key_view for view in pair.views]
        self._link_member(pair, ANY_KEY, naming, lambda inner: negation(terms.fields(inner, NOTHING)))

    def _link_items(self, pair: Pair) -> None:
        prefix = max(view.prefix_length for view in pair.views)

        def items_at(index: int) -> list[View]:
            return [
                view.member(index)
                if view.member(index).nodes
                else view.schema.view(*view.children("unevaluatedItems"))
                for view in pair.views
            ]

        for index in range(prefix):
            self._link_member(pair, index, items_at(index), self._with_member(index))
        self._link_member(
            pair,
            ANY_ITEM,
            items_at(prefix),
            lambda inner: negation(self.terms.items(prefix, negation(inner))),
            prefix,
        )

    def _link_unions(self, pair: Pair) -> None:
        unions = [view.unions for view in pair.views]
        for side in SIDES:
            if (
                pair.views[side].is_only_a_union
                and not unions[1 - side]
                and pair.terms[1 - side] is not ANYTHING
            ):
                pair.is_wrapper = True
        old, new = ({self._union_term(union): union for union in own} for own in unions)
        matched: list[tuple[Union | None, Union | None]] = [(old[key], new[key]) for key in old if key in new]
        matched += zip_longest(
            (old[key] for key in old if key not in new), (new[key] for key in new if key not in old)
        )
        for both in matched:
            forms = [
                forms_of(union) if union else [view] * pair.is_wrapper
                for union, view in zip(both, pair.views, strict=True)
            ]
            choice = UnionPair(both, FormMatching(self.translator, forms[OLD], forms[NEW], pair.open_kinds))
            pair.choices.append(choice)
            self._link_forms(pair, choice)

    def _union_term(self, union: Union) -> Term:
        """The term for at least one of the union's branches holding."""
        return self.terms.any_of(*map(self.translator.view, union.branches))

    def outside(self, choice: UnionPair, pair: Pair, side: int) -> Term:
        """The term for a value that matches none of the forms on `side`."""
        union = choice.unions[side]
        return negation(self._union_term(union) if union else pair.terms[side])

    def _link_forms(self, pair: Pair, choice: UnionPair) -> None:
        matching = choice.matching
        around = [
            (*own, view.with_branches(_CONDITIONALS)) if union or not pair.is_wrapper else own
            for own, view, union in zip(pair.around, pair.views, choice.unions, strict=True)
        ]
        # Under unevaluatedProperties a value can take one of the forms and still be rejected for its fields.
        guards = [
            ANYTHING
            if pair.views[1 - side].all("unevaluatedProperties")
            else self.outside(choice, pair, 1 - side)
            for side in SIDES
        ]
        for views in matching.pairs:
            kinds = [kind for kind in matching.kinds[views[OLD]] if kind in matching.kinds[views[NEW]]]
            tags = [value for value in map(matching.tag_value, views) if value is not ABSENT]
            condition: Condition | None = None
            own_guards = guards
            if matching.tag and tags:
                condition = TaggedForm(matching.tag, tags[0])
                if matching.is_split:
                    has_tag = self.terms.with_tag(matching.tag, tags[0])
                    own_guards = [self.terms.all_of(guard, has_tag) for guard in guards]
            else:
                forms = (
                    UntaggedForm(views[side], matching.alike(views[side], side), matching.key)
                    for side in (NEW, OLD)
                )
                condition = next((form for form in forms if len(form.forms) > 1), None)
            target = self._link_same(pair, views, kinds, around, own_guards, condition)
            if isinstance(condition, UntaggedForm) or pair.is_wrapper:
                target.rivals = pair.views
        for side in SIDES:
            for form in matching.forms[side]:
                if not matching.is_paired(form):
                    self._note_unpaired(pair, choice, side, form, around)

    def _note_unpaired(
        self, pair: Pair, choice: UnionPair, side: int, form: View, around: Sequence[Iterable[View]]
    ) -> None:
        """Record the new fields of a form that has no counterpart.

        If the other version has no union at all, a tagged form is compared like an `if` on its tag.
        """
        tag, value = choice.matching.tag, choice.matching.tag_value(form)
        if side == NEW and self.translator.view(pair.views[OLD].member(ANY_FIELD)) in (ANYTHING, NOTHING):
            pair.new_names += (
                name for name in self.declared_within(form) if not self.declares(pair, OLD, name)
            )
        if (
            tag
            and value is not ABSENT
            and not choice.matching.forms[1 - side]
            and not choice.unions[1 - side]
        ):
            views = [form if own == side else pair.views[own].schema.view() for own in SIDES]
            guard = self.terms.all_of(self.terms.with_tag(tag, value), self.outside(choice, pair, side))
            self._link_same(pair, views, ("object",), around, (guard, guard), TaggedForm(tag, value))

    def _link_same(
        self,
        pair: Pair,
        views: Sequence[View],
        kinds: Sequence[Kind],
        around: Sequence[Iterable[View]],
        guards: Sequence[Term],
        condition: Condition | None,
    ) -> Pair:
        """Link to a pair for the same value. `guards` has, for each side, what a witness must meet to take the link."""

        def enclose(inner: Term, side: int) -> Term:
            return self.terms.all_of(inner, guards[side])

        target = self._pair(views, kinds, around)
        pair.links.append(Link(pair, target, enclose, condition=condition))
        return target

    def _link_cases(self, pair: Pair) -> None:
        old, new = (self._cases(view) for view in pair.views)
        pair.cases = [(old.pop(term), new.pop(term)) for term in list(old) if term in new]
        # If the condition of a large outcome was edited, still pair the outcomes: first by rules, then by position.
        for key in (
            lambda case: self.translator.view(case.outcome),
            lambda case: case.outcome.starts[0].steps,
        ):
            waiting = {key(case): case for case in old.values() if _is_large(case.outcome)}
            for case in [case for case in new.values() if _is_large(case.outcome)]:
                if before := waiting.pop(key(case), None):
                    pair.cases.append((old.pop(before.term), new.pop(case.term)))
        pair.cases += [*((case, None) for case in old.values()), *((None, case) for case in new.values())]
        around = [
            (*own, view.with_branches(_DECLARING)) for own, view in zip(pair.around, pair.views, strict=True)
        ]
        for both in pair.cases:
            views = [
                case.outcome if case else view.schema.view()
                for case, view in zip(both, pair.views, strict=True)
            ]
            guard = self.terms.all_of(*(case.term for case in both if case))
            if any(view.nodes for view in views):
                test = next(case.test for case in reversed(both) if case)
                self._link_same(pair, views, pair.open_kinds, around, (guard, guard), test)

    def _cases(self, view: View) -> dict[Term, ConditionalCase]:
        """The view's conditionals by their conditions, each `else` as a case of its own."""
        cases: dict[Term, ConditionalCase] = {}
        for conditional in view.conditionals:
            test, met = conditional.test, self.translator.condition(conditional)
            subject = test if isinstance(test, str) else view.schema.view(test)
            for is_met, node in ((True, conditional.then), (False, conditional.otherwise)):
                if node or (is_met and conditional.requires):
                    term = met if is_met else negation(met)
                    case = cases.get(
                        term,
                        ConditionalCase(
                            ConditionTest(subject, is_met, view.required), term, view.schema.view(), ()
                        ),
                    )
                    outcome = case.outcome.plus(node) if node else case.outcome
                    cases[term] = case._replace(
                        outcome=outcome, requires=case.requires + conditional.requires
                    )
        return cases

    def _find_routes(self) -> None:
        """Fill in each pair's `routes` and `has_more_routes`, breadth first."""
        pending = [(root, PairRoute(root)) for root in self.roots]
        for pair, route in pending:
            if len(pair.routes) == _MOST_ROUTES:
                pair.has_more_routes = True
                continue
            pair.routes.append(route)
            passed = {pair, *(link.source for link in route.links)}
            for link in pair.links:
                if link.target not in passed and not link.target.is_root:
                    pending.append((link.target, PairRoute(route.root, (*route.links, link))))
        crowded = [pair for pair in self.pairs if pair.has_more_routes]
        for pair in crowded:
            for link in pair.links:
                if not (link.target.has_more_routes or link.target.is_root):
                    link.target.has_more_routes = True
                    crowded.append(link.target)


def _defining_nodes(view: View) -> frozenset[Node]:
    """The view's nodes, less those that only refer to another, so that every use of a definition is one pair."""
    return frozenset(node for node in view.nodes if not _only_refers(node))


def _only_refers(node: Node) -> bool:
    others = node.rules.keys() - {"$ref", "allOf", "title", "description", "$comment", "examples"}
    return not others and bool(node.rules.keys() & {"$ref", "allOf"})


def _by_pattern(view: View) -> dict[str, View]:
    nodes: dict[str, list[Node]] = {}
    for node in view.nodes:
        for pattern, child in node.rule_children("patternProperties").items():
            nodes.setdefault(pattern, []).append(child)
    return {pattern: view.schema.view(*own) for pattern, own in nodes.items()}


def _is_large(outcome: View) -> bool:
    inner = (outcome, *outcome.fields.values())
    is_nested = any(
        view.unions or view.conditionals or (view is not outcome and view.fields) for view in inner
    )
    return is_nested or len(outcome.fields) > _MOST_SIMPLE_FIELDS
