"""The forms that a value may take under a union, and which form of one version became which of the other."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

from returnkit.diff.evidence import NEW, OLD, SIDES
from returnkit.diff.terms import KINDS, NOTHING, Kind
from returnkit.diff.translation import TermTranslator
from returnkit.schema.keywords import DEFINITIONS, UNIONS
from returnkit.schema.view import Union, View, find_tag
from returnkit.values import ABSENT, Steps, canonical, distinct

_FEWEST_KEYED = 3


def nested_unions(union: Union) -> list[Union]:
    """The union, and at any depth each union that makes up a whole branch of it."""
    found = {(union.holder, union.keyword): union}
    pending = [union]
    for outer in pending:
        for inner in (branch.unions[0] for branch in outer.branches if branch.is_only_a_union):
            if found.setdefault((inner.holder, inner.keyword), inner) is inner:
                pending.append(inner)
    return pending


def forms_of(union: Union) -> list[View]:
    """A union's branches, with each nested union replaced by its own. Unlike `Union.forms`, impossible ones stay."""
    return [branch for own in nested_unions(union) for branch in own.branches if not branch.is_only_a_union]


def listed_values(view: View) -> list[Any]:
    """The values that a view lists, itself or in the forms of its unions."""
    if view.values is not None:
        return view.values
    return distinct(value for union in view.unions for form in forms_of(union) for value in form.values or ())


def tag_of(forms: Sequence[View]) -> Steps | None:
    return find_tag([form.constants for form in forms if "object" in form.types])


def name_of(form: View) -> str | None:
    """The name of the definition that a form refers to, or else its title."""
    for node in form.nodes[:2]:
        if len(node.steps) > 1 and node.steps[-2] in DEFINITIONS:
            return str(node.steps[-1])
    title: str | None = form.first("title")
    return title


def _marks(field: View) -> frozenset[str]:
    """The values, or else the patterns, by which a field can distinguish a form."""
    return frozenset(map(canonical, field.values or field.all("pattern")))


def _key_of(forms: Sequence[View], width: int) -> str | None:
    """The field that has the most different lists of values or patterns, if it has enough for `width` forms."""
    found: dict[str, set[frozenset[str]]] = {}
    for form in forms:
        for name, field in form.fields.items():
            if marks := _marks(field):
                found.setdefault(name, set()).add(marks)
    best = max(found, key=lambda name: len(found[name]), default=None)
    return best if best is not None and len(found[best]) >= max(_FEWEST_KEYED, width * 2 / 3) else None


