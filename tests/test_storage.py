import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import write

from returnkit.storage import write_atomically

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX owners and signals")


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root can give a file away")
def test_a_replaced_file_keeps_its_owner_and_permissions():
    path = write("settings.json", "old")
    os.chown(path, 1234, 5678)
    path.chmod(0o600)
    write_atomically(path, b"new")
    status = path.stat()
    assert (status.st_uid, status.st_gid, status.st_mode & 0o777, path.read_text()) == (
        1234,
        5678,
        0o600,
        "new",
    )


def test_lint_does_not_fix_a_read_only_file(cli):
    path = write("a.schema.json", '{"properties": {"a": true}}')
    path.chmod(0o444)
    run = cli("lint", path, "--fix")
    assert (run.status, path.read_text()) == (2, '{"properties": {"a": true}}')
    assert "read-only" in run.out


SIGNAL_AFTER_A_WRITE = """
import os, sys
from returnkit.cli import main
os.fsync = lambda _: os.kill(os.getpid(), int(sys.argv[1]))
sys.exit(main(sys.argv[2:]))
"""


@posix
@pytest.mark.parametrize("number", [1, 15], ids=["SIGHUP", "SIGTERM"])
@pytest.mark.parametrize("command", ["publish site", "add triage --role explorer --status a,b"])
def test_a_signal_leaves_nothing_behind(project, number, command):
    before = sorted(Path().rglob("*"))
    run = subprocess.run(
        [sys.executable, "-c", SIGNAL_AFTER_A_WRITE, str(number), *command.split()], capture_output=True
    )
    assert run.returncode in (128 + number, 130), run.stderr
    assert sorted(Path().rglob("*")) == before
