"""Today's code against what each release wrote and printed. record.py makes the folders beside this file."""

import hashlib
import io
import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from referencing import Registry, Resource
from released import record, surface

import returnkit

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/calls.json"))
# The text under these keys may change.
FREE_TEXT = {"message", "origin", "reason", "additionalContext", "systemMessage", "time"}
# The order of these lists may depend on wording.
UNORDERED = {"problems", "redundant", "changes"}
SETTINGS = {"settings.json": [], "settings.local.json": ["--local"]}


def load(path):
    return json.loads(Path(path).read_bytes())


def differences(old, new, free=FREE_TEXT, path=""):
    """List the places where `new` does not hold what `old` does. It may have more keys."""
    key = path.rpartition("/")[2]
    if key == "witness":  # checked by check_witnesses
        return []
    if key in free and isinstance(old, str):
        return [] if isinstance(new, str) and new.strip() else [f"{path}: {new!r} is not text"]
    if isinstance(old, dict) and isinstance(new, dict):
        found = [f"{path}/{name} is gone" for name in old if name not in new]
        for name in filter(new.__contains__, old):
            found += differences(old[name], new[name], free, f"{path}/{name}")
        return found
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        found, rest = [], list(new)
        for index, item in enumerate(old):
            candidates = rest if key in UNORDERED else rest[:1]
            results = [differences(item, other, free, f"{path}/{index}") for other in candidates]
            found += (closest := min(results, key=len))
            del rest[results.index(closest)]
        return found
    return [] if type(old) is type(new) and old == new else [f"{path}: was {old!r}, is {new!r}"]


def allow_for_corrections(recorded, today, release, scenario):
    """Adjust a call for each wrong result of a release that has been corrected since."""
    if release.name != "0.1.0":
        return
    # It called example's invalid fixture missing, although example-cases.yaml holds invalid cases.
    if scenario == "gate fails":
        for output in recorded.get("json", ()):
            output["problems"] = [one for one in output["problems"] if one["code"] != "missing-fixture"]
    # With --format json, it printed nothing when a command could not run.
    if recorded.get("exit") == 2 and recorded.get("json") == [] and today.get("json"):
        output_schema("unusable.schema.json").validate(today["json"].pop())


def output_schema(name):
    schemas = {Path(path).name: schema for path, schema in surface.output_schemas().items()}
    resources = [(file, Resource.from_contents(schema)) for file, schema in schemas.items()]
    return Draft202012Validator(schemas[name], registry=Registry().with_resources(resources))


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def log_lines():
    return record.json_values(Path("reviews.jsonl").read_text("utf-8"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request, tmp_path, monkeypatch):
    """A release's folder. The working folder is a copy of its project."""
    monkeypatch.chdir(shutil.copytree(request.param / "project", tmp_path / "project"))
    for name, value in record.environment(tmp_path).items():
        monkeypatch.setenv(name, value)
    return request.param


@pytest.fixture
def run(cli, monkeypatch):
    def run(arguments, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode()), encoding="utf-8"))
        result = cli(*arguments)
        return result.status, result.out

    return run


def accepts(run, place, schema, document):
    """Whether a schema file, or the named schema of a registry, accepts the document."""
    Path("document.json").write_text(json.dumps(document), "utf-8")
    flags = ["--schema", place] if Path(place).is_file() else ["--schema", schema, "--registry", place]
    status, _ = run(["validate", "document.json", *flags])
    assert status in (0, 1)
    return status == 0


def check_witnesses(run, words, output):
    for change in output["changes"]:
        if "witness" in change:
            verdicts = [accepts(run, side, change["schemas"][0], change["witness"]) for side in words[1:3]]
            assert verdicts == {"narrows": [True, False], "widens": [False, True]}[change["direction"]]


def check_example(run, words, example):
    assert accepts(run, "schemas", words[1], example)
    if "--status" in words:
        assert example["handover"]["status"] == words[words.index("--status") + 1]


@pytest.mark.parametrize(
    ("release", "name"),
    [
        pytest.param(folder, name, id=f"{folder.name}-{name}")
        for folder in RELEASES
        for name in load(folder / "calls.json")
    ],
    indirect=["release"],
)
def test_calls_give_the_recorded_exit_codes_and_output(release, name, run):
    for step in load(release / "calls.json")[name]:
        today = record.perform(step, run)
        recorded = {key: step[key] for key in ("exit", "json", "text") if key in step}
        allow_for_corrections(recorded, today, release, name)
        words = shlex.split(step.get("run", ""))
        if "--as example" in step.get("run", "") and step["exit"] == today["exit"] == 0:
            check_example(run, words, *today["json"])
            continue
        found = differences(recorded, today, FREE_TEXT.union(step.get("free", ())))
        assert not found, "\n".join([f"returnkit {step['run']}", *found])
        if "--as bundle" in step.get("run", ""):  # an added keyword could change a verdict
            assert today == recorded
        if words[:1] == ["diff"] and today.get("json"):
            check_witnesses(run, words, *today["json"])


def test_flags_are_still_in_the_help(release, run):
    for command, flags in load(release / "flags.json").items():
        today = record.flags(run([command, "--help"])[1])
        for flag, choices in flags.items():
            assert flag in today, f"{command} {flag}"
            assert set(choices) <= set(today[flag]), f"{command} {flag}"


