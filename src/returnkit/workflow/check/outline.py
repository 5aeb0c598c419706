"""What the valid answers for one shape can look like, as far as the schema's cases say."""

import math
import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from returnkit.schema.case_terms import KeywordRule, Terms
from returnkit.schema.cases import ValueCase, is_any_value
from returnkit.schema.splitter import Splitter
from returnkit.validation.contract import Contract
from returnkit.values import ABSENT, Steps, distinct, get
from returnkit.wording.paths import ANY_FIELD, ANY_ITEM

_TESTS: dict[str, Callable[[Any, Any], bool]] = {
    "present": lambda value, _: True,
    "true": lambda value, _: bool(value),
    "equals": operator.eq,
    "below": lambda value, limit: isinstance(value, int | float) and value < limit,
    "above": lambda value, limit: isinstance(value, int | float) and value > limit,
    "longer": lambda value, size: isinstance(value, str | list | dict) and len(value) > size,
    "instance": isinstance,
}
_LARGEST_SAMPLE = 100_000
_DEEPEST_TAG = 2


class Claim(NamedTuple):
    """That a test of the value at `steps` has this outcome. An absent value is tested as None, as `get` gives."""

    steps: Steps
    test: str
    operand: Any = None
    outcome: bool = True

    def holds(self, value: Any) -> bool:
        if value is ABSENT and self.test == "present":
            return not self.outcome
        return _TESTS[self.test](None if value is ABSENT else value, self.operand) == self.outcome


Claims = frozenset[Claim]
Tag = tuple[str, list[Any]]
"""An attribute, and the values that it can have."""


class Outline:
    """Answers questions about a schema's valid values. Where a case is not exact, it allows too few of them."""

    def __init__(
        self,
        contract: Contract,
        name: str,
        attributes: Mapping[str, list[Steps]] | None = None,
        classes: Mapping[str, Tag] | None = None,
    ) -> None:
        self.name = name
        """What messages call it, such as "the schema probe"."""
        self.attributes = attributes
        """For a typed result, the paths that an attribute may stand for, other than its own name."""
        self.classes = classes or {}
        """For a typed result, what tells each class from the others in its union."""
        self._splitter = Splitter(contract.schema, contract.subschema_accepts)
        self._cases: dict[Steps, list[ValueCase]] = {(): self._splitter.meant_cases(self._splitter.root)}
        self._allowed: dict[tuple[Terms, Claims], bool] = {}

    def cases(self, steps: Steps) -> list[ValueCase]:
        """Every case of the value at a path, under any condition."""
        if steps not in self._cases:
            parents, step = self.cases(steps[:-1]), steps[-1]
            declaring = [case for case in parents if step in _names(case)]
            terms = dict.fromkeys(_member(case, step) for case in declaring or parents)
            found = {case.key: case for one in terms for case in self._splitter.meant_cases(one)}
            self._cases[steps] = list(found.values())
        return self._cases[steps]

    def types(self, steps: Steps) -> set[str]:
        return {case.type for case in self.cases(steps)}

    def is_free(self, steps: Steps) -> bool:
        return is_any_value(self.cases(steps))

    def names(self, steps: Steps) -> list[str]:
        return list(dict.fromkeys(name for case in self.cases(steps) for name in _names(case)))

    def attribute(self, steps: Steps, name: str) -> Steps | None:
        """The path from an object to what an attribute of a typed result holds."""
        paths = [] if self.attributes is None else [*self.attributes.get(name, ()), (name,)]
        return next((path for path in paths if path and path[0] in self.names(steps)), None)

    def attribute_for(self, steps: Steps, key: str) -> str | None:
        """The attribute that holds a field, if the object is a class of a typed result."""
        if (
            self.attributes is None
            or key not in self.names(steps)
            or any(case.is_map for case in self.cases(steps))
        ):
            return None
        return next((name for name, paths in self.attributes.items() if (key,) in paths), key)

    def is_uniform(self, steps: Steps) -> bool:
        """Whether the same rules apply to every item or field of the value."""
        return not any(case.prefix_length or _names(case) for case in self.cases(steps))

    def may_hold(self, steps: Steps, name: str) -> bool:
        """Whether an object may have a field, if only as an undeclared one."""
        return bool(self.cases((*steps, name)))

    def declares(self, steps: Steps, name: str) -> bool:
        is_map = any(case.is_map for case in self.cases(steps))
        return name in self.names(steps) or (is_map and self.may_hold(steps, name))

    def values(self, steps: Steps) -> list[Any] | None:
        """The values that an `enum` or a `const` limits a place to. None if it can have others."""
        cases = self.cases(steps)
        if all(case.type == "null" for case in cases) or any(case.values is None for case in cases):
            return None
        order = [value for case in cases for value in case.view.values or ()]
        values = [value for case in cases for value in case.values or ()]
        return distinct([*(value for value in order if value in values), *values])

    def tags(self, steps: Steps, depth: int = _DEEPEST_TAG) -> Iterator[Steps]:
        """The fields with listed values, in an object or just below it."""
        for name in self.names(steps) if depth else ():
            if self.values((*steps, name)):
                yield (*steps, name)
            yield from self.tags((*steps, name), depth - 1)

    def allows(self, claims: Iterable[Claim]) -> bool:
        """Whether all the claims are true of some valid value."""
        return self._allows(self._splitter.root, frozenset(claims))

    def _allows(self, terms: Terms | None, claims: Claims) -> bool:
        if terms is None:
            return False
        if (terms, claims) not in self._allowed:
            cases = self._splitter.meant_cases(terms)
            named = {name for case in cases for name in _names(case)}
            self._allowed[terms, claims] = any(self._case_allows(case, claims, named) for case in cases)
        return self._allowed[terms, claims]

    def _case_allows(self, case: ValueCase, claims: Claims, named: set[str]) -> bool:
        if case.values is not None:
            return any(all(claim.holds(get(value, claim.steps)) for claim in claims) for value in case.values)
        own = [claim for claim in claims if not claim.steps]
        inner = _by_member(claims)
        if case.type == "object":
            samples = self._objects(case, own, inner, named)
        elif case.type == "array":
            samples = self._lists(case, own, inner)
        else:
            samples = _scalars(case, own) if all(map(_allow_absence, inner.values())) else iter(())
        return any(all(claim.holds(sample) for claim in own) for sample in samples)

    def _objects(
        self, case: ValueCase, own: list[Claim], inner: dict[str | int, Claims], named: set[str]
    ) -> Iterator[Any]:
        if any(_may_decide(case, term.origin, inner) for term in case.unsplit):
            return
        present, absent = set[str | int](case.required), set()
        for step, claims in inner.items():
            # A field that only another branch of a union declares is taken as a sign of that branch.
            is_foreign = step in named and step not in case.names
            if is_foreign or not self._allows(_member(case, step), claims):
                absent.add(step)
            if not _allow_absence(claims):
                present.add(step)
        if present.isdisjoint(absent):
            least, most = case.limits("minProperties", "maxProperties")
            if not self._splitter.cases(case.rest):
                possible = {name for name in case.names if self._allows(case.field(name), frozenset())}
                most = min(most, len(possible - absent))
            yield from (dict.fromkeys(range(size)) for size in _sizes(own, max(least, len(present)), most))

    def _lists(self, case: ValueCase, own: list[Claim], inner: dict[str | int, Claims]) -> Iterator[Any]:
        least, most = case.limits("minItems", "maxItems")
        for _, rule in case.rules("contains"):
            least = max(least, rule.node.rules.get("minContains", 1))
        indexes = [step for step in inner if isinstance(step, int)]
        for size in () if case.unsplit else _sizes(own, least, most, [0, *indexes]):
            present = {ANY_ITEM, *(index for index in indexes if index < size)} if size else set()
            if (not size or self._splitter.cases(case.item(size - 1))) and all(
                self._allows(_member(case, step), claims) if step in present else _allow_absence(claims)
                for step, claims in inner.items()
            ):
                yield [None] * size


