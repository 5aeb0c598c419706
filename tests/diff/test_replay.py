"""`diff --replay` and `gate --replay`: the counts, changes to the map, the verdict, and the output."""

import json
import shutil
import subprocess
from importlib.resources import files
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from support import ROOT, edit, fenced, write, write_registry, write_role

from returnkit import Registry, UnusableError
from returnkit.validation import workers

MAP, SCOUT = "schemas/registry.yaml", "schemas/scout.schema.json"
HOSTILE = "`` <img src=x> [a](//b) @all \x1b[2J\n::error::x ]]>"
LOGGED = json.loads((ROOT / "tests/data/hook-logs/with-returns.jsonl").read_text("utf-8").partition("\n")[0])

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def scout(role="scout-1", status="found", **fields):
    return {"handover": {"role": role, "status": status}, **fields}


def logged(document, **fields):
    text = None if document is None else fenced(json.dumps(document) + "\n", "json")
    own = {"agent-type": "explorer", "schema": "scout", "source": "<final message>", "outcome": "valid"}
    return LOGGED | own | {"text": text} | fields


def write_records(*records, path="runs.jsonl"):
    write(path, "".join(f"{own if isinstance(own, str) else json.dumps(own)}\n" for own in records))


def add_field(text):
    edit(SCOUT, '"count": {', f'{text}, "count": {{')


def require_count():
    edit(SCOUT, '"required": [', '"required": ["count", ')


def counted(causes):
    return {cause["message"]: cause["count"] for cause in causes}


@pytest.fixture
def diff(cli, project, builtin):
    """Replays from a copy of the registry to the edited one, and returns the JSON."""
    write_registry(project / "old")

    def run(*paths, status=0):
        result = cli(
            "diff", "old/schemas", "schemas", "--format", "json", "--replay", *paths or ["runs.jsonl"]
        )
        assert result.status == status
        assert builtin.validate(result.out, files("returnkit") / "output/schemas/diff.schema.json").ok
        return json.loads(result.out)

    return run


@pytest.fixture
def gate(cli, project):
    def run(*flags):
        return cli("gate", "--since", "HEAD", "--replay", "runs.jsonl", *flags)

    commit()
    return run


def commit():
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Release"]):
        identity = ["-c", "user.name=a", "-c", "user.email=a@example.com"]
        subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


def release(before, version):
    edit(MAP, f"version: {before}", f"version: {version}")
    write("CHANGELOG.md", f"## {version}\n")


def test_every_return_is_accounted_for(diff, cli):
    require_count()
    edit(SCOUT, '"lost"', '"lost", "late"')
    late = scout(status="late", count=1)
    write_records(scout(), late, scout(count=1), scout(count="x"), "{", scout("other"), logged(None))
    write("reports/a.md", "# Done\n\n```yaml\nhandover: {role: scout-1, status: lost}\n```\n")
    replay = diff("runs.jsonl", "--replay", "reports")["replay"]
    assert replay == diff("runs.jsonl", "reports")["replay"]
    counts = [number for number in replay.values() if isinstance(number, int)]
    assert counts == [7, 2, 1, 1, 1, 1, 1, 1]
    places = [(own["file"], own["line"]) for own in replay["breaks"][0]["examples"]]
    assert places == [("runs.jsonl", 1), (str(Path("reports/a.md")), 4)]
    assert (
        "This change breaks 2 of 7 recent returns, all of them because count is now required. "
        "It fixes 1, because handover.status now also allows late. Unchanged: 1 still valid, 1 still invalid. "
        "Not replayed: 1 unreadable, 1 with no schema, 1 more log line without text.\n"
    ) in cli("diff", "old/schemas", "schemas", "--replay", "runs.jsonl", "reports").out


