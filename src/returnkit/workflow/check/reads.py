"""The rules for what a script does with a result, and their messages."""

import ast
from collections.abc import Callable, Sequence
from typing import Any

from returnkit.problems import Problem
from returnkit.text import all_values, count, did_you_mean, near_miss, quote, series
from returnkit.values import Steps
from returnkit.wording.paths import path_name
from returnkit.wording.rules import TYPE_NOUNS
from returnkit.workflow.check.flow import Flow
from returnkit.workflow.check.logic import Condition, Fact, Place, can_happen, negate
from returnkit.workflow.check.outline import Claim
from returnkit.workflow.check.script import Script
from returnkit.workflow.check.symbols import Constant, Failure, Symbol, is_scalar, leaves

_CATCH_ALL = ("Exception", "BaseException")
_MISSING_KEY = ("KeyError", "LookupError", *_CATCH_ALL)
_MISSING_ITEM = ("IndexError", "LookupError", *_CATCH_ALL)
_WRONG_TYPE = ("TypeError", "AttributeError", *_CATCH_ALL)
_MOST_TAGS = 20
_MOST_TAG_VALUES = 300


class Reads:
    """Each check takes the node to report at. One that returns a bool says whether to follow the value further."""

    def __init__(self, script: Script, flow: Flow) -> None:
        self._script = script
        self._flow = flow
        self._found: dict[tuple[ast.expr, str], Problem] = {}
        self._never: dict[tuple[ast.expr, str], Problem | None] = {}
        self._wanted: dict[ast.expr, Sequence[Any]] = {}
        self.knows_callers = False
        """True while a function is followed by itself, with unknown arguments, after its calls have been."""
        self.assigned_in_loops: set[Any] = set()
        """Constants that a variable may have in a later round than those that are followed."""

    @property
    def problems(self) -> list[Problem]:
        never = (
            problem
            for (node, code), problem in self._never.items()
            if problem
            and (code != "impossible-value" or self.assigned_in_loops.isdisjoint(self._wanted[node]))
        )
        return [*self._found.values(), *never]

    def report(self, code: str, message: str, node: ast.expr) -> None:
        if (node, code) not in self._found:
            self._found[node, code] = self._script.problem(code, message, node)

    def value(self, symbol: Symbol, node: ast.expr) -> bool:
        """Check a use that fails for None and for an exception."""
        shown = self._script.code_of(node)
        if isinstance(symbol, Failure):
            results = {place.result for place in symbol.about if place}
            needed = negate(symbol.when)
            if results and self._can_fail(needed, _WRONG_TYPE, lambda place: place.result in results):
                message = "this may be an exception, because of return_exceptions"
                self.report("unproven-value", f"{message}\ntest isinstance({shown}, Exception) first", node)
            return False
        if not isinstance(symbol, Place) or symbol.result.outline.is_free(symbol.steps):
            return True
        if not self._lacks(symbol, negate(Fact(symbol, "equals", None)), _WRONG_TYPE):
            return True
        why = "is None if no answer passes, because of or_none"
        if symbol.steps or not symbol.result.may_be_none:
            is_nullable = "null" in symbol.result.outline.types(symbol.steps)
            why = "may be null" if is_nullable else "may be absent, and is then None"
        advice = _advice(
            symbol, Claim(symbol.steps, "equals"), "it has a value", f"test {shown} is not None first"
        )
        self.report("unproven-value", f"{_name(symbol)} {why}{advice}", node)
        return False

    def field(self, place: Place, key: str, node: ast.expr, holder: ast.expr) -> bool:
        """Check `holder[key]`."""
        outline, field = place.result.outline, place.at(key)
        is_there, shown = Fact(field, "present"), self._script.code_of(holder)
        if name := outline.attribute_for(place.steps, key):
            self.report(
                "undeclared-field",
                f"{_name(place)} is a typed result, not a dict\nwrite {shown}.{name}",
                node,
            )
            return False
        if not outline.declares(place.steps, key):
            if self._can_fail(is_there, _MISSING_KEY, lambda other: _is_within(field, other)):
                self.report("undeclared-field", self._undeclared(place, key), node)
            return False
        if not self._lacks(field, is_there, _MISSING_KEY):
            return True
        fix = f"test {quote(key)} in {shown} first, or use {shown}.get({quote(key)})"
        if not outline.is_free(place.steps) and outline.types(place.steps) - {"object", "null"}:
            fix = f"test isinstance({shown}, dict) and {quote(key)} in {shown} first"
        advice = _advice(field, Claim(field.steps, "present", outcome=False), "it is there", fix)
        self.report(
            "unproven-field", f"{outline.name} does not prove that {_name(field)} is there{advice}", node
        )
        return False

    def shown(self, place: Place, node: ast.expr) -> None:
        """Check a field of a typed result in an f-string, where an absent or null one would read "None"."""
        outline = place.result.outline
        is_optional = place.steps and outline.attributes is not None and not outline.is_free(place.steps)
        if is_optional and self._lacks(place, negate(Fact(place, "equals", None)), ()):
            fix = f"test {self._script.code_of(node)} is not None first"
            advice = _advice(place, Claim(place.steps, "equals"), "it has a value", fix)
            message = (
                f'{outline.name} does not prove that {_name(place)} has a value, so this may read "None"'
            )
            self.report("unproven-field", message + advice, node)

    def index(self, place: Place, index: int, node: ast.expr, holder: ast.expr) -> bool:
        """Check `holder[index]`."""
        last = index if index >= 0 else -index - 1
        if not self._lacks(place, Fact(place, "longer", last), _MISSING_ITEM):
            return True
        fix = f"test len({self._script.code_of(holder)}) > {last} first, or raise the list's minItems to {last + 1}"
        if not place.result.outline.allows([Claim(place.steps, "longer", last)]):
            fix = "it never has that many, so correct the index"
        advice = _advice(place, Claim(place.steps, "longer", last, outcome=False), "it does", fix)
        message = (
            f"{place.result.outline.name} does not prove that {_name(place)} has {count(last + 1, 'item')}"
        )
        self.report("unproven-index", message + advice, node)
        return False

    def lookup(self, symbol: Symbol, key: str, node: ast.expr) -> None:
        """Check a lookup such as `get`. An open object may have any field but a misspelt or misplaced one."""

        def fault(place: Place) -> str | None:
            outline = place.result.outline
            if "object" not in outline.types(place.steps) or outline.declares(place.steps, key):
                return None
            is_near = _home_of(place, key) is not None or near_miss(key, outline.names(place.steps))
            is_wrong = is_near or not outline.may_hold(place.steps, key)
            return self._undeclared(place, key) if is_wrong else None

        self._report_if_always("undeclared-field", symbol, fault, node)

    def comparison(self, symbol: Symbol, wanted: Sequence[Any], node: ast.expr) -> None:
        """Check that a value can equal at least one of `wanted`."""

        def fault(place: Place) -> str | None:
            values = place.result.outline.values(place.steps)
            if values is None or any(one is None or one in values for one in wanted):
                return None
            texts = [value for value in values if isinstance(value, str)]
            return (
                f"{_name(place)} is never {series(map(quote, wanted), 'or')}: "
                f"{place.result.outline.name} allows {all_values(values)}"
                + (did_you_mean(wanted[0], texts) if isinstance(wanted[0], str) else "")
            )

        if wanted and all(map(is_scalar, wanted)):
            self._wanted[node] = wanted
            self._report_if_always("impossible-value", symbol, fault, node)

    def attribute(self, place: Place, name: str, node: ast.expr, holder: ast.expr) -> None:
        """Check `holder.name`, where the name is not that of a typed result's field."""
        outline = place.result.outline
        names = outline.names(place.steps)
        if not names or hasattr(dict, name) or outline.types(place.steps) - {"null"} != {"object"}:
            return
        if not self._lacks(place, negate(Fact(place, "instance", dict)), _WRONG_TYPE):
            return
        if outline.attributes is None:
            key = name if name in names else near_miss(name, names)
            fix = f"\nwrite {self._script.code_of(holder)}[{quote(key)}]" if key else ""
            self.report("undeclared-field", f"{_name(place)} is a dict, with no attribute {name}{fix}", node)
        elif name not in outline.attributes:
            known = [one for one in (*outline.attributes, *names) if outline.attribute(place.steps, one)]
            hint = did_you_mean(name, filter(str.isidentifier, known))
            self.report("undeclared-field", f"{_name(place)} has no attribute {name}{hint}", node)

    def change(self, place: Place, node: ast.expr) -> None:
        is_container = not place.result.outline.types(place.steps).isdisjoint(("object", "array"))
        is_set = negate(Fact(place, "equals", None))
        if (
            is_container
            and "TypeError" not in self._flow.caught
            and self._can_happen(is_set, lambda _: False)
        ):
            message = (
                f"this changes {_name(place)}, but a result is read-only\n"
                "build a new value, or change a copy from copy.deepcopy"
            )
            self.report("changed-result", message, node)

    def _lacks(self, place: Place, needed: Condition, exceptions: Sequence[str]) -> bool:
        return self._can_fail(needed, exceptions, lambda other: other.result is place.result)

    def _can_fail(
        self, needed: Condition, exceptions: Sequence[str], may_prove: Callable[[Place], bool]
    ) -> bool:
        """Whether what a read needs can be false, with nothing to handle the exception."""
        if any(name in exceptions for name in self._flow.caught):
            self._flow.assume(needed)
            return False
        return self._can_happen(negate(needed), may_prove)

    def _can_happen(self, goal: Condition, may_prove: Callable[[Place], bool]) -> bool:
        return self._flow.state.is_reachable and can_happen(goal, self._flow.state.known, may_prove)

    def _report_if_always(
        self, code: str, symbol: Symbol, fault: Callable[[Place], str | None], node: ast.expr
    ) -> None:
        """Report a test that is pointless for every value that reaches it. A helper may serve several schemas."""
        for leaf in leaves(symbol):
            if isinstance(leaf, Place):
                message = fault(leaf)
                if message is None or (node, code) not in self._never:
                    self._never[node, code] = self._script.problem(code, message, node) if message else None
            elif isinstance(leaf, Constant):
                if leaf.value in self._wanted.get(node, ()):
                    self._never[node, code] = None
            elif not self.knows_callers and not isinstance(leaf, Failure):
                self._never[node, code] = None

    def _undeclared(self, place: Place, key: str) -> str:
        outline = place.result.outline
        if place.result.is_prose:
            return f"this answer is prose, so it has no field {quote(key)}\ngive agent a schema as its shape"
        if "object" not in (types := outline.types(place.steps)):
            kinds = series((TYPE_NOUNS[name] for name in sorted(types)), "or") if types else "never there"
            return f"{_name(place)} is {kinds}, so it has no field {quote(key)}"
        names = outline.names(place.steps)
        hint = did_you_mean(key, names) or (f"\nit has {all_values(names)}" if names else "")
        if (home := _home_of(place, key)) is not None:
            hint = f"\ndid you mean {path_name((*home, key))}?"
        where = f" in {_name(place)}" if place.steps else ""
        return f"{outline.name} declares no field {quote(key)}{where}{hint}"


