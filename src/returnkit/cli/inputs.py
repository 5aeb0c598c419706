"""The names from `reading.inputs` that the `ask` command imports from here."""

from returnkit.reading.inputs import STDIN, read_stdin

__all__ = ["STDIN", "read_stdin"]
