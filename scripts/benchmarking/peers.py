"""Installing the contenders: the peers at pinned versions, and returnkit as a user gets it."""

import json
import os
import platform
import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parent.parent
CONSTRAINTS = CHECKOUT / "constraints.txt"

NPM = json.loads((HERE / "npm/package.json").read_bytes())["dependencies"]
PYPI = {"sourcemeta-jsonschema": "17.3.0", "check-jsonschema": "0.40.0"}


class InstallationError(Exception):
    pass


@dataclass(frozen=True)
class Tools:
    returnkit: Path
    python: Path
    """The interpreter that runs `returnkit`."""
    node: Path
    node_folder: Path
    """Holds the npm packages, and beside them a copy of each Node script."""
    sourcemeta: Path
    check_jsonschema: Path

    def versions(self):
        own = [output_of(self.returnkit, "--version"), output_of(self.python, "--version")]
        node = f"Node {output_of(self.node, '--version').removeprefix('v')}"
        return ", ".join([*own, node, *(f"{name} {version}" for name, version in (NPM | PYPI).items())])


def install(folder):
    """Whatever the folder already holds is reused, except returnkit itself."""
    _install_npm_peers(folder / "node")
    _install_pypi_peers(folder / "python")
    _install_returnkit(folder / "returnkit")
    processor = platform.machine().replace("aarch64", "arm64")
    return Tools(
        returnkit=folder / "returnkit/bin/returnkit",
        python=folder / "returnkit/bin/python",
        node=Path(output_of("node", "--print", "process.execPath")),  # past any version manager's shim
        node_folder=folder / "node",
        sourcemeta=next(folder.glob(f"python/lib/*/site-packages/sourcemeta_jsonschema/*-linux-{processor}")),
        check_jsonschema=folder / "python/bin/check-jsonschema",
    )


def output_of(*command):
    # With the checkout on PYTHONPATH, pip could take returnkit for installed, and Python would import that copy.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    try:
        run = subprocess.run(command, env=environment, capture_output=True, text=True)
    except OSError as error:
        raise InstallationError(error) from error
    if run.returncode:
        raise InstallationError(f"{' '.join(map(str, command))} failed:\n{run.stdout}{run.stderr}")
    return run.stdout.strip()


@contextmanager
def stamped(stamp, recipe):
    """Yield whether the work that `recipe` describes has yet to be done, and record it once it has been."""
    is_stale = not stamp.exists() or stamp.read_text(encoding="utf-8") != recipe
    if is_stale:
        stamp.parent.mkdir(parents=True, exist_ok=True)
        stamp.unlink(missing_ok=True)
    yield is_stale
    stamp.write_text(recipe, encoding="utf-8")


def _install_npm_peers(folder):
    locked = (HERE / "npm/package-lock.json").read_text(encoding="utf-8")
    with stamped(folder.with_suffix(".stamp"), locked) as is_stale:
        if is_stale:
            shutil.copytree(HERE / "npm", folder, dirs_exist_ok=True)
            output_of("npm", "ci", "--prefix", folder, "--no-audit")
    for script in HERE.glob("*.cjs"):
        shutil.copy(script, folder)


def _install_pypi_peers(venv):
    packages = [f"{name}=={version}" for name, version in PYPI.items()]
    with stamped(venv.with_suffix(".stamp"), f"{sys.version}\n{packages}") as is_stale:
        if is_stale:
            output_of(sys.executable, "-m", "venv", "--clear", venv)
            _pip_install(venv, *packages)


def _install_returnkit(venv):
    project = CHECKOUT / "pyproject.toml"
    recipe = "\n".join([sys.version, *(path.read_text(encoding="utf-8") for path in (project, CONSTRAINTS))])
    with stamped(venv.with_suffix(".stamp"), recipe) as is_stale:
        if is_stale:
            output_of(sys.executable, "-m", "venv", "--clear", venv)
            _pip_install(venv, CHECKOUT)
        else:
            _pip_install(venv, "--force-reinstall", "--no-deps", CHECKOUT)


def _pip_install(venv, *arguments):
    output_of(
        venv / "bin/python", "-m", "pip", "install", "--compile", "--constraint", CONSTRAINTS, *arguments
    )