def _name(place: Place) -> str:
    return path_name(place.steps) if place.steps else "the answer"


def _is_within(place: Place, other: Place) -> bool:
    return other.result is place.result and place.steps[: len(other.steps)] == other.steps


def _home_of(place: Place, key: str) -> Steps | None:
    """The object just below or above a place that declares a field."""
    names = place.result.outline.names
    nearby = [*(place.at(name).steps for name in names(place.steps)), place.steps[:-1]]
    return next((steps for steps in nearby if key in names(steps)), None)


def _advice(place: Place, fault: Claim, fact: str, fix: str) -> str:
    """Lines that say which values of a nearby field rule out a fault, if any do, and how else to fix it."""
    outline = place.result.outline
    holder = Claim(place.steps if fault.test == "longer" else place.steps[:-1], "present")
    for depth in reversed(range(len(place.steps))):
        for tag in list(outline.tags(place.steps[:depth]))[:_MOST_TAGS]:
            claims = [Claim(tag, "equals", value) for value in (outline.values(tag) or ())[:_MOST_TAG_VALUES]]
            safe = [
                quote(claim.operand)
                for claim in claims
                if isinstance(claim.operand, str | int | float) and tag != place.steps
                if outline.allows([claim, holder]) and not outline.allows([claim, holder, fault])
            ]
            if safe:
                return f"\n{fact} when {path_name(tag)} is {series(safe, 'or')}; test that first\nor {fix}"
    return f"\n{fix}"
