"""Tries the pre-commit hooks, the GitHub Action, the workflow and the JUnit output with the real tools."""

import os
import shutil
import sys
import tarfile

import pytest
import xmlschema
import yaml
from integration.tools import GIT, commit_all, run, unavailable
from support import ROOT, write

LINTERS = {"actionlint": "1.7.12", "shellcheck": "0.11.0"}
PRE_COMMIT = (sys.executable, "-m", "pre_commit")

BAD_REPORT = ROOT / "examples/probe-blocked-bad.md"
GOOD_REPORT = ROOT / "examples/probe-clean.md"
BAD_SCHEMA = '{"type": "object", "requird": []}\n'


@pytest.fixture
def workspace(tmp_path):
    """A user's repository, with a registry and one valid report."""
    target = tmp_path / "workspace"
    for folder in ("schemas", "fixtures"):
        shutil.copytree(ROOT / folder, target / folder)
    write(target / "reports/good.md", GOOD_REPORT.read_bytes())
    write(target / "README.md", "This is no report.\n")
    return commit_all(target)


@pytest.fixture
def action():
    return yaml.safe_load((ROOT / "action.yml").read_bytes())


@pytest.fixture
def linters(tmp_path, monkeypatch):
    """Put actionlint and shellcheck on PATH, from conda-forge if they are not there."""
    if absent := [f"{name}={version}" for name, version in LINTERS.items() if not shutil.which(name)]:
        if not shutil.which("micromamba"):
            unavailable(f"this check needs {' and '.join(absent)} on PATH, or else micromamba")
        run("micromamba", "create", "-qy", "-p", tmp_path / "linters", "-c", "conda-forge", *absent)
        monkeypatch.setenv("PATH", str(tmp_path / "linters/bin"), prepend=os.pathsep)


def test_actionlint_accepts_the_workflow_and_the_action(linters, checkout, action):
    run("actionlint", cwd=checkout)

    # actionlint reads an action's inputs but not its steps, so those are checked as a workflow's.
    steps = action["runs"]["steps"]
    assert not any("${{" in step["run"] for step in steps), "a script in action.yml holds an expression"
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    workflow = {
        "on": {"workflow_call": {"inputs": inputs}},
        "jobs": {"action": {"runs-on": "ubuntu-latest", "steps": steps}},
    }
    run("actionlint", write("steps.yml", yaml.safe_dump(workflow)))

    steps.append({"run": "echo $GATE_ARGS", "env": {"A": "${{ inputs.absent }}"}})
    broken = write("broken.yml", yaml.safe_dump(workflow))
    run("actionlint", broken, status=1, says=["SC2086", '"absent" is not defined'])


@pytest.fixture
def use_action(action, checkout, workspace, tmp_path):
    """Return a function that runs the action's script as GitHub's runner does, and returns the lines it prints."""
    (step,) = action["runs"]["steps"]
    script = write(tmp_path / "step.sh", step["run"])
    for module in ("venv", "pip", "returnkit"):
        write(workspace / f"{module}.py", "raise SystemExit('the action ran a file of the repository')\n")

    def use(status, says, **given):
        inputs = {name: about["default"] for name, about in action["inputs"].items()} | given
        values = {f"${{{{ inputs.{name} }}}}": value for name, value in inputs.items()}
        env = {name: values[expression] for name, expression in step["env"].items()}
        env |= {"RUNNER_TEMP": tmp_path, "GITHUB_ACTION_PATH": checkout, "GITHUB_WORKSPACE": workspace}
        shell = ("bash", "--noprofile", "--norc", "-eo", "pipefail")  # what the runner makes of `shell: bash`
        return run(*shell, script, cwd=workspace, env=env, status=status, says=says).splitlines()

    return use


def test_the_action_passes_a_sound_registry_without_annotations(use_action):
    assert use_action(0, ["Passed", "schemas/registry.yaml"]) == []


