"""The real Pi coding agent, against a scripted Chat Completions API.

A conversation is a subagent's if its prompt starts with "Task: ", as the `subagent` tool's do. A part named in
capitals plays the subagents whose prompts have its name. A step may also have a `finish` reason.
"""

import json
import uuid
from collections.abc import Iterator
from pathlib import Path

from integration.offline import BASE_URL, Client, Json, ScriptHandler
from support import write

USAGE = {"prompt_tokens": 100, "prompt_tokens_details": {"cached_tokens": 40}, "completion_tokens": 10}
PROVIDER = {
    "baseUrl": f"{BASE_URL}/v1",
    "api": "openai-completions",
    "apiKey": "dummy",
    "models": [{"id": "scripted"}],
}
SETTINGS = {
    "defaultProvider": "scripted",
    "defaultModel": "scripted",
    "cacheWarming": "off",
    "enableAnalytics": False,
    "retry": {"enabled": False},
}


def texts(request: Json, *roles: str) -> Iterator[str]:
    for message in request["messages"]:
        if message["role"] in roles:
            content = message["content"]
            yield from [content] if isinstance(content, str) else (part.get("text", "") for part in content)


class ChatHandler(ScriptHandler):
    PATH = "/v1/chat/completions"

    def step_for(self, request: Json) -> Json:
        script, prompt = self.server.model, next(texts(request, "user"))
        shown = list(texts(request, "system", "developer", "user", "tool"))
        if not prompt.startswith("Task: "):
            return script.next_step("orchestrator", "", request, shown)
        part = next((name for name in script.parts if name.isupper() and name in prompt), "subagent")
        return script.next_step(part, prompt, request, shown)

    def stream(self, step: Json) -> str:
        delta: Json = {"role": "assistant", "content": step.get("say")}
        if "call" in step:
            function = {"name": step["call"], "arguments": json.dumps(step.get("arguments", {}))}
            call = {
                "index": 0,
                "id": f"call_{uuid.uuid4().hex[:24]}",
                "type": "function",
                "function": function,
            }
            delta["tool_calls"] = [call]
        finish = step.get("finish", "tool_calls" if "call" in step else "stop")
        chunks = [
            {"choices": [{"index": 0, "delta": delta}]},
            {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": USAGE},
        ]
        return "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"


class Pi(Client):
    NAME = "pi"
    API = ChatHandler

    @property
    def subagent_extension(self) -> Path:
        """The example extension in Pi's own package that adds the tool `subagent`."""
        package = self.executable.parents[1] / "@earendil-works/pi-coding-agent"
        return package / "examples/extensions/subagent/index.ts"

    def configure(self, home: Path, project: Path) -> Json:
        write(home / ".pi/agent/models.json", {"providers": {"scripted": PROVIDER}})
        write(home / ".pi/agent/settings.json", SETTINGS)
        return {"PI_OFFLINE": "1"}
