import json
import pickle
import subprocess
import sys

import pytest
from support import CLEAN, ROOT, edit, fenced, write

import returnkit
from returnkit import Registry, UnusableError

DONE = CLEAN.replace("clean", "done")


def test_the_public_names_are_few_and_all_exist():
    checking = ["Problem", "Registry", "Result", "UnusableError"]
    results = ["CoverageResult", "DiffResult", "ExtractResult", "GateResult", "LintResult"]
    asking = ["Backend", "BackendError", "ShapeError", "Turn", "Usage", "ask", "ask_async", "report_usage"]
    asking += [
        "AnthropicMessages",
        "ClaudeCode",
        "Codex",
        "Command",
        "GeminiCLI",
        "OpenAIChat",
        "Person",
        "Pi",
    ]
    names = [getattr(returnkit, name).__name__ for name in returnkit.__all__]
    assert names == sorted([*checking, *results, *asking, "StrictForm", "tool_result"])
    assert not hasattr(returnkit, "Checker")


def test_a_valid_report_gives_its_document(builtin):
    result = builtin.validate(fenced(CLEAN))
    assert (result.ok, result.outcome, result.schema, result.problems) == (True, "valid", "probe", ())
    assert result.document["handover"]["status"] == "clean"


def test_an_invalid_report_is_falsy_and_keeps_its_document(builtin):
    result = builtin.validate(fenced(DONE), schema="probe", source="cart.md")
    assert not result
    assert result.document["handover"]["status"] == "done"
    assert [str(problem) for problem in result.problems] == [
        'cart.md:6:11: error: handover.status is "done"; probe allows clean, findings-emitted, blocked'
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: 1", "handover.role is missing"),
        ("handover: {Role: probe-1}", 'did you mean "role"?'),
        ("handover: {role: 7}", "must start with one of composer-"),
        ("handover: {role: scout-1}", 'handover.role is "scout-1"'),
    ],
)
def test_a_report_that_picks_no_schema_is_unmatched(builtin, text, cause):
    result = builtin.validate(text)
    assert (result.outcome, result.schema, result.digest) == ("unmatched", None, None)
    assert cause in result.problems[0].message


def test_prose_that_happens_to_be_yaml_is_pointed_out(builtin):
    assert [problem.code for problem in builtin.validate("Summary: all fine.", "probe").problems] == [
        "required",
        "no-block",
    ]


@pytest.mark.parametrize(
    ("text", "outcome", "what", "line"),
    [
        (fenced(DONE) + fenced(DONE) + fenced(CLEAN), "invalid", "this later block", 20),
        (fenced("a: b: c\n") + fenced(CLEAN), "unreadable", "this later block", 9),
        (f"---\n{CLEAN}---\n" + fenced(DONE), "invalid", "the front matter", 2),
    ],
)
@pytest.mark.parametrize("schema", ["probe", None])
def test_another_block_that_would_pass_is_named_but_not_used(builtin, schema, text, outcome, what, line):
    result = builtin.validate(text, schema)
    note = result.problems[-1]
    assert (result.outcome, note.level, note.line) == (outcome, "warning", line)
    assert note.message.startswith(f"{what} would pass probe")


def test_problems_past_the_limit_are_counted():
    text = CLEAN + f"finding-ids: [{'1, ' * 50}]\nbig: {2**60}\n"
    result = Registry.builtin(max_problems=3).validate(text)
    assert (len(result.problems), result.omitted) == (3, 48)


def test_max_bytes_is_an_inclusive_ceiling_on_compact_utf8(project):
    size = len('{"handover":{"status":"found"},"x":"é"}'.encode())
    edit("schemas/registry.yaml", "[scout-]", f"[scout-]\n    max-bytes: {size}")
    registry = Registry.load("schemas")
    assert registry.validate("handover:   {status: found}\nx: é", "scout").ok
    for schema in ("scout", "schemas/scout.schema.json"):
        assert [p.code for p in registry.validate("handover: {status: found}\nx: éa", schema).problems] == [
            "max-bytes"
        ]


def test_the_size_limit_counts_bytes_and_can_be_moved():
    text = CLEAN + "summary: é\n"
    assert Registry.builtin(max_size=len(text) + 1).validate(text).ok
    assert "size limit" in Registry.builtin(max_size=len(text)).validate(text).problems[0].message


def test_formats_can_be_turned_off():
    path = write("s.json", {"properties": {"at": {"format": "date"}}})
    assert [Registry.builtin(formats=on).validate("at: soon", path).ok for on in (True, False)] == [
        False,
        True,
    ]


def test_a_file_is_read_by_its_extension_in_any_case(builtin):
    assert builtin.validate_file(write("é 1.YAML", CLEAN)).ok
    assert builtin.validate_file(write("2.JSON", CLEAN)).outcome == "unreadable"
    assert builtin.validate_file("absent.md", "probe").outcome == "missing"


def test_an_unknown_schema_raises_an_error_that_survives_pickling(builtin):
    with pytest.raises(UnusableError, match='did you mean "probe"') as caught:
        builtin.validate(CLEAN, "prob")
    assert pickle.loads(pickle.dumps(caught.value)).problems == caught.value.problems


def test_misuse_says_what_to_call_instead(builtin):
    with pytest.raises(TypeError, match="validate_file"):
        builtin.validate(ROOT / "README.md")
    with pytest.raises(TypeError, match=r"Registry\.load"):
        Registry("schemas")


def test_checking_a_report_loads_nothing_that_only_the_gate_needs():
    code = f"import returnkit, sys; returnkit.Registry.builtin().validate({DONE!r}); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "jsonschema_rs" in loaded
    assert not {"jsonschema", "referencing", "rich"} & set(loaded)
    assert not {f"returnkit.{name}" for name in ("lint", "diff", "gate", "export", "cli")} & set(loaded)


def test_the_library_puts_no_stand_in_into_sys_modules():
    code = f"""
import sys
stand_ins = set()

def watch(event, _arguments):
    if event == "import":
        stand_ins.update(name for name, module in list(sys.modules.items()) if name.startswith("email")
                         and module.__spec__ is None)

before = dict(sys.modules)
sys.addaudithook(watch)
import returnkit
returnkit.Registry.builtin().validate({DONE!r})
assert not stand_ins, stand_ins
assert all(sys.modules[name] is module for name, module in before.items())
assert sys.modules["email.utils"].__file__  # jsonschema-rs got the real one
"""
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")


def test_schemas_are_the_names_that_list_shows(cli, builtin):
    listed = json.loads(cli("list", "--format", "json").out)["schemas"]
    assert builtin.schemas == tuple(schema["name"] for schema in listed)
