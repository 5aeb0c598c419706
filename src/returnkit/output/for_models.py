"""Problems as a short list, for a model to act on."""

from collections.abc import Sequence

from returnkit.phrases import count
from returnkit.problems import Problem

_MOST_PROBLEMS = 12
_LONGEST_PROBLEM = 500


def problem_list(problems: Sequence[Problem], omitted: int = 0, *, with_lines: bool = True) -> list[str]:
    """The first few, errors before warnings. `omitted` counts those that `problems` already lacks."""
    shown = sorted(problems, key=lambda problem: problem.level != "error")[:_MOST_PROBLEMS]
    items = [_item(problem, with_lines) for problem in shown]
    if unshown := len(problems) - len(shown) + omitted:
        items.append(f"- and {count(unshown, 'more problem')}")
    return items


def _item(problem: Problem, with_lines: bool) -> str:
    message = problem.message
    if len(message) > _LONGEST_PROBLEM:
        message = message[:_LONGEST_PROBLEM] + "…"
    place = f"line {problem.line}: " if with_lines and problem.line is not None else ""
    level = "warning: " if problem.level == "warning" else ""
    return f"- {place}{level}{message}".replace("\n", "\n  ")
