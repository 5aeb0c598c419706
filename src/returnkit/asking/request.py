"""What one call asks for, and how an answer to it is validated."""

import hashlib
import json
from collections.abc import AsyncIterable, Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from returnkit.asking.answer_file import AnswerFile
from returnkit.asking.parsed import Answer, Parsed
from returnkit.asking.shapes import Shape
from returnkit.asking.strict import StrictShape
from returnkit.asking.threads import await_if_needed
from returnkit.problems import Problem
from returnkit.text import printable

Findings = str | Iterable[str | None] | AsyncIterable[str | None] | None
ValueCheck = Callable[[Any], Findings | Awaitable[Findings]]
"""The caller's own rules. Returns or yields what is wrong with a value that has the shape."""


@dataclass(frozen=True, slots=True)
class Request:
    """Raises `TypeError` or `ValueError` for a wrong argument, so that nobody is asked."""

    prompt: str
    shape: Shape
    corrections: int = 1
    check: ValueCheck | None = None
    file: AnswerFile | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.prompt, str):
            raise TypeError(f"prompt must be a str, not {type(self.prompt).__name__}")
        if isinstance(self.corrections, bool) or not isinstance(self.corrections, int):
            raise TypeError(f"corrections must be an int, not {type(self.corrections).__name__}")
        if self.corrections < 0:
            raise ValueError("corrections must be 0 or more")
        if self.check is not None and not callable(self.check):
            raise TypeError(f"check must be a function, not {type(self.check).__name__}")

    @property
    def digest(self) -> str:
        """Identifies the prompt, the shape and the file's name, and is the same in every process."""
        content = json.dumps([self.prompt, self.shape.identity, self.file and self.file.name])
        return "sha256:" + hashlib.sha256(content.encode()).hexdigest()

    @property
    def instructions(self) -> str:
        """What to add to a message so that it states the form of the answer. May be empty."""
        if self.file is None:
            return self.shape.instructions(None)
        return "\n".join(filter(None, [self.file.instructions, self.shape.instructions(self.file.syntax)]))

    async def read(self, answer: Answer, name: str, dialect: str | None = None) -> Parsed:
        """Validate an answer, such as the stored `text` and `dialect` of a turn. Problems have the file `name`."""
        if dialect is None:
            parsed = self.shape.read(answer, name, self.file.syntax if self.file else None)
        else:
            parsed = StrictShape(self.shape, dialect).read(answer, name)
        if parsed.problems or self.check is None:
            return parsed
        messages = await _messages_in(await await_if_needed(self.check(parsed.value)))
        problems = tuple(Problem(code="check", file=name, message=message) for message in messages)
        return Parsed(problems=problems) if problems else parsed


async def _messages_in(findings: object) -> list[str]:
    if isinstance(findings, AsyncIterable):
        items = [item async for item in findings]
    elif isinstance(findings, Iterable) and not isinstance(findings, str | bytes | Mapping):
        items = list(findings)
    else:
        items = [findings]
    for item in items:
        if not isinstance(item, str | None):  # False could mean "nothing is wrong" as well as "it fails"
            raise TypeError(f"check must return or yield what is wrong as text, not {type(item).__name__}")
    return ["\n".join(map(printable, item.splitlines())) for item in items if item]
