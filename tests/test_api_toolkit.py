"""`Registry.export`, `lint`, `gate`, `coverage` and `diff`, each against its command."""

import dataclasses
import json
import pickle
import shutil

import pytest
from support import edit, role_schema, write

from returnkit import Problem, Registry, UnusableError
from returnkit.export.forms import FORMS
from returnkit.output.json_output import problem_objects

SCOUT = "schemas/scout.schema.json"


@pytest.fixture
def registry(project):
    return Registry.load("schemas")


@pytest.fixture
def newer(project):
    """A copy of the registry in which scout has lost a status."""
    for folder in ("schemas", "fixtures"):
        shutil.copytree(folder, f"new/{folder}")
    write(f"new/{SCOUT}", role_schema("scout", "found", count={"type": "integer"}))
    return "new/schemas"


def printed(cli, *arguments):
    return json.loads(cli(*arguments, "--format", "json").out)


def codes(result):
    return [problem.code for problem in result.problems]


def is_plain(value):
    if isinstance(value, Problem | str | int | None):
        return True
    if isinstance(value, tuple):
        return all(map(is_plain, value))
    fields = (getattr(value, field.name) for field in dataclasses.fields(value) if field.name != "witness")
    return type(value).__module__ == "returnkit.results" and all(map(is_plain, fields))


def test_results_are_frozen_plain_values_and_nothing_prints(registry, newer, capfd):
    results = [registry.lint(), registry.gate(min_coverage=0), registry.coverage(), registry.diff(newer)]
    for result in results:
        assert is_plain(result)
        assert pickle.loads(pickle.dumps(result)) == result
        assert repr(result).startswith(f"<{type(result).__name__}: ok=True, ")
        with pytest.raises(AttributeError):
            result.problems = ()
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("form", FORMS)
def test_export_gives_what_the_command_prints(cli, builtin, form):
    out = cli("export", "probe", "--as", form).out
    is_text = form in ("prompt", "python", "typescript")
    assert builtin.export("probe", form) == (out.removesuffix("\n") if is_text else json.loads(out))


def test_an_export_is_the_callers_own_copy(registry):
    registry.export("scout", "bundle")["required"].clear()
    assert registry.export("scout", "bundle")["required"] == ["handover"]


def test_export_takes_a_status_and_can_refuse_to_lose_rules(project):
    edit("schemas/registry.yaml", "[scout-]", "[scout-]\n    max-bytes: 500")
    registry = Registry.load("schemas")
    assert registry.export("scout", "example", status="lost")["handover"]["status"] == "lost"
    assert registry.export("scout", "claude-code")["type"] == "object"
    with pytest.raises(UnusableError) as caught:
        registry.export("scout", "claude-code", exact=True)
    assert [(problem.level, problem.code) for problem in caught.value.problems] == [("error", "lost-rule")]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda r: r.export("scout", "yaml"), ValueError, "the forms are bundle, prompt, example"),
        (
            lambda r: r.export("scout", "bundle", status="a"),
            ValueError,
            "status goes with the form example or",
        ),
        (
            lambda r: r.export("scout", "prompt", exact=True),
            ValueError,
            "exact goes with the form anthropic, claude-code",
        ),
        (lambda r: r.export("scuot", "prompt"), UnusableError, 'did you mean "scout"'),
        (lambda r: r.export({}, "prompt"), TypeError, "a name in the map"),
        (lambda r: r.lint("scuot"), UnusableError, 'did you mean "scout"'),
        (lambda r: r.lint(rules="house"), ValueError, 'rules must be "ajv" or "all"'),
        (lambda r: r.lint(ignore="open-tuple"), TypeError, "a list of rule codes"),
        (lambda r: r.gate(ignore=["open-tupel"]), ValueError, 'did you mean "open-tuple"'),
        (lambda r: r.gate(min_coverage=101), ValueError, "from 0 to 100"),
        (lambda r: r.gate(min_coverage=float("nan")), ValueError, "from 0 to 100"),
        (lambda r: r.gate(min_coverage="80"), TypeError, "must be a number"),
        (lambda r: r.gate(since=1), TypeError, "a git ref"),
        (lambda r: r.gate(since="no-such-ref"), UnusableError, "as a ref"),
        (lambda r: r.diff("absent"), UnusableError, "no registry map"),
        (lambda r: r.diff(None), TypeError, "a Registry or the path of one"),
    ],
)
def test_a_wrong_argument_is_explained(registry, call, error, message):
    with pytest.raises(error, match=message):
        call(registry)


