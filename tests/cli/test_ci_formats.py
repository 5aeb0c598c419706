import subprocess
import sys

import pytest


@pytest.mark.parametrize("name", ["github", "junit"])
def test_list_has_no_ci_format(cli, name):
    run = cli("list", "--format", name)
    assert (run.status, run.out) == (2, "")
    assert "invalid choice" in run.err


@pytest.mark.parametrize("name", ["text", "github", "junit"])
@pytest.mark.parametrize("command", [["validate", "absent.md"], ["lint", "absent.json"]])
def test_a_format_is_imported_only_when_it_is_asked_for(command, name):
    arguments = [*command, "--format", name]
    code = f"import sys; from returnkit.cli import main; main({arguments}); print(*sys.modules)"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    loaded = {each for each in ("github", "junit") if f"returnkit.output.{each}" in run.stdout.split()}
    assert loaded == {name} - {"text"}
