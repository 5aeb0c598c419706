"""Telling at once that an event needs nothing. The hook runs on every prompt, so this imports next to nothing."""

import os

from returnkit.hook.state_folder import AGENT_PREFIX, candidates, file_name


def project_folder(working_folder: object) -> str:
    if project := os.environ.get("CLAUDE_PROJECT_DIR"):
        return project
    return working_folder if isinstance(working_folder, str) else os.getcwd()


def is_idle(payload: object) -> bool:
    """True for a person's prompt or another tool's call, in a session that awaits no agent."""
    if not isinstance(payload, dict) or not isinstance(session := payload.get("session_id"), str):
        return False
    event, prompt = payload.get("hook_event_name"), payload.get("prompt")
    is_typed = event == "UserPromptSubmit" and isinstance(prompt, str) and not prompt.lstrip().startswith("<")
    is_other_tool = event == "PostToolUse" and payload.get("tool_name") not in ("Agent", "Task")
    if not (is_typed or is_other_tool):
        return False
    lots = candidates(project_folder(payload.get("cwd")))
    return not any(_awaits_an_agent(os.path.join(lot, file_name(session))) for lot in lots)


def _awaits_an_agent(folder: str) -> bool:
    try:
        return any(name.startswith(AGENT_PREFIX) for name in os.listdir(folder))
    except OSError:
        return False
