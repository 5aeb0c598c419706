"""What the workflow runtime adds to a call, and how its time and memory grow with the number of calls."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from benchmarking.table import Memory, Ratio
from benchmarking.timing import Contender

CALLS = Path(__file__).with_name("workflow_calls.py")
SHAPES = {"prose": "prose", "choice": "a choice", "schema": "a schema"}
LAYOUTS = {"sequence": "in sequence", "parallel": "in `parallel`", "pipeline": "in a `pipeline`"}


class SelfTimed(Contender):
    """Takes its time from what the program printed."""

    def run(self):
        figures, output = super().run()
        return replace(figures, seconds=_printed(output).get("seconds", figures.seconds)), output


def rows(bench):
    """Time counts as linear if ten times the calls take at most 12 times as long, as for --growth."""
    bench.folder.mkdir(parents=True, exist_ok=True)
    small = max(bench.batch_size // 10, 1)
    large = 10 * small
    for layout in ("sequence", "parallel"):
        for shape, words in SHAPES.items():
            ours, bare = (_calls(bench, side, layout, shape, large) for side in ("journalled", "bare"))
            title = f"{large:,} journalled calls {LAYOUTS[layout]}, for {words}"
            yield Ratio(title, ours, "bare `ask_async`", bare, at_most=3)

    for layout, words in LAYOUTS.items():
        runs = (_calls(bench, "journalled", layout, "schema", size) for size in (large, small))
        yield from _growth(f"{large:,} calls {words}", *runs, small)
    runs = (_resumed(bench, size) for size in (large, small))
    yield from _growth(f"{large:,} calls reused from a journal", *runs, small)


def _growth(title, ours, smaller, size):
    yield Ratio(f"{title}, ratio for each call", ours, f"itself on {size:,}", smaller, at_most=1.2, work=10)
    yield Memory(f"{title}, largest process", ours, under_mib=150)


def _calls(bench, side, layout, shape, size):
    journal = bench.folder / "journal.jsonl"
    arguments = [side, layout, shape, str(size)]
    return SelfTimed(
        " ".join(["workflow", *arguments]),
        [[bench.tools.python, CALLS, *arguments, journal]],
        bench.folder,
        {"right": size, "asked": size},
        _counts,
        prepare=lambda: journal.unlink(missing_ok=True),
    )


def _resumed(bench, size):
    first = _calls(bench, "journalled", "pipeline", "schema", size)
    return replace(
        first, name=f"{first.name}, resumed", expected={"right": size, "asked": 0}, prepare=first.run
    )


def _printed(output):
    with suppress(ValueError):  # a crash then shows as a wrong verdict, with its output
        return json.loads(output)
    return {}


def _counts(output):
    return {name: figure for name, figure in _printed(output).items() if name != "seconds"}
