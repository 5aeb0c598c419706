"""Resumes random workflows after random edits, failures and interruptions, and compares them with a simple model."""

import asyncio
import json
import random
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path
from types import SimpleNamespace
from uuid import uuid4

import pytest

from returnkit import BackendError
from returnkit.workflow import agent, parallel, pipeline, run_async

JOURNAL = Path("journal.jsonl")
WAYS = ["pipeline", "parallel", "functions", "dict", "gather", "tasks", "wait"]
# Not arguments, which tell branches apart.
trial, fork = ContextVar("trial"), ContextVar("fork")


async def fan_out(way, items):
    if way == "pipeline":
        await pipeline(items, work)
    elif way == "parallel":
        await parallel(map(work, items))
    elif way == "functions":
        await parallel(lambda item=item: work(item) for item in items)
    elif way == "dict":
        await parallel({item: work(item) for item in items})
    elif way == "gather":
        await asyncio.gather(*map(work, items))
    elif way == "wait":
        await asyncio.wait([asyncio.create_task(work(item)) for item in items])
    else:
        for task in [asyncio.create_task(work(item)) for item in items]:
            await task


def random_body(generator, nodes, depth=0):
    body = []
    for _ in range(generator.randint(1, 3)):
        if depth < 2 and generator.random() < 0.5:
            items = list("abc"[: generator.randint(1, 3)])
            node = {"way": generator.choice(WAYS), "items": items}
            node["body"] = random_body(generator, nodes, depth + 1)
        else:
            node = {"prompt": generator.choice(["the same", "about {path}"])}
        nodes.append(node := {**node, "id": len(nodes)})
        body.append(node)
    return body


async def dawdle():
    for _ in range(trial.get().generator.choice([0, 0, 1, 5, 30])):
        await asyncio.sleep(0)


async def model(prompt):
    await dawdle()
    if trial.get().generator.random() < 0.03:
        raise RuntimeError
    return uuid4().hex


async def work(item):
    nodes, path, before, after = fork.get()
    seen = set(before)
    await dawdle()
    with suppress(BackendError):
        await follow(nodes, (*path, item), seen)
    after |= seen


async def follow(nodes, path, seen):
    """Log each call as all that it depends on, its answer, and whether it was asked."""
    for node in nodes:
        if "way" in node:
            fork.set((node["body"], path, frozenset(seen), seen))
            await fan_out(node["way"], node["items"])
            continue
        prompt, turns = f"{node['id']} {node['prompt'].format(path=path)}", []
        answer = await agent(prompt, on_turn=turns.append)
        trial.get().calls.append(((prompt, path, frozenset(seen)), answer, bool(turns)))
        seen.add(answer)


async def interrupted(body, generator, calls):
    trial.set(SimpleNamespace(generator=generator, calls=calls))
    task = asyncio.create_task(run_async(lambda: follow(body, (), set()), backend=model, journal=JOURNAL))
    ticks = generator.choice([-1, 30, 100, 300])
    while ticks and not task.done():
        ticks -= 1
        await asyncio.sleep(0)
    task.cancel()
    with suppress(asyncio.CancelledError, BackendError):
        await task


@pytest.mark.parametrize("seed", range(10))
def test_a_call_is_made_exactly_when_it_or_something_before_it_is_new(seed):
    generator, nodes, known = random.Random(seed), [], {}
    body = random_body(generator, nodes)
    for number in range(8):
        calls = []
        asyncio.run(interrupted(body, generator, calls))
        for call, answer, was_asked in calls:
            assert (was_asked, known.get(call, answer)) == (call not in known, answer)
            known[call] = answer
        records = map(json.loads, JOURNAL.read_text().splitlines())
        assert {record["text"] for record in records if "text" in record} == set(known.values())
        node = generator.choice(nodes)
        if "way" in node:
            node["items"] = generator.sample([*node["items"], f"new{number}"], len(node["items"]) + 1)
        elif generator.random() < 0.5:
            node["prompt"] += "!"
