"""Runs the hook's PowerShell command with the real pwsh."""

import json
import os
import sys

import pytest
from integration.tools import GIT, commit_all, run
from support import write

from returnkit.hook.command import shell_arguments
from returnkit.hook.hosts import HOSTS

PROGRAM = f"#!{sys.executable}\nimport sys\nfrom returnkit.cli import main\nsys.exit(main())\n"
LOG = "a'b $c.jsonl"
# Each host takes this for the end of a dispatch that cites a schema, and so logs it.
EVENTS = {
    "claude-code": {
        "hook_event_name": "PostToolUseFailure",
        "tool_name": "Agent",
        "tool_input": {"description": "Gr\u00f6\u00dfe", "prompt": "Return probe.schema.json."},
    },
    "codex": {"hook_event_name": "SubagentStop", "agent_id": "a", "agent_type": "Gr\u00f6\u00dfe"},
}


@pytest.mark.parametrize("name", EVENTS)  # one host names the project in a variable, and one does not
def test_the_command_runs_in_a_project_and_its_worktree_and_speaks_up_in_a_clone(
    pwsh, name, tmp_path, monkeypatch
):
    project, host = tmp_path / "it's R&D", HOSTS[name]()
    program = write(project / "the\u2019venv/returnkit", PROGRAM)
    program.chmod(0o755)
    write(project / ".gitignore", "*venv\n")
    write(
        project / ".codex/agents/a.toml",
        'name = "Gr\u00f6\u00dfe"\ndeveloper_instructions = "probe.schema.json"',
    )
    run(program, "hook", "install", "--host", name, "--shell", "powershell", "--log", LOG, cwd=project)
    commit_all(project)
    run(*GIT, "worktree", "add", tmp_path / "linked", cwd=project)
    run(*GIT, "clone", project, tmp_path / "clone")
    for variable, value in (
        ("HOME", tmp_path),
        ("XDG_RUNTIME_DIR", tmp_path),
        ("POWERSHELL_TELEMETRY_OPTOUT", 1),
    ):
        monkeypatch.setenv(variable, str(value))
    monkeypatch.setenv("PATH", f"{pwsh.parent}:{os.defpath}")
    handler = host.setup(str(project / host.SETTINGS_FILES["shared"])).handlers()[0]

    for folder in (project, tmp_path / "linked"):
        event = json.dumps(
            {"session_id": folder.name, "cwd": str(folder), **EVENTS[name]}, ensure_ascii=False
        )
        command = shell_arguments(handler.shell, handler.command)
        run(*command, cwd=folder / ".codex", env={"CLAUDE_PROJECT_DIR": str(folder)}, stdin=event)
        line = json.loads((folder / LOG).read_text(encoding="utf-8"))
        assert "Gr\u00f6\u00dfe" in (line["description"], line["agent-type"])
    doctor = (sys.executable, "-m", "returnkit", "hook", "doctor")
    run(*doctor, cwd=tmp_path / "clone", status=1, says=["returnkit hook cannot run"])
