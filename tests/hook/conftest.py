import io
import json
import os
import sys
import time

import pytest
from support import write


@pytest.fixture(autouse=True)
def _own_home(tmp_path_factory, monkeypatch):
    """Keep the hook away from the settings and the agent definitions of whoever runs the tests."""
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
    for name in (
        "CLAUDE_CONFIG_DIR",
        "CODEX_HOME",
        "GEMINI_CLI_HOME",
        "PI_CODING_AGENT_DIR",
        "XDG_CONFIG_HOME",
    ):
        monkeypatch.delenv(name, raising=False)
    for name in ("CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(autouse=True)
def state_root(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("runtime")
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(folder))
    return folder


@pytest.fixture
def hook(cli, monkeypatch):
    """Return a function that sends one event, as bytes or a JSON value, and returns the hook's answer."""

    def send(payload, *flags):
        content = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
        run = cli("hook", *flags)
        assert (run.status, run.err) == (0, "")
        return json.loads(run.out) if run.out else None

    return send


@pytest.fixture
def write_now():
    """Like `write`, but with the exact time. A file's own time may lag by a clock tick, and so seem stale."""

    def write_file(path, content):
        written, now = write(path, content), time.time_ns()
        os.utime(written, ns=(now, now))
        return written

    return write_file
