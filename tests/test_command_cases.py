"""Runs each folder of `data/cases` as one command. `data/README.md` describes the format."""

import io
import json
import shutil
import sys

import pytest
from support import ROOT

CASES = ROOT / "tests/data/cases"
NAMES = sorted(path.name for path in CASES.iterdir() if path.is_dir())


def known_faults():
    """Return the marks for each case that is listed as a known fault."""
    lines = (CASES / "known-faults.txt").read_text(encoding="utf-8").splitlines()
    entries = [line.split() for line in lines if line and not line.startswith("#")]
    return {
        name: pytest.mark.xfail(reason="a known fault", strict=True, run=flags != ["slow"])
        for name, *flags in entries
    }


FAULTS = known_faults()


@pytest.mark.parametrize("name", [pytest.param(name, marks=FAULTS.get(name, ())) for name in NAMES])
def test_case(name, cli, tmp_path, tmp_path_factory, monkeypatch):
    shutil.copytree(CASES / name, tmp_path, dirs_exist_ok=True)
    case = json.loads((tmp_path / "case.json").read_bytes())
    stdin = (tmp_path / case["stdin"]).read_bytes() if "stdin" in case else b""
    stdin = stdin.replace(b"$CASE", tmp_path.as_posix().encode())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path_factory.mktemp("runtime")))
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)

    run = cli(*case["args"])

    context = f"{case['why']}\n{run.out}{run.err}"
    assert run.status == case["exit"], context
    assert [text for text in case["stdout_has"] if text not in run.out] == [], context
    assert [text for text in case["stdout_lacks"] if text in run.out] == [], context


def test_each_known_fault_names_a_case():
    assert set(FAULTS) <= set(NAMES)