def test_each_flag_and_choice_is_used_by_a_call_that_was_accepted(release):
    steps = [step for steps in load(release / "calls.json").values() for step in steps]
    lines = [step["run"] + " " for step in steps if step.get("exit") in (0, 1)]
    for command, flags in load(release / "flags.json").items():
        used = "".join(line for line in lines if line.startswith(f"{command} "))
        for flag in flags.keys() - {"--help"}:
            for words in [f"{flag} {choice}" for choice in flags[flag]] or [flag]:
                assert f" {words} " in used, f"{command} {words}"


def test_exported_names_take_the_same_arguments(release):
    recorded, today = load(release / "python.json"), surface.signatures()
    assert set(recorded["names"]) <= set(returnkit.__all__)
    for name, old in recorded["signatures"].items():
        new = {parameter["name"]: parameter for parameter in today[name]}
        positional = [parameter for parameter in old if "POSITIONAL" in parameter["kind"]]
        assert [p["kind"] for p in today[name][: len(positional)]] == [p["kind"] for p in positional], name
        assert list(new)[: len(positional)] == [parameter["name"] for parameter in positional], name
        for parameter in old:
            assert parameter["name"] in new, name
            assert parameter["default"] in (None, new[parameter["name"]]["default"]), name
        for added in new.keys() - {parameter["name"] for parameter in old}:
            assert new[added]["default"] or new[added]["kind"].startswith("VAR_"), f"{name} now needs {added}"


def test_results_and_errors_have_the_same_attributes(release):
    today = json.loads(json.dumps(surface.values()))
    assert differences(load(release / "python.json")["values"], today) == []


def test_output_schemas_keep_their_paths_fields_and_values(release):
    today = surface.output_schemas()
    for path, recorded in load(release / "python.json")["output-schemas"].items():
        for kind, words in surface.vocabulary(today[path]).items():
            assert set(recorded[kind]) <= set(words), f"{path}: {kind}"


def test_output_schemas_accept_what_the_release_wrote(release):
    outputs = {"hook-log": log_lines(), "site-index": [load("site/index.json")]}
    for steps in load(release / "calls.json").values():
        for step in steps:
            if "--format json" in step.get("run", ""):
                outputs.setdefault(step["run"].split()[0], []).extend(step["json"])
    for name, values in outputs.items():
        validator = output_schema(f"{name}.schema.json")
        assert values, name
        for value in values:
            validator.validate(value)


def test_publishing_the_same_version_changes_nothing(release, run):
    before = files_in("site")
    assert run(["publish", "site"])[0] == 0
    assert files_in("site") == before


def test_a_new_version_leaves_the_published_ones_alone(release, run):
    old_index, before = load("site/index.json"), files_in("site")
    record.perform({"edit": ["schemas/triage.schema.json", '"maximum": 5', '"maximum": 4']}, run)
    record.perform({"edit": ["schemas/registry.yaml", "version: 0.3.0", "version: 1.0.0"]}, run)
    assert run(["publish", "site"])[0] == 0

    index, after = load("site/index.json"), files_in("site")
    added, *kept = index["versions"]
    assert (index["latest"], added["previous"], added["bump"]) == ("1.0.0", "0.3.0", "major")
    assert differences(old_index["versions"], kept) == []
    changed = {path.as_posix() for path in before if after.get(path) != before[path]}
    assert changed == {"site/index.html", "site/index.json"}
    for version in index["versions"]:
        for path, digest in version["files"].items():
            assert digest == "sha256:" + hashlib.sha256(after[Path("site", path)]).hexdigest()


def hook_commands(name):
    """Return each event's commands in a settings file."""
    return {
        event: [handler["command"] for group in groups for handler in group["hooks"]]
        for event, groups in load(f".claude/{name}").get("hooks", {}).items()
    }


@pytest.mark.parametrize("name", SETTINGS)
def test_install_replaces_the_old_hook(release, run, name):
    events = hook_commands(name)
    assert run(["hook", "install", "--log", "new.jsonl", *SETTINGS[name]])[0] == 0
    for event in events:
        [command] = hook_commands(name)[event]
        assert "--log new.jsonl" in command


@pytest.mark.parametrize("name", SETTINGS)
def test_uninstall_removes_the_old_hook(release, run, name):
    assert hook_commands(name)
    assert run(["hook", "uninstall", *SETTINGS[name]])[0] == 0
    assert hook_commands(name) == {}


def test_the_old_hook_command_runs_and_appends_to_the_old_log(release):
    old_log, old_lines = Path("reviews.jsonl").read_bytes(), log_lines()
    for step in load(release / "calls.json")["hook reviews a failed and a valid return"]:
        [command] = hook_commands("settings.json")[step["event"]["hook_event_name"]]
        command = command.replace(record.PROGRAM, shlex.join([sys.executable, "-m", "returnkit"]))
        done = subprocess.run(
            command, shell=True, input=record.standard_input(step), capture_output=True, encoding="utf-8"
        )
        assert done.stderr == ""
        assert differences(step["json"], record.json_values(done.stdout)) == []
    assert Path("reviews.jsonl").read_bytes().startswith(old_log)
    assert differences(old_lines * 2, log_lines()) == []