def test_the_result_does_not_depend_on_the_number_of_cores(diff, monkeypatch):
    require_count()
    write_records(*(scout(count=1, pad="x" * 600) if line % 150 else scout() for line in range(1, 1001)))
    results = []
    for cores in (1, 3):
        monkeypatch.setattr(workers, "cores", lambda cores=cores: cores)
        results.append(diff())
    assert results[0] == results[1]
    assert [own["line"] for own in results[0]["replay"]["breaks"][0]["examples"]] == [150, 300, 450]


@pytest.mark.parametrize(
    ("old", "new", "cause", "undone"),
    [
        (
            "[scout-]",
            "[seek-]",
            'the prefix "scout-" no longer picks scout',
            'the prefix "scout-" now picks scout',
        ),
        (
            "[scout-]",
            "[scout-]\n    max-bytes: 20",
            "max-bytes of scout goes from no limit to 20",
            "max-bytes of scout goes from 20 to no limit",
        ),
        (
            "roles:",
            "fields: {role: agent}\nroles:",
            'the role is now read from "agent", not "handover.role"',
            'the role is now read from "handover.role", not "agent"',
        ),
        (
            "roles:",
            "  spy:\n    file: spy.schema.json\n    prefixes: [scout-1]\nroles:",
            "spy is a new schema",
            "the schema spy is removed",
        ),
    ],
)
def test_a_change_to_the_map_breaks_and_fixes_returns(diff, project, old, new, cause, undone):
    write_role(project, "spy", "seen")
    edit(MAP, old, new)
    write_records(scout())
    result = diff()
    assert (counted(result["replay"]["breaks"]), result["bump"], result["narrows"]) == (
        {cause: 1},
        "major",
        True,
    )
    fixes = Registry.load("schemas").diff("old/schemas", replay="runs.jsonl").replay.fixes
    assert [own.message for own in fixes] == [undone]


def test_only_the_file_pattern_that_fits_is_blamed(diff):
    edit("old/" + MAP, "[scout-]", '[scout-]\n    files: ["s-*.json", "t-*.json"]')
    write("reports/s-1.json", scout("nobody"))
    write("reports/t-1.json", scout())
    replay = diff("reports")["replay"]
    assert counted(replay["breaks"]) == {'the file pattern "s-*.json" no longer picks scout': 1}
    assert replay["still-valid"] == 1


def test_a_size_limit_and_a_rule_can_both_break_a_return(diff):
    edit(MAP, "[scout-]", "[scout-]\n    max-bytes: 80")
    require_count()
    write_records(scout(pad="x" * 80), scout(count=1, pad="x" * 80), scout())
    breaks = diff()["replay"]["breaks"]
    assert {own["examples"][0]["code"]: own["count"] for own in breaks} == {"max-bytes": 2, "required": 2}


def test_a_renamed_schema_breaks_only_what_it_now_rejects(diff):
    edit(MAP, "  scout:", "  seeker:")
    edit(MAP, "[scout]", "[seeker]")
    require_count()
    write_records(scout(count=1), scout(), logged(scout("nobody", count=1)))
    replay = diff()["replay"]
    assert (replay["still-valid"], counted(replay["breaks"])) == (2, {"count is now required": 1})
    assert replay["breaks"][0]["examples"][0]["code"] == "required"


def test_a_renamed_schema_is_known_by_its_prefix_and_keeps_its_size_limit_apart(diff):
    edit(MAP, "  scout:", "  seeker:\n    max-bytes: 80")
    edit(MAP, "[scout]", "[seeker]")
    edit(MAP, "scout.schema", "seeker.schema")
    require_count()
    Path(SCOUT).rename("schemas/seeker.schema.json")
    write_records(scout(), scout(count=1, pad="x" * 80))
    assert counted(diff()["replay"]["breaks"]) == {
        "max-bytes of seeker goes from no limit to 80": 1,
        "count is now required": 1,
    }


def test_a_logged_return_keeps_its_schema_and_needs_its_agent_role(diff):
    edit(MAP, "[scout]", "[]")
    write_records(logged(scout("nobody")), logged(scout("nobody"), **{"agent-type": "other"}), scout())
    replay = diff()["replay"]
    assert counted(replay["breaks"]) == {"the agent role explorer may no longer return scout": 1}
    assert (replay["breaks"][0]["examples"][0]["code"], replay["still-valid"]) == ("not-allowed", 2)


