"""Running other programs from the integration tests."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from filelock import FileLock
from support import ROOT

NPM = Path(__file__).resolve().parent / "npm"
GIT = ("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")


def unavailable(reason):
    """Skip the test because this machine lacks something. In CI, which must run every check, fail it."""
    if os.environ.get("CI"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def run(*command, cwd=None, env=None, stdin="", status=0, says=()):
    """Return the command's standard output. It must exit with `status` and print all of `says`."""
    done = subprocess.run(
        command, cwd=cwd, env=os.environ | (env or {}), input=stdin, capture_output=True, encoding="utf-8"
    )
    output, shown = done.stdout + done.stderr, " ".join(map(str, command))
    assert done.returncode == status, f"{shown} exited with {done.returncode}, not {status}:\n{output}"
    for text in says:
        assert text in output, f"{shown} did not print {text!r}:\n{output}"
    return done.stdout


def npm_install(name):
    """Install the locked packages of `npm/NAME`, unless that is done already, and return that folder."""
    folder = NPM / name
    locked, stamp = (folder / "package-lock.json").read_bytes(), folder / "node_modules/.installed-lock"
    with FileLock(folder / ".install.lock"):  # parallel workers share the folder
        if not stamp.exists() or stamp.read_bytes() != locked:
            run("npm", "ci", "--ignore-scripts", "--no-audit", cwd=folder)
            stamp.write_bytes(locked)
    return folder


def conda_program(name, package):
    """Install a package from conda-forge with micromamba, unless that is done already, and return its program."""
    if not shutil.which("micromamba"):
        unavailable(f"this check needs {package} or micromamba on PATH")
    folder = ROOT / "build/conda" / name
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.parent / ".install.lock"):
        if not (folder / ".installed").exists():
            shutil.rmtree(folder, ignore_errors=True)
            run("micromamba", "create", "-qy", "-p", folder, "-c", "conda-forge", package)
            (folder / ".installed").touch()
    return folder / "bin" / name


class Ajv:
    """The real Ajv, through the scripts in `npm/ajv`."""

    def __init__(self):
        self.folder = npm_install("ajv")

    def errors(self, schemas, mode="strict"):
        """Return Ajv's error for each schema, or None where it compiles. The modes are in `compile.cjs`."""
        return json.loads(run("node", self.folder / "compile.cjs", mode, stdin=json.dumps(schemas)))

    def accepts(self, schema_file, paths):
        """Return whether each YAML or JSON file is valid, with the schemas beside `schema_file` loaded."""
        return json.loads(run("node", self.folder / "validate.cjs", schema_file, *paths))


def commit_all(folder):
    """Make the folder a git repository if it is none, commit everything in it, and return it."""
    for arguments in (("init", "-q"), ("add", "-A"), ("commit", "-qm", "Start", "--no-verify")):
        run(*GIT, *arguments, cwd=folder)
    return folder


def copy_checkout(target):
    """Copy the files that git does not ignore to a new repository, uncommitted changes included."""
    for name in run("git", "ls-files", "-zco", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, target / name)
    return commit_all(target)
