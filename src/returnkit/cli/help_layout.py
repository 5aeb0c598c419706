"""How help is laid out."""

import os
from argparse import RawDescriptionHelpFormatter
from contextlib import suppress


class HelpLayout(RawDescriptionHelpFormatter):
    """A formatter that is cheap to create, since argparse creates one even when it prints no help.

    The standard one imports shutil to measure the terminal. From Python 3.14 it also loads a colour theme,
    which imports dataclasses and inspect.
    """

    def __init__(self, prog: str) -> None:
        super().__init__(prog, width=terminal_width(1) - 2)

    def _set_color(self, color: bool) -> None:
        self._wants_color = color

    def __getattr__(self, name: str) -> object:
        """Load the colour theme when it is first used."""
        if name in ("_theme", "_decolor"):
            getattr(super(), "_set_color")(self._wants_color)  # noqa: B009 - absent before Python 3.14
        return object.__getattribute__(self, name)


def terminal_width(descriptor: int) -> int:
    with suppress(OSError, ValueError):
        return int(os.environ.get("COLUMNS", 0)) or os.get_terminal_size(descriptor).columns or 80
    return 80
