import re

import pytest
from support import ROOT, read

from returnkit.registry.catalog import Catalog

CATALOG = Catalog(None)


def fixtures(name, kind):
    return [
        read(path.read_bytes(), "yaml").value for path in (ROOT / "fixtures").glob(f"{name}-{kind}*.yaml")
    ]


def test_it_passes_the_strict_gate(cli):
    run = cli("gate", "--strict", "--min-coverage", "100")
    assert run.status == 0, run.out
    assert re.fullmatch(
        r"Passed with no problems: 7 schemas, .* of the built-in registry.*100% of its rules.\n", run.out
    )


@pytest.mark.parametrize("name", CATALOG.map.schemas)
def test_every_status_has_a_valid_fixture(name):
    assert {value["handover"]["status"] for value in fixtures(name, "valid")} == set(
        CATALOG.schema(name).statuses
    )


@pytest.mark.parametrize("name", CATALOG.map.schemas)
def test_every_valid_fixture_picks_its_own_schema(name):
    assert {CATALOG.name_for(value["handover"]["role"]) for value in fixtures(name, "valid")} == {name}


@pytest.mark.parametrize("name", CATALOG.map.entries)
def test_every_field_is_described(name):
    nodes = CATALOG.schema(name).root.walk()
    fields = [node for node in nodes if node.steps[-2:-1] == ("properties",) and "allOf" not in node.steps]
    assert fields
    assert [node.steps for node in fields if len(node.value.get("description", "")) < 10] == []
