"""The checks of `returnkit audit`: the dispatch contract, and consistency checks that a schema cannot express."""

import os
from collections.abc import Iterator, Sequence
from itertools import starmap
from typing import Any

from returnkit.hook.brief import locate
from returnkit.hook.dispatch import Mode, find_state_dir, mode_of
from returnkit.problems import Problem, Result, in_file_order
from returnkit.reading.document import Document
from returnkit.reading.json_lines import Records
from returnkit.reading.report import syntax_of
from returnkit.registry.pipeline import AuditChecks, Checklist, DispatchContract, Work
from returnkit.text import count, field_name, printable, quote, series
from returnkit.validation.checker import Checker
from returnkit.validation.records import check_and_keep_records
from returnkit.values import Steps, field_or_none


class Auditor:
    """Audits the returns of one run. `modes` records the mode that was used for each kind of work."""

    def __init__(
        self,
        checker: Checker,
        schema: str | None,
        mode: str | None,
        state_dir: str | None,
        roster_size: int | None,
    ) -> None:
        self._checker = checker
        self._schema = schema
        self._given_mode = Mode(mode, "--mode") if mode else None
        self._state_dir = state_dir
        self._roster_size = roster_size
        self.modes: dict[str, Mode] = {}

    def audit(self, name: str, content: bytes) -> list[Problem]:
        return self._audit(*self._checker.check_and_keep(content, name, self._schema, syntax_of(name)))

    def audit_records(self, records: Records) -> Iterator[list[Problem]]:
        """The problems of each record."""
        contract = None if self._schema is None else self._checker.contract(self._schema)
        return starmap(self._audit, check_and_keep_records(self._checker, records, contract))

    def _audit(self, result: Result, document: Document | None) -> list[Problem]:
        problems = _problems_of(result)
        if document is None or result.outcome not in ("valid", "invalid"):
            return problems
        registry_map = self._checker.catalog.map
        folders = [os.curdir, os.path.dirname(result.source)]
        if contract := registry_map.dispatch:
            state_dir = self._state_dir or find_state_dir(contract, folders)
            project = os.path.abspath(state_dir).removesuffix(os.path.normpath(contract.state_dir))
            folders.append(project)
            if work := contract.work_of(result.schema):
                mode = self._mode(contract, work, state_dir)
                envelope = registry_map.fields.role[:-1]
                problems += _contract_problems(document, envelope, contract, work, mode, self._roster_size)
        return in_file_order([*problems, *_consistency_problems(document, registry_map.audit, folders)])

    def _mode(self, contract: DispatchContract, work: Work, state_dir: str) -> Mode:
        if work.name not in self.modes:
            self.modes[work.name] = self._given_mode or mode_of(contract, work, state_dir)
        return self.modes[work.name]


def _problems_of(result: Result) -> list[Problem]:
    if not result.omitted:
        return list(result.problems)
    message = f"and {count(result.omitted, 'more problem')}; returnkit validate --max-problems shows them"
    return [*result.problems, Problem(level="warning", code="omitted", file=result.source, message=message)]


def _contract_problems(
    document: Document,
    envelope: Steps,
    contract: DispatchContract,
    work: Work,
    mode: Mode,
    roster_size: int | None,
) -> Iterator[Problem]:
    """`envelope` is the path of the object that holds the role, and beside it the fields about the dispatch."""
    binds = mode.binds(_round_number(document, work))
    violations = _violations(document, envelope, contract, printable(mode.rule(work)), roster_size)
    if binds:
        yield from violations
    elif binds is None:
        for problem in violations:
            fields = series(map(field_name, work.number), "or") if work.number else "number"
            caveat = f"\nthe return has no {fields}, so this may not apply to it"
            yield problem._replace(level="warning", message=problem.message + caveat)


def _round_number(document: Document, work: Work) -> int | None:
    given = (field_or_none(document.value, steps) for steps in work.number)
    return _as_number(next((number for number in given if number is not None), None))


def _violations(
    document: Document, envelope: Steps, contract: DispatchContract, rule: str, roster_size: int | None
) -> Iterator[Problem]:
    if not isinstance(field_or_none(document.value, envelope), dict):
        return  # validation has already reported it
    mode_field, size_field = (*envelope, "dispatch-mode"), (*envelope, "parallel-wave-size")
    dispatch_mode = field_or_none(document.value, mode_field)
    if dispatch_mode is None:
        message = f"{field_name(mode_field)} is missing; it is required because, {rule}"
        yield document.problem("dispatch-mode", message, envelope, at_key=True)
    elif dispatch_mode in contract.forbidden_modes:
        message = f"{field_name(mode_field)} is {quote(dispatch_mode)}, but {rule}"
        yield document.problem("dispatch-mode", message, mode_field)
    if _as_number(field_or_none(document.value, size_field)) == 1 and roster_size != 1:
        if roster_size:
            roster = f"the roster has {roster_size} items"
        else:
            roster = "if the roster has only one item, give --roster-size 1"
        message = f"{field_name(size_field)} is 1, but {rule}, all sent out together\n{roster}"
        yield document.problem("wave-size", message, size_field)


def _consistency_problems(
    document: Document, checks: AuditChecks, folders: Sequence[str]
) -> Iterator[Problem]:
    """Run the map's `audit` checks. A path in the return may be relative to any of `folders`."""
    for counter, counted in checks.counts:
        yield from _count_problems(document, counter, counted)
    for steps in checks.paths:
        yield from _path_problems(document, steps, folders)
    for checklist in checks.checklists:
        yield from _checklist_problems(document, checklist)


def _count_problems(document: Document, counter: Steps, counted: Steps) -> Iterator[Problem]:
    number = _as_number(field_or_none(document.value, counter))
    items = field_or_none(document.value, counted) or []
    if number is not None and isinstance(items, list) and number != len(items):
        message = (
            f"{field_name(counter)} is {number}, but {field_name(counted)} has {count(len(items), 'item')}"
        )
        yield document.problem("count-mismatch", message, counter)


def _path_problems(document: Document, steps: Steps, folders: Sequence[str]) -> Iterator[Problem]:
    path = field_or_none(document.value, steps)
    if isinstance(path, str) and path and not os.path.isfile(locate(path, folders)):
        message = f"{field_name(steps)} is {quote(path, 300)}, but that file does not exist"
        yield document.problem("missing-path", message, steps)


def _checklist_problems(document: Document, checklist: Checklist) -> Iterator[Problem]:
    when, equals, steps, flag = checklist
    items = field_or_none(document.value, steps)
    applies = quote(field_or_none(document.value, when)) == quote(equals)  # as JSON, true is not 1
    if not applies or not isinstance(items, list):
        return
    for index, item in enumerate(items):
        if field_or_none(item, (flag,)) is False:
            place = (*steps, index, flag)
            message = f"{field_name(place)} is false, but {field_name(when)} is {quote(equals)}"
            yield document.problem("unsatisfied-item", message, place)


def _as_number(value: Any) -> int | None:
    if isinstance(value, str):
        return int(value) if value.isascii() and value.isdigit() and len(value) < 100 else None
    return int(value) if type(value) in (int, float) and value == int(value) else None
