"""Starts a real Postgres in a temporary folder. It listens only on a Unix socket there."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from integration.tools import unavailable


def wait_until(condition, *, running):
    """Wait for a condition. Fail at once if one of the `running` processes ends, and fail if it never holds."""
    deadline = time.monotonic() + 180
    while not condition():
        for process in running:
            assert process.poll() is None, f"{process.args} exited with {process.returncode}"
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


@contextmanager
def running_postgres():
    """Yield the URL of a new server's database."""
    programs = _programs()
    # Postgres refuses to run as root.
    user = {"user": "nobody", "extra_groups": []} if os.geteuid() == 0 else {}
    # Not pytest's folder, which is closed to other users, and can be too long for the path of a socket.
    with tempfile.TemporaryDirectory(prefix="postgres-", dir="/tmp") as folder:
        if user:
            shutil.chown(folder, "nobody")
        options = {"cwd": folder, "env": {"PATH": os.defpath}, **user}
        create = ["--username=test", "--auth=trust", "--encoding=UTF8", "--no-sync", "data"]
        subprocess.run([programs / "initdb", *create], check=True, stdout=subprocess.DEVNULL, **options)
        serve = ["-D", "data", "-k", folder, "--listen_addresses=", "--fsync=off", "--log_min_messages=fatal"]
        with subprocess.Popen([programs / "postgres", *serve], **options) as server:
            try:
                is_ready = [programs / "pg_isready", "-q", "-h", folder, "-U", "test", "-d", "postgres"]
                wait_until(lambda: subprocess.call(is_ready, **options) == 0, running=[server])
                yield f"postgresql://test@/postgres?host={folder}"
            finally:
                server.send_signal(signal.SIGINT)  # which does not wait for clients


def _programs():
    """Return the folder of the server's programs. Debian keeps it off PATH."""
    folders = [os.environ["PATH"], *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
    if not (initdb := shutil.which("initdb", path=os.pathsep.join(folders))):
        unavailable("this check needs a Postgres server: install Debian's postgresql, or put initdb on PATH")
    return Path(initdb).resolve().parent
