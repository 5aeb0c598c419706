"""Printing to the terminal."""

import os
import sys
from collections.abc import Iterable
from io import TextIOBase, TextIOWrapper
from typing import TextIO, cast

from returnkit.output.text import TextRenderer
from returnkit.problems import Problem


def renderer_for(stream: TextIO) -> TextRenderer:
    is_unwanted = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return TextRenderer(colour=stream.isatty() and not is_unwanted)


def summary_stream(output_format: str) -> TextIO:
    """Where a summary goes: apart from the output, whenever a program reads that."""
    sys.stdout.flush()
    if output_format == "github":
        return cast(TextIO, _InertStderr())
    return sys.stdout if output_format == "text" else sys.stderr


def print_errors(problems: Iterable[Problem]) -> None:
    sys.stdout.flush()
    stream = summary_stream("github") if os.environ.get("GITHUB_ACTIONS") else sys.stderr
    for problem in problems:
        print(renderer_for(stream).problem(problem), file=stream)


def use_utf8() -> None:
    """From now on, print for a program that reads UTF-8 whatever the locale is."""
    if isinstance(sys.stdout, TextIOWrapper) and sys.stdout.encoding != "utf-8":
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")


def print_utf8(lines: Iterable[str]) -> None:
    use_utf8()
    for line in lines:
        print(line)


class _InertStderr(TextIOBase):
    """Standard error for GitHub's runner, which obeys commands there too."""

    def write(self, text: str) -> int:
        from returnkit.output.github import inert

        sys.stderr.write(inert(text))
        return len(text)
