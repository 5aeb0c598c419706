"""Strict forms and typed results for real schemas from SchemaStore."""

import pytest
from dialect_rules import DIALECTS, violations
from export.test_strict_llguidance import grammar_of


@pytest.fixture
def folders(schemastore):
    found = sorted((schemastore / "schemas").iterdir())
    assert found
    return found


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_form_is_within_its_dialect(builtin, folders, dialect):
    for folder in folders:
        form = builtin.strict(folder / "schema.json", dialect)
        assert violations(dialect, form.schema) == [], folder.name
        assert all(problem.line for problem in form.lost), folder.name
        if dialect == "grammar":
            assert not grammar_of(form.schema)(42), folder.name


def test_every_valid_example_can_be_parsed(builtin, folders):
    parsed = 0
    for folder in folders:
        module = {"__name__": __name__}
        exec(builtin.export(folder / "schema.json", "python"), module)
        for path in (folder / "valid").glob("*"):
            if (result := builtin.validate_file(path, folder / "schema.json")).ok:
                module["parse"](result.document)
                parsed += 1
    assert parsed > 20
