import json

import pytest
from export.helpers import BUILTIN, schema_of
from support import edit, role_schema, write

from returnkit.export.example import example
from returnkit.problems import UnusableError
from returnkit.reading.report import read_data_file
from returnkit.registry.catalog import Catalog, lone_schema

STATUSES = [(name, status) for name in BUILTIN.map.schemas for status in BUILTIN.schema(name).statuses]


def scout(status=None):
    catalog = Catalog("schemas/registry.yaml")
    return example(catalog, catalog.schema("scout"), status)


@pytest.mark.parametrize("catalog", [BUILTIN, None], ids=["from fixtures", "built"])
@pytest.mark.parametrize(("name", "status"), STATUSES)
def test_each_builtin_status_has_an_example_that_picks_its_schema(builtin, catalog, name, status):
    document = example(catalog, BUILTIN.schema(name), status)
    result = builtin.validate(json.dumps(document))
    assert (result.outcome, result.schema, document["handover"]["status"]) == ("valid", name, status)


def test_the_plain_valid_fixture_comes_first():
    fixture = read_data_file(BUILTIN.path_of("../fixtures/probe-valid.yaml"), "fixture")
    assert example(BUILTIN, BUILTIN.schema("probe")) == fixture.value


def test_a_role_is_added_and_a_status_without_a_fixture_is_built(project):
    assert scout() == {"handover": {"status": "found", "role": "scout-example"}}
    assert scout("lost") == {"handover": {"status": "lost", "role": "scout-example"}, "count": 3}


@pytest.mark.parametrize("more", ["count: many\n", f"note: {'x' * 200}\n", "[broken\n"])
def test_a_fixture_that_is_not_valid_after_all_is_passed_over(project, more):
    edit("schemas/registry.yaml", "[scout-]\n", "[scout-]\n    max-bytes: 100\n")
    write("fixtures/scout-valid.yaml", "handover: {status: found, role: scout-1}\n" + more)
    assert scout() == {"handover": {"status": "found", "role": "scout-example"}, "count": 3}


def test_a_file_from_elsewhere_does_not_borrow_the_fixtures_of_its_namesake(project):
    write("fixtures/scout-valid.yaml", "handover: {status: found}\ncount: 7\n")
    schema = lone_schema(str(write("elsewhere/scout.schema.json", {"type": "object"}).resolve()))
    assert example(Catalog("schemas/registry.yaml"), schema) == {"key": "value"}


def test_an_example_loses_optional_fields_until_it_fits_max_bytes(project):
    fields = {f"note{number}": {"type": "string"} for number in range(20)}
    write("schemas/scout.schema.json", role_schema("scout", "found", "lost", **fields))
    edit("schemas/registry.yaml", "[scout-]\n", "[scout-]\n    max-bytes: 300\n")
    document = scout("lost")
    assert len(json.dumps(document, separators=(",", ":"))) <= 300
    assert 1 < len(document) < 20


def test_null_is_a_document_too():
    assert example(None, schema_of({"type": "null"})) is None


def test_an_unknown_status_gets_a_hint(project):
    with pytest.raises(
        UnusableError, match=r'(?s)no status "fuond"; it has found, lost.*did you mean "found"'
    ):
        scout("fuond")


def test_an_impossible_schema_has_no_example(project):
    write("schemas/scout.schema.json", {**role_schema("scout", "found"), "maxProperties": 0})
    with pytest.raises(UnusableError, match='found no valid document of "scout"'):
        scout()
