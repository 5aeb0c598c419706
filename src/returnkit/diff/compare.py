"""Compares two versions of one schema, and returns each change with its bump and its witness.

`docs/versions.md` has the policy. The prover is also asked whether the schema as a whole narrows, widens or breaks,
so these answers do not depend on how well the versions were lined up.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from returnkit.diff.alignment import Alignment
from returnkit.diff.attribution import Attribution
from returnkit.diff.changes import DIRECTIONS, Change, Consumer, Diff
from returnkit.diff.differences import Difference, Differences
from returnkit.diff.evidence import NEW, OLD, SIDES, SchemaVersion
from returnkit.diff.findings import DiffFinding, Investigator
from returnkit.diff.graph import has_rules
from returnkit.diff.messages import message_for
from returnkit.diff.pairs import ANY_KEY, Pair
from returnkit.diff.policy import Policy
from returnkit.diff.prover import GaveUpError, Prover
from returnkit.diff.qualifiers import subject
from returnkit.diff.terms import ANYTHING, Term, TermFactory, negation
from returnkit.diff.translation import TermTranslator
from returnkit.problems import Problem
from returnkit.schema.keywords import ANNOTATIONS, SIGNS_OF_A_SCHEMA
from returnkit.schema.patterns import PatternLimitError
from returnkit.schema.view import View
from returnkit.text import bare, printable, quote
from returnkit.validation.explainer import Explainer
from returnkit.validation.faults import Rule
from returnkit.values import ABSENT, canonical, equal, members
from returnkit.wording.paths import ANY_ITEM, path_name

# Indexed by the side that accepts the witness.
_HURTS: tuple[Consumer, Consumer] = ("writers", "readers")
_KEYWORDS = SIGNS_OF_A_SCHEMA | ANNOTATIONS


def compare(old: SchemaVersion, new: SchemaVersion, *, attribute: bool = False) -> Diff:
    """With `attribute`, the diff can also say which changes break or fix a given document."""
    if _contents(old) == _contents(new):
        return Diff([])
    try:
        diff = _Comparison(old, new).diff(attribute)
    except RecursionError:
        diff = Diff([_unproven("the schemas are nested too deeply to compare")], narrows=None, widens=None)
    except PatternLimitError as error:
        message = f"the pattern {quote(error.pattern)} is too slow to compare"
        diff = Diff([_unproven(message)], narrows=None, widens=None)
    return replace(diff, changes=[replace(change, schemas=(new.schema.name,)) for change in diff.changes])


class _Comparison:
    def __init__(self, old: SchemaVersion, new: SchemaVersion) -> None:
        self._versions = old, new
        self._by_definition = any(own.definitions and not has_rules(own.schema.root) for own in (old, new))
        starts = [(version, version.schema.root) for version in self._versions]
        roots: dict[str | None, tuple[View, View]] = {None: (old.schema.root_view, new.schema.root_view)}
        if self._by_definition:
            starts += ((version, node) for version in self._versions for node in version.definitions.values())
            for name in (name for name in new.definitions if name in old.definitions):
                roots[name] = old.schema.view(old.definitions[name]), new.schema.view(new.definitions[name])
        self._terms = TermFactory()
        self._translator = TermTranslator(self._terms, starts)
        examples = dict.fromkeys([*self._translator.examples, *_strings_in(list(new.samples))])
        self._alignment = Alignment(self._translator, Prover(self._terms, list(examples)), roots)
        self._policy = Policy(self._alignment)
        self._investigator = Investigator(self._versions, self._alignment, self._policy)
        self._differences: dict[Pair, list[Difference]] = {}
        self._findings: dict[int, Sequence[DiffFinding]] = {}
        """The findings behind each change, by its `id`."""

    def diff(self, attribute: bool) -> Diff:
        changes = [*map(self._change, _grouped(self._investigate())), *self._definition_changes()]
        for side in SIDES:
            changes += self._unexplained_break(side, changes)
            changes += self._missing_witness(side, changes)
        if not self._alignment.is_complete:
            changes.append(_unproven("the schemas combine in too many ways to list every change"))
        changes.sort(key=lambda change: change.bump != "major")
        narrows, widens = (self._answer(side, changes) for side in SIDES)
        warnings = [*self._default_warnings(), *self._uncompared_warnings()]
        diff = Diff(changes or list(self._rewordings()), narrows, widens, warnings)
        if attribute and not self._by_definition:
            findings = [() if own.is_repeat else self._findings.get(id(own), ()) for own in changes]
            old, new = (version.schema.name for version in self._versions)
            diff.attributions[old, new] = Attribution(self._alignment, self._differences, findings)
        return diff

    def _investigate(self) -> Iterator[DiffFinding]:
        for pair in self._alignment.pairs:
            own = self._differences[pair] = []
            for difference in Differences(self._alignment, self._policy, pair):
                own.append(difference)
                yield from self._investigator.findings(difference)

    def _change(self, findings: Sequence[DiffFinding]) -> Change:
        change = _change_of(findings)
        self._findings[id(change)] = findings
        return change

    def _answer(self, side: int, changes: list[Change]) -> bool | None:
        """Whether some document is valid only on `side`. None if that is neither shown nor ruled out."""
        if any(change.direction == DIRECTIONS[side] for change in changes):
            return True
        return None if self._investigator.differing[side] else False

    def _unexplained_break(self, side: int, changes: list[Change]) -> list[Change]:
        """A major change, if the versions differ in a way that the policy calls breaking and no change says so."""
        if any(_HURTS[side] in change.hurts for change in changes):
            return []
        found: list[Change] = []
        for root in self._investigator.differing[side]:
            if side == OLD:
                breaking = self._policy.without_new_fields(root)
            else:
                breaking = negation(self._policy.guarantees(root.views[OLD]))
            found += self._unexplained(root, breaking, side, is_major=True)
        is_major_anyway = any(change.bump == "major" for change in changes)
        return [change for change in found if change.is_proven or not is_major_anyway][:1]

    def _missing_witness(self, side: int, changes: list[Change]) -> list[Change]:
        """A change that shows this direction, where the versions may differ in it and no change shows that yet."""
        if self._answer(side, changes) is not None:
            return []
        if echo := self._investigator.echo(side):
            return [self._change([echo])]
        roots = self._investigator.differing[side]
        found = [
            change for root in roots for change in self._unexplained(root, ANYTHING, side, is_major=False)
        ]
        found.sort(key=lambda change: not change.is_proven)
        is_said = not all(change.is_proven for change in changes)
        return [change for change in found if change.is_proven or not is_said][:1]

    def _unexplained(self, root: Pair, term: Term, side: int, *, is_major: bool) -> Iterator[Change]:
        """A change that has a witness but no known cause. Its message names the place where the witness fails."""
        path = root.root_path
        try:
            asked = self._terms.all_of(self._investigator.only_in(root, side), term)
            witness = self._investigator.witness(root, asked, side)
        except GaveUpError:
            message = (
                f"whether {path_name(path) if path else 'the schema'} {DIRECTIONS[side]} could not be settled"
            )
            yield replace(_unproven(message), open_question=DIRECTIONS[side])
            return
        if witness is ABSENT:
            return
        rejecting, rules = self._versions[1 - side], [Rule(node) for node in root.views[1 - side].starts]
        if fault := next(Explainer(rejecting.schema, rejecting.engine).faults(rules, witness), None):
            path += tuple(ANY_ITEM if isinstance(step, int) else step for step in fault.steps)
        words = "no longer allows some values" if side == OLD else "now allows more values"
        yield Change(
            message=f"{path_name(path)} {words}",
            bump="major" if is_major else "minor",
            hurts=(_HURTS[side],) if is_major else (),
            direction=DIRECTIONS[side],
            witness=witness,
            definition=root.definition,
            cause=(side, path),
        )

    def _definition_changes(self) -> Iterator[Change]:
        """The definitions that were removed, renamed or added, in a file that holds only definitions."""
        if not self._by_definition:
            return
        gone, came = map(self._own_definitions, SIDES)
        file = self._versions[NEW].schema.root.file.location
        successors = self._successors(gone, came)
        for name, term in gone.items():
            message = f"the definition {bare(name)} is removed"
            in_its_place = [other for other in successors.get(name, ()) if other in came]
            alike = in_its_place or [other for other, own in came.items() if own is term]
            if len(alike) == 1:
                message = f"the definition {bare(name)} is probably renamed to {bare(alike[0])}"
                del came[alike[0]]
            yield Change(message=message, bump="major", hurts=_HURTS, cause=(file, name))
        for name in came:
            yield Change(message=f"{bare(name)} is a new definition", bump="minor", cause=(file, name))

    def _successors(self, gone: Iterable[str], came: Iterable[str]) -> dict[str, set[str]]:
        """For each removed definition, the new ones that are used where it was."""
        old, new = (
            {version.definitions[name]: name for name in names}
            for version, names in zip(self._versions, (gone, came), strict=True)
        )
        found: dict[str, set[str]] = {}
        for pair in self._alignment.pairs:
            for node in old.keys() & pair.views[OLD].nodes:
                found.setdefault(old[node], set()).update(
                    new[own] for own in pair.views[NEW].nodes if own in new
                )
        return found

    def _own_definitions(self, side: int) -> dict[str, Term]:
        """The definitions that only one version has."""
        own, other = self._versions[side], self._versions[1 - side]
        names = (name for name in own.definitions if name not in other.definitions)
        return {name: self._translator.view(own.schema.view(own.definitions[name])) for name in names}

    def _rewordings(self) -> Iterator[Change]:
        """A patch-level change for each edited file. Call it only if there is no other change."""
        before, schema = _contents(self._versions[OLD]), self._versions[NEW].schema
        changed = [file for file in schema.files if canonical(file.root.value) not in before]
        for file in changed or schema.files[:1]:
            name = printable(schema.folder.relative(file.path) if file.path else file.name)
            message = f"{name} is reworded or rearranged, and accepts and declares the same"
            yield Change(message=message, bump="patch", cause=name)

    def _default_warnings(self) -> Iterator[Problem]:
        warned = set()
        for pair in self._alignment.pairs:
            old, new = (
                next((node for node in view.nodes if "default" in node.rules), None) for view in pair.views
            )
            if old and new and new not in warned and not equal(old.rules["default"], new.rules["default"]):
                warned.add(new)
                before, after = (quote(node.rules["default"]) for node in (old, new))
                message = (
                    f"the default of {path_name(pair.routes[0].path)} changes from {before} to {after}\n"
                    "no verdict changes, but a consumer that fills in defaults will act otherwise"
                )
                yield new.problem("default-changed", message, "default", level="warning")

    def _uncompared_warnings(self) -> Iterator[Problem]:
        """A warning where a subschema with no rules holds changed schemas under a key that is no keyword."""
        old, new = ({None: own.schema.root, **own.definitions} for own in self._versions)
        for name, node in new.items():
            if name not in old or has_rules(node) or (name is not None and not self._by_definition):
                continue
            for key, value in node.keywords.items():
                is_changed = not equal(old[name].keywords.get(key), value)
                if key not in _KEYWORDS and is_changed and _holds_a_schema(value):
                    message = (
                        f"{quote(key)} has changed, but it is no keyword, so the bump covers only "
                        "what a $ref leads to there\nto compare all its schemas, move them to $defs"
                    )
                    yield node.problem("not-compared", message, key, level="warning")


def _holds_a_schema(value: Any) -> bool:
    return isinstance(value, dict) and ("type" in value or any(map(_holds_a_schema, value.values())))


def _message_key(finding: DiffFinding) -> Hashable:
    """A key that is equal for findings with the same message, apart from their paths and conditions."""
    return finding.difference.key, canonical(finding.labels), finding.is_major, finding.is_proven


def _grouped(findings: Iterable[DiffFinding]) -> list[list[DiffFinding]]:
    """Group the findings that have the same message, and either come from one edit or are at one path."""
    groups: list[list[DiffFinding]] = []
    known: dict[Hashable, list[DiffFinding]] = {}
    for finding in findings:
        statement = _message_key(finding)
        keys = (statement, finding.difference.edit), (statement, finding.path)
        if (group := known.get(keys[0]) or known.get(keys[1])) is None:
            groups.append(group := [])
        group.append(finding)
        for key in keys:
            known.setdefault(key, group)
    return groups


def _naming_order(finding: DiffFinding) -> tuple[int, ...]:
    """A sort key that puts first the finding that a message should name: one with a witness and a short path."""
    return finding.witness is None, ANY_KEY in finding.path, len(finding.path), len(finding.route.links)


def _change_of(group: Sequence[DiffFinding]) -> Change:
    """One change for a group of findings, with the witness and the path of the nearest."""
    first = min(group, key=_naming_order)
    # A change to one definition is not repeated for those that use it.
    findings = sorted((own for own in group if own.route.root is first.route.root), key=_naming_order)
    difference, witness = first.difference, first.witness
    hurts = [difference.side]
    if difference.topic in ("removed", "renamed"):
        hurts = [OLD, NEW] if witness and witness.side == OLD else [NEW]
    elif difference.topic in ("type", "renamed value") and difference.otherwise:
        hurts = [OLD, NEW]
    message, name = message_for(findings), subject(first.path)
    is_about_a_field = first.path and ANY_KEY not in first.path and message.startswith(f"{name} ")
    return Change(
        message=message,
        subject=name if is_about_a_field else "",
        bump="major" if first.is_major else "minor",
        hurts=tuple(_HURTS[side] for side in hurts) if first.is_major else (),
        direction=DIRECTIONS[witness.side] if witness else None,
        witness=witness.document if witness else ABSENT,
        definition=first.route.root.definition,
        is_proven=first.is_proven,
        is_repeat=first.is_repeat,
        cause=(_message_key(first), difference.edit),
    )


def _contents(version: SchemaVersion) -> list[str]:
    return [canonical(file.root.value) for file in version.schema.files]


def _strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    for step, member in members(value):
        yield from _strings_in(step)
        yield from _strings_in(member)


def _unproven(message: str) -> Change:
    return Change(message=message, bump="major", is_proven=False, cause=message)
