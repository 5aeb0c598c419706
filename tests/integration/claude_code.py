"""Runs the real Claude Code against a scripted model.

A model is any object with `answer(request)`, which takes a Messages API request and returns the content blocks
of the reply, or `NO_REPLY`.
"""

import json
import os
import subprocess
import tempfile
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from integration.offline import BASE_URL, Json, ModelHandler, run_in_namespace

USER_PROMPT = "Dispatch the scripted subagent."
NO_REPLY = object()


def texts(content: Any) -> Iterator[str]:
    """Yield every text in a message's content, including those inside tool results."""
    if isinstance(content, str):
        yield content
        return
    for block in content or []:
        if block["type"] == "text":
            yield block["text"]
        elif block["type"] == "tool_result":
            yield from texts(block.get("content"))


def shown_to_model(request: Json) -> list[str]:
    """Return the texts in a request that the model did not write itself."""
    messages = (message for message in request["messages"] if message["role"] != "assistant")
    return [text for message in messages for text in texts(message["content"])]


def say(text: str) -> Json:
    return {"type": "text", "text": text}


def call(name: str, arguments: Json) -> Json:
    return {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex[:24]}", "name": name, "input": arguments}


def events(model: str, blocks: list[Json]) -> Iterator[Json]:
    """Yield the Messages API stream for one assistant message."""
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{uuid.uuid4().hex[:24]}", "type": "message", "role": "assistant", "model": model}
    yield {
        "type": "message_start",
        "message": {**message, "content": [], "stop_reason": None, "usage": usage},
    }
    for index, block in enumerate(blocks):
        if block["type"] == "text":
            start, delta = say(""), {"type": "text_delta", "text": block["text"]}
        else:
            start = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = "tool_use" if blocks[-1]["type"] == "tool_use" else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}
    yield {"type": "message_stop"}


class MessagesHandler(ModelHandler):
    """The Messages API, with the replies of `server.model`."""

    def do_POST(self) -> None:  # noqa: N802
        request = self.read_json()
        if self.path.partition("?")[0] != "/v1/messages":
            self.send_error(404)
            return
        blocks = self.server.model.answer(request)
        if blocks is NO_REPLY:
            self.rfile.read()  # returns when the client hangs up
            return
        stream = events(request["model"], blocks)
        self.reply("".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in stream))


def run_offline(command: list[Any], model: Any, project: Path, timeout: float) -> subprocess.CompletedProcess:
    """Run the client, or a command that starts it, where `model` is all that it can reach."""
    with tempfile.TemporaryDirectory() as home:
        environment = {
            "PATH": os.environ.get("PATH", os.defpath),
            "HOME": home,
            "TMPDIR": home,
            "ANTHROPIC_API_KEY": "dummy",
            "ANTHROPIC_BASE_URL": BASE_URL,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        return run_in_namespace(command, MessagesHandler, model, project, environment, timeout)


@dataclass(frozen=True)
class ClaudeCode:
    executable: Path

    def converse(self, model: Any, project: Path, *flags: str) -> Json:
        """Send `USER_PROMPT`, and return the client's last event. The client must exit with 0."""
        command = [self.executable, "-p", USER_PROMPT, "--output-format", "stream-json", "--verbose"]
        done = run_offline(
            [*command, "--permission-mode", "acceptEdits", *flags], model, project, timeout=180
        )
        assert done.returncode == 0, done.stdout[-2000:] + done.stderr
        return json.loads(done.stdout.rstrip().rpartition("\n")[2])
