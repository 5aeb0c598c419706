"""Writes what an agent with a contract is told when it starts: the shape of its return, and where to put it."""

from collections.abc import Sequence

from returnkit.export.forms import export_schema
from returnkit.hook.brief import BRIEFING_START
from returnkit.hook.review import Review, schema_files
from returnkit.problems import UnusableError
from returnkit.text import all_values, field_name, in_full
from returnkit.validation.checker import Checker

_MOST_BYTES = 9_500  # hosts cut a longer text


def briefing(checker: Checker, plans: Sequence[Review]) -> str:
    """Return the text for an agent that was started by the dispatch of one of `plans`."""
    names = list(dict.fromkeys(name for plan in plans for name in plan.schemas))
    if len(names) == 1:
        shape = f"It must fit {schema_files(names)}, unless your brief cites another schema."
    else:
        shape = f"It must fit the one of {schema_files(names)} that your task calls for."
    opening = f"{BRIEFING_START} {shape} {_place(plans)}"
    labels = {name: _label(checker, name) if len(names) > 1 else "" for name in names}
    try:
        shapes = [
            f"{labels[name]}\n\n{export_schema(checker, name, 'prompt').text}".strip() for name in names
        ]
        if len((text := "\n\n".join([opening, *shapes])).encode()) <= _MOST_BYTES:
            return text
    except UnusableError:  # no example can be made for one of them
        pass
    catalog = checker.catalog
    files = (
        f"- {in_full(catalog.path_of(catalog.map.schemas[name].file))}. {labels[name]}" for name in names
    )
    return "\n".join([f"{opening} Read the schema before you write it:", *map(str.strip, files)])


def _place(plans: Sequence[Review]) -> str:
    declared = plans[0].declared
    if declared.paths and all(plan.declared == declared for plan in plans):
        return "Write it to the file that your brief names."
    pattern = next(filter(None, (plan.declared.pattern for plan in plans)), None)
    if pattern is None:
        return "Give it in your final message, unless your brief names a file for it."
    file = f"a file whose path fits {in_full(pattern)}" if "*" in pattern else in_full(pattern)
    return f"Write it to {file}, from your working folder, unless your brief names another file for it."


def _label(checker: Checker, name: str) -> str:
    """Return a sentence on how a return picks this schema among several."""
    registry_map = checker.catalog.map
    role, prefixes = registry_map.fields.role, registry_map.schemas[name].prefixes
    if prefixes and role[0] in checker.catalog.schema(name).root_view.fields:
        return f"For {schema_files([name])}, start {field_name(role)} with one of {all_values(prefixes)}."
    return f"This is {schema_files([name])}."
