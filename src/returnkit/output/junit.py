"""Problems as a JUnit XML report, with a test case for each file or JSON Lines record.

It keeps to what the JUnit schema of Jenkins' xUnit plugin allows, which rules out `file` and `line` on a case.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from tempfile import SpooledTemporaryFile
from typing import Literal
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from returnkit.output.text import TextRenderer, place_of
from returnkit.problems import Outcome, Problem, Result
from returnkit.text import count, printable

Verdict = Literal["passed", "failure", "error"]

_VERDICTS: dict[Outcome, Verdict] = {"valid": "passed", "invalid": "failure"}
_NOT_READ = ("missing", "io")
_MOST_IN_MEMORY = 2**22
_PIECE = 2**16


@dataclass(frozen=True, slots=True)
class Case:
    name: str
    verdict: Verdict
    """A failure was checked and is wrong. An error could not be checked."""
    problems: Sequence[Problem] = ()
    omitted: int = 0


def verdict_of(outcome: Outcome) -> Verdict:
    return _VERDICTS.get(outcome, "error")


def result_case(result: Result) -> Case:
    return Case(place_of(result), verdict_of(result.outcome), result.problems, result.omitted)


def file_cases(problems: Iterable[Problem], files: Iterable[str], *, strict: bool) -> Iterator[Case]:
    """A case for each of `files`, and for each other file that has a problem."""
    names: dict[str, str] = {}
    found: dict[str, list[Problem]] = defaultdict(list)
    for file in files:
        names.setdefault(_identity(file), file)
    for problem in problems:
        identity = _identity(problem.file)
        names.setdefault(identity, problem.file)
        found[identity].append(problem)
    for identity, name in names.items():
        yield Case(name, _verdict(found[identity], strict=strict), found[identity])


class Suite:
    """Collects cases and renders the report, in ASCII so that no reader's encoding can misread it.

    The totals come first, so the cases wait as text: in memory, or in a temporary file if there are many.
    """

    def __init__(self, name: str) -> None:
        self._name = name
        self._verdicts = Counter[Verdict]()
        self._cases = SpooledTemporaryFile(_MOST_IN_MEMORY)  # noqa: SIM115 - `lines` closes it

    def add(self, case: Case) -> None:
        self.add_xml(case.verdict, self.xml_of(case))

    def xml_of(self, case: Case) -> str:
        element = _element(self._name, case)
        indent(element, level=2)
        return "    " + tostring(element, encoding="unicode").encode("ascii", "xmlcharrefreplace").decode()

    def add_xml(self, verdict: Verdict, xml: str) -> None:
        self._verdicts[verdict] += 1
        self._cases.write(xml.encode() + b"\n")

    def lines(self) -> Iterator[str]:
        """Yield the report, one or more lines at a time. This ends the suite."""
        verdicts = self._verdicts
        totals = f'tests="{verdicts.total()}" failures="{verdicts["failure"]}" errors="{verdicts["error"]}"'
        attributes = f'name="{escape(self._name)}" {totals}'
        yield '<?xml version="1.0" encoding="UTF-8"?>'
        yield f"<testsuites {attributes}>"
        yield f'  <testsuite {attributes} skipped="0">'
        with self._cases as cases:
            cases.seek(0)
            while piece := cases.readlines(_PIECE):
                yield b"".join(piece).decode().removesuffix("\n")
        yield "  </testsuite>"
        yield "</testsuites>"


def _verdict(problems: Iterable[Problem], *, strict: bool) -> Verdict:
    codes = [problem.code for problem in problems if strict or problem.level == "error"]
    if any(code in _NOT_READ for code in codes):
        return "error"
    return "failure" if codes else "passed"


def _element(suite: str, case: Case) -> Element:
    # Every character that XML forbids is one that `printable` escapes.
    element = Element("testcase", classname=suite, name=printable(case.name))
    lines = [TextRenderer().problem(problem, with_code=True) for problem in case.problems]
    if case.omitted:
        lines.append(f"and {count(case.omitted, 'more problem')}, past the limit of --max-problems")
    details = "\n".join(map(printable, "\n".join(lines).split("\n")))
    if case.verdict != "passed":
        # One element for all of a file's problems, because many readers show only the first.
        first = min(case.problems, key=lambda problem: problem.level != "error")
        others = len(case.problems) + case.omitted - 1
        message = first.message.partition("\n")[0] + (f" (and {others:,} more)" if others else "")
        verdict = SubElement(element, case.verdict, type=printable(first.code), message=printable(message))
        verdict.text = details
    elif details:
        SubElement(element, "system-out").text = details
    return element


def _identity(file: str) -> str:
    """A key that is equal for two spellings of a path, such as `./a.json` and `a.json`."""
    try:
        return os.path.abspath(file)
    except OSError:  # the working folder is gone
        return file
