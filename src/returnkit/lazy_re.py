"""Patterns that are compiled when they are first used. A check uses few, and compiling all would slow its start."""

import re
from typing import Any, cast


def compile(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Call the methods of what this gives: the functions of `re` do not take it."""
    return cast(re.Pattern[str], _LazyPattern(pattern, flags))


class _LazyPattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern = pattern
        self._flags = flags

    def __getattr__(self, name: str) -> Any:
        found = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, found)  # so that later uses do not come here
        return found
