"""Runs a real agent client where a scripted model is all that it can reach.

The client runs in a network namespace that has only loopback, with a throwaway home folder and a dummy key.
So it needs no account, and sends nothing out.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]

UNSHARE = ["unshare", "--net"] + (["--map-root-user"] if os.name == "posix" and os.geteuid() else [])
LAUNCHER = Path(__file__).resolve().with_name("loopback_only.py")
PORT = 8901  # always free, since each run has a namespace of its own
BASE_URL = f"http://127.0.0.1:{PORT}"


class ModelHandler(BaseHTTPRequestHandler):
    """The base of a model's API. `server.model` decides the replies."""

    def read_json(self) -> Json:
        return json.loads(self.rfile.read(int(self.headers["Content-Length"])))

    def reply(self, body: str, status: int = 200) -> None:
        """Send an event stream, or a JSON error."""
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream" if status == 200 else "application/json")
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextmanager
def serving(handler: type[ModelHandler], model: Any, listener: socket.socket) -> Iterator[None]:
    with ThreadingHTTPServer(listener.getsockname(), handler, bind_and_activate=False) as server:
        server.socket.close()
        server.socket, server.model = listener, model
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


def run_in_namespace(
    command: list[Any],
    handler: type[ModelHandler],
    model: Any,
    folder: Path,
    environment: Json,
    timeout: float,
) -> subprocess.CompletedProcess:
    """Run a command with exactly this environment, while `handler` serves `model` at `BASE_URL`."""
    ours, theirs = socket.socketpair()
    with (
        ours,
        theirs,
        subprocess.Popen(
            [*UNSHARE, sys.executable, "-I", LAUNCHER, str(theirs.fileno()), str(PORT), *command],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            pass_fds=[theirs.fileno()],
            start_new_session=True,
        ) as process,
    ):
        theirs.close()
        _, descriptors, _, _ = socket.recv_fds(ours, 1, 1)
        assert descriptors, process.communicate()[1]
        with serving(handler, model, socket.socket(fileno=descriptors[0])):
            try:
                out, err = process.communicate(timeout=timeout)
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
    return subprocess.CompletedProcess(command, process.returncode, out, err)


class Script:
    """Plays every model of a run, and records what each is shown.

    `parts` has the steps of "orchestrator", and of "subagent". A step is `{"say": TEXT}`,
    `{"call": TOOL, "arguments": {...}}`, `{"status": HTTP_ERROR}`, or a function from all the text that the
    conversation has been shown to one of those. Each conversation starts at its part's first step, and says
    "Done." once the steps run out. A step with `"repeat": True` is taken again at the next request.
    """

    def __init__(self, **parts: list[Any]) -> None:
        self.parts = parts
        self.requests: list[Json] = []
        self.received: dict[str, list[str]] = defaultdict(list)
        """For each part, the text that was new in each of its requests."""
        self._seen: dict[str, Counter[str]] = defaultdict(Counter)
        self._taken: Counter[str] = Counter()
        self._lock = threading.Lock()

    def next_step(self, part: str, conversation: str, request: Json, texts: list[str]) -> Json:
        with self._lock:
            self.requests.append(request)
            self.received[part].append("\n".join((Counter(texts) - self._seen[conversation]).elements()))
            self._seen[conversation] = Counter(texts)
            steps = self.parts.get(part, [])[self._taken[conversation] :]
            step = steps[0] if steps else {"say": "Done."}
            step = step("\n".join(texts)) if callable(step) else step
            self._taken[conversation] += not step.get("repeat")
        return step


class ScriptHandler(ModelHandler):
    """An API that a `Script` answers. A subclass gives its path, and translates requests and steps."""

    PATH: str

    def do_POST(self) -> None:
        request = self.read_json()
        if self.PATH not in self.path:
            self.send_error(404)
            return
        step = self.step_for(request)
        if "status" in step:
            error = {"code": step["status"], "message": "Scripted failure."}
            self.reply(json.dumps({"error": error}), step["status"])
        else:
            self.reply(self.stream(step))

    def step_for(self, request: Json) -> Json:
        raise NotImplementedError

    def stream(self, step: Json) -> str:
        raise NotImplementedError


@dataclass(frozen=True)
class Client:
    """A real client from npm. A subclass gives its command's name and its API, and configures it."""

    NAME = ""
    API = ScriptHandler

    executable: Path
    node: Path

    def run(
        self, command: list[Any], script: Script, project: Path, **options: Any
    ) -> subprocess.CompletedProcess:
        """Run the client, or any command that starts it, in a trusted project. It is on PATH as `NAME`.

        The options are `folder`, where to start if not in the project, and those of `configure`.
        """
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
            home, folder = Path(temporary), options.pop("folder", project)
            for name in ("bin", "tmp"):
                (home / name).mkdir()
            (home / "bin" / self.NAME).symlink_to(self.executable)
            (home / "bin/node").symlink_to(self.node)
            environment = {"PATH": f"{home}/bin:{os.defpath}", "HOME": str(home), "TMPDIR": str(home / "tmp")}
            environment |= self.configure(home, project, **options)
            return run_in_namespace(command, self.API, script, folder, environment, timeout=300)

    def configure(self, home: Path, project: Path, **options: Any) -> Json:
        """Write the client's settings in an empty home folder, and return the variables that it needs."""
        raise NotImplementedError
