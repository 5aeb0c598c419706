import json
from pathlib import Path

import pytest
from support import MAP, ROOT, edit, write

from returnkit import Registry, UnusableError
from returnkit.registry.catalog import Catalog
from returnkit.registry.map_schema import SCHEMA_PATH


def faults(project):
    with pytest.raises(UnusableError) as caught:
        Registry.load(project / "schemas")
    return caught.value.problems


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("format: 1", "format: 2", 1, "upgrade returnkit"),
        ("format: 1", "format: true", 1, "it must be 1"),
        ("format: 1", "format: 1.0", 1, "format is 1.0; it must be 1"),
        ("format: 1\n", "", 1, "format is missing"),
        ("2.1.0", "2.1", 2, "a version such as 1.0.0"),
        ("fixtures:", "fixture:", 4, 'did you mean "fixtures"?'),
        ("    file: scout.schema.json\n", "", 6, "schemas.scout.file is missing"),
        ("    file:", "    fille:", 7, 'did you mean "file"?'),
        ("[scout-]", "scout-", 8, "must be a list"),
        ("[scout-]", "['']", 8, "the start of a role"),
        ("[scout-]", "[]\n    max-bytes: 0", 9, "1 or more"),
        ("[scout-]", "[]\n    max-bytes: 64KB", 9, "1 or more"),
        ("[scout-]", "[a]\n  twin: {file: b.json, prefixes: [a]}", 9, 'already belongs to "scout"'),
        ("[scout-]", "[]\n  envelope: {file: b.json}", 9, "name of the envelope"),
        ("[scout-]", "[]\n  a/b: {file: b.json}", 9, "cannot name a schema"),
        ("[scout]", "[scuot]", 10, 'did you mean "scout"?'),
        ("[scout]", "[]\nexcluded:\n  old.schema.json:", 12, "the reason"),
        ("[scout]", "[scout]\ncontracts: {a: {schema: scuot}}", 11, 'did you mean "scout"?'),
        ("[scout]", "[scout]\ncontracts: {a: scout}", 11, "must be a mapping"),
        ("[scout]", "[scout]\ncontracts: {a: {reprot: r.md}}", 11, 'did you mean "report"?'),
        ("[scout]", "[]\ncontracts: {explorer: {schema: scout}}", 11, 'not among the schemas of "explorer"'),
        ("[scout]", "[]\ncontracts: {explorer: {}}", 11, "may return no schema"),
        ("[scout]", "[]\nlint: [x]", 11, "must be a mapping"),
        ("[scout]", "[]\nroles: {}", 11, "duplicate key"),
        ("[scout]", "[]\ndispatch:", 11, "dispatch is empty; it must be a mapping with work"),
        ("[scout]", "[]\ndispatch:\n  work:\n  ledger: x", 13, "a mapping with file, field"),
        ("[scout]", "[]\ndispatch:\n  work:\n  ledger: {file: a, field: ' '}", 13, "a field, such as"),
        (
            "[scout]",
            "[]\ndispatch:\n  work:\n    w: {one-agent-per: a, number: [], schemas: [x]}",
            13,
            "not listed",
        ),
    ],
)
def test_one_fault_gives_one_problem_at_its_line(project, old, new, line, cause):
    edit("schemas/registry.yaml", old, new)
    [problem] = faults(project)
    assert cause in problem.message
    assert (problem.file, problem.line) == ("schemas/registry.yaml", line)


@pytest.mark.parametrize("text", ["", "[]", "text", "schemas: 3", "schemas: {a: null}"])
def test_any_other_shape_is_a_problem_too(project, text):
    write("schemas/registry.yaml", text)
    assert all(problem.line == 1 for problem in faults(project))


def test_a_map_saved_on_windows_reads_the_same(project):
    text = MAP.replace("../fixtures", "..\\fixtures").replace("\n", "\r\n")
    (project / "schemas/registry.yaml").unlink()
    write("schemas/Registry.YAML", text.encode("utf-16"))
    assert Registry.load("schemas").validate("handover: {role: scout-1, status: found}").ok


def test_the_longest_prefix_wins(project):
    edit("schemas/registry.yaml", "roles:", "  chief: {file: c.json, prefixes: [scout-chief]}\nroles:")
    catalog = Catalog("schemas/registry.yaml")
    assert catalog.name_for("scout-1") == "scout"
    assert catalog.name_for("scout-chief-1") == "chief"
    assert catalog.name_for("a-scout-") is None


def test_sections_may_be_empty_and_names_may_be_in_any_script(project):
    edit("schemas/registry.yaml", "roles:", "  größe.2: {file: c.json}\nroles:")
    edit(
        "schemas/registry.yaml",
        "[scout]",
        "[größe.2]\nexcluded:\nlint:\naudit: {counts: }\ndispatch: {work: }",
    )
    assert Catalog("schemas/registry.yaml").map.problems == []


def test_the_valid_parts_of_a_faulty_map_are_kept(project):
    edit("schemas/registry.yaml", "[scout-]", "[3, scout-]\n    max-bytes: many\n  lost: {file: []}")
    edit("schemas/registry.yaml", "[scout]", "[null, gone, scout]")
    found = Catalog("schemas/registry.yaml").map
    assert [problem.pointer for problem in found.problems] == [
        "/schemas/scout/prefixes/0",
        "/schemas/scout/max-bytes",
        "/schemas/lost/file",
        "/roles/explorer/0",
        "/roles/explorer/1",
    ]
    assert [(e.name, e.prefixes, e.max_bytes) for e in found.schemas.values()] == [
        ("scout", ("scout-",), None)
    ]
    assert (found.names, found.roles) == (["envelope", "scout", "lost"], {"explorer": ("scout",)})


def test_the_schema_of_the_map_passes_lint_and_accepts_the_builtin_map(cli):
    assert cli("lint", "--strict", SCHEMA_PATH).status == 0
    assert cli("validate", ROOT / "schemas/registry.yaml", "--schema", SCHEMA_PATH).status == 0


def test_every_key_has_a_description_and_every_text_a_title():
    objects = []
    json.loads(Path(SCHEMA_PATH).read_bytes(), object_hook=lambda found: objects.append(found) or found)
    keys = [rule for found in objects for rule in found.get("properties", {}).values()]
    assert {"description" in rule for rule in keys} == {True}
    assert {"title" in rule for rule in objects if rule.get("$ref") == "#/$defs/text"} == {True}


def test_a_hidden_copy_of_the_schema_for_editors_does_not_disturb_the_gate(project, cli):
    write("schemas/.registry.schema.json", Path(SCHEMA_PATH).read_bytes())
    write("schemas/registry.yaml", "# yaml-language-server: $schema=.registry.schema.json\n" + MAP)
    assert cli("gate", "--strict").status == 0
