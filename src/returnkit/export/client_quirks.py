"""Where the validator in Claude Code is fussier, or less exact, than draft-07."""

import json
import re
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from returnkit.gate.lint.regexes import finds
from returnkit.reasoning.edits import identity

Keywords = dict[str, Any]

_SPECIAL = re.compile(r"[\\^$.*+?()[\]{}|]")


def divides_exactly(step: float) -> bool:
    """Whether binary floating point holds this number as it was written, as it holds 0.25 but not 0.1."""
    return Fraction(str(step)) == Fraction(step)


def without_repeats(values: list[Any]) -> list[Any]:
    """The client cannot compile an enum that repeats a value."""
    return list({_as_javascript(value): value for value in values}.values())


def without_overlap(form: Keywords) -> Iterator[Keywords]:
    """`form`, and apart from it, its `properties` if the client would refuse them beside its patterns.

    It refuses a name that a pattern matches, and to find out, it reads each pattern without the `u` flag.
    """
    declared, patterned = form.get("properties", {}), form.get("patternProperties", {})
    if all(finds(pattern, name, unicode=False) is False for pattern in patterned for name in declared):
        yield form
        return
    # As patterns, the names still count as declared for additionalProperties.
    names = {"^" + _SPECIAL.sub(r"\\\g<0>", name) + "$": True for name in declared}
    others = {keyword: value for keyword, value in form.items() if keyword != "properties"}
    yield others | {"patternProperties": names | patterned}
    yield {"properties": declared}


def _as_javascript(value: Any) -> str:
    """Equal for values that JavaScript cannot tell apart, such as 1 and 1.0."""
    return identity(json.loads(json.dumps(value), parse_int=float))
