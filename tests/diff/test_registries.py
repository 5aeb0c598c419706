import json
import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt
from support import edit, write, write_role

from returnkit.diff.semver import bump_between

MAP, SCOUT = "schemas/registry.yaml", "schemas/scout.schema.json"

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def git(*arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


@pytest.fixture
def released(project):
    write_role(project, "other", "x")
    edit(MAP, "roles:", "  other: {file: other.schema.json, max-bytes: 900}\nroles:")
    shutil.copytree("schemas", "old")
    return project


@pytest.fixture
def repository(released):
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-m", "One"], ["tag", "v2.1.0"]):
        git(*arguments)
    return released


@pytest.fixture
def diff(cli):
    return lambda *sides: json.loads(cli("diff", *(sides or ("old", "schemas")), "--format", "json").out)


def test_nothing_changed(diff, released):
    assert [diff()[key] for key in ("bump", "narrows", "widens", "changes")] == ["none", False, False, []]


def test_a_change_to_the_envelope_is_told_once_and_shows_in_every_role(diff, released):
    edit("schemas/envelope.schema.json", '"properties": {', '"properties": {"n": {"type": "integer"},')
    [change] = diff()["changes"]
    assert (change["message"], change["schemas"]) == (
        "handover.n is a new field",
        ["scout", "other", "envelope"],
    )


@pytest.mark.parametrize(
    ("old", "new", "bump"),
    [
        ("  other: {file: other.schema.json, max-bytes: 900}\n", "", "major"),
        ("[scout]", "[]", "major"),
        ("  explorer: [scout]\n", "", "major"),
        ("[scout-]", "[]", "major"),
        ("900", "899", "major"),
        ("[scout-]", "[scout-]\n    max-bytes: 9000", "major"),
        ("900", "901", "minor"),
        ("[scout]", "[scout, other]", "minor"),
        ("[scout-]", "[scout-, spy-]", "minor"),
    ],
)
def test_changes_to_the_map(diff, released, old, new, bump):
    edit(MAP, old, new)
    assert [change["bump"] for change in diff()["changes"]] == [bump]


def test_markdown_keeps_users_text_as_text(cli, released):
    edit(SCOUT, '"lost"', '"lost", "<b>`[x](y)` *z*"')
    edit("old/scout.schema.json", '"lost"', '"lost", "```<i>"')
    page = MarkdownIt().render(cli("diff", "old", "schemas", "--format", "markdown").out)
    assert page.startswith("<h2>3.0.0</h2>\n<h3>Breaking</h3>")
    assert not any(tag in page for tag in ("<b>", "<i>", "<a ", "<em>"))


def test_a_file_cannot_be_compared_with_a_registry(cli, released):
    assert cli("diff", "old", SCOUT).status == 2


@needs_git
@pytest.mark.parametrize(
    "sides",
    [("v2.1.0", "schemas"), ("v2.1.0", "HEAD"), ("v2.1.0", SCOUT), (f"v2.1.0:{SCOUT}", f"HEAD:{SCOUT}")],
)
def test_git_refs_stand_for_the_files_that_they_had(diff, repository, sides):
    edit(SCOUT, '"lost"', '"lost", "late"')
    git("commit", "-am", "Two")
    assert [change["message"] for change in diff(*sides)["changes"]] == [
        "handover.status now also allows late"
    ]


@needs_git
@pytest.mark.parametrize(
    ("version", "changelog", "codes"),
    [
        ("2.1.0", "", ["version"]),
        ("2.1.1", "## 2.1.1", ["version"]),
        ("2.0.0", "## 2.0.0", ["version"]),
        ("2.2.0", "## 12.2.0\n## 2.2.0-rc.1\nSee 2.2.0.", ["changelog"]),
        ("2.2.0", "## [v2.2.0] - 2031-04-09", []),
        ("3.0.0", "3.0.0\n-----", []),
    ],
)
def test_the_gate_holds_the_version_and_the_changelog_to_the_changes(
    cli, repository, version, changelog, codes
):
    assert cli("gate", "--since", "v2.1.0").status == 0
    edit(SCOUT, '"lost"', '"lost", "late"')
    edit(MAP, "2.1.0", version)
    write("CHANGELOG.md", changelog)
    problems = json.loads(cli("gate", "--since", "v2.1.0", "--format", "json").out)["problems"]
    assert [problem["code"] for problem in problems] == codes


@needs_git
def test_a_ref_that_a_shallow_clone_lacks_gets_the_command_that_fetches_it(cli, repository, monkeypatch):
    git("commit", "--allow-empty", "-m", "Two")
    git("clone", "--depth=1", repository.as_uri(), "shallow")
    monkeypatch.chdir("shallow")
    run = cli("gate", "--since", "v2.1.0")
    assert run.status == 2
    git(*run.err.partition("fetch it with: git ")[2].splitlines()[0].split())
    assert cli("gate", "--since", "v2.1.0").status == 0


@needs_git
@pytest.mark.parametrize("ref", ["nonsense", "--output=x"])
def test_an_unknown_ref_is_an_unusable_call(cli, repository, ref):
    run = cli("gate", f"--since={ref}")
    assert (run.status, "no such file, folder or git ref" in run.err) == (2, True)


@needs_git
def test_a_broken_old_file_is_named_as_git_knows_it(cli, repository):
    write(SCOUT, "{")
    git("commit", "-am", "Two")
    git("checkout", "v2.1.0", "--", SCOUT)
    assert cli("diff", "HEAD", "schemas").err.startswith(f"HEAD:{SCOUT}:1:")


@pytest.mark.parametrize(
    ("old", "new", "bump"),
    [
        ("1.9.0", "1.10.0", "minor"),
        ("1.0.0+a", "1.0.0+b", "none"),
        ("2.0.0-rc.9", "2.0.0-rc.10", "major"),
        ("1.0.0", "1.0.0-rc.1", None),
    ],
)
def test_versions_compare_by_precedence(old, new, bump):
    assert bump_between(old, new) == bump


@needs_git
def test_the_markdown_of_diff_is_the_entry_that_the_gate_wants(cli, repository):
    edit(SCOUT, '"lost"', '"lost", "late"')
    write("CHANGELOG.md", cli("diff", "v2.1.0", "schemas", "--format", "markdown").out)
    edit(MAP, "2.1.0", "2.2.0")
    assert cli("gate", "--since", "v2.1.0").status == 0


@needs_git
def test_the_gate_follows_a_registry_that_moved(cli, repository):
    git("rm", "-r", "old")
    git("commit", "-m", "Two")
    edit(MAP, "max-bytes: 900", "max-bytes: 800")
    git("mv", "schemas", "contracts")
    run = cli("gate", "--registry", "contracts", "--since", "HEAD")
    assert run.status == 1
    assert "need a major bump" in run.out


@needs_git
@pytest.mark.parametrize(
    ("ref", "cause"), [("", "is empty"), ("v2.1.0..HEAD", "a range"), ("schemas/nope.json", "no such file\n")]
)
def test_what_is_no_ref_gets_no_advice_to_fetch(cli, repository, ref, cause):
    run = cli("diff", ref, "schemas")
    assert (run.status, cause in run.err, "fetch" in run.err) == (2, True, False)


@needs_git
def test_a_lone_file_at_a_ref_refers_to_its_sibling_folders_at_that_ref(diff):
    write("api/v1/ticket.json", json.dumps({"properties": {"id": {"$ref": "../shared/id.json"}}}))
    write("api/shared/id.json", json.dumps({"$ref": "text.json"}))
    write("api/shared/text.json", json.dumps({"type": "string"}))
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-m", "One"]):
        git(*arguments)
    assert diff("HEAD", "api/v1/ticket.json")["bump"] == "none"
    write("api/shared/text.json", json.dumps({"type": ["string", "null"]}))
    assert [own["message"] for own in diff("HEAD", "api/v1/ticket.json")["changes"]] == ["id may now be null"]


@needs_git
def test_a_registrys_file_at_a_ref_finds_ids_outside_its_own_folder(diff, repository):
    write("schemas/id.json", json.dumps({"$id": "https://example.com/id", "type": "string"}))
    write("schemas/parts/ticket.json", json.dumps({"$ref": "https://example.com/id"}))
    git("add", ".")
    git("commit", "-m", "Two")
    assert diff("HEAD", "schemas/parts/ticket.json")["bump"] == "none"
