"""The real Codex CLI, against a scripted Responses API.

A step may also have a `namespace` for its tool, or be `{"items": [...]}` with raw output items. A part named after
a v2 subagent's path, such as "/root/review", takes the place of "subagent" for it.
"""

import json
import uuid
from collections.abc import Iterator
from pathlib import Path

from integration.offline import BASE_URL, Client, Json, ScriptHandler
from support import write

EXEC = ["codex", "exec", "--json", "--skip-git-repo-check"]
APPROVED = "--dangerously-bypass-hook-trust"
"""Stands for the person's approval of each hook."""
V1_MODEL = "gpt-5.5"
"""A model with v1 subagents, whose prompts hooks can read. The default model has v2 ones."""

USAGE = {
    "input_tokens": 100,
    "input_tokens_details": {"cached_tokens": 40},
    "output_tokens": 10,
    "output_tokens_details": {"reasoning_tokens": 3},
    "total_tokens": 110,
}
CONFIG = f"""\
model_provider = "scripted"
check_for_update_on_startup = false
cli_auth_credentials_store = "file"
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
otel = {{ exporter = "none", metrics_exporter = "none", trace_exporter = "none" }}

[model_providers.scripted]
name = "scripted"
base_url = "{BASE_URL}/v1"
env_key = "SCRIPTED_KEY"
request_max_retries = 0
stream_max_retries = 0

[features]
api_key_model_discovery = false
apps = false
daemon_auto_start = false
daemon_updates = false
in_app_updates = false
plugins = false
remote_plugin = false
shell_snapshot = false
skill_mcp_dependency_install = false
tool_suggest = false
unbounded_connection_retries = false
"""


def texts(request: Json) -> Iterator[str]:
    """Yield every text that the model did not write itself."""
    for item in request["input"]:
        content = [] if item.get("role") == "assistant" else item.get("content") or item.get("output") or []
        for part in [{"text": content}] if isinstance(content, str) else content:
            if text := part.get("text") or part.get("encrypted_content"):
                yield text


class ResponsesHandler(ScriptHandler):
    PATH = "/v1/responses"

    def step_for(self, request: Json) -> Json:
        script = self.server.model
        name = json.loads(self.headers["x-codex-turn-metadata"]).get("agent_name")
        if "x-openai-subagent" not in self.headers:
            return script.next_step("orchestrator", "", request, list(texts(request)))
        part = name if name in script.parts else "subagent"
        return script.next_step(part, self.headers["thread-id"], request, list(texts(request)))

    def stream(self, step: Json) -> str:
        key, items = uuid.uuid4().hex[:24], list(step.get("items", []))
        if "say" in step:
            content = [{"type": "output_text", "text": step["say"]}]
            items.append({"type": "message", "role": "assistant", "content": content})
        if "call" in step:
            call = {"name": step["call"], "namespace": step.get("namespace"), "call_id": f"call_{key}"}
            items.append(
                {"type": "function_call", **call, "arguments": json.dumps(step.get("arguments", {}))}
            )
        events = [
            {"type": "response.created", "response": {"id": f"resp_{key}"}},
            *({"type": "response.output_item.done", "item": item} for item in items),
            {"type": "response.completed", "response": {"id": f"resp_{key}", "usage": USAGE}},
        ]
        return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


class Codex(Client):
    NAME = "codex"
    API = ResponsesHandler

    def configure(self, home: Path, project: Path, model: str | None = None) -> Json:
        choice = f"model = {json.dumps(model)}\n" if model else ""
        trust = f'\n[projects.{json.dumps(str(project), ensure_ascii=False)}]\ntrust_level = "trusted"\n'
        write(home / ".codex/config.toml", choice + CONFIG + trust)
        return {"SCRIPTED_KEY": "dummy"}
