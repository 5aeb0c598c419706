"""workflow_calls.py SIDE LAYOUT SHAPE CALLS JOURNAL: make calls to an instant backend, and print what happened as JSON.

It times only the calls, with the journal's opening and last sync. Start-up would hide what a call costs.
"""

import asyncio
import json
import sys
import time
from functools import partial

from returnkit import Registry, ask_async
from returnkit.workflow import agent, parallel, pipeline, run

REPORT = {
    "handover": {"role": "probe-j-cart", "status": "blocked", "next-action": "Start the server."},
    "blocked-reason": "The server is down.",
}
PROSE = "The file reads its input once, and checks it before use. " * 18
SHAPES = {  # what is asked for, what the backend says, and the value that the call must give
    "prose": (None, PROSE, PROSE),
    "choice": (["fix", "ship"], "ship", "ship"),
    "schema": ("probe", f"```json\n{json.dumps(REPORT, indent=2)}\n```", REPORT),
}

side, layout, shape_name, size, journal = sys.argv[1:]
shape, answer, expected = SHAPES[shape_name]
registry, numbers, asked = Registry.builtin(), range(int(size)), 0


async def backend(prompt):
    global asked
    asked += 1
    return answer


def prompt_for(number):
    return f"Review the file src/module_{number}.py, and say what must change before it can be released."


def bare(number):
    return ask_async(backend, prompt_for(number), shape, registry=registry)


def journalled(number):
    return agent(prompt_for(number), shape, label="review")


async def in_sequence(call):
    return [await call(number) for number in numbers]


async def in_six_lanes():
    """The quickest way to make bare calls under the same cap. A task for each call would be slower."""
    waiting, values = iter(numbers), []

    async def lane():
        for number in waiting:
            values.append(await bare(number))

    await asyncio.gather(*(lane() for _ in range(6)))
    return values


async def in_parallel():
    return await parallel([journalled(number) for number in numbers])


BARE = {"sequence": partial(in_sequence, bare), "parallel": in_six_lanes}
JOURNALLED = {
    "sequence": partial(in_sequence, journalled),
    "parallel": in_parallel,
    "pipeline": partial(pipeline, numbers, journalled),
}

asyncio.run(bare(0))  # which loads and compiles the schema
asked, started = 0, time.perf_counter()
if side == "bare":
    values = asyncio.run(BARE[layout]())
else:
    values = run(JOURNALLED[layout], backend=backend, registry=registry, journal=journal).value
seconds = time.perf_counter() - started
print(json.dumps({"seconds": seconds, "right": values.count(expected), "asked": asked}))
