"""The installed command and `hook doctor`, for every host."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import edit, write

from returnkit.hook.hosts import HOSTS
from returnkit.hook.hosts.codex_approval import approval_hash, approval_key

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")
every_host = pytest.mark.parametrize("name", HOSTS)

GIT = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
SETTINGS = Path(".claude/settings.json")
CANNOT_RUN = "returnkit hook cannot run"


def git(*arguments):
    return subprocess.check_output([*GIT, *arguments], text=True, stderr=subprocess.DEVNULL)


def installed(name, project="."):
    host = HOSTS[name]()
    return host.setup(os.path.join(project, host.SETTINGS_FILES["shared"])).handlers()


def approve_in_codex():
    """Save what Codex saves when the person trusts this project and approves its hooks."""
    tables = [f'[projects.{json.dumps(os.getcwd())}]\ntrust_level = "trusted"']
    for handler in installed("codex"):
        key = json.dumps(approval_key(handler, os.path.abspath(".codex/hooks.json")))
        tables.append(f'[hooks.state.{key}]\ntrusted_hash = "{approval_hash(handler)}"')
    write(Path.home() / ".codex/config.toml", "\n".join(tables))


def answer_in(name, project, below=".", path=os.defpath):
    """Run the installed command on input that is no event, and return what the person is told."""
    variable, project = HOSTS[name]().PROJECT_VARIABLE, Path(project).resolve()
    environment = {"PATH": path} | ({variable: str(project)} if variable else {})
    command = installed(name, project)[0].command
    done = subprocess.run(
        command, shell=True, input=b"?", cwd=project / below, env=environment, capture_output=True
    )
    assert done.returncode == 0
    return json.loads(done.stdout)["systemMessage"]


@pytest.fixture
def program(tmp_path, monkeypatch):
    """A returnkit in the project's own environment, in a folder whose name needs quoting."""
    project = tmp_path / "it's R&D $x"
    script = write(
        project / "app/.venv/bin/returnkit", f'#!/bin/sh\nexec "{sys.executable}" -m returnkit "$@"\n'
    )
    script.chmod(0o755)
    write(project / ".gitignore", ".venv\n")
    monkeypatch.setattr(sys, "argv", [str(script)])
    monkeypatch.chdir(project)
    git("init", "-q")
    monkeypatch.chdir("app")
    return script


@every_host
def test_the_command_runs_in_a_worktree_and_speaks_up_in_a_bare_clone(cli, name, program, tmp_path):
    write("sub/file", "")
    assert cli("hook", "install", "--host", name).status == 0
    git("add", "-A", "..")
    git("commit", "-qm", "Start")
    git("worktree", "add", tmp_path / "linked")
    git("clone", "..", tmp_path / "clone")
    runs = f"not a {HOSTS[name]().TITLE} event"

    assert runs in answer_in(name, ".", below="sub")
    assert runs in answer_in(name, tmp_path / "linked/app")
    assert CANNOT_RUN in answer_in(name, tmp_path / "clone/app")
    assert runs in answer_in(name, tmp_path / "clone/app", path=f"{os.defpath}:{program.parent}")
    program.write_text("#!/bin/sh\nexit 2\n")
    assert CANNOT_RUN in answer_in(name, ".")


@every_host
@pytest.mark.parametrize("shell", ["sh", "powershell"])
def test_awkward_paths_survive_install_and_uninstall(cli, name, shell, program):
    log = "a'b & c;\u2019d.jsonl"
    for _ in range(2):
        run = cli("hook", "install", "--host", name, "--shell", shell, "--log", log)
    assert "already" in run.out
    assert [handler.flags[-2:] for handler in installed(name)] == [["--log", log]] * len(HOSTS[name]().EVENTS)
    assert "Removed" in cli("hook", "uninstall", "--host", name).out
    assert installed(name) == []


def release_settings(program):
    handler = {"type": "command", "command": f"{program} hook || true"}
    write(SETTINGS, {"hooks": {event: [{"hooks": [handler]}] for event in HOSTS["claude-code"]().EVENTS}})


@pytest.mark.parametrize("action", ["install", "uninstall"])
def test_an_earlier_releases_command_with_a_quote_and_an_ampersand_is_ours(cli, action):
    release_settings("""'/it'"'"'s R&D/returnkit'""")
    cli("hook", action)
    assert [handler.is_current for handler in installed("claude-code")] == [True] * 7 * (action == "install")


def test_a_command_that_the_user_extended_is_left_alone(cli):
    cli("hook", "install")
    SETTINGS.write_text(SETTINGS.read_text().replace(" hook || echo", " hook | tee seen || echo"))
    before = SETTINGS.read_text()
    cli("hook", "install")
    cli("hook", "uninstall")
    assert SETTINGS.read_text() == before


def test_local_settings_and_a_log_of_returns_stay_out_of_git(cli, program):
    for _ in range(2):
        cli("hook", "install", "--local", "--log", "my [log].jsonl", "--log-returns")
    write("my [log].jsonl", "")
    assert git("status", "--porcelain", "-uall") == "?? .gitignore\n"
    assert Path("../.git/info/exclude").read_text().count("settings.local.json") == 1


def test_local_settings_that_git_already_tracks_are_pointed_out(cli, program):
    git("add", write(".claude/settings.local.json", "{}"))
    assert "git rm --cached" in cli("hook", "install", "--local").out


