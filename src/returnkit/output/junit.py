"""Problems as a JUnit XML report, with a test case for each file.

It keeps to what the JUnit schema of Jenkins' xUnit plugin allows, which rules out `file` and `line` on a case.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from returnkit.output.text import TextRenderer
from returnkit.phrases import count, printable
from returnkit.problems import Outcome, Problem, Result

Verdict = Literal["passed", "failure", "error"]

_VERDICTS: dict[Outcome, Verdict] = {"valid": "passed", "invalid": "failure"}
_NOT_READ = ("missing", "io")


@dataclass(frozen=True, slots=True)
class Case:
    name: str
    verdict: Verdict
    """A failure was checked and is wrong. An error could not be checked."""
    problems: Sequence[Problem] = ()
    omitted: int = 0


def result_case(result: Result) -> Case:
    return Case(result.source, _VERDICTS.get(result.outcome, "error"), result.problems, result.omitted)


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


def document(suite: str, cases: Sequence[Case]) -> str:
    """The whole report, in ASCII, so that no reader's encoding can misread it."""
    verdicts = [case.verdict for case in cases]
    totals = {
        "name": suite,
        "tests": str(len(cases)),
        "failures": str(verdicts.count("failure")),
        "errors": str(verdicts.count("error")),
    }
    root = Element("testsuites", totals)
    SubElement(root, "testsuite", totals, skipped="0").extend(_element(suite, case) for case in cases)
    indent(root)
    body: bytes = tostring(root, encoding="us-ascii")
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + body.decode()


def _verdict(problems: Iterable[Problem], *, strict: bool) -> Verdict:
    codes = [problem.code for problem in problems if strict or problem.level == "error"]
    if any(code in _NOT_READ for code in codes):
        return "error"
    return "failure" if codes else "passed"


def _element(suite: str, case: Case) -> Element:
    # Every character that XML forbids is one that `printable` spells out.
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
    """The same for `./a.json` as typed and `a.json` as a problem names it."""
    try:
        return os.path.abspath(file)
    except OSError:  # the working folder is gone
        return file
