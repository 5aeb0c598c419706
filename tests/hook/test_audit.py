import json

import pytest
from support import edit, write

STATE = "tests/e2e/docs"


def report(role="probe-j-a", status="clean", envelope=None, **fields):
    handover = {"role": role, "status": status, "next-action": "Go on.", **(envelope or {})}
    fields = {name.replace("_", "-"): value for name, value in fields.items()}
    return write("returns/r.json", {"handover": handover, **fields})


@pytest.fixture
def audit(cli):
    def run(*flags):
        record = json.loads(cli("audit", "returns", "--format", "json", *flags).out)
        return [(problem["level"], problem["code"], problem["pointer"]) for problem in record["problems"]]

    return run


@pytest.mark.parametrize(
    ("envelope", "flags", "problems"),
    [
        ({"dispatch-mode": "per-journey", "parallel-wave-size": 2}, [], []),
        ({}, [], [("error", "dispatch-mode", "/handover")]),
        ({"dispatch-mode": "grouped"}, [], [("error", "dispatch-mode", "/handover/dispatch-mode")]),
        (
            {"dispatch-mode": "single-agent-collapsed"},
            [],
            [("error", "dispatch-mode", "/handover/dispatch-mode")],
        ),
        (
            {"dispatch-mode": "per-journey", "parallel-wave-size": 1},
            [],
            [("error", "wave-size", "/handover/parallel-wave-size")],
        ),
        ({"dispatch-mode": "per-journey", "parallel-wave-size": 1}, ["--roster-size", "1"], []),
    ],
)
def test_the_contract_binds_the_first_pass_and_under_depth_every_one(audit, envelope, flags, problems):
    report(envelope=envelope, **{"pass": 1})
    assert audit(*flags) == problems
    report(envelope=envelope, **{"pass": 2})
    assert audit(*flags) == []
    assert audit(*flags, "--mode", "depth") == problems


def test_a_cycles_number_is_its_own_field_and_else_the_envelopes(audit):
    report("phase4-cycle-1-a", "blocked", {"cycle": "1"})
    assert audit() == [("error", "dispatch-mode", "/handover")]
    report("phase4-cycle-1-a", "blocked", {"cycle": "1"}, cycle=2)
    assert audit() == []


def test_a_return_without_a_number_gets_a_warning(audit):
    report()
    assert audit() == [("warning", "dispatch-mode", "/handover")]


def test_the_mode_is_the_flag_then_the_state_file_then_the_ledger(cli):
    def mode_line(*flags):
        return cli("audit", report(), *flags).out.splitlines()[0]

    assert "standard, from the default" in mode_line()
    write(f"{STATE}/onboarding-status.json", {"runMode": "depth"})
    write(f"{STATE}/.phase4-cycle-state.json", {"cycleStrictness": "standard"})
    write(f"{STATE}/coverage-expansion-state.json", {"other": 1})
    assert f"depth, from runMode in {STATE}/onboarding-status.json" in mode_line()
    write(f"{STATE}/coverage-expansion-state.json", {"runMode": "standard"})
    assert f"standard, from runMode in {STATE}/coverage-expansion-state.json" in mode_line()
    write("elsewhere/onboarding-status.json", {"runMode": "depth"})
    assert "depth, from runMode in elsewhere/" in mode_line("--state-dir", "elsewhere")
    assert "depth, from --mode" in mode_line("--mode", "depth")


@pytest.mark.parametrize("content", ['{"runMode": "deep"}', '{"runMode": '])
def test_a_state_file_that_cannot_be_understood_is_never_taken_for_standard(cli, content):
    write(f"{STATE}/onboarding-status.json", content)
    run = cli("audit", report())
    assert run.status == 2
    assert "onboarding-status.json:1:" in run.err


def test_the_count_of_findings_must_match_their_ids(audit):
    report(status="findings-emitted", findings_emitted=2, finding_ids=["a"], **{"pass": 2})
    assert audit() == [("error", "count-mismatch", "/findings-emitted")]


def test_paths_must_exist(audit):
    journey_map = {
        "path": "docs/map.md",
        "pages-discovered": 1,
        "flows-identified": 1,
        "priority-breakdown": {},
    }
    report(
        "phase4-prioritise-author",
        "blocked",
        blocked_reason="x",
        journey_map=journey_map,
        spill="docs/spill.md",
    )
    assert audit() == [("error", "missing-path", "/journey-map/path"), ("error", "missing-path", "/spill")]
    write("docs/map.md", "")
    write("docs/spill.md", "")
    assert audit() == []


def test_a_path_that_the_system_cannot_look_up_is_missing(audit):
    report(spill="~no\0body/spill.md", **{"pass": 2})
    assert audit() == [("error", "missing-path", "/spill")]


def test_an_approval_cannot_have_an_unsatisfied_item(audit):
    checklist = [{"item": "a", "satisfied": True}, {"item": "b", "satisfied": False}]
    report("workflow-reviewer-phase1", "approved", verdict="approve", attestation="x", checklist=checklist)
    assert audit() == [("error", "unsatisfied-item", "/checklist/1/satisfied")]
    findings = [{"checklist-item": "b", "what-missing": "x", "fix-instruction": "y"}]
    report("workflow-reviewer-phase1", "rejected", verdict="reject", findings=findings, checklist=checklist)
    assert audit() == []


def test_a_return_that_fails_its_schema_or_cannot_be_read_fails_the_audit(audit):
    report(status="done", **{"pass": 1})
    write("returns/s.md", "Prose.")
    assert [code for _, code, _ in audit()] == ["dispatch-mode", "enum", "no-document"]


def test_another_pipeline_has_its_own_contract_or_none(audit, project):
    report("scout-1", "found", {"dispatch-mode": "swarm"}, round=1, spill="absent.md")
    assert audit() == []
    work = "{round: {one-agent-per: site, schemas: [scout], number: [round]}}"
    contract = f"dispatch:\n  forbidden-modes: [swarm]\n  work: {work}\n"
    edit("schemas/registry.yaml", "roles:", contract + "roles:")
    assert audit() == [("error", "dispatch-mode", "/handover/dispatch-mode")]


def test_work_with_no_field_for_its_number_is_always_in_doubt(audit, project):
    report("scout-1", "found")
    work = "{round: {one-agent-per: site, schemas: [scout], number: []}}"
    edit("schemas/registry.yaml", "roles:", f"dispatch:\n  work: {work}\nroles:")
    assert audit() == [("warning", "dispatch-mode", "/handover")]


def test_the_dispatch_fields_are_read_beside_the_maps_role_field(cli):
    work = "{work: {round: {one-agent-per: ticket, schemas: [a], number: [round]}}}"
    registry = (
        "format: 1\nversion: 1.0.0\nfields: {role: agent}\nschemas: {a: {file: a.json, prefixes: [a-]}}\n"
    )
    write("schemas/registry.yaml", f"{registry}dispatch: {work}")
    write("schemas/a.json", {"type": "object"})
    run = cli("audit", write("r.json", {"agent": "a-1", "round": 1}))
    assert "error: dispatch-mode is missing" in run.out
    assert "handover" not in run.out
