"""The words that say where a change applies: in which form, under which condition, and for which keys or items."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from returnkit.diff.evidence import SIDES
from returnkit.diff.findings import DiffFinding
from returnkit.diff.forms import name_of
from returnkit.diff.pairs import ANY_KEY, Condition, ConditionTest, Link, TaggedForm, UntaggedForm
from returnkit.diff.terms import NOTHING
from returnkit.schema.keywords import ASSERTIONS
from returnkit.schema.view import View
from returnkit.text import bare, count, series
from returnkit.values import Steps
from returnkit.wording.describe import describe, one_of
from returnkit.wording.paths import ANY_FIELD, ANY_ITEM, path_name
from returnkit.wording.rules import phrase_for, shortened

_MOST_LISTED = 3
_MOST_ALTERNATIVES = 6
_DEEPEST_CONDITION = 6
_LONGEST_NAME = 40


class PlacedCondition(NamedTuple):
    """A condition, with the path of the value that it is about."""

    path: Steps
    condition: Condition

    def is_tag_at(self, path: Steps) -> bool:
        return isinstance(self.condition, TaggedForm) and self.path + self.condition.steps == path


def subject(path: Steps) -> str:
    return f"each key of {path_name(path[:-1])}" if path[-1:] == (ANY_KEY,) else path_name(path)


def conditions_of(finding: DiffFinding) -> list[PlacedCondition]:
    """The conditions on the way to a finding, less each form that the path already implies."""
    found: list[PlacedCondition] = []
    path = finding.route.root.root_path
    for link in finding.route.links:
        if link.step is not None:
            found = [own for own in found if not (own.path == path and _is_implied(own.condition, link.step))]
            path += (link.step,)
        elif link.condition:
            found.append(PlacedCondition(path, link.condition))
    if finding.difference.condition:
        found.append(PlacedCondition(path, finding.difference.condition))
    return found


def _is_implied(condition: Condition, step: str | int) -> bool:
    """Whether only one form has the field that the path goes on to."""
    if not isinstance(condition, UntaggedForm) or step not in condition.view.fields:
        return False
    return sum(step in form.with_branches().fields for form in condition.forms) == 1


def in_cases(cases: Sequence[list[PlacedCondition]]) -> str:
    """Words for something that holds under each of several lists of conditions."""
    if not all(cases):
        return ""
    outer = {in_case(case[:-1]) for case in cases}
    last = [case[-1] for case in cases]
    if len(cases) > 1 and len(outer) == 1:
        forms = {own.condition.view: own.condition for own in last if isinstance(own.condition, UntaggedForm)}
        tags = [own.condition for own in last if isinstance(own.condition, TaggedForm)]
        if (
            len(tags) == len(last)
            and len({(own.path, tag.steps) for own, tag in zip(last, tags, strict=True)}) == 1
        ):
            values = one_of(list({repr(tag.value): tag.value for tag in tags}.values()))
            return in_case(cases[0][:-1], f"{path_name((*last[0].path, *tags[0].steps))} is {values}")
        if forms and all(form in forms for own in forms.values() for form in own.forms):
            return outer.pop()
    words = list(dict.fromkeys(map(in_case, cases)))
    more = f", and in {count(len(words) - _MOST_LISTED, 'more case')}" if len(words) > _MOST_LISTED else ""
    return ", and".join(words[:_MOST_LISTED]) + more


def in_case(conditions: Sequence[PlacedCondition], *more_facts: str) -> str:
    """Such as ` in the Retry form when s is "x"`. Of several forms, the innermost is named."""
    form, facts, exceptions = "", [], []
    for path, condition in conditions:
        if isinstance(condition, UntaggedForm):
            form = f" in {form_name(condition.view, condition.key)}"
        elif isinstance(condition, TaggedForm):
            facts.append(f"{path_name((*path, *condition.steps))} is {one_of([condition.value])}")
        elif condition.is_met:
            facts.append(condition_in_words(condition, path))
        else:
            exceptions.append(condition_in_words(condition._replace(is_met=True), path))
    facts += more_facts
    when = f" when {series(facts)}" if facts else ""
    unless = f"{',' if when else ''} unless {series(exceptions, 'or')}" if exceptions else ""
    return form + when + unless


def for_members(finding: DiffFinding) -> str:
    """Which keys or items are meant, where `*` or `[]` stands for only some."""
    words = []
    for link in finding.route.links:
        is_about_it = finding.difference.topic == "allowed" and link.target is finding.difference.pair
        if link.step == ANY_FIELD and isinstance(link.only, str) and (is_about_it or _has_other_keys(link)):
            words.append(f" for keys that match {shortened(link.only)}")
        elif link.step == ANY_ITEM and link.only:
            words.append(f" from index {link.only} on")
    return "".join(words)


def _has_other_keys(link: Link) -> bool:
    """Whether the object also has rules for undeclared keys that are not those of this link."""
    others = (own.target for own in link.source.links if own.step == ANY_FIELD and own.only != link.only)
    return any(
        pair.views[side].nodes and pair.terms[side] is not NOTHING for pair in others for side in SIDES
    )


def form_name(form: View, key: str | None = None) -> str:
    """`key` is the field whose rules distinguish the forms, if there is one."""
    if name := short_name(form):
        return f"the {bare(name)} form"
    if key and (facts := list(_facts(form.member(key), (key,)))):
        return f"the form where {series(facts)}"
    if names := form.required or tuple(form.fields):
        return f"the form with {series(map(bare, names[:_MOST_LISTED]))}"
    return f"the form that is {describe(form)}"


def short_name(form: View) -> str | None:
    name = name_of(form)
    return name if name and len(name) <= _LONGEST_NAME else None


def condition_in_words(test: ConditionTest, path: Steps) -> str:
    if isinstance(test.subject, str):
        return f"{path_name((*path, test.subject))} is present"
    facts = series(_facts_or_kind(test.subject, path, test.required, _DEEPEST_CONDITION))
    return facts if test.is_met else f"it is not so that {facts}"


def _facts_or_kind(test: View, path: Steps, required: Sequence[str], depth: int) -> list[str]:
    return list(_facts(test, path, required, depth)) or [f"{subject(path)} is {describe(test)}"]


def _facts(
    test: View, path: Steps, required: Sequence[str] = (), depth: int = _DEEPEST_CONDITION
) -> Iterator[str]:
    """What holds of the value at `path` if it meets a condition, apart from its type. It has the `required` fields."""
    if not depth:
        return
    for keyword, value in (rule for node in test.nodes for rule in node.rules.items()):
        if keyword in ASSERTIONS and keyword != "type" and (phrase := phrase_for(keyword, value)):
            yield f"{subject(path)} {phrase.fact}"
    for name in dict.fromkeys([*test.fields, *test.required]):
        field, inner = test.member(name), (*path, name)
        facts = list(_facts(field, inner, (), depth - 1))
        if not facts and field.declared_types:
            facts = [f"{path_name(inner)} is {describe(field)}"]
        if field.is_forbidden:
            yield f"{path_name(inner)} is absent"
        elif name in test.required or name in required:
            yield from facts or [f"{path_name(inner)} is present"]
        elif facts:
            yield from (
                facts if field.fields and not field.required else [*facts[:-1], f"{facts[-1]} or is absent"]
            )
    for wanted in test.children("contains"):
        yield f"{subject(path)} has an item that is {describe(test.schema.view(wanted))}"
    for ban in test.children("not"):
        yield f"it is not so that {series(_facts_or_kind(test.schema.view(ban), path, required, depth - 1))}"
    for union in test.unions:
        branches = union.branches[:_MOST_ALTERNATIVES]
        each = [series(_facts_or_kind(branch, path, required, depth - 1)) for branch in branches]
        yield " or ".join(dict.fromkeys(each)) + (
            " or the like" if len(branches) < len(union.branches) else ""
        )