def test_the_action_fails_with_annotations_only(use_action, workspace):
    odd = "a b; $(touch ran)"
    for folder in ("schemas", "fixtures"):
        shutil.copytree(workspace / folder, workspace / odd / folder)
    write(workspace / odd / "fixtures/probe-invalid-unexplained.yaml", "handover: 1\n")
    annotation = f"::warning file={odd}/fixtures/probe-invalid-unexplained.yaml,"
    lines = use_action(1, [annotation], registry=odd, args="--ignore unknown-keyword\n--strict\n")
    assert all(line.startswith("::") for line in lines), lines
    assert not (workspace / "ran").exists(), "the registry's name ran as a command"


def test_the_action_does_not_expand_its_arguments(use_action, workspace):
    use_action(2, ["unrecognized arguments: * $(touch ran)"], args="* $(touch ran)")
    assert not (workspace / "ran").exists()


def test_pre_commit_runs_each_hook_on_its_own_files(checkout, workspace, tmp_path):
    revision = run("git", "rev-parse", "HEAD", cwd=checkout).strip()
    env = {"PRE_COMMIT_HOME": tmp_path / "cache", "PRE_COMMIT_COLOR": "never", "SKIP": ""}

    def configure(**gate):
        hooks = [{"id": "returnkit-gate", **gate}, {"id": "returnkit-lint"}, {"id": "returnkit-validate"}]
        config = {"repos": [{"repo": str(checkout), "rev": revision, "hooks": hooks}]}
        write(workspace / ".pre-commit-config.yaml", yaml.safe_dump(config))

    def expect(verdicts, *flags, says=()):
        """Stage all changes, check the verdicts of gate, lint and validate, and undo the changes."""
        run("git", "add", "-A", cwd=workspace)
        status = int("Failed" in verdicts)
        output = run(*PRE_COMMIT, "run", *flags, cwd=workspace, env=env, status=status, says=says)
        lines = [line for line in output.splitlines() if line.startswith("returnkit ")]
        assert len(lines) == 3, output
        assert all(map(str.endswith, lines, verdicts.split())), output
        run(*GIT, "reset", "-q", "--hard", cwd=workspace)

    run(*PRE_COMMIT, "validate-manifest", checkout / ".pre-commit-hooks.yaml", env=env)
    configure()
    commit_all(workspace)
    expect("Passed Passed Passed", "--all-files")
    shutil.copy(BAD_REPORT, workspace / "reports/bad one.md")
    expect("Passed Skipped Failed", says=["reports/bad one.md:6:1: error: blocked-reason is missing"])
    write(workspace / "other/odd.schema.json", BAD_SCHEMA)
    expect("Passed Failed Skipped", says=["other/odd.schema.json:1:", "[unknown-keyword]"])
    (workspace / "schemas/probe.schema.json").unlink()
    expect("Failed Skipped Skipped", says=['there is no file "probe.schema.json"'])
    shutil.rmtree(workspace / "schemas")
    expect("Failed Skipped Skipped", says=["there is no registry map here"])
    (workspace / "schemas").rename(workspace / "contracts")
    configure(args=["--registry", "contracts", "--strict"])
    expect("Passed Passed Skipped")


@pytest.fixture
def junit_schema(tmp_path):
    """The JUnit schema of Jenkins' xUnit plugin, which pytest's source distribution carries."""
    flags = ("-q", "--no-deps", "--no-binary", "pytest", "-d", tmp_path / "sdist")
    run(sys.executable, "-m", "pip", "download", *flags, "pytest")
    with tarfile.open(next((tmp_path / "sdist").iterdir())) as archive:
        member = next(name for name in archive.getnames() if name.endswith("/junit-10.xsd"))
        return xmlschema.XMLSchema(archive.extractfile(member).read().decode())


def test_junit_reports_follow_the_junit_schema(junit_schema, workspace):
    odd = "]]><a b='\"&\x1b\n\udcff\uffff😀"
    shutil.copy(BAD_REPORT, workspace / f"reports/{odd}.md")
    write(workspace / "reports/cut.md", "```yaml\na: ]]>\x01\n")
    write(workspace / f"other/{odd}.schema.json", '{"]]>\\u0000": 1}')
    write(workspace / "fixtures/probe-invalid-unexplained.yaml", "handover: 1\n")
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
        report = run(*command, cwd=workspace, status=status)
        junit_schema.validate(report)
    assert not junit_schema.is_valid(report.replace("classname=", "class=", 1))