def test_a_break_that_no_listed_change_explains_is_still_major(diff, project):
    for root, name in ((project / "old", "scout"), (project, "spy")):
        write_role(root, "spy", "seen")
        added = f"  spy:\n    file: spy.schema.json\ncontracts:\n  finder: {{schema: {name}}}\nroles:"
        edit(root / MAP, "roles:", added)
    write_records(logged(scout(), **{"agent-type": "finder"}))
    result = diff()
    [cause], [change] = result["replay"]["breaks"], result["changes"]
    assert (cause["change"], cause["examples"][0]["code"]) == (None, "enum")
    assert (result["bump"], change["message"]) == ("major", "some real returns of scout are no longer valid")


def test_a_schema_and_a_field_can_be_named(diff):
    require_count()
    write_records({"output": scout("nobody")})
    assert diff("runs.jsonl", "--field", "output", "--schema", "scout")["replay"]["newly-invalid"] == 1
    assert diff("runs.jsonl", "--field", "output", status=2)["replay"]["unmatched"] == 1


def test_a_minor_change_is_major_only_if_it_breaks_a_return(diff):
    add_field('"owner": {"type": "string"}')
    write_records(scout(owner="me"))
    assert diff()["bump"] == "minor"
    write_records(scout(owner=7))
    result = diff()
    assert (result["bump"], result["changes"][0]["hurts"]) == ("major", ["writers"])
    result = Registry.load("old/schemas").diff("schemas", replay=[Path("runs.jsonl")])
    assert (result.breaking, result.next_version, result.replay.total) == (True, "3.0.0", 1)


def test_a_broken_return_settles_an_unproven_change(cli):
    def schema(pattern):
        return {"properties": {"id": {"type": "string", "pattern": pattern}}}

    write("old.json", schema(r"^(\w{40})-\1$"))
    write("new.json", schema(r"^(\w{40})-\1(?<!q)$"))
    identifier = f"{'q' * 40}-{'q' * 40}"
    write_records({"id": identifier, "secret": "x"})
    command = "diff", "old.json", "new.json", "--format", "json"
    before, after = (json.loads(cli(*command, *more).out) for more in ([], ["--replay", "runs.jsonl"]))
    assert (before["narrows"], before["changes"][0]["proven"]) == (None, False)
    change = after["changes"][0]
    assert (after["narrows"], change["proven"], change["witness"]) == (True, True, {"id": identifier})


@pytest.mark.parametrize("record", ["", "{", scout("nobody"), logged(None)])
def test_a_replay_of_nothing_is_an_error(diff, record):
    write_records(record)
    result = diff(status=2)
    assert (result["ok"], [own["code"] for own in result["problems"]]) == (False, ["nothing-replayed"])


def test_a_replay_in_which_nothing_could_break_warns(diff):
    write_records(scout(count="x"))
    assert [own["code"] for own in diff()["problems"]] == ["none-valid"]


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ("diff schemas schemas --replay runs.jsonl absent", "absent: error: there is no such file or folder"),
        ("gate --since HEAD --replay absent", "absent: error: there is no such file or folder"),
        ("gate --replay runs.jsonl", "--replay needs --since"),
        ("diff schemas schemas --field output", "--field needs --replay"),
        ("diff schemas schemas --replay runs.jsonl --schema scuot", 'did you mean "scout"?'),
        (f"diff {SCOUT} {SCOUT} --replay runs.jsonl --schema scout", "the two sides are schema files"),
        ("diff defs.json defs.json --replay runs.jsonl", "holds only definitions"),
    ],
)
def test_a_wrong_call_is_refused(cli, project, arguments, error):
    write_records(scout())
    write("defs.json", {"$defs": {"a": {"type": "string"}}})
    run = cli(*arguments.split())
    assert (run.status, error in run.err) == (2, True)


