"""Printing to the terminal."""

import os
import sys
from collections.abc import Iterable
from typing import TextIO

from returnkit.output.text import TextRenderer
from returnkit.problems import Problem


def renderer_for(stream: TextIO) -> TextRenderer:
    return TextRenderer(
        colour=stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    )


def summary_stream(output_format: str) -> TextIO:
    """Where a summary goes: apart from the output, whenever a program reads that."""
    sys.stdout.flush()
    return sys.stdout if output_format == "text" else sys.stderr


def print_errors(problems: Iterable[Problem]) -> None:
    sys.stdout.flush()
    for problem in problems:
        print(renderer_for(sys.stderr).problem(problem), file=sys.stderr)
