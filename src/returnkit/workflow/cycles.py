"""Finds async functions that call each other without end."""

import asyncio
import inspect
from collections.abc import Sequence
from functools import cached_property
from types import FrameType

from returnkit.workflow.errors import WorkflowError
from returnkit.workflow.fingerprints import snapshot

# A function's arguments are read from its variables, which it may have changed. So two alike prove nothing.
_MOST_WORKFLOW_ENTRIES = 2
_MOST_HELPER_ENTRIES = 10  # a helper may call itself to try again
_DEEPEST = 500
_EVENT_LOOP = vars(asyncio.events)  # a task's frames end here


class Entry:
    """A call of an async function."""

    def __init__(self, frame: FrameType) -> None:
        self.frame = frame
        self.code = frame.f_code
        self.has_returned = False

    @cached_property
    def arguments(self) -> str:
        names, rest, keywords, values = inspect.getargvalues(self.frame)
        return snapshot(
            [values.get(name) for name in (*names, rest, keywords, *self.code.co_freevars) if name]
        )


def entries_here(outer: Sequence[Entry], known: Sequence[Entry]) -> list[Entry]:
    """Return the calls that lead here in this task, outermost first. Raises `WorkflowError` for a cycle.

    `outer` are those that led to the task, and `known` is the last result for it.
    """
    frames, frame = [], inspect.currentframe()
    while (frame := frame and frame.f_back) and frame.f_globals is not _EVENT_LOOP:
        if is_async_user_frame(frame):
            frames.append(frame)
    entries: list[Entry] = []
    for index, frame in enumerate(reversed(frames)):
        if index < len(known) and known[index].frame is frame:
            entries.append(known[index])
        else:
            entries.append(Entry(frame))
            _check([*outer, *entries], len(outer))
    return entries


def is_async_user_frame(frame: FrameType) -> bool:
    is_async = frame.f_code.co_flags & inspect.CO_COROUTINE
    return bool(is_async) and not frame.f_globals.get("__name__", "").startswith(("returnkit.", "asyncio."))


def _check(entries: Sequence[Entry], in_other_tasks: int) -> None:
    *earlier, last = entries
    same = [index for index, one in enumerate(earlier) if one.code is last.code]
    alike = [index for index in same if earlier[index].arguments == last.arguments]
    # Across tasks, each round can multiply the calls.
    is_workflow = last.code.co_name == "main" or (alike and alike[0] < in_other_tasks)
    if len(alike) >= (_MOST_WORKFLOW_ENTRIES if is_workflow else _MOST_HELPER_ENTRIES):
        raise cycle_error([one.frame for one in entries], "with the same arguments")
    if len(same) >= _DEEPEST:
        raise cycle_error([one.frame for one in entries], "without end")


def cycle_error(frames: Sequence[FrameType], how: str) -> WorkflowError:
    """Describe the shortest cycle that ends with the last frame."""
    codes = [frame.f_code for frame in frames]
    start = max(index for index, code in enumerate(codes[:-1]) if code is codes[-1])
    names = [
        f"{inspect.getmodulename(code.co_filename) or 'script'}.{code.co_name}" for code in codes[start:]
    ]
    return WorkflowError(
        f"the calls form a cycle: {' -> '.join(names)}, {how}\nto repeat work until it is done, use a loop"
    )
