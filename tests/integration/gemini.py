"""The real Gemini CLI, against a scripted Gemini API.

A subagent ends by calling `complete_task`. A part named in capitals plays the subagents whose prompts have its name.
A step may also have a `finish` reason.
"""

import json
from collections.abc import Iterator
from pathlib import Path

from integration.offline import BASE_URL, Client, Json, ScriptHandler
from support import write

USAGE = {
    "promptTokenCount": 100,
    "cachedContentTokenCount": 40,
    "candidatesTokenCount": 10,
    "totalTokenCount": 110,
}
SETTINGS = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False, "maxAttempts": 1},
    "model": {"name": "gemini-2.5-pro"},  # a fixed model needs no routing request
    "privacy": {"usageStatisticsEnabled": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "telemetry": {"enabled": False},
    "tools": {"useRipgrep": False},
}


def texts(request: Json) -> Iterator[str]:
    """Yield every text that the model did not write itself."""
    for content in request["contents"]:
        for part in content["parts"] if content["role"] != "model" else []:
            if reply := part.get("functionResponse"):
                yield from map(str, reply["response"].values())
            else:
                yield part.get("text", "")


class GeminiHandler(ScriptHandler):
    PATH = ":streamGenerateContent"

    def step_for(self, request: Json) -> Json:
        script, shown = self.server.model, list(texts(request))
        tools = [
            tool["name"]
            for group in request.get("tools", [])
            for tool in group.get("functionDeclarations", [])
        ]
        if "complete_task" not in tools:
            return script.next_step("orchestrator", "", request, shown)
        prompt = "".join(part.get("text", "") for part in request["contents"][0]["parts"])
        part = next((name for name in script.parts if name.isupper() and name in prompt), "subagent")
        return script.next_step(part, prompt, request, shown)

    def stream(self, step: Json) -> str:
        parts: list[Json] = [{"text": step["say"]}] if "say" in step else []
        if "call" in step:
            parts.append({"functionCall": {"name": step["call"], "args": step.get("arguments", {})}})
        candidate = {"content": {"role": "model", "parts": parts}, "finishReason": step.get("finish", "STOP")}
        return f"data: {json.dumps({'candidates': [candidate], 'usageMetadata': USAGE})}\n\n"


class Gemini(Client):
    NAME = "gemini"
    API = GeminiHandler

    def configure(self, home: Path, project: Path, agents: Json | None = None) -> Json:
        """`agents` has definitions by name. They go in the home folder, since a project's need a person's approval."""
        write(home / ".gemini/settings.json", SETTINGS)
        write(home / ".gemini/trustedFolders.json", {str(project): "TRUST_FOLDER"})
        for name, text in (agents or {}).items():
            write(home / f".gemini/agents/{name}.md", text)
        return {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": BASE_URL}