def test_gate_gives_what_the_command_prints(cli, registry):
    result = registry.gate(min_coverage=100, matrix=True)
    record = printed(cli, "gate", "--min-coverage", "100", "--matrix")
    for name in ("ok", "schemas", "fixtures", "cases", "tested", "total"):
        assert getattr(result, name) == record[name]
    assert (bool(result), problem_objects(result.problems)) == (False, record["problems"])
    assert [list(row.accepted_by) for row in result.matrix] == [
        row["accepted-by"] for row in record["matrix"]
    ]


def test_strict_fails_on_warnings(registry):
    write("fixtures/scout-invalid.yaml", "a: 1")
    edit(SCOUT, '"integer"', '"string", "format": "byte"')
    for check in (registry.gate, registry.lint, registry.coverage):
        assert (bool(check()), bool(check(strict=True))) == (True, False)


@pytest.mark.parametrize("content", ["{", '{"type": "thing"}', '{"$ref": "absent.json"}'])
def test_gate_and_lint_report_a_schema_that_broke_after_it_was_used(registry, content):
    assert registry.validate("handover: {status: found}", "scout")
    write(SCOUT, content)
    for result in (registry.gate(), registry.lint(), Registry.load("schemas").gate()):
        assert not result
        assert SCOUT in [problem.file for problem in result.problems]


def test_lint_gives_what_the_command_prints(cli, registry):
    edit(SCOUT, '"required"', '"x-note": 1, "required"')
    result = registry.lint()
    assert (result.files, codes(result)) == (("schemas/envelope.schema.json", SCOUT), ["unknown-keyword"])
    assert problem_objects(result.problems) == printed(cli, "lint", *result.files)["problems"]
    assert registry.lint(ignore=["unknown-keyword"])
    assert (bool(registry.lint("envelope")), bool(registry.lint(SCOUT))) == (True, False)
    assert not registry.lint("absent.json").complete


def test_lint_of_an_empty_registry_does_not_pass():
    write("registry.yaml", "format: 1\nversion: 1.0.0\nschemas: {}\nroles: {}\n")
    result = Registry.load(".").lint()
    assert (result.ok, codes(result)) == (False, ["nothing-checked"])


def test_a_kept_registry_validates_with_its_fixes(project):
    write(SCOUT, {"properties": {"a": True}})
    registry = Registry.load("schemas")
    assert registry.validate_value(7, "scout")
    result = registry.lint(fix=True)
    assert (result.fixed, codes(result)) == (1, ["narrowed"])
    assert not registry.validate_value(7, "scout")


def test_coverage_gives_what_the_command_prints(cli, registry):
    result, record = registry.coverage(), printed(cli, "coverage")
    for name in ("ok", "tested", "total", "written"):
        assert getattr(result, name) == record[name]
    assert problem_objects(result.problems) == record["problems"]
    assert [[row.name, row.tested, row.total] for row in result.schemas] == [
        list(row.values()) for row in record["schemas"]
    ]


def test_a_kept_registry_sees_the_cases_that_it_wrote(registry):
    assert registry.gate().cases == 0
    steps = []
    result = registry.coverage(write=True, on_progress=lambda *step: steps.append(step))
    assert {label for _, _, label in steps} == {"measuring coverage", "generating cases"}
    assert all(0 <= done < total for done, total, _ in steps)
    assert len(steps) > result.total
    assert "fixtures/scout-cases.yaml" in dict(result.written_to)
    assert (result.percentage, registry.coverage().percentage) == (100, 100)
    assert registry.gate().cases == result.written


def test_diff_takes_a_registry_or_a_path_and_gives_what_the_command_prints(cli, registry, newer):
    result, record = registry.diff(newer), printed(cli, "diff", "schemas", newer)
    assert result == registry.diff(Registry.load(newer))
    for name in ("ok", "bump", "narrows", "widens"):
        assert getattr(result, name) == record[name]
    (change,) = result.changes
    assert {name: json.loads(json.dumps(getattr(change, name))) for name in record["changes"][0]} == (
        record["changes"][0]
    )
    assert (result.breaking, result.next_version) == (True, "3.0.0")
    assert registry.validate_value(change.witness, "scout")
    assert not Registry.load(newer).validate_value(change.witness, "scout")


def test_a_change_without_a_witness_has_none(registry, newer):
    shutil.copy(SCOUT, f"new/{SCOUT}")
    edit("new/schemas/registry.yaml", "roles:", "roles:\n  helper: [scout]")
    result = registry.diff(newer)
    assert (result.breaking, result.changes[0].direction, result.changes[0].witness) == (False, None, None)
