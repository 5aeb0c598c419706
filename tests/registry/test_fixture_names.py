import os

import pytest
from support import edit, write, write_role

from returnkit.registry.fixtures import match_fixture

NAMES = ["deploy", "deploy-plan", "review"]


@pytest.mark.parametrize(
    ("path", "wanted"),
    [
        ("deploy.valid.yaml", "deploy valid"),
        ("deploy_invalid_no_region.json", "deploy invalid"),
        ("deploy.invalid.no-region.json", "deploy invalid"),
        ("deploy-in-berlin.valid.yaml", "deploy valid"),
        ("deploy-plan-b.invalid.yaml", "deploy-plan invalid"),
        ("invalid-deploy-plan.json", "deploy-plan invalid"),
        ("valid/deploy.json", "deploy valid"),
        ("invalid/deploy-with-invalid-date.json", "deploy invalid"),
        ("invalid/review/empty.json", "review invalid"),
        ("review/valid/deploy.json", "review valid"),
        ("review.fixtures/invalid/empty.json", "review invalid"),
        ("review/empty.invalid.json", "review invalid"),
        ("review/valid.json", "review valid"),
        # The own style wins over any other.
        ("deploy-valid-case.invalid.yaml", "deploy valid"),
        ("invalid/deploy-valid.yaml", "deploy valid"),
        ("review/valid/deploy-invalid.yaml", "deploy invalid"),
        ("review.fixtures/valid-deploy.yaml", "review valid"),
        # These may belong to a schema that is gone.
        ("deploy-old-valid.yaml", None),
        ("valid/deploy-old-valid.yaml", None),
        ("deployment.valid.yaml", None),
        ("valid/other.json", None),
        ("deploy.validated.yaml", None),
    ],
)
def test_a_path_gives_the_schema_and_the_kind(path, wanted):
    fixture = match_fixture(f"fixtures/{path}", NAMES)
    assert (fixture and f"{fixture.schema} {fixture.kind}") == wanted


def test_a_folder_for_one_kind_needs_no_names_if_there_is_one_schema():
    assert match_fixture("invalid/empty.json", ["review"]).schema == "review"


def test_an_excluded_schemas_fixtures_are_set_aside(project, cli):
    write_role(project, "scout-old", "gone")
    for path in ("scout-old-cases.yaml", "scout-old-two.valid.yaml", "invalid/scout-old.yaml"):
        write(f"fixtures/{path}", "a: 1\n")
    edit("schemas/registry.yaml", "roles:", "excluded: {scout-old.schema.json: retired}\nroles:")
    run = cli("gate", "--strict")
    assert (run.status, "4 fixtures" in run.out) == (0, True)


def test_a_hint_never_turns_a_valid_fixture_into_an_invalid_one(project, cli):
    os.rename("fixtures/scout-valid.yaml", "fixtures/scuot-in.valid.yaml")
    out = cli("gate").out
    assert "[orphan-fixture]" in out
    assert "scout-invalid" not in out
