"""The workflow that wrote journal.jsonl and notes.md. A change to its calls would change their keys."""

import asyncio
from pathlib import Path
from uuid import uuid4

from returnkit.workflow import agent, parallel, pipeline, step

COUNT = {"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}


def model(prompt):
    if prompt.startswith("Write"):
        Path("notes.md").write_text(str(uuid4()))
    return '{"n": 1}' if "JSON" in prompt else "ship" if "exactly one" in prompt else str(uuid4())


async def twin(name):
    return await step("name", lambda: (name, uuid4().hex)), await agent("Vote.", label="vote")


async def main():
    return [
        await step("id", lambda: uuid4().hex),
        await pipeline(["a", {"b": Path("c").name}], lambda item: agent("Count.", COUNT, label="count")),
        await parallel(
            [agent("Ready?", label="ready"), agent("Ready?", label="ready"), twin("x"), twin("y")]
        ),
        await parallel({"one": agent("Ship?", ["ship", "hold"], label="ship")}),
        await asyncio.gather(twin("x"), twin("y")),
        await agent("Write.", label="write", file="notes.md"),
        await agent("Write again.", label="write", file="notes.md"),
    ]
