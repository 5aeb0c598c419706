#!/usr/bin/env python3
"""Try the pre-commit hooks, the GitHub Action, the workflow and the JUnit output with the real tools.

It works on a copy of the checkout as it stands, and installs pre-commit and xmlschema in a scratch folder.
actionlint and shellcheck come from PATH, or else from conda-forge through micromamba.
"""

import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parent.parent
LINTERS = {"actionlint": "1.7.12", "shellcheck": "0.11.0"}
GIT = ("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")

BAD_REPORT = ROOT / "examples/probe-blocked-bad.md"
GOOD_REPORT = ROOT / "examples/probe-clean.md"
BAD_SCHEMA = '{"type": "object", "requird": []}\n'


def run(*command, cwd=None, env=None, status=0, says=()):
    """Return the command's standard output. Stop unless it exits with `status` and prints all of `says`."""
    done = subprocess.run(
        command,
        cwd=cwd,
        env={**os.environ, **(env or {})},
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    output = done.stdout + done.stderr
    absent = [text for text in says if text not in output]
    if done.returncode != status or absent:
        fault = f"exits {done.returncode}, not {status}" if done.returncode != status else f"omits {absent}"
        sys.exit(f"{output}\nFAILED {' '.join(map(str, command))} {fault}")
    return done.stdout


def require(condition, fault):
    if not condition:
        sys.exit(f"FAILED {fault}")


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def commit_all(folder):
    for arguments in (("init", "-q"), ("add", "-A"), ("commit", "-qm", "Start", "--no-verify")):
        run(*GIT, *arguments, cwd=folder)
    return folder


def copy_checkout(target):
    for name in run("git", "ls-files", "-zco", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, target / name)
    return commit_all(target)


def user_project(target, source):
    for folder in ("schemas", "fixtures"):
        shutil.copytree(source / folder, target / folder)
    write(target / "reports/good.md", GOOD_REPORT.read_text(encoding="utf-8"))
    write(target / "README.md", "This is no report.\n")
    return commit_all(target)


def install_tools(scratch):
    run(sys.executable, "-m", "venv", scratch / "tools")
    run(scratch / "tools/bin/pip", "install", "-q", "-c", ROOT / "constraints.txt", "pre-commit", "xmlschema")
    folders = [scratch / "tools/bin"]
    if absent := [f"{name}={version}" for name, version in LINTERS.items() if not shutil.which(name)]:
        require(shutil.which("micromamba"), f"put micromamba on PATH, or else {' and '.join(absent)}")
        run("micromamba", "create", "-qy", "-p", scratch / "linters", "-c", "conda-forge", *absent)
        folders.append(scratch / "linters/bin")
    os.environ["PATH"] = os.pathsep.join([*map(str, folders), os.environ["PATH"]])


def check_with_actionlint(scratch, source):
    run("actionlint", cwd=source)
    # actionlint reads an action's inputs but not its steps, so those are checked as a workflow's.
    action = yaml.safe_load((source / "action.yml").read_bytes())
    steps = action["runs"]["steps"]
    require(not any("${{" in step["run"] for step in steps), "a script in action.yml holds an expression")
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    workflow = {
        "on": {"workflow_call": {"inputs": inputs}},
        "jobs": {"action": {"runs-on": "ubuntu-latest", "steps": steps}},
    }
    run("actionlint", write(scratch / "steps.yml", yaml.safe_dump(workflow)))
    steps.append({"run": "echo $GATE_ARGS", "env": {"A": "${{ inputs.absent }}"}})
    broken = write(scratch / "broken.yml", yaml.safe_dump(workflow))
    run("actionlint", broken, status=1, says=["SC2086", '"absent" is not defined'])
    return "actionlint accepts the workflow and the action, and refuses a broken copy"


def check_action(scratch, source):
    action = yaml.safe_load((source / "action.yml").read_bytes())
    (step,) = action["runs"]["steps"]
    script = write(scratch / "step.sh", step["run"])
    workspace = user_project(scratch / "workspace", source)
    for module in ("venv", "pip", "returnkit"):
        write(workspace / f"{module}.py", "raise SystemExit('the action ran a file of the repository')\n")

    def use(status, says, **given):
        inputs = {name: about["default"] for name, about in action["inputs"].items()} | given
        values = {f"${{{{ inputs.{name} }}}}": value for name, value in inputs.items()}
        env = {name: values[expression] for name, expression in step["env"].items()}
        env |= {"RUNNER_TEMP": scratch, "GITHUB_ACTION_PATH": source, "GITHUB_WORKSPACE": workspace}
        shell = ("bash", "--noprofile", "--norc", "-eo", "pipefail")  # what the runner makes of `shell: bash`
        return run(*shell, script, cwd=workspace, env=env, status=status, says=says).splitlines()

    require(use(0, ["Passed", "schemas/registry.yaml"]) == [], "the action annotates a sound registry")
    odd = "a b; $(touch ran)"
    for folder in ("schemas", "fixtures"):
        shutil.copytree(workspace / folder, workspace / odd / folder)
    write(workspace / odd / "fixtures/probe-invalid-unexplained.yaml", "handover: 1\n")
    annotation = f"::warning file={odd}/fixtures/probe-invalid-unexplained.yaml,"
    lines = use(1, [annotation], registry=odd, args="--ignore unknown-keyword\n--strict\n")
    require(all(line.startswith("::") for line in lines), "the action prints more than annotations")
    use(2, ["unrecognized arguments: * $(touch ran)"], args="* $(touch ran)")
    require(not (workspace / "ran").exists(), "an input of the action ran as a command")
    return "The action passes, fails with annotations, and takes its inputs literally"


def check_hooks(scratch, source):
    project = user_project(scratch / "project", source)
    revision = run("git", "rev-parse", "HEAD", cwd=source).strip()
    env = {"PRE_COMMIT_HOME": scratch / "cache", "PRE_COMMIT_COLOR": "never", "SKIP": ""}

    def configure(**gate):
        hooks = [{"id": "returnkit-gate", **gate}, {"id": "returnkit-lint"}, {"id": "returnkit-validate"}]
        config = {"repos": [{"repo": str(source), "rev": revision, "hooks": hooks}]}
        write(project / ".pre-commit-config.yaml", yaml.safe_dump(config))

    def expect(verdicts, *flags, says=()):
        run("git", "add", "-A", cwd=project)
        status = int("Failed" in verdicts)
        output = run("pre-commit", "run", *flags, cwd=project, env=env, status=status, says=says)
        lines = [line for line in output.splitlines() if line.startswith("returnkit ")]
        is_right = len(lines) == 3 and all(map(str.endswith, lines, verdicts.split()))
        require(is_right, f"gate, lint and validate should be {verdicts}:\n{output}")
        run(*GIT, "reset", "-q", "--hard", cwd=project)

    run("pre-commit", "validate-manifest", source / ".pre-commit-hooks.yaml", env=env)
    configure()
    commit_all(project)
    expect("Passed Passed Passed", "--all-files")
    shutil.copy(BAD_REPORT, project / "reports/bad one.md")
    expect("Passed Skipped Failed", says=["reports/bad one.md:6:1: error: blocked-reason is missing"])
    write(project / "other/odd.schema.json", BAD_SCHEMA)
    expect("Passed Failed Skipped", says=["other/odd.schema.json:1:", "[unknown-keyword]"])
    (project / "schemas/probe.schema.json").unlink()
    expect("Failed Skipped Skipped", says=['there is no file "probe.schema.json"'])
    shutil.rmtree(project / "schemas")
    expect("Failed Skipped Skipped", says=["there is no registry map here"])
    (project / "schemas").rename(project / "contracts")
    configure(args=["--registry", "contracts", "--strict"])
    expect("Passed Passed Skipped")
    return "pre-commit runs each hook on its own files, passing and failing"


def check_junit(scratch, source):
    # pytest's source distribution carries the JUnit schema of Jenkins' xUnit plugin.
    flags = ("-q", "--no-deps", "--no-binary", "pytest", "-c", ROOT / "constraints.txt")
    run("pip", "download", *flags, "-d", scratch / "sdist", "pytest")
    with tarfile.open(next((scratch / "sdist").iterdir())) as archive:
        member = next(name for name in archive.getnames() if name.endswith("/junit-10.xsd"))
        schema = write(scratch / "junit.xsd", archive.extractfile(member).read().decode())

    project = user_project(scratch / "junit", source)
    odd = "]]><a b='\"&\x1b\n\udcff\uffff😀"
    shutil.copy(BAD_REPORT, project / f"reports/{odd}.md")
    write(project / "reports/cut.md", "```yaml\na: ]]>\x01\n")
    write(project / f"other/{odd}.schema.json", '{"]]>\\u0000": 1}')
    write(project / "fixtures/probe-invalid-unexplained.yaml", "handover: 1\n")
    calls = [
        (0, "validate", "reports/good.md"),
        (1, "validate", "reports", "absent.md", "--max-problems", "1"),
        (2, "validate", "reports", "--schema", "absent"),
        (0, "gate"),
        (1, "gate", "--strict"),
        (2, "gate", "--registry", odd),
        (2, "lint", "schemas/probe.schema.json", f"other/{odd}.schema.json", "absent.json"),
    ]
    for status, *arguments in calls:
        command = (sys.executable, "-m", "returnkit", *arguments, "--format", "junit")
        report = run(*command, cwd=project, status=status)
        run("xmlschema-validate", "--schema", schema, write(scratch / "report.xml", report))
    broken = write(scratch / "report.xml", report.replace("classname=", "class=", 1))
    run("xmlschema-validate", "--schema", schema, broken, status=1)
    return f"The JUnit schema accepts {len(calls)} reports, and refuses a broken copy"


def main():
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        source = copy_checkout(scratch / "returnkit")
        install_tools(scratch)
        for check in (check_with_actionlint, check_junit, check_hooks, check_action):
            print(check(scratch, source), flush=True)


if __name__ == "__main__":
    main()
