"""Loads a workflow script, and words what goes wrong in it at the script's own line."""

import linecache
import os
import sys
import traceback
from asyncio import CancelledError
from collections.abc import Callable
from importlib.util import decode_source
from io import StringIO
from types import ModuleType
from typing import Any

from returnkit.asking.errors import BackendError, ShapeError
from returnkit.problems import Excerpt, Problem, UnreadableError, UnusableError
from returnkit.reading.files import display_name, read_bytes
from returnkit.workflow.errors import JournalError, WorkflowError
from returnkit.workflow.fingerprints import is_user_code

_MOST_CALLERS = 4


def load_main(path: str) -> Callable[..., Any]:
    """Run a script's top level, with its folder on the import path, and return its `main`. Raises `UnusableError`."""
    file, name = os.path.abspath(path), os.path.splitext(os.path.basename(path))[0]
    # Under its own name, a script that another one imports is not run twice.
    module = ModuleType("__workflow__" if name in sys.modules or name in sys.stdlib_module_names else name)
    module.__file__ = file
    sys.modules[module.__name__] = module
    sys.path.insert(0, os.path.dirname(file))
    try:
        # Not imported, because cached bytecode can miss an edit within the same second.
        source = read_bytes(path, path)
        code = compile(source, file, "exec", dont_inherit=True)
        # Steps are keyed by their source, which must be what runs even if the file is edited meanwhile.
        linecache.cache[file] = len(source), None, StringIO(decode_source(source)).readlines(), file
        exec(code, vars(module))
    except UnreadableError as error:
        raise UnusableError([error.problem]) from None
    except Exception as error:  # noqa: BLE001 - the script may raise anything
        raise UnusableError(problems_of(error, path)) from None
    if not callable(main := getattr(module, "main", None)):
        message = "this script has no main function\ndefine one with: async def main():"
        raise UnusableError([Problem(code="workflow", file=path, message=message)])
    return main  # type: ignore[no-any-return]


def problems_of(error: BaseException, path: str) -> list[Problem]:
    """Describe an exception from the script at `path`, at the last line of the user's code that it passed."""
    if members := getattr(error, "exceptions", None):  # from a TaskGroup
        return problems_of(members[0], path)
    if isinstance(error, JournalError):
        return [error.problem]
    places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    title, *place = getattr(error, "_agent_call", [None])
    if place and tuple(place) not in places:
        places.append((place[0], place[1]))
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        places.append((error.filename, error.lineno))
    places = [one for one in places if is_user_code(one[0]) or one[0] == os.path.abspath(path)]
    message = f"{title}: {_cause(error)}" if title else _cause(error)
    if not places and isinstance(error, CancelledError) and error.__context__:  # Python 3.10 raises a new one
        return problems_of(error.__context__, path)
    if not places:
        return [Problem(code="workflow", file=path, message=message), *_details(error)]
    *callers, (file, line) = reversed(dict.fromkeys(reversed(places)))
    for caller, caller_line in callers[: -_MOST_CALLERS - 1 : -1]:
        message += f"\ncalled from {display_name(caller)}:{caller_line}"
    text = linecache.getline(file, line).rstrip()
    excerpt = Excerpt(text.removesuffix(text.lstrip()), "", text.lstrip())
    return [
        Problem(code="workflow", file=display_name(file), line=line, message=message, _excerpt=excerpt),
        *_details(error),
    ]


def _cause(error: BaseException) -> str:
    if isinstance(error, ShapeError):
        return "no answer had the shape that was asked for"
    if isinstance(error, UnusableError):
        return "the schema cannot be used"
    if isinstance(error, WorkflowError | BackendError):
        return str(error)
    if isinstance(error, CancelledError):
        return "this waited for a task that was cancelled"
    if isinstance(error, ImportError) and _is_being_imported(error):
        return f"the imports form a cycle: {error.name} imports this script, which imports {error.name}"
    text = error.msg if isinstance(error, SyntaxError) else str(error)
    return f"{type(error).__name__}: {text.expandtabs(4)}".removesuffix(": ")


def _is_being_imported(error: ImportError) -> bool:
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    return any(
        frame.f_code.co_name == "<module>" and frame.f_globals["__name__"] == error.name for frame in frames
    )


def _details(error: BaseException) -> list[Problem]:
    if isinstance(error, ShapeError):
        return [problem for attempt in error.attempts for problem in attempt.problems]
    return list(error.problems) if isinstance(error, UnusableError) else []
