import json
import os
import subprocess
from pathlib import Path

import pytest
from support import ROOT, write

SETTINGS = Path(".claude/settings.json")
OTHERS = {
    "permissions": {"allow": ["Bash(ls:*)"]},
    "note": "größe",
    "hooks": {
        "Stop": [],
        "PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "returnkit gate"}]}],
    },
}


def commands():
    hooks = json.loads(SETTINGS.read_bytes())["hooks"]
    return [handler["command"] for groups in hooks.values() for group in groups for handler in group["hooks"]]


def test_uninstall_gives_back_the_bytes_that_install_found(cli):
    before = json.dumps(OTHERS, indent=4, ensure_ascii=False).replace("\n", "\r\n").encode("utf-8-sig")
    write(SETTINGS, before).chmod(0o640)
    assert cli("hook", "install").status == 0
    assert len(commands()) == 8
    assert cli("hook", "uninstall").status == 0
    assert SETTINGS.read_bytes() == before
    assert SETTINGS.stat().st_mode & 0o777 == 0o640
    assert os.listdir(".claude") == ["settings.json"]


def test_install_is_idempotent_and_new_flags_replace_the_old(cli):
    cli("hook", "install")
    first = SETTINGS.read_bytes()
    assert "already" in cli("hook", "install").out
    assert SETTINGS.read_bytes() == first
    cli("hook", "--log", "my logs/r.jsonl", "install", "--correct-once")
    [command] = set(commands())
    assert " hook --log 'my logs/r.jsonl' --correct-once || echo " in command
    assert len(commands()) == 7


@pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")
def test_the_command_is_found_without_the_virtual_environment_on_the_path(cli, tmp_path):
    cli("hook", "install", "--registry", ROOT / "schemas")
    environment = {"PATH": os.defpath, "CLAUDE_PROJECT_DIR": str(tmp_path)}
    run = subprocess.run(commands()[0], shell=True, input=b"?", env=environment, capture_output=True)
    assert "returnkit could not check" in json.loads(run.stdout)["systemMessage"]


@pytest.mark.parametrize(
    "content", ['{"a": 1,}', "[]", '{"hooks": []}', '{"hooks": {"Stop": [1]}}', '{"a": 1, "a": 2}']
)
def test_settings_that_are_not_understood_are_left_alone(cli, content):
    write(SETTINGS, content)
    run = cli("hook", "install")
    assert (run.status, SETTINGS.read_text()) == (2, content)
    assert run.err.startswith(".claude/settings.json:1:")


def test_nothing_is_written_for_a_broken_registry_or_an_absent_hook(cli):
    assert cli("hook", "install", "--registry", "absent").status == 2
    assert cli("hook", "uninstall").status == 0
    assert os.listdir() == []


def test_local_settings_of_another_project(cli):
    os.mkdir("other")
    cli("hook", "install", "--local", "--project", "other")
    assert os.listdir("other/.claude") == ["settings.local.json"]


@pytest.mark.parametrize(
    ("command", "added"),
    [
        ('./guard.sh --deny "returnkit hook"', 7),
        ("./notify.sh; returnkit hook || true", 6),
        ("A=1 returnkit hook", 6),
    ],
)
def test_a_users_own_command_is_never_changed(cli, command, added):
    write(SETTINGS, {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": command}]}]}})
    cli("hook", "install")
    assert (commands()[0], len(commands())) == (command, 1 + added)
    cli("hook", "uninstall")
    assert commands() == [command]


def test_a_hook_in_both_settings_files_is_pointed_out(cli):
    cli("hook", "install")
    assert "may run twice" in cli("hook", "install", "--local").out
