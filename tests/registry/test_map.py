import pytest
from support import MAP, edit, write

from returnkit import Registry, UnusableError
from returnkit.registry.catalog import Catalog


def faults(project):
    with pytest.raises(UnusableError) as caught:
        Registry.load(project / "schemas")
    return caught.value.problems


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("format: 1", "format: 2", 1, "upgrade returnkit"),
        ("format: 1", "format: true", 1, "it must be 1"),
        ("format: 1\n", "", 1, "format is missing"),
        ("2.1.0", "2.1", 2, "a version such as 1.0.0"),
        ("fixtures:", "fixture:", 4, 'did you mean "fixtures"?'),
        ("    file: scout.schema.json\n", "", 6, "schemas.scout.file is missing"),
        ("    file:", "    files:", 7, 'did you mean "file"?'),
        ("[scout-]", "scout-", 8, "must be a list"),
        ("[scout-]", "['']", 8, "the start of a handover.role"),
        ("[scout-]", "[]\n    max-bytes: 0", 9, "1 or more"),
        ("[scout-]", "[]\n    max-bytes: 64KB", 9, "1 or more"),
        ("[scout-]", "[a]\n  twin: {file: b.json, prefixes: [a]}", 9, 'already belongs to "scout"'),
        ("[scout-]", "[]\n  envelope: {file: b.json}", 9, "name of the envelope"),
        ("[scout-]", "[]\n  a/b: {file: b.json}", 9, "cannot name a schema"),
        ("[scout]", "[scuot]", 10, 'did you mean "scout"?'),
        ("[scout]", "[]\nexcluded:\n  old.schema.json:", 12, "the reason"),
        ("[scout]", "[]\nlint: [x]", 11, "must be a mapping"),
        ("[scout]", "[]\nroles: {}", 11, "duplicate key"),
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
