"""Pins a release: runs plan.yaml with the released program, and keeps what it writes and prints.

    python tests/released/record.py VENV/bin/returnkit tests/released/VERSION

test_released.py tests every such folder. Record a release once, and never edit its folder.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

HERE = Path(__file__).parent
PROGRAM = "/path/to/returnkit"  # stands for the installed program in recorded hook settings
PROJECT = "<project>"  # stands for the working folder


def environment(state):
    """Return the variables that keep a run apart from the user's own hook state and git settings."""
    git = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    return {"XDG_RUNTIME_DIR": str(state), "CLAUDE_PROJECT_DIR": os.getcwd(), **git}


def perform(step, run):
    """Carry out a step of plan.yaml in the working folder, and return what it gave.

    `run` takes the program's arguments and standard input, and returns its exit code and standard output.
    """
    if "write" in step:
        for name, text in step["write"].items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(text.encode())
    elif "edit" in step:
        name, old, new = step["edit"]
        content = Path(name).read_bytes()
        assert content.count(old.encode()) == 1, f"{name} must hold {old!r} once"
        Path(name).write_bytes(content.replace(old.encode(), new.encode()))
    elif "shell" in step:
        subprocess.run(step["shell"], shell=True, check=True, capture_output=True)
    else:
        status, output = run(shlex.split(step["run"]), standard_input(step))
        output = output.replace(os.getcwd(), PROJECT)
        if step.get("keep") == "text":
            return {"exit": status, "text": output}
        if step.get("keep") == "json" or "--format json" in step["run"]:
            return {"exit": status, "json": json_values(output)}
        return {"exit": status}
    return {}


def standard_input(step):
    if "event" in step:
        return json.dumps({"session_id": "s1", "cwd": os.getcwd(), **step["event"]})
    return step.get("stdin", "")


def json_values(text):
    """Parse either one indented JSON value or JSON lines."""
    return [json.loads(text)] if text.startswith("{\n") else list(map(json.loads, text.splitlines()))


def flags(help_text):
    """Return each flag in a command's help, with the choices that the help lists for it."""
    found = re.findall(r"^  (?:-\w, )?(--[\w-]+)(?: \{(.*?)\})?", help_text, re.MULTILINE)
    return {flag: choices.split(",") if choices else [] for flag, choices in found}


def record(program, folder, scratch):
    def run(arguments, stdin=""):
        done = subprocess.run([program, *arguments], input=stdin, capture_output=True, encoding="utf-8")
        return done.returncode, done.stdout.replace(str(program.parents[1]), "<venv>")

    def enter(copy_of=None):
        state = Path(tempfile.mkdtemp(dir=scratch))
        shutil.copytree(copy_of, state / "project") if copy_of else (state / "project").mkdir()
        os.chdir(state / "project")
        os.environ.update(environment(state))

    def steps(entry):
        for step in entry if isinstance(entry, list) else [entry]:
            if isinstance(step, list):
                yield from steps(step)
            else:
                yield {"run": step} if isinstance(step, str) else step

    def save(name, value):
        (folder / name).write_text(json.dumps(value, indent=1) + "\n", encoding="utf-8")

    plan = yaml.safe_load((HERE / "plan.yaml").read_bytes())
    enter()
    for step in steps(plan["project"]):
        assert perform(step, run).get("exit", 0) == 0, step
    for path in Path(".claude").iterdir():
        path.write_text(path.read_text("utf-8").replace(str(program), PROGRAM), "utf-8")
    project = shutil.copytree(".", folder / "project")

    python = [program.with_name("python"), HERE / "surface.py"]
    save("python.json", json.loads(subprocess.run(python, check=True, stdout=subprocess.PIPE).stdout))
    commands = re.findall(r"^    (\w+) ", run(["--help"])[1], re.MULTILINE)
    save("flags.json", {command: flags(run([command, "--help"])[1]) for command in commands})
    lines = []
    for name, entry in plan["calls"].items():
        enter(project)
        done = [json.dumps(step | perform(step, run)) for step in steps(entry)]
        lines.append(f"{json.dumps(name)}: [\n  " + ",\n  ".join(done) + "\n]")
    (folder / "calls.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    os.environ.pop("RETURNKIT_REGISTRY", None)
    with tempfile.TemporaryDirectory() as temporary:
        record(Path(sys.argv[1]).absolute(), Path(sys.argv[2]).absolute(), Path(temporary).resolve())
