"""Fixtures for the checks that need Node, a real client, the package registries or a public suite.

Run them with `pytest tests/integration -rsP`, which also lists the skipped checks and prints the figures.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from integration.claude_code import ClaudeCode
from integration.codex import Codex
from integration.gemini import Gemini
from integration.offline import UNSHARE
from integration.pi import Pi
from integration.tools import Ajv, conda_program, copy_checkout, npm_install, run, unavailable
from support import ROOT

# Resolved on import, because each test runs in a folder of its own.
NAMED_SUITES = os.environ.get("RETURNKIT_SUITES")
SUITES = Path(NAMED_SUITES or ROOT.parent / "shared/suites").resolve()


@pytest.fixture(autouse=True)
def _pinned_installs(monkeypatch):
    """Make every pip that a test starts use the pinned versions, for build backends too."""
    for name in ("PIP_CONSTRAINT", "PIP_BUILD_CONSTRAINT"):
        monkeypatch.setenv(name, (ROOT / "constraints.txt").as_uri())
    monkeypatch.setenv("PIP_COMPILE", "false")  # most of what is installed is never imported


@pytest.fixture(scope="session")
def suites():
    """The folder of the public suites."""
    if NAMED_SUITES and not SUITES.is_dir():
        pytest.fail(f"RETURNKIT_SUITES names {SUITES}, which is not a folder", pytrace=False)
    if not SUITES.is_dir():
        pytest.skip(
            "the public suites are absent: run scripts/fetch_suites.py DIR, and set RETURNKIT_SUITES=DIR"
        )
    return SUITES


@pytest.fixture(scope="session")
def schemastore(suites):
    """The folder of the sample of SchemaStore."""
    if not (suites / "schemastore").is_dir():
        pytest.skip("the suites hold no sample of SchemaStore: see docs/contributing.md")
    return suites / "schemastore"


@pytest.fixture(scope="session")
def node():
    """Require Node and npm."""
    if not (shutil.which("node") and shutil.which("npm")):
        unavailable("this check needs Node 20 or newer, with npm, on PATH")


@pytest.fixture(scope="session")
def linux():
    """Require Linux."""
    if sys.platform != "linux":
        unavailable("this check needs Linux")


@pytest.fixture(scope="session")
def ajv(node):
    return Ajv()


@pytest.fixture(scope="session")
def offline(node, linux):
    """Require a way to run a client with no network."""
    if not shutil.which("unshare") or subprocess.run([*UNSHARE, "true"], capture_output=True).returncode:
        unavailable(f"the client runs only without a network, and `{' '.join(UNSHARE)} true` fails here")


@pytest.fixture(scope="session")
def claude_code(offline):
    """The pinned client from npm. Any Claude Code that is installed on the machine is left alone."""
    packages = npm_install("claude-code") / "node_modules/@anthropic-ai"
    return ClaudeCode(next(packages.glob("claude-agent-sdk-linux-*64/claude")))


@pytest.fixture(scope="session")
def codex(offline):
    return Codex(npm_install("codex") / "node_modules/.bin/codex", Path(shutil.which("node")))


@pytest.fixture(scope="session")
def gemini(offline):
    return Gemini(npm_install("gemini") / "node_modules/.bin/gemini", Path(shutil.which("node")))


@pytest.fixture(scope="session")
def pi(offline):
    """Pi needs Node 22.19. If the one on PATH is older, another comes from conda-forge."""
    version = tuple(map(int, run("node", "--print", "process.versions.node").split(".")[:2]))
    node = Path(shutil.which("node")) if version >= (22, 19) else conda_program("node", "nodejs>=22.19,<23")
    return Pi(npm_install("pi") / "node_modules/.bin/pi", node)


@pytest.fixture(scope="session")
def pwsh(linux):
    return Path(shutil.which("pwsh") or conda_program("pwsh", "powershell"))


@pytest.fixture(scope="session")
def checkout(tmp_path_factory):
    """A git repository with the checkout's files as they are now."""
    return copy_checkout(tmp_path_factory.mktemp("returnkit"))
