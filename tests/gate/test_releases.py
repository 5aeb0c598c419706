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


@pytest.mark.parametrize(
    ("before", "setting", "after"),
    [
        ("2.0.0-rc.1", "", "2.0.0"),
        ("2.1.0-rc.1", "", "3.0.0"),
        ("0.1.0", "", "1.0.0"),
        ("0.1.0", "initial-development: true\n", "0.2.0"),
        ("1.1.0", "initial-development: true\n", "2.0.0"),
    ],
)
def test_the_advice_and_the_heading_name_the_lowest_version_that_passes(
    cli, repository, before, setting, after
):
    edit(MAP, "2.1.0\n", f"{before}\n{setting}")
    commit()
    break_scout()
    assert f"bump, to {after} " in cli("gate", "--since", "HEAD").out
    write("CHANGELOG.md", cli("diff", "HEAD", "schemas", "--format", "markdown").out)
    edit(MAP, before, after)
    assert cli("gate", "--since", "HEAD").status == 0


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("## [3.0.0](https://example.com/compare/2.1.0...3.0.0) (2031-04-09)", True),
        ("## 2031.04.09: my-schemas v3.0.0", True),
        ("# What's new in 3.0.0", True),
        ("## Upgraded yaml to 3.0.0", False),
        ("## Bump yaml 3.0.0", False),
        ("## 2.1.0, with yaml 3.0.0", False),
        ("## [Unreleased](https://example.com/compare/3.0.0...HEAD)", False),
        ("```\n## 3.0.0\n```", False),
        ("<!--\n## 3.0.0\n-->", False),
    ],
)
def test_only_a_heading_about_the_version_is_its_entry(cli, repository, text, counts):
    edit(MAP, "2.1.0", "3.0.0")
    write("CHANGELOG.md", text)
    assert cli("gate", "--since", "HEAD").status == (0 if counts else 1)


def test_the_step_summary_has_the_changes(cli, repository, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary")
    break_scout()
    cli("gate", "--since", "HEAD", "--format", "github")
    assert "### Breaking\n\n- count " in (repository / "summary").read_text("utf-8")


def test_publish_warns_of_a_version_that_is_too_low_and_strict_refuses_it(cli, project):
    cli("publish", "site")
    break_scout()
    edit(MAP, "2.1.0", "2.1.1")
    assert cli("publish", "site", "--strict").status == 1
    assert not (project / "site/2.1.1").exists()
    run = cli("publish", "site")
    assert (run.status, "warning: the version is 2.1.1" in run.err) == (0, True)