def test_wrong_arguments_raise(builtin):
    with pytest.raises(ValueError, match="needs since"):
        builtin.gate(replay=".")
    with pytest.raises(ValueError, match="no paths"):
        builtin.diff(builtin, replay=[])
    with pytest.raises(TypeError, match="not int"):
        builtin.diff(builtin, replay=3)
    with pytest.raises(UnusableError, match="no such file"):
        builtin.diff(builtin, replay="absent")


@needs_git
@pytest.mark.parametrize(
    ("before", "setting", "after", "passes"),
    [
        ("2.1.0", "", "2.2.0", False),
        ("2.1.0", "", "3.0.0", True),
        ("2.1.0", "initial-development: true", "2.2.0", False),
        ("0.1.0", "", "0.2.0", False),
        ("0.1.0", "initial-development: true", "0.2.0", True),
        ("0.1.0", "initial-development: true", "0.1.1", False),
    ],
)
def test_the_gate_lets_only_a_breaking_release_break_a_return(cli, project, before, setting, after, passes):
    edit(MAP, "version: 2.1.0", f"version: {before}\n{setting}")
    commit()
    add_field('"owner": {"type": "string"}')
    release(before, after)
    write_records(scout(owner=7), scout())
    result = Registry.load("schemas").gate(since="HEAD", replay="runs.jsonl")
    assert (result.ok, "replay" in [own.code for own in result.problems]) == (passes, not passes)
    run = cli("gate", "--since", "HEAD", "--replay", "runs.jsonl", "--format", "json")
    assert (run.status, "breaks 1 of 2 recent returns" in run.err) == (int(not passes), True)
    assert Registry.builtin().validate(run.out, files("returnkit") / "output/schemas/gate.schema.json").ok


@needs_git
def test_the_gate_passes_a_minor_release_that_breaks_nothing_unless_nothing_was_replayed(gate):
    add_field('"owner": {"type": "string"}')
    release("2.1.0", "2.2.0")
    write_records(scout(owner="me"), "{")
    run = gate("--strict")
    assert (run.status, "breaks 0 of 2 recent returns" in run.out, "1 unreadable" in run.out) == (
        0,
        True,
        True,
    )
    write_records(logged(None))
    run = gate()
    assert (run.status, "--log-returns" in run.out) == (1, True)


@needs_git
def test_the_gate_and_the_markdown_say_why_returns_were_not_replayed(gate, cli):
    write_records({"output": scout()})
    cause = 'runs.jsonl:1:1: this record has no field "outptu"'
    assert f"for example, {cause}" in gate("--field", "outptu").out
    command = "diff", "HEAD", "schemas", "--replay", "runs.jsonl", "--field", "outptu"
    assert f"### Not replayed, for example\n\n- ` {cause} `" in cli(*command, "--format", "markdown").out
    assert cli(*command).out.count(cause) == 1


@needs_git
def test_text_from_returns_stays_text(gate, cli, monkeypatch):
    add_field('"owner": {"type": "integer"}, "more": {"additionalProperties": false}')
    write_records(scout(owner=HOSTILE), scout(owner=HOSTILE, more={HOSTILE: 1}))
    command = "diff", "HEAD", "schemas", "--replay", "runs.jsonl"
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
    annotations = gate("--format", "github").out
    for markdown in (cli(*command, "--format", "markdown").out, Path("summary.md").read_text("utf-8")):
        assert "breaks 2 of 2 recent returns, all of them because `owner` is a new field." in markdown
        html = MarkdownIt().render(markdown)
        assert ("&lt;img" in html, "<img" in html, "<a " in html) == (True, False, False)
    assert all(line.startswith(("::error file=", "::warning file=")) for line in annotations.splitlines())
    assert "<img src=x>" in "".join(ElementTree.fromstring(gate("--format", "junit").out).itertext())
    for text in (cli(*command).out, gate().out):
        assert ("<img" in text, "\x1b" in text, "\n::" in text) == (True, False, False)
