import json

import pytest
from export.helpers import BUILTIN
from support import edit, write

FORMS = ("bundle", "prompt", "example", "claude-code")


@pytest.mark.parametrize("name", BUILTIN.map.schemas)
def test_a_prompt_read_as_a_report_is_valid(cli, builtin, name):
    run = cli("export", name, "--as", "prompt")
    result = builtin.validate(run.out)
    assert (run.status, run.err, result.outcome, result.schema) == (0, "", "valid", name)


def test_a_bundle_works_alone_in_another_folder(cli):
    write("away/probe.json", cli("export", "probe", "--as", "bundle").out)
    write("good.json", cli("export", "probe", "--as", "example", "--status", "blocked").out)
    assert cli("validate", "good.json", "--schema", "away/probe.json").status == 0
    edit("good.json", "blocked-reason", "reason")
    assert cli("validate", "good.json", "--schema", "away/probe.json").status == 1


def test_lost_rules_go_to_stderr_and_exact_prints_no_form(cli):
    write("s.json", {"type": "object", "properties": {"day": {"format": "date"}}})
    loose, exact = (cli("export", "s.json", "--as", "claude-code", *more) for more in ([], ["--exact"]))
    assert (loose.status, json.loads(loose.out)["type"]) == (0, "object")
    assert 's.json:5:7: warning: the format "date" is not checked' in loose.err
    assert (exact.status, exact.out) == (1, "")
    assert "s.json:5:7: error: " in exact.err


def test_max_bytes_is_a_rule_that_no_schema_holds(cli, project):
    assert cli("export", "scout", "--as", "claude-code", "--exact").status == 0
    edit("schemas/registry.yaml", "[scout-]\n", "[scout-]\n    max-bytes: 100\n")
    assert cli("export", "scout", "--as", "claude-code", "--exact").status == 1
    assert "max-bytes" in cli("export", "scout", "--as", "bundle").err
    assert "at most 100 bytes" in cli("export", "scout", "--as", "prompt").out


@pytest.mark.parametrize("form", FORMS)
def test_no_control_character_reaches_the_terminal(cli, form):
    odd = "é\x1b[2J\x9b\u202e\U000e0001"
    field = {"description": odd, "const": odd}
    schema = {"type": "object", "title": odd, "description": f"```json\n{odd}", "required": [odd]}
    write("s.json", {**schema, "properties": {odd: field}})
    run = cli("export", "s.json", "--as", form)
    assert run.status == 0
    assert (run.out + run.err).replace("\n", "").isprintable()
    if form in ("example", "prompt"):
        assert json.loads(cli("extract", write("r.md", run.out)).out) == {odd: odd}


@pytest.mark.parametrize("form", FORMS)
def test_a_long_chain_of_references_gives_no_traceback(cli, form):
    chain = {
        f"d{n}": {"type": "object", "properties": {"a": {"$ref": f"#/$defs/d{n + 1}"}}} for n in range(400)
    }
    write("s.json", {"$ref": "#/$defs/d0", "$defs": {**chain, "d400": {}}})
    run = cli("export", "s.json", "--as", form)
    assert run.status == 0, run.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["prob", "--as", "bundle"], 'did you mean "probe"?'),
        (["absent.json", "--as", "bundle"], "absent.json: error:"),
        (["broken.json", "--as", "prompt"], "broken.json:2:11: error:"),
        (["list.json", "--as", "claude-code"], "does not ask for one"),
        (["probe", "--as", "example", "--status", "done"], "it has clean, findings-emitted, blocked"),
        (["probe", "--as", "bundle", "--status", "clean"], "--status goes with"),
        (["probe", "--as", "bundle", "--exact"], "--exact goes with"),
        (["probe"], "--as"),
    ],
)
def test_an_unusable_call_exits_2_with_nothing_on_stdout(cli, arguments, message):
    write("broken.json", {"type": "thing"})
    write("list.json", {"type": "array"})
    run = cli("export", *arguments)
    assert (run.status, run.out) == (2, "")
    assert message in run.err
