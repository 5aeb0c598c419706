"""The step summary of a GitHub Actions run. It has every problem, since a step keeps only ten annotations a level."""

import os
import re
from collections.abc import Iterable

from returnkit.output.text import TextRenderer
from returnkit.problems import Level, Problem
from returnkit.text import count

_MOST_BYTES = 2**20  # GitHub drops a larger summary whole
_ROOM_FOR_MARKUP = 4096

Entry = tuple[Level, str]


def entries_for(problems: Iterable[Problem]) -> list[Entry]:
    plain = (problem._replace(_excerpt=None) for problem in problems)
    return [(problem.level, TextRenderer().problem(problem, with_code=True)) for problem in plain]


class StepSummary:
    """Collects problems, and appends them as Markdown to the file that the runner names."""

    def __init__(self, command: str) -> None:
        self._command = command
        self._path = os.environ.get("GITHUB_STEP_SUMMARY")
        self._texts: dict[Level, list[str]] = {"error": [], "warning": []}
        self._counts: dict[Level, int] = {"error": 0, "warning": 0}
        self._sizes: dict[Level, int] = {"error": 0, "warning": 0}

    def add(self, entries: Iterable[Entry]) -> None:
        for level, text in entries:
            self._counts[level] += 1
            self._sizes[level] += len(text)
            if self._sizes[level] < _MOST_BYTES:
                self._texts[level].append(text)

    def write(self, verdict: str, changes: str = "") -> None:
        """`verdict` is plain text, and `changes` is Markdown. Raises `OSError`."""
        if not self._path:
            return
        with open(self._path, "ab") as stream:
            room = _MOST_BYTES - _ROOM_FOR_MARKUP - stream.tell()
            lines = changes.splitlines()
            shown = _fitting(lines, room // 4)
            ending = "\n".join([*shown, *_omission(len(lines) - len(shown), "more line")])
            blocks = [f"## {self._command}", _code_block([verdict])]
            for level, texts in self._texts.items():
                if number := self._counts[level]:
                    shown = _fitting(texts, room - sum(map(_size, [*blocks, ending])))
                    blocks += [f"### {count(number, level)}", _code_block(shown)]
                    blocks += _omission(number - len(shown), f"more {level}")
            if ending:
                blocks += ["---", "The changes, as a changelog entry:", ending]
            stream.write(("\n\n".join(blocks) + "\n\n").encode())


def _size(text: str) -> int:
    return len(text.encode()) + 1


def _fitting(texts: list[str], room: int) -> list[str]:
    for number, text in enumerate(texts):
        if (room := room - _size(text)) < 0:
            return texts[:number]
    return texts


def _omission(number: int, noun: str) -> list[str]:
    return [f"And {count(number, noun)}, past the size limit of a summary."] if number else []


def _code_block(texts: list[str]) -> str:
    """In a code block, users' text cannot become a link, a mention or HTML."""
    content = "\n".join(texts)
    fence = "`" * max(3, max(map(len, re.findall("`+", content)), default=0) + 1)
    return f"{fence}text\n{content}\n{fence}"
