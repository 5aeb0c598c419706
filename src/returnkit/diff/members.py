"""Building an object or a list that meets some rules on its members and breaks others."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from returnkit.diff.terms import ANYTHING, Term, TermFactory, negation
from returnkit.values import ABSENT

Solve = Callable[[Term], Any]
"""As `Prover.solve`: a value for a term, which may fail it if the search gave up, or `ABSENT` if there is none."""

_LONGEST_LIST = 20_000
_SPARE_NAME = "extra"


class ConflictError(Exception):
    """No value meets all of these atoms."""

    def __init__(self, atoms: Sequence[Term]) -> None:
        super().__init__()
        self.atoms = atoms


class _ContainerBuilder:
    """Sorts the atoms on an object or a list. An atom is `met` if it must hold, and `broken` if it is negated.

    A subclass's `build` raises `ConflictError` only if no value exists. If it gives up, it returns a guess.
    """

    def __init__(self, terms: TermFactory, solve: Solve, atoms: Sequence[Term]) -> None:
        self.terms, self.solve, self.atoms = terms, solve, atoms
        self._by_operator: dict[tuple[str, bool], list[Term]] = {}
        self.on_member: dict[Any, list[Term]] = {}
        """The atoms about each single field or item."""
        self.present: dict[Any, None] = {}
        for atom in atoms:
            rule = atom.args[0] if atom.op == "not" else atom
            self._by_operator.setdefault((rule.op, rule is atom), []).append(atom)
            if rule.op in ("field", "item"):
                self.on_member.setdefault(rule.args[0], []).append(atom)
                if rule is not atom:
                    self.present[rule.args[0]] = None
        self.least = max((atom.args[1] for atom in self.met("size")), default=0)
        self.most = min((atom.args[0].args[1] - 1 for atom in self.broken("size")), default=float("inf"))
        self.sizes = [*self.met("size"), *self.broken("size")]
        if self.least > self.most:
            raise ConflictError(self.sizes)

    def met(self, op: str) -> list[Term]:
        return self._by_operator.get((op, True), [])

    def broken(self, op: str) -> list[Term]:
        return self._by_operator.get((op, False), [])

    def demand(self, atoms: Sequence[Term], *more: Term) -> Term:
        """What atoms ask of a member that they apply to."""
        return self.terms.all_of(*map(_asked, atoms), *more)


class ObjectBuilder(_ContainerBuilder):
    def build(self) -> dict[str, Any]:
        if len(self.present) > self.most:
            raise ConflictError([*self.broken("size"), *self.broken("field")])
        value = {}
        for name in self.present:
            value[name] = self.solve(self.demand(atoms := self._about(name)))
            if value[name] is ABSENT:
                raise ConflictError(atoms)
        also: dict[str, list[Term]] = {}
        for atom in self.broken("fields"):
            if not self.terms.evaluate(atom, value):
                self._add_exception(atom, value, also)
        while len(value) < min(self.least, _LONGEST_LIST):
            found = next(self._fields(negation(self.terms.among(value)), ANYTHING), None)
            if found is None:
                raise ConflictError(self.atoms)
            if found[0] in value:
                break
            value[found[0]] = found[1]
        return value

    def _about(self, name: str) -> list[Term]:
        general = [atom for atom in self.met("fields") if self.terms.holds(atom.args[0], name)]
        return [*self.on_member.get(name, ()), *general]

    def _add_exception(self, atom: Term, value: dict[str, Any], also: dict[str, list[Term]]) -> None:
        """Add a field that breaks a rule on many fields. `also` holds what earlier exceptions asked of theirs."""
        keys, asked = atom.args[0].args[0], _asked(atom)
        is_full = len(self.present) == self.most
        if is_full:
            keys = self.terms.all_of(keys, self.terms.among(self.present))
        is_possible = False
        for name, member in self._fields(keys, asked):
            is_possible = True
            if name in also:
                member = self.solve(self.demand(self._about(name), asked, *also[name]))
            if member is not ABSENT:
                value[name] = member
                also.setdefault(name, []).append(asked)
                if self.terms.evaluate(atom, {name: member}):
                    return
        if not is_possible:
            named = [
                own for name, atoms in self.on_member.items() if self.terms.holds(keys, name) for own in atoms
            ]
            raise ConflictError(self.atoms if is_full else [atom, *self.met("fields"), *named])

    def _fields(self, keys: Term, asked: Term) -> Iterator[tuple[str, Any]]:
        """Fields whose name meets `keys` and whose value meets `asked`. If it yields none, there is none."""
        terms = self.terms
        for name in self.on_member:
            if terms.holds(keys, name):
                member = self.solve(self.demand(self._about(name), asked))
                if member is not ABSENT:
                    yield name, member
        keys = terms.all_of(terms.of_kinds("string"), keys, negation(terms.among(self.on_member)))
        spares = 2
        while spares:
            name = _SPARE_NAME if terms.holds(keys, _SPARE_NAME) else self.solve(keys)
            if name is ABSENT:
                return
            if not terms.holds(keys, name):
                yield name, None
                return
            atoms = self._about(name)
            member = self.solve(self.demand(atoms, asked))
            if member is ABSENT:  # so skip every other name to which all these atoms apply
                tried = terms.all_of(*(atom.args[0] for atom in atoms))
            else:
                yield name, member
                tried, spares = terms.among([name]), spares - 1
            keys = terms.all_of(keys, negation(tried))


class ListBuilder(_ContainerBuilder):
    def build(self) -> list[Any]:
        starts = [atom.args[0] for atom in self.met("items")]
        starts += (atom.args[0].args[0] for atom in self.broken("items"))
        self._prefix = max([0, *starts, *(index + 1 for index in self.on_member)])
        """From this index on, all items are alike."""
        self._also: dict[int, list[Term]] = {}
        self._length = max([self.least, *(index + 1 for index in self.present)])
        if self._length > self._room():
            raise ConflictError(self.atoms)
        for atom in self.broken("items"):
            self._reserve(atom.args[0].args[0], _asked(atom), 1)
        for atom in self.met("matches"):
            self._reserve(0, atom.args[1], atom.args[0])
        self._check_counts()
        if self.broken("unique"):
            self._repeat_an_item()
        return self._filled() if self._length <= _LONGEST_LIST else []

    def _about(self, index: int) -> list[Term]:
        return [
            *self.on_member.get(index, ()),
            *(atom for atom in self.met("items") if atom.args[0] <= index),
        ]

    def _is_possible(self, index: int, *more: Term) -> bool:
        return self.solve(self.demand(self._about(index), *more)) is not ABSENT

    def _room(self) -> float:
        """An upper bound on the list's length. Only the indexes that the list needs are checked."""
        needed = min(self._length, self._prefix + 1)
        return min([self.most, *(index for index in range(needed) if not self._is_possible(index))])

    def _indexes(self, start: int, spare: int) -> Iterator[int]:
        """The indexes from `start` on that a list can have, with `spare` of those past the prefix."""
        for index in range(self._prefix + spare):
            if index >= self.most or not self._is_possible(index):
                return
            if index >= start:
                yield index

    def _reserve(self, start: int, asked: Term, count: int) -> None:
        """Make `count` items from `start` on meet `asked`."""
        if count > _LONGEST_LIST:
            return
        indexes = self._indexes(start, count + len(self._also))
        possible = [index for index in indexes if self._is_possible(index, asked)]
        if len(possible) < count:
            raise ConflictError(self.atoms)
        free = [index for index in possible if self._is_possible(index, asked, *self._also.get(index, ()))]
        for index in free[:count]:
            self._also.setdefault(index, []).append(asked)
            self._length = max(self._length, index + 1)

    def _check_counts(self) -> None:
        """Raise `ConflictError` if more items must match a term than may."""
        for atom in self.broken("matches"):
            limit, counted = atom.args[0].args
            others = negation(counted)
            indexes = range(min(max(self.least, len(self.present)), self._prefix + limit))
            too_many = sum(not self._is_possible(index, others) for index in indexes) >= limit or any(
                own.args[0] >= limit and self.solve(self.terms.all_of(own.args[1], others)) is ABSENT
                for own in self.met("matches")
            )
            if too_many:
                raise ConflictError(self.atoms)

    def _repeat_an_item(self) -> None:
        indexes = list(self._indexes(0, 2 + len(self._also)))
        is_possible = False
        for first, second in ((one, other) for other in indexes for one in range(other)):
            if self._is_possible(first, self.demand(self._about(second))):
                is_possible = True
                also = [*self._also.get(first, ()), *self._also.get(second, ())]
                item = self.solve(self.demand([*self._about(first), *self._about(second)], *also))
                if item is not ABSENT:
                    self._also[first] = self._also[second] = [self.terms.among([item])]
                    self._length = max(self._length, second + 1)
                    return
        if not is_possible:
            raise ConflictError(self.atoms)

    def _filled(self) -> list[Any]:
        terms = self.terms
        items: list[Any] = []
        uncounted = [negation(atom.args[0].args[1]) for atom in self.broken("matches")]
        for index in range(self._length):
            asked = self.demand(self._about(index), *self._also.get(index, ()))
            fresh = terms.all_of(asked, negation(terms.among(items))) if self.met("unique") else asked
            item = self.solve(terms.all_of(fresh, *uncounted))
            if item is ABSENT:
                item = self.solve(fresh)
            if item is ABSENT:
                if not self._prefix and not self._also:  # the items are alike, and every value is used up
                    raise ConflictError(self.atoms)
                break
            items.append(item)
        return items


def _asked(atom: Term) -> Term:
    """The term that an atom on members applies to them, or for a negated atom, that one of them must meet."""
    inner: Term = atom.args[0].args[1] if atom.op == "not" else atom.args[1]
    return negation(inner) if atom.op == "not" else inner
