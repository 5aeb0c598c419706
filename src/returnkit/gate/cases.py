"""What fixtures and cases expect.

An invalid fixture states why it must fail in `# expect:` lines. `<name>-cases.yaml` holds cases: small edits
of a schema's fixtures, each with its expected result.
"""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from returnkit.problems import Problem
from returnkit.reading.document import Document
from returnkit.reading.fences import HEADER, scalar_end
from returnkit.reading.markdown import first_content
from returnkit.reading.report import syntax_of
from returnkit.reading.source import Source
from returnkit.registry.fixtures import CASES_SUFFIX, KINDS, Fixture
from returnkit.text import did_you_mean, in_full, listing, printable, quote
from returnkit.validation.contract import Contract
from returnkit.validation.faults import Fault, Reason
from returnkit.values import ABSENT, Steps, follow_pointer, put, to_pointer, unescaped, value_at

VALID = "valid"

Noun = Literal["fixture", "case"]
"""What a message calls the document that it is about."""

_KEYS = ("base", "set", "remove", "expect")
_LINE = re.compile(r"^[ \t]*(?:#|<!--)[ \t]*expect:(.*)", re.MULTILINE)
_WELL_FORMED = re.compile(r"/.*\s\S+")


@dataclass(frozen=True, slots=True)
class Expectation:
    text: str
    """The pointer, the keyword and perhaps a field name, with single spaces between them."""
    source: Source
    start: int
    end: int

    def problem(self, code: str, message: str) -> Problem:
        return self.source.block().problem(code, message, self.start, self.end)


def expectations_in(source: Source) -> list[Expectation]:
    text = source.text
    # In a block scalar, a line that looks like a comment is part of the value.
    scalars = [range(header.end(), scalar_end(text, header)) for header in HEADER.finditer(text)]
    expectations = []
    for line in _LINE.finditer(text):
        if not any(line.start() in scalar for scalar in scalars):
            words = line[1].strip().removesuffix("-->").split()
            expectations.append(Expectation(" ".join(words), source, *line.span()))
    return expectations


def malformed_expectations(expectations: Sequence[Expectation]) -> list[Problem]:
    message = 'this needs a pointer and a keyword, as in "/status enum"; "/" is the root'
    malformed = (line for line in expectations if not _WELL_FORMED.fullmatch(line.text))
    return [line.problem("malformed-expectation", message) for line in malformed]


def reason_problems(
    contract: Contract,
    document: Document,
    faults: Sequence[Fault],
    expectations: Sequence[Expectation],
    noun: Noun,
) -> Iterator[Problem]:
    """Compare the faults of an invalid fixture or case with the reasons that it states."""
    if malformed_expectations(expectations):
        return
    unmet, unstated = mismatches([line.text for line in expectations], faults)
    for line in expectations:
        if line.text in unmet:
            actual = ", ".join(reasons_to_state(faults))
            message = f"this {noun} does not fail for {quote(line.text)}\nit fails for {actual}"
            yield line.problem("unmet-expectation", message)
    prefix = "# expect: " if noun == "fixture" else ""
    for fault in unstated:
        problem = contract.problem(document, fault)
        advice = f"fix this, or state it: {prefix}{_stated(fault.reasons[0])}"
        message = f"this {noun} fails for a reason that it does not state: {problem.message}\n{advice}"
        yield problem._replace(code="unstated-reason", message=message)


def no_expectation(fixture: Fixture, document: Document, faults: Sequence[Fault]) -> Problem:
    """The warning for an invalid fixture that states no reason, with what to add in its own syntax."""
    reasons, syntax = reasons_to_state(faults), syntax_of(fixture.path)
    if syntax == "json":
        is_named_by_folder = os.path.basename(os.path.dirname(fixture.path)) in KINDS
        name = in_full(_with_folder(fixture.path) if is_named_by_folder else os.path.basename(fixture.path))
        case = f"{{base: {name}, expect: {in_full(reasons)}}}"
        advice = f"add a case with no edits to {fixture.schema}{CASES_SUFFIX}.yaml:\n{name}: {case}"
    else:
        comment = "\n# expect: {}" if syntax == "yaml" else "\n<!-- expect: {} -->"
        advice = "add:" + "".join(map(comment.format, reasons))
    message = f"this fixture does not say why it must fail; if these are the right reasons, {advice}"
    return document.block.source.block().problem("no-expectation", message, 0, level="warning")


def mismatches(stated: Sequence[str], faults: Sequence[Fault]) -> tuple[list[str], list[Fault]]:
    """The stated reasons that no fault meets, and the faults that no reason states."""
    named = [(fault, _names(fault)) for fault in _separate(faults)]
    unmet = [reason for reason in stated if not any(reason in names for _, names in named)]
    return unmet, [fault for fault, names in named if names.isdisjoint(stated)]


def reasons_to_state(faults: Sequence[Fault]) -> list[str]:
    return list(dict.fromkeys(_stated(fault.reasons[0]) for fault in _separate(faults)))


def _separate(faults: Sequence[Fault]) -> Iterator[Fault]:
    """A misspelt key is one problem for a writer, but in a closed object it is two reasons to fail."""
    for fault in faults:
        yield fault.absorbing(other for other in fault.absorbed if other.steps == fault.steps)
        yield from (other for other in fault.absorbed if other.steps != fault.steps)


def _names(fault: Fault) -> set[str]:
    """Every way to state a fault: each of its reasons, with and without the field."""
    return {_stated(form) for reason in fault.reasons for form in (reason, reason._replace(field=None))}


