"""The `# expect:` lines by which an invalid fixture states why it must fail."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from returnkit.phrases import printable, quote
from returnkit.pointers import to_pointer
from returnkit.problems import Problem
from returnkit.reading.block_scalars import HEADER, scalar_end
from returnkit.reading.document import Document
from returnkit.reading.source import Source
from returnkit.validation.contract import Contract
from returnkit.validation.faults import Fault, Reason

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
    message = 'this needs a pointer and a keyword, as in "/handover/status enum"; "/" is the root'
    malformed = (line for line in expectations if not _WELL_FORMED.fullmatch(line.text))
    return [line.problem("malformed-expectation", message) for line in malformed]


def reason_problems(
    contract: Contract, document: Document, faults: Sequence[Fault], expectations: Sequence[Expectation]
) -> Iterator[Problem]:
    """Hold the faults of an invalid fixture to its stated reasons."""
    if not expectations:
        lines = "".join(f"\n# expect: {reason}" for reason in reasons_to_state(faults))
        message = f"this fixture does not say why it must fail; if that is why it does, add:{lines}"
        yield document.block.source.block().problem("no-expectation", message, 0, level="warning")
        return
    if malformed_expectations(expectations):
        return
    unmet, unstated = mismatches([line.text for line in expectations], faults)
    for line in expectations:
        if line.text in unmet:
            actual = ", ".join(reasons_to_state(faults))
            message = f"this fixture does not fail for {quote(line.text)}\nit fails for {actual}"
            yield line.problem("unmet-expectation", message)
    for fault in unstated:
        problem = contract.problem(document, fault)
        advice = f"mend this, or state it: # expect: {_stated(fault.reasons[0])}"
        message = f"this fixture fails for a reason that it does not state: {problem.message}\n{advice}"
        yield problem._replace(code="unstated-reason", message=message)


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
        yield fault._replace(absorbed=[other for other in fault.absorbed if other.steps == fault.steps])
        yield from (other for other in fault.absorbed if other.steps != fault.steps)


def _names(fault: Fault) -> set[str]:
    """Every way to state a fault: each of its reasons, with and without the field."""
    return {_stated(form) for reason in fault.reasons for form in (reason, reason._replace(field=None))}


def _stated(reason: Reason) -> str:
    text = f"{to_pointer(reason.steps) or '/'} {reason.keyword} {reason.field or ''}"
    return printable(" ".join(text.split()))
