"""Decides which files a subagent wrote in its last turn, from their times and from its tool calls."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from returnkit import lazy_re

_REDIRECTION = lazy_re.compile(
    r"""(?:(?<![=-])>\|?|\btee(?: +-\w+)* )[ \t]*(?:"([^"\n]+)"|'([^'\n]+)'|([^\s;&|<>)]+))"""
)
_KEEPS_THE_TIME = lazy_re.compile(r"(?i)\b(?:mv|cp|rsync|move-item|copy-item|rename|move|copy2)\b")
_READER = r"(?:cat|cd|echo|grep|head|ls|pwd|rg|sleep|tail|true|wc|git (?:diff|log|show|status))"
_ONLY_READS = lazy_re.compile(rf"(?:{_READER}(?: [^;&|>`(\n]*)?(?:[;&|\n][;&|\s]*|$))+")


class Call(NamedTuple):
    """A tool call that can write files. Hosts leave out the calls of tools that only read."""

    path: str = ""
    """The file, if the tool writes one that it is given."""
    command: str = ""
    """For any other tool, its shell command or its whole input."""
    error: str | None = None
    """Why it failed or was refused."""
    has_result: bool = True
    at: float | None = None

    @property
    def is_shell(self) -> bool:
        """Whether `command` is a shell command, as opposed to another tool's input, such as a prompt."""
        return bool(self.command) and not self.command.startswith('{"')

    @property
    def may_write(self) -> bool:
        """Whether `command` may write files that it does not name."""
        return bool(self.command) and not _ONLY_READS.fullmatch(self.command)


class Activity(NamedTuple):
    """What a host's records show of a subagent's work."""

    calls: Sequence[Call] = ()
    is_complete: bool = False
    """Whether `calls` has every call up to the return."""
    others: Callable[[], Iterable[Call]] = tuple
    """Reads the calls of the agents that ran at the same time, apart from this one's own subagents."""


class Turn:
    """A subagent's last turn. Its activity is read only if a question needs it.

    `folders` are what its paths may be relative to, the likeliest first. `started` is None if unknown.
    """

    def __init__(
        self,
        folders: Sequence[str],
        started: float | None,
        read_activity: Callable[[], Activity] = Activity,
        *,
        is_resumed: bool = False,
    ) -> None:
        self.folders = folders
        self._started = started
        self._read_activity = read_activity
        self._is_resumed = is_resumed

    def wrote(self, path: str) -> bool | None:
        """Return whether the agent wrote a file in this turn, with any tool. None if nothing shows either way."""
        if not os.path.isfile(path):
            return False
        own = [call for call in self._calls if call.error is None and self._targets(call, path)]
        if not self._is_resumed and any(call.path and call.has_result for call in own):
            return True  # whatever the file's time, which may come from another machine's clock
        if self.is_older(path):
            return False
        if own:
            return True
        if self._activity.is_complete and not any(call.may_write for call in self._calls):
            return False
        if any(call.error is None and self._targets(call, path) for call in self._others):
            return False
        scripts = (call.command for call in self._others if call.may_write and call.is_shell)
        if not self.names(path) and any(os.path.basename(path) in command for command in scripts):
            return False
        return None if self._started is None else True

    def is_older(self, path: str) -> bool:
        """Return whether an existing file was last written before this turn."""
        found = os.stat(path)
        if self._started is None or found.st_mtime >= self._started:
            return False
        # A file that is moved into place keeps its modification time.
        commands = (call.command for call in self._calls if call.error is None)
        was_moved = any(os.path.basename(path) in text and _KEEPS_THE_TIME.search(text) for text in commands)
        return not (was_moved and found.st_ctime >= self._started)

    def refusal(self, path: str) -> str | None:
        """Return the error of the last failed attempt to write a file, if there was one."""
        errors = (call.error for call in reversed(self._calls) if self._targets(call, path))
        return next(filter(None, errors), None)

    def names(self, path: str) -> bool:
        """Return whether any of the agent's calls has the file's name in it."""
        name = os.path.basename(path)
        return any(name in call.path or name in call.command for call in self._calls)

    @property
    def targets(self) -> list[str]:
        """The files that the agent's calls name as their output, whether or not they were written."""
        return list(dict.fromkeys(path for call in self._calls for path in self._outputs(call)))

    @cached_property
    def _activity(self) -> Activity:
        return self._read_activity()

    @cached_property
    def _calls(self) -> list[Call]:
        return [call for call in self._activity.calls if not self._is_resumed or self._is_recent(call)]

    @cached_property
    def _others(self) -> list[Call]:
        return list(filter(self._is_recent, self._activity.others()))

    def _is_recent(self, call: Call) -> bool:
        return call.at is None or self._started is None or call.at >= self._started

    def _outputs(self, call: Call) -> list[str]:
        paths = [call.path] if call.path else []
        if call.is_shell and (">" in call.command or "tee " in call.command):
            paths += map("".join, _REDIRECTION.findall(call.command))
        return [os.path.normpath(os.path.join(self.folders[0], path)) for path in paths if "\0" not in path]

    def _targets(self, call: Call, path: str) -> bool:
        name = os.path.basename(path)
        if name not in call.path and name not in call.command:
            return False
        return os.path.realpath(path) in map(os.path.realpath, self._outputs(call))
