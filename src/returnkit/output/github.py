"""Problems as GitHub Actions workflow commands, which the runner turns into annotations."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from returnkit.output.text import TextRenderer
from returnkit.problems import Problem, Result
from returnkit.text import printable

_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY = {**_DATA, **str.maketrans({":": "%3A", ",": "%2C"})}

# The runner obeys "::" after any blanks at the start of a line, and the older "##[" anywhere in one.
_COMMAND_START = re.compile(r"^([^\S\n]*):(?=:)", re.MULTILINE)

# A property has no escape for these characters, and loses an "=" at its start.
_UNWRITABLE = re.compile(r"^=|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def inert(text: str) -> str:
    """Escape one character of anything that the runner would take for a command."""
    return _COMMAND_START.sub(r"\1\\u003a", text).replace("##[", "##\\u005b")


class Annotator:
    """Renders each problem as one workflow command. The runner checks repositories out into `workspace`."""

    def __init__(self, workspace: str | None = None) -> None:
        self.workspace = workspace
        self._path = lru_cache(maxsize=1)(self._find_path)  # a file's problems come together

    def problem(self, problem: Problem) -> str:
        # The log shows the message alone, so that has to name the place too.
        message = TextRenderer().problem(problem._replace(_excerpt=None))
        path = self._path(problem.file)
        place = {"file": path, "line": problem.line, "col": problem.column} if path else {}
        return _command(problem.level, message, **place, title=f"returnkit ({printable(problem.code)})")

    def result(self, result: Result) -> Iterator[str]:
        yield from map(self.problem, result.problems)
        if result.omitted:
            message = TextRenderer().result(result._replace(outcome="invalid", problems=()))
            path = self._path(result.source)
            yield _command(
                "notice", message, file=path, line=result._line if path else None, title="returnkit"
            )

    def _find_path(self, file: str) -> str | None:
        """The file's path from the top of its repository, which is how GitHub finds it. None if it has none."""
        if file == "-":
            return None
        try:
            real = Path(os.path.realpath(file))
            path = real.relative_to(self._root(real)).as_posix()
        except (OSError, ValueError):  # outside the repository, or no path at all
            return None
        return None if path == "." or _UNWRITABLE.search(path) else path

    def _root(self, file: Path) -> Path:
        here = Path(os.path.realpath(os.curdir))
        workspace = Path(os.path.realpath(self.workspace)) if self.workspace else None
        if workspace and (file.is_relative_to(workspace) or here.is_relative_to(workspace)):
            # A checkout may lie below the workspace. The outermost one counts, since the others are submodules.
            folders = [folder for folder in reversed(file.parents) if folder.is_relative_to(workspace)]
            return next(filter(_is_checkout, folders), workspace)
        return next(filter(_is_checkout, (here, *here.parents)), here)


def _is_checkout(folder: Path) -> bool:
    return os.path.exists(folder / ".git")


def _command(name: str, message: str, **properties: str | int | None) -> str:
    # A path may keep its "##[": the runner looks for that only in a line that is no command already.
    given = {key: str(value) for key, value in properties.items() if value is not None}
    pairs = ",".join(f"{key}={value.translate(_PROPERTY)}" for key, value in given.items())
    return f"::{name} {pairs}::{inert(message).translate(_DATA)}"