def _names(case: ValueCase) -> list[str]:
    if case.type != "object":
        return []
    return [*case.names, *(name for value in case.values or () for name in value)]


def _member(case: ValueCase, step: str | int) -> Terms | None:
    if isinstance(step, int) or step == ANY_ITEM:
        index = step if isinstance(step, int) else case.prefix_length
        return case.item(index) if case.type == "array" else None
    if case.type != "object":
        return None
    return case.declared_rest if step == ANY_FIELD else case.declared_field(step)


def _by_member(claims: Claims) -> dict[str | int, Claims]:
    """The claims about each field or item. What was found of any one item, as in a loop, counts for all."""
    found: dict[str | int, set[Claim]] = defaultdict(set)
    for claim in claims:
        if claim.steps:
            found[claim.steps[0]].add(claim._replace(steps=claim.steps[1:]))
    common = found.get(ANY_ITEM, set()) - {Claim((), "present")}
    return {step: frozenset(own | common) for step, own in found.items()}


def _allow_absence(claims: Claims) -> bool:
    return all(claim.holds(ABSENT) for claim in claims)


def _may_decide(case: ValueCase, rule: KeywordRule, fields: Iterable[str | int]) -> bool:
    """Whether a rule that the case does not express may bear on these fields."""
    if rule.keyword == "dependentRequired":
        return not set(rule.node.rules[rule.keyword].get(rule.trigger, fields)).isdisjoint(fields)
    if rule.keyword != "if":
        return True
    outcomes = case.view.schema.view(*filter(None, map(rule.node.rule_child, ("then", "else"))))
    return not {steps[0] for steps in outcomes.tested_fields}.isdisjoint(fields)


def _sizes(claims: list[Claim], least: float, most: float, marks: Iterable[int] = ()) -> list[int]:
    """One size from each range that the claims can tell apart."""
    marks = [0, *marks, *(claim.operand for claim in claims if claim.test == "longer")]
    least = max(least, 0)
    sizes = {int(least), *(mark + 1 for mark in marks)}
    return sorted(size for size in sizes if least <= size <= min(most, _LARGEST_SAMPLE))


def _scalars(case: ValueCase, claims: list[Claim]) -> Iterator[Any]:
    """One string or number from each range that the claims can tell apart."""
    if case.type == "string":
        wanted = (claim.operand for claim in claims if claim.test == "equals" and claim.outcome)
        yield from filter(case.has_value, ["", *(text for text in wanted if isinstance(text, str))])
        least, most = case.limits("minLength", "maxLength")
        yield from ("\0" * size for size in _sizes(claims, max(least, 1), most))
        return
    operands = [claim.operand for claim in claims if claim.test in ("equals", "below", "above")]
    limits = [*case.limits("minimum", "maximum"), *case.limits("exclusiveMinimum", "exclusiveMaximum")]
    marks = [mark for mark in (0, *operands, *limits) if isinstance(mark, int | float) and abs(mark) < 2**53]
    near = [(mark, mark - 0.001, mark + 0.001, math.floor(mark) + 1, math.ceil(mark) - 1) for mark in marks]
    yield from filter(case.has_value, (number for numbers in near for number in numbers))
