"""Installs the project as users do, and runs it outside the checkout."""

import sys

import pytest
from integration.tools import run
from support import ROOT, write


def build_wheel(checkout, folder):
    """Build the source distribution, and from that the wheel."""
    run(sys.executable, "-m", "build", "--outdir", folder, checkout)
    (wheel,) = folder.glob("*.whl")
    return wheel


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_has_the_built_in_registry(source, checkout, tmp_path):
    package = build_wheel(checkout, tmp_path / "dist") if source == "wheel" else f"git+{checkout.as_uri()}"
    run(sys.executable, "-m", "venv", "--without-pip", "env")
    run(sys.executable, "-m", "pip", "--python", "env/bin/python", "install", "-q", package)
    for name, status in (("probe-clean.md", 0), ("probe-blocked-bad.md", 1)):
        run(
            "env/bin/returnkit",
            "validate",
            write(name, (ROOT / "examples" / name).read_bytes()),
            status=status,
        )
    summary = run("env/bin/returnkit", "gate", "--strict").splitlines()[-1]
    assert summary.startswith("Passed")
    assert "built-in registry" in summary
