"""The `# expect:` lines by which an invalid fixture states why it must fail."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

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
        return self.source.problem(code, message, self.start, self.end)


def expectations_in(source: Source) -> list[Expectation]:
    scalars = [
        range(header.end(), scalar_end(source.text, header)) for header in HEADER.finditer(source.text)
    ]
    return [
        Expectation(" ".join(line[1].strip().removesuffix("-->").split()), source, *line.span())
        for line in _LINE.finditer(source.text)
        if not any(line.start() in scalar for scalar in scalars)
    ]


def malformed_expectations(source: Source) -> list[Problem]:
    message = 'this needs a pointer and a keyword, as in "# expect: /handover/status enum"; "/" is the root'
    malformed = (line for line in expectations_in(source) if not _WELL_FORMED.fullmatch(line.text))
    return [line.problem("malformed-expectation", message) for line in malformed]


def reason_problems(contract: Contract, document: Document, faults: Sequence[Fault]) -> Iterator[Problem]:
    """Hold the faults of an invalid fixture to its stated reasons: each must be met, and each fault stated."""
    expectations = expectations_in(document.block.source)
    if not expectations:
        lines = "".join(dict.fromkeys(f"\n# expect: {_stated(fault.reasons[0])}" for fault in faults))
        message = f"this fixture does not say why it must fail; if that is why it does, add:{lines}"
        yield document.block.source.problem("no-expectation", message, 0, level="warning")
        return
    if malformed_expectations(document.block.source):
        return
    # A misspelt key is one problem for a writer, but in a closed object it is two reasons to fail.
    faults = [*faults, *(other for fault in faults for other in fault.absorbed if other.steps != fault.steps)]
    stated = {line.text for line in expectations}
    met = {name for fault in faults for name in _names(fault)}
    for line in expectations:
        if line.text not in met:
            actual = ", ".join(dict.fromkeys(_stated(fault.reasons[0]) for fault in faults))
            yield line.problem(
                "unmet-expectation",
                f"this fixture does not fail for {quote(line.text)}\nit fails for {actual}",
            )
    for fault in faults:
        if stated.isdisjoint(_names(fault)):
            problem = contract.problem(document, fault)
            advice = f"mend this, or state it: # expect: {_stated(fault.reasons[0])}"
            message = f"this fixture fails for a reason that it does not state: {problem.message}\n{advice}"
            yield replace(problem, code="unstated-reason", message=message)


def _names(fault: Fault) -> set[str]:
    reasons = replace(
        fault, absorbed=[other for other in fault.absorbed if other.steps == fault.steps]
    ).reasons
    return {_stated(form) for reason in reasons for form in (reason, reason._replace(field=None))}


def _stated(reason: Reason) -> str:
    return printable(
        " ".join(f"{to_pointer(reason.steps) or '/'} {reason.keyword} {reason.field or ''}".split())
    )
