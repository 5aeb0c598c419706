"""A host unlike Claude Code can be added without changing anything outside its own module."""

import sys
from pathlib import Path

import pytest
from support import write

from returnkit.hook.brief import Dispatch
from returnkit.hook.events import Origin, answer_event
from returnkit.hook.hosts import claude_code
from returnkit.hook.install import Installation
from returnkit.hook.reviewer import Settings, Stop


class OneEventHost:
    """Gets the brief and the return in one event, is set up by a script, and has no variable for the project."""

    TITLE = "Toy"
    SETTINGS_FILES = {"shared": "toy-hook.sh"}  # noqa: RUF012
    PROJECT_IN_SHELL = None

    def origin(self, payload):
        return Origin(payload["session"], payload["folder"]) if payload else None

    def answer(self, payload, lifecycle):
        dispatch = Dispatch("Probe it", payload["brief"], "worker", payload["folder"])
        lifecycle.stopped(Stop("a1", payload["return"], [payload["folder"]]), dispatch)
        return {"notes": lifecycle.returned("a1", lambda: dispatch, is_only_return=True)}

    def answer_error(self, payload, lifecycle, error):
        return {"error": error}

    def warn_user(self, message):
        return {"warning": message}

    def install(self, path, command):
        return bool(Path(path).write_text(command))


@pytest.fixture
def send(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path_factory.mktemp("runtime")))

    def send(fields, flag_error=None):
        payload = fields and {"session": "s", "folder": str(tmp_path), **fields}
        return answer_event(OneEventHost(), payload, Settings(str(tmp_path)), flag_error)

    return send


def test_one_event_is_enough_for_a_review(send):
    [note] = send({"brief": "Follow probe.schema.json.", "return": '{"a": 1}'})["notes"]
    assert "fails probe.schema.json" in note


def test_failures_are_answered_in_the_hosts_own_form(send):
    assert "is not a Toy event" in send({})["warning"]
    assert "KeyError: 'brief'" in send({"return": ""})["error"]
    assert "command line is wrong: no such flag" in send({"return": ""}, "no such flag")["error"]


@pytest.mark.skipif(sys.platform == "win32", reason="the program has another name there")
def test_the_command_names_the_project_only_where_the_host_can(tmp_path, monkeypatch):
    program = write(tmp_path / "bin/returnkit", "")
    monkeypatch.setattr(sys, "argv", [str(program)])
    toy, claude = (Installation(host, str(tmp_path), "shared") for host in (OneEventHost(), claude_code))
    assert toy.install(toy.command(None, None, correct_once=False))
    assert (tmp_path / "toy-hook.sh").read_text() == f"{program} hook || true"
    assert (
        claude.command(None, None, correct_once=False) == '"$CLAUDE_PROJECT_DIR"/bin/returnkit hook || true'
    )
