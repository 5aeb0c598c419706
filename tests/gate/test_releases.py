"""`gate --since`: finding the repository, the bump that is needed, and the changelog's entry."""

import shutil
import subprocess

import pytest
from support import edit, write

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")

MAP = "schemas/registry.yaml"


def git(*arguments):
    identity = ["-c", "user.name=a", "-c", "user.email=a@example.com", "-c", "protocol.file.allow=always"]
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


def commit():
    git("add", ".")
    git("commit", "-m", "A change")


def break_scout():
    edit("schemas/scout.schema.json", '"integer"', '"string"')


@pytest.fixture
def repository(project):
    git("init")
    commit()
    return project


def test_a_break_fails_in_the_hook_of_a_linked_worktree(cli, repository, monkeypatch):
    git("worktree", "add", "-b", "other", ".linked")
    monkeypatch.chdir(".linked")
    break_scout()
    [git_dir] = (repository / ".git/worktrees").iterdir()
    monkeypatch.setenv("GIT_DIR", str(git_dir))
    monkeypatch.setenv("GIT_INDEX_FILE", str(git_dir / "index"))
    run = cli("gate", "--since", "HEAD")
    assert (run.status, "need a major bump" in run.out) == (1, True)


@pytest.mark.parametrize("names_the_tree", [True, False])
def test_a_repository_that_is_kept_apart_from_its_files_is_found(
    cli, repository, monkeypatch, names_the_tree
):
    shutil.move(".git", ".elsewhere")
    monkeypatch.setenv("GIT_DIR", ".elsewhere")
    if names_the_tree:
        monkeypatch.setenv("GIT_WORK_TREE", ".")
    break_scout()
    assert "need a major bump" in cli("gate", "--since", "HEAD").out


def test_a_refusal_by_git_is_given_in_its_words(cli, repository):
    write(".git/config", "[broken")
    run = cli("gate", "--since", "HEAD")
    assert (run.status, "git: " in run.err, "config" in run.err) == (2, True, True)


def test_a_ref_that_a_submodule_lacks_names_the_submodule(cli, repository, monkeypatch):
    git("init", ".outer")
    monkeypatch.chdir(".outer")
    git("submodule", "add", str(repository), "contracts")
    commit()
    git("tag", "v1")
    run = cli("gate", "--registry", "contracts/schemas", "--since", "v1")
    assert (run.status, "in the submodule" in run.err, "git fetch" in run.err) == (2, True, False)