def _stated(reason: Reason) -> str:
    text = f"{to_pointer(reason.steps) or '/'} {reason.keyword} {reason.field or ''}"
    return printable(" ".join(text.split()))


class Case(NamedTuple):
    name: str
    value: Any
    expectations: list[Expectation]
    """Empty for a valid case."""
    unedited_base: str | None
    """The name of its base, if it has no edits. Such a case states the reasons of a fixture that has no comments."""


class _MalformedCaseError(Exception):
    """`steps` lead from the case to the mistake. Without any, it is shown at the case's name."""

    def __init__(self, message: str, *steps: str | int, at_key: bool = False) -> None:
        super().__init__(message)
        self.steps = steps
        self.at_key = at_key or not steps


def has_no_cases(text: str) -> bool:
    return first_content(text) == len(text)


def base_names(paths: list[str]) -> dict[str, str]:
    """The path of each fixture by its file name, and by that without its extension where this is clear.

    The name of its folder may come first, as in `valid/a.json`.
    """
    by_name = {os.path.basename(path): path for path in paths}
    stems = {name: os.path.splitext(name)[0] for name in by_name}
    uses = Counter(stems.values())
    by_stem = {stem: by_name[name] for name, stem in stems.items() if uses[stem] == 1}
    return by_stem | by_name | {_with_folder(path): path for path in paths}


def _with_folder(path: str) -> str:
    folder, name = os.path.split(path)
    return f"{os.path.basename(folder)}/{name}"


def read_cases(document: Document, bases: Mapping[str, Any]) -> Iterator[Case | Problem]:
    """`bases` holds each fixture's value by its names."""
    if not isinstance(document.value, dict):
        message = "a file of cases is a mapping from each case's name to the case"
        yield document.problem("malformed-case", message)
        return
    for name, fields in document.value.items():
        try:
            _check_keys(fields)
            value = _edited(_base(fields, bases), fields)
            is_edited = fields.get("set") or fields.get("remove")
            yield Case(
                name, value, _expectations(document, name, fields), None if is_edited else fields["base"]
            )
        except _MalformedCaseError as error:
            message = f"the case {quote(name)} {error}"
            yield document.problem("malformed-case", message, (name, *error.steps), at_key=error.at_key)


def _check_keys(fields: Any) -> None:
    if not isinstance(fields, dict):
        raise _MalformedCaseError(
            "must be a mapping such as {base: probe-valid, set: {/pass: 0}, expect: /pass minimum}"
        )
    for key in fields:
        if key not in _KEYS:
            advice = did_you_mean(key, _KEYS) or f"\na case has {listing(_KEYS)}"
            raise _MalformedCaseError(f"has the unknown key {quote(key)}{advice}", key, at_key=True)
    for key in ("base", "expect"):
        if key not in fields:
            raise _MalformedCaseError(f"has no {key}")


def _base(fields: dict[str, Any], bases: Mapping[str, Any]) -> Any:
    name = fields["base"]
    if not isinstance(name, str) or name not in bases:
        message = f"starts from {quote(name)}, which is no readable fixture of this schema"
        raise _MalformedCaseError(message + did_you_mean(str(name), bases), "base")
    return bases[name]


def _expectations(document: Document, name: str, fields: dict[str, Any]) -> list[Expectation]:
    if fields["expect"] in (VALID, [VALID]):
        return []
    expectations = []
    for steps, text in _texts(fields, "expect"):
        _, span = document.spans((name, *steps))
        start, end = map(document.block.source_offset, span)
        expectations.append(Expectation(" ".join(text.split()), document.block.source, start, end))
    if not expectations:
        raise _MalformedCaseError(f"expects nothing; write {VALID}, or the reasons for failing", "expect")
    return expectations


def _edited(value: Any, fields: dict[str, Any]) -> Any:
    for steps, pointer in _texts(fields, "remove"):
        place = follow_pointer(value, pointer) if pointer.startswith("/") else None
        if not place:
            raise _MalformedCaseError(f"removes {quote(pointer)}, which is no pointer into its base", *steps)
        value = put(value, place, ABSENT)
    settings = fields.get("set", {})
    if not isinstance(settings, dict):
        raise _MalformedCaseError("must set a mapping from pointers to values, such as {/pass: 0}", "set")
    for pointer, new in settings.items():
        if (place := _place_to_set(value, pointer)) is None:
            message = f"sets {quote(pointer)}, which is no pointer to a place in its base"
            raise _MalformedCaseError(message, "set", pointer, at_key=True)
        value = put(value, place, new)
    return value


def _place_to_set(value: Any, pointer: str) -> Steps | None:
    """Where `pointer` leads: to what is there, to a new field of an object, or to the end of a list."""
    if pointer == "/":
        return ()
    parent, _, last = pointer.rpartition("/")
    steps = follow_pointer(value, parent)
    if steps is None or not pointer.startswith("/"):
        return None
    holder = value_at(value, steps)
    if isinstance(holder, dict):
        return (*steps, unescaped(last))
    if isinstance(holder, list) and last in ("-", str(len(holder))):
        return (*steps, len(holder))
    return follow_pointer(value, pointer)


def _texts(fields: dict[str, Any], key: str) -> list[tuple[Steps, str]]:
    """One text, or a list of them, each with its place."""
    given = fields.get(key, [])
    texts: list[tuple[Steps, Any]] = [((key,), given)]
    if isinstance(given, list):
        texts = [((key, index), text) for index, text in enumerate(given)]
    for steps, text in texts:
        if not isinstance(text, str):
            message = f"has {quote(text)} where {key} needs a text, or a list of texts"
            raise _MalformedCaseError(message, *steps)
    return texts