class FormMatching:
    """Pairs each old form with the new one that it most likely became. Forms that list values are left out."""

    def __init__(
        self, translator: TermTranslator, old: list[View], new: list[View], kinds: Sequence[Kind]
    ) -> None:
        self._translator = translator
        self.kinds: dict[View, list[Kind]] = {}
        """For each form, those of `kinds` that it allows."""
        for form in (*old, *new):
            term = translator.view(form)
            self.kinds[form] = [kind for kind in kinds if translator.terms.within(term, kind) is not NOTHING]
        self.forms = tuple(
            [form for form in own if self.kinds[form] and form.values is None] for own in (old, new)
        )
        self.tag = tag_of(self.forms[OLD]) or tag_of(self.forms[NEW])
        self.key = (
            None if self.tag else _key_of([*self.forms[OLD], *self.forms[NEW]], max(map(len, self.forms)))
        )
        """Without a tag, a field that most forms limit to values or a pattern of their own."""
        self._alike: dict[tuple[frozenset[Kind], int], list[View]] = {}
        self.is_split = False
        """Whether one version's only object is paired with several tagged forms of the other."""
        self.pairs: list[tuple[View, View]] = []
        self._covered: dict[View, set[Kind]] = {form: set() for form in self.kinds}
        self._match_split()
        for key in (self._name_and_term, translator.view, self._marks_or_none, name_of):
            self._match_by(key)
        self._match_similar()
        for kind in KINDS:
            self._match_last_of(kind)

    def tag_value(self, form: View) -> Any:
        return form.constants.get(self.tag, ABSENT) if self.tag else ABSENT

    def frees_the_tag(self, form: View) -> bool:
        """Whether a new form takes any value for a tag that had listed values in every old form."""
        old = [own for own in self.forms[OLD] if "object" in self.kinds[own]]
        if not (self.tag and old and "object" in self.kinds[form]):
            return False
        return all(own.at(self.tag).values for own in old) and not listed_values(form.at(self.tag))

    def uncovered(self, form: View) -> list[Kind]:
        """The kinds of value for which the form has no counterpart."""
        return [kind for kind in self.kinds[form] if kind not in self._covered[form]]

    def is_paired(self, form: View) -> bool:
        return bool(self._covered[form])

    def alike(self, form: View, side: int) -> list[View]:
        """The forms of one version that share a type with this one, itself included."""
        kinds = frozenset(self.kinds[form])
        if (kinds, side) not in self._alike:
            self._alike[kinds, side] = [
                own for own in self.forms[side] if not kinds.isdisjoint(self.kinds[own])
            ]
        return self._alike[kinds, side]

    def _marks_or_none(self, form: View) -> frozenset[str] | None:
        """The values or patterns of the form's tag or key."""
        steps = self.tag or ((self.key,) if self.key else None)
        return (_marks(form.at(steps)) or None) if steps else None

    def _name_and_term(self, form: View) -> Hashable:
        return name_of(form), self._translator.view(form)

    def _unpaired(self, side: int) -> list[View]:
        return [form for form in self.forms[side] if not self._covered[form]]

    def _pair(self, old: View, new: View) -> None:
        shared = set(self.kinds[old]) & set(self.kinds[new])
        before, after = self._marks_or_none(old), self._marks_or_none(new)
        if shared and not (before and after and before.isdisjoint(after)):
            self.pairs.append((old, new))
            self._covered[old] |= shared
            self._covered[new] |= shared

    def _match_split(self) -> None:
        """Pair a version's only object with each of the tagged forms that share out the values of its tag."""
        objects = [[form for form in own if "object" in self.kinds[form]] for own in self.forms]
        for side, (own, others) in enumerate((objects, objects[::-1])):
            values = (self._marks_or_none(own[0]) if self.tag and len(own) == 1 else None) or frozenset()
            tagged = (form for form in others if self.tag_value(form) is not ABSENT)
            parts = {canonical(self.tag_value(form)): form for form in tagged}
            if len(values) > 1 and values <= parts.keys():
                for value, form in parts.items():
                    if value in values:
                        self._pair(*((form, own[0]) if side == NEW else (own[0], form)))
                self.is_split = True

    def _match_by(self, key: Callable[[View], Hashable]) -> None:
        waiting: dict[Hashable, list[View]] = {}
        for old in self._unpaired(OLD):
            waiting.setdefault(key(old), []).append(old)
        waiting.pop(None, None)
        for new in self._unpaired(NEW):
            if candidates := waiting.get(key(new)):
                self._pair(candidates.pop(0), new)

    def _match_similar(self) -> None:
        old, new = ({form: set(self._traits(form)) for form in self._unpaired(side)} for side in SIDES)
        scored = [
            (len(before & after) / len(before | after), one, other)
            for one, before in old.items()
            for other, after in new.items()
            if before & after
        ]
        for _, one, other in sorted(scored, key=lambda entry: -entry[0]):
            if not (self._covered[one] or self._covered[other]):
                self._pair(one, other)

    def _traits(self, form: View) -> Iterator[Hashable]:
        for name, field in form.fields.items():
            yield from (name, (name, self._translator.view(field)))
        yield from (("required", name) for name in form.required)
        yield from (("item", name) for name in form.member(0).with_branches(UNIONS).fields)
        for keyword in ("pattern", "format", "description"):
            yield from ((keyword, value) for value in form.all(keyword))

    def _match_last_of(self, kind: Kind) -> None:
        """Pair the only two forms that are left for a kind, unless they are objects with other fields."""
        old, new = ([form for form in own if kind in self.uncovered(form)] for own in self.forms)
        if len(old) == len(new) == 1:
            names = [{*form.fields, *form.required} for form in (*old, *new)]
            is_alone = len(self.alike(old[0], OLD)) == len(self.alike(new[0], NEW)) == 1
            if is_alone or not all(names) or names[0] & names[1]:
                self._pair(*old, *new)