@pytest.mark.parametrize(
    "flags",
    ["--log-returns", "--host codex --local", "--subagent-tool x", "--host pi --correct-once", "--host vim"],
)
def test_flags_that_cannot_work_are_refused(cli, flags):
    assert cli("hook", "install", *flags.split()).status == 2
    assert os.listdir() == []


def test_someone_elses_pi_extension_is_left_alone(cli):
    path = write(".pi/extensions/returnkit.js", "// mine\n")
    assert [cli("hook", action, "--host", "pi").status for action in ("install", "uninstall")] == [2, 2]
    assert path.read_text() == "// mine\n"


@every_host
def test_doctor_passes_a_working_hook_and_leaves_nothing_behind(cli, name, project, state_root):
    cli("hook", "install", "--host", name, "--log", "log.jsonl", *["--correct-once"] * (name != "pi"))
    approve_in_codex()
    run = cli("hook", "doctor")
    assert run.status == 0, run.out
    assert "ok: an invalid return reached the orchestrator" in run.out
    assert not os.path.exists("log.jsonl")
    assert list(state_root.glob("*/*")) == []


@every_host
def test_doctor_fails_without_the_program(cli, name, program, monkeypatch):
    monkeypatch.setenv("PATH", os.defpath)
    cli("hook", "install", "--host", name)
    program.unlink()
    run = cli("hook", "doctor", "--host", name)
    assert run.status == 1
    assert "the installed command cannot run" in run.out
    assert "fix: install returnkit" in run.out


def test_doctor_lists_the_agents_that_are_checked_and_those_that_are_not(cli, project):
    edit(
        "schemas/registry.yaml",
        "roles:",
        "contracts: {finder: {schema: scout, report: r.md}, typo: {}}\nroles:",
    )
    for name, body in {"finder": "Go.", "citing": "See scout.schema.json.", "plain": "Go."}.items():
        write(f".claude/agents/{name}.md", body)
    assert cli("hook", "doctor").out.splitlines()[3:-2] == [
        "  Checked, whatever the prompt says:",
        "    citing: scout.schema.json (cited in .claude/agents/citing.md)",
        "    finder: scout.schema.json, in r.md (by its contract)",
        "    typo: scout.schema.json (by its contract; no definition of this agent was found)",
        "  Unchecked, unless the hook can read a citation in the prompt:",
        "    general-purpose",
        "    plain",
    ]


FAULTS = {
    "is not installed": lambda: SETTINGS.unlink(),
    "started in a subfolder": lambda: os.chdir("schemas"),
    "settings cannot be read": lambda: write(SETTINGS, "{"),
    "does not run at SubagentStop": lambda: edit(SETTINGS, '"SubagentStop"', '"Stop"'),
    "disableAllHooks": lambda: write(Path.home() / SETTINGS, {"disableAllHooks": True}),
    "got no note": lambda: SETTINGS.write_text(SETTINGS.read_text().replace("Agent|Task", "Bash")),
    "does not take --lag": lambda: SETTINGS.write_text(SETTINGS.read_text().replace("--log", "--lag")),
    "log.jsonl cannot be written": lambda: os.mkdir("log.jsonl"),
    "registry cannot be used": lambda: write("schemas/registry.yaml", "format: ["),
    "cannot run": lambda: release_settings("/nowhere/returnkit"),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_doctor_names_each_fault_and_its_fix(cli, project, cause):
    cli("hook", "install", "--log", "log.jsonl")
    FAULTS[cause]()
    run = cli("hook", "doctor")
    lines = run.out.splitlines()
    [at] = [index for index, line in enumerate(lines) if line.startswith("  error: ") and cause in line]
    assert (run.status, lines[at + 1][:9]) == (1, "    fix: ")


def test_doctor_advises_upgrading_a_command_that_still_works(cli, program):
    shutil.copy(program, "returnkit")
    release_settings("./returnkit")
    run = cli("hook", "doctor")
    assert (run.status, "warning: the command is from an earlier release" in run.out) == (0, True)


@pytest.mark.parametrize("flags", ["--log 'my log.jsonl'", "--log='my log.jsonl' --correct-once"])
def test_doctor_keeps_its_returns_out_of_the_log_whichever_program_runs(cli, program, flags):
    spy = write(
        "returnkit",
        f'#!/bin/sh\nfor last; do :; done\necho "$last" >> logs\n"{sys.executable}" -m returnkit "$@"\n',
    )
    spy.chmod(0o755)
    release_settings("./returnkit")
    SETTINGS.write_text(SETTINGS.read_text().replace(" || true", f" {flags} || true"))
    assert cli("hook", "doctor").status == 0
    assert {os.path.basename(path) for path in Path("logs").read_text().splitlines()} == {"log.jsonl"}
    assert not list(Path().glob("*.jsonl"))


def test_doctor_fails_where_codex_has_saved_no_approval_at_all(cli):
    cli("hook", "install", "--host", "codex")
    run = cli("hook", "doctor")
    assert (run.status, "Codex silently skips it" in run.out) == (1, True)
    assert not (Path.home() / ".codex").exists()


def test_doctor_reads_codexs_approvals_and_grants_none(cli, tmp_path):
    config = write(Path.home() / ".codex/config.toml", "")
    cli("hook", "install", "--host", "codex")
    run = cli("hook", "doctor")
    assert (run.status, run.out.count("only you can do that"), config.read_text()) == (1, 2, "")


def test_doctor_passes_in_a_subfolder_where_the_host_does(cli, project, monkeypatch):
    cli("hook", "install", "--host", "codex")
    approve_in_codex()
    monkeypatch.chdir("schemas")
    assert cli("hook", "doctor").status == 0
