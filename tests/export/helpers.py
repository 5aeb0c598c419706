"""Builders that the tests of exports share."""

from support import ROOT, contract_for, write

from returnkit.export.bundle import reopened
from returnkit.gate.cases import base_names, read_cases
from returnkit.reading.report import read_data_file
from returnkit.registry.catalog import Catalog, lone_schema
from returnkit.registry.fixtures import take_inventory
from returnkit.validation.engine import Engine

BUILTIN = Catalog(str(ROOT / "schemas/registry.yaml"))
DRAFT_07 = "http://json-schema.org/draft-07/schema#"


def schema_of(root, **others):
    """`root`, in a folder with a file `<name>.json` for each of `others`."""
    if not others:
        return contract_for(root).schema
    for name, content in others.items():
        write(f"{name}.json", content)
    return lone_schema(str(write("root.json", root).resolve()))


def verdicts(exported, values, *, formats=True):
    schema = reopened(exported, "export")
    assert schema.problems == []
    return list(map(Engine(schema, formats=formats).accepts, values))


def documents_of(name):
    """What each fixture and each case of a built-in schema holds."""
    own = [fixture for fixture in take_inventory(BUILTIN, ()).fixtures if fixture.schema == name]
    values = {f.path: read_data_file(f.path, f.name).value for f in own if f.kind != "cases"}
    bases = {base: values[path] for base, path in base_names(list(values)).items()}
    files = [read_data_file(f.path, f.name) for f in own if f.kind == "cases"]
    return [*values.values(), *(case.value for file in files for case in read_cases(file, bases))]
