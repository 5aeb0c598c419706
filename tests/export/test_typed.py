"""The generated Python module at run time. tests/integration/test_typed_results.py gives it to the type checkers."""

import dataclasses
import json
import pickle
import random
import sys
from types import ModuleType
from typing import get_args

import pytest
from export.conditional_schemas import random_document, random_schema, schema_file, without_nulls
from export.helpers import BUILTIN, documents_of
from export.sample_schemas import AWKWARD, BUILD, SAMPLES, TRIAGE
from support import write

from returnkit import Registry, UnusableError, ask

BLOCKED = {
    "handover": {"role": "composer-1", "status": "blocked", "next-action": "Wait."},
    "blocked-reason": "Down.",
}


@pytest.fixture
def load(builtin, monkeypatch):
    def run(schema, name="report", registry=builtin):
        source = registry.export(schema if isinstance(schema, str) else schema_file(schema, name), "python")
        module = ModuleType("generated")
        monkeypatch.setitem(sys.modules, "generated", module)
        exec(source, vars(module))
        return module

    return run


def test_each_case_is_a_frozen_class_with_its_status_at_the_top(load):
    module = load("composer")
    names = ["NewTestsLanded", "Blocked", "Skipped", "CoveredExhaustively"]
    assert [case.__name__ for case in get_args(module.Composer)] == [f"Composer{name}" for name in names]
    report = module.parse(BLOCKED)
    assert type(report) is module.ComposerBlocked
    assert (report.status, report.blocked_reason, report.summary) == ("blocked", "Down.", None)
    assert report.handover.next_action == "Wait."
    assert pickle.loads(pickle.dumps(report)) == report
    with pytest.raises(dataclasses.FrozenInstanceError):
        report.status = "skipped"


@pytest.mark.parametrize("name", BUILTIN.map.schemas)
def test_parse_validates_first(load, builtin, name):
    parse = load(name).parse
    for document in documents_of(name):
        if (result := builtin.validate_value(document, name)).ok:
            assert parse(document).status == document["handover"]["status"]
        else:
            with pytest.raises(ValueError, match="error") as caught:
                parse(document)
            assert [problem.code for problem in caught.value.problems] == [p.code for p in result.problems]


def test_the_status_is_where_the_map_says_and_max_bytes_holds(load):
    outcome = {"enum": ["done", "stuck"]}
    stuck = {"if": {"properties": {"outcome": {"const": "stuck"}}}, "then": {"required": ["status"]}}
    fields = {"outcome": outcome, "status": {"type": "integer"}}
    write("schemas/job.json", {"type": "object", "required": ["outcome"], "properties": fields, **stuck})
    entry = "schemas: {job: {file: job.json, max-bytes: 40}}"
    write("schemas/registry.yaml", f"format: 1\nversion: 1.0.0\nfields: {{status: outcome}}\n{entry}\n")
    module = load("job", registry=Registry.load("schemas"))
    assert module.parse({"outcome": "stuck", "status": 503.0}) == module.JobStuck(
        status="stuck", outcome="stuck", status_=503
    )
    with pytest.raises(ValueError, match="max-bytes"):
        module.parse({"outcome": "done", "padding": "x" * 40})


def test_a_pydantic_schema_gives_nested_unions_tuples_and_maps(load):
    module = load(SAMPLES["pydantic"][0])
    build = module.parse(BUILD)
    assert build.root.outcome == module.Passed(state="passed", seconds=1.5)
    assert build.root.steps[0].steps[0].outcome == module.Failed(state="failed", log="E501")
    assert (build.lines, build.tags, build.sizes, build.extra) == (
        (3, "x"),
        ("ci",),
        BUILD["sizes"],
        BUILD["extra"],
    )
    with pytest.raises(TypeError):
        build.sizes["c.py"] = 1


def test_a_zod_schema_gives_them_too(load):
    module = load(SAMPLES["zod"][0])
    triage = module.parse(TRIAGE)
    assert triage.outcome == module.ReportOutcomeAccepted(kind="accepted", owner=None)
    assert (triage.votes.up, triage.raw, triage.thread.replies[0].text) == (2, TRIAGE["raw"], "And here.")
    assert not hasattr(triage, "legacy")


def test_names_and_descriptions_stay_text(load):
    module = load(AWKWARD, "class")
    document = {
        "class": "c",
        "a-b": 1,
        "a_b": "u",
        "aB": True,
        "str": "line\nbreak",
        "status": "On",
        "%/~": "y",
    }
    report = module.parse(
        document | {"tuple": [{"next": {"any": [1]}}], "ﬁle": "1", "file": "2", "Json": {"id": 1, "n": 2}}
    )
    assert (report.class_, report.a_b, report.a_b_, report.a_b_2) == ("c", "u", 1, True)
    assert (report.str_, report.file, report.file_, report.tuple_[0].next.any) == (
        "line\nbreak",
        "2",
        "1",
        [1],
    )
    assert report.json.other_fields == {"n": 2}
    assert type(report).__doc__.split() == AWKWARD["description"].split()


def test_a_value_that_passes_only_for_want_of_a_type_is_refused(load):
    module = load({"properties": {"a": {"type": "string"}}})
    assert module.parse({"a": "x"}).a == "x"
    with pytest.raises(ValueError, match="does not have the type"):
        module.parse(42)


def test_every_valid_document_of_a_random_schema_keeps_its_values(load, builtin):
    def as_json(value):
        return json.loads(json.dumps(dataclasses.asdict(value)))

    parsed = 0
    for seed in range(15):
        pick = random.Random(seed)
        path = schema_file(schema := random_schema(pick), f"schema-{seed}")
        valid = [
            d for d in (random_document(pick, schema) for _ in range(20)) if builtin.validate_value(d, path)
        ]
        module = load(path) if valid else None
        for document in valid:
            assert without_nulls(as_json(module.parse(document))) == without_nulls(document), seed
        parsed += len(valid)
    assert parsed > 50


def test_the_union_is_a_shape_for_ask(load):
    module = load("composer")
    answers = iter([{"handover": BLOCKED["handover"]}, BLOCKED])
    prompts = []

    def model(prompt):
        prompts.append(prompt)
        return json.dumps(next(answers))

    assert ask(model, "Compose.", module.Composer) == module.parse(BLOCKED)
    assert "blocked-reason is missing" in prompts[1]
    for part in (module.ComposerBlocked, list[module.Composer]):
        with pytest.raises(TypeError, match="give the whole result type of composer"):
            ask(model, "Compose.", part)


def test_a_rule_with_too_many_cases_gets_a_warning(cli):
    rules = {f"a{n}": [f"b{n}"] for n in range(7)}
    run = cli("export", schema_file({"type": "object", "dependentRequired": rules}), "--as", "python")
    assert (run.status, run.err.count("the types do not reflect this rule")) == (0, 1)


def test_a_schema_that_nothing_passes_has_no_types(load):
    with pytest.raises(UnusableError, match="no value passes it"):
        load({"type": "string", "const": 1})
