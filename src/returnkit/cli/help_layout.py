"""How help is laid out."""

import os
from argparse import RawDescriptionHelpFormatter
from contextlib import suppress


class HelpLayout(RawDescriptionHelpFormatter):
    """argparse makes one for every flag, and left alone it imports shutil just to measure the terminal."""

    def __init__(self, prog: str) -> None:
        super().__init__(prog, width=terminal_width(1) - 2)


def terminal_width(descriptor: int) -> int:
    with suppress(OSError, ValueError):
        return int(os.environ.get("COLUMNS", 0)) or os.get_terminal_size(descriptor).columns or 80
    return 80
