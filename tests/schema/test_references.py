import json
import socket
from pathlib import Path

import pytest
from support import edit, write

from returnkit import Registry, UnusableError
from returnkit.schema.folder import SchemaFolder

NUMBER = {"type": "integer"}


def verdicts(builtin, root):
    write("lone/root.json", root)
    return [builtin.validate(f"x: {value}", "lone/root.json").outcome for value in ("1", "one")]


def referring_to(reference, **keywords):
    return {**keywords, "properties": {"x": {"$ref": reference}}}


@pytest.mark.parametrize(
    ("root", "path", "target"),
    [
        (referring_to("n.json"), "n.json", NUMBER),
        (referring_to("./sub/../n.json"), "n.json", NUMBER),
        (referring_to("n.json"), "other-name.json", {"$id": "n.json", **NUMBER}),
        (referring_to("https://example.com/n"), "sub/a.json", {"$id": "https://example.com/n", **NUMBER}),
        (
            referring_to("n", **{"$id": "https://example.com/r"}),
            "a.json",
            {"$id": "https://example.com/n", **NUMBER},
        ),
        (referring_to("n.json", **{"$id": "https://example.com/r"}), "n.json", NUMBER),
        (referring_to("n.json", **{"$id": "urn:example:r"}), "n.json", {"$id": "urn:example:n", **NUMBER}),
        (referring_to("n.json#num"), "n.json", {"$defs": {"n": {"$anchor": "num", **NUMBER}}}),
        (
            referring_to("größe x.json#/$defs/a b"),
            "größe x.json",
            {"$id": "größe x.json", "$defs": {"a b": NUMBER}},
        ),
        (referring_to("a%20b.json"), "a b.json", NUMBER),
        (referring_to("n.schema.yaml"), "n.schema.yaml", "type: integer"),
        (referring_to("N.JSON"), "N.JSON", json.dumps(NUMBER).encode("utf-16")),
    ],
)
def test_a_reference_resolves_by_id_and_by_path(builtin, root, path, target):
    write(f"lone/{path}", target)
    assert verdicts(builtin, root) == ["valid", "invalid"]


@pytest.mark.parametrize(
    ("root", "cause"),
    [
        (referring_to("numbr.json"), 'did you mean "number.json"?'),
        (referring_to("number.json#/$defs/n"), 'has nothing at "/$defs/n"'),
        (referring_to("number.json#n"), 'has no anchor "n"'),
        (referring_to("number.json#/type"), "not a schema"),
        (referring_to("../absent.json"), "no file at that path"),
        (referring_to("%2e%2e/outside.json"), "does not resolve"),
        (referring_to("https://example.com/n.json"), "nothing is downloaded"),
        (referring_to("//[oops"), "not a URI"),
        (referring_to("#/properties/x"), "cycle"),
        ({"anyOf": [{"$ref": "#/$defs/a"}], "$defs": {"a": {"not": {"$ref": "#"}}}}, "cycle"),
        ({"$schema": "http://json-schema.org/draft-03/schema#"}, "not a draft that returnkit reads"),
        ({"properties": {"x": {"type": "integr"}}}, 'did you mean "integer"?'),
        ({"required": "x"}, "must be a list"),
        ({"$id": 3}, "must be a string"),
        ({"pattern": "(?P<x>a)"}, "not an ECMA-262 pattern"),
        ([], "must be an object or a boolean"),
    ],
)
def test_an_unusable_schema_says_why_at_its_line(builtin, monkeypatch, root, cause):
    monkeypatch.delattr(socket, "socket")
    write("outside.json", NUMBER)
    write("lone/number.json", NUMBER)
    with pytest.raises(UnusableError) as caught:
        verdicts(builtin, root)
    [problem] = caught.value.problems
    assert cause in problem.message
    assert problem.file == "lone/root.json"
    assert problem.line


def test_an_older_draft_keeps_its_own_meaning(builtin):
    root = referring_to("#/definitions/n", definitions={"n": NUMBER})
    root["properties"]["x"]["minimum"] = 5  # ignored beside $ref
    root["$schema"] = "http://json-schema.org/draft-07/schema#"
    assert verdicts(builtin, root) == ["valid", "invalid"]


def digest():
    return Registry.load("schemas").validate("a: 1", "scout").digest


def test_the_digest_follows_what_a_schema_refers_to(project):
    before = digest()
    edit("schemas/envelope.schema.json", '"string"', '"integer"')
    assert digest() != before


def test_the_digest_ignores_layout_and_location(project, monkeypatch):
    before = digest()
    path = project / "schemas/scout.schema.json"
    write(path, json.dumps(json.loads(path.read_text()), sort_keys=True).encode("utf-8-sig"))
    (project / "moved").mkdir()
    (project / "schemas").rename(project / "moved/schemas")
    monkeypatch.chdir("moved")
    assert digest() == before


def test_a_lone_file_may_refer_to_files_outside_its_folder(cli):
    fields = {"a": "../files/x.json", "b": "../../../x.json", "c": "../../../../x.json"}
    write("1/2/3/roles/probe.json", {"properties": {name: {"$ref": path} for name, path in fields.items()}})
    write("1/2/3/roles/x.json", {"const": "own"})
    write("1/2/3/files/x.json", {"$ref": "more/y.json"})
    write("1/2/3/files/more/y.json", {"anyOf": [{"const": "sibling"}, {"$ref": "../../roles/x.json"}]})
    write("1/x.json", {"const": "far"})
    write("x.json", {"const": "farther"})
    good = write("good.json", {"a": "sibling", "b": "far", "c": "farther"})
    bad = write("bad.json", {"a": "own", "b": "farther", "c": "far"})
    assert cli("validate", good, "--schema", "1/2/3/roles/probe.json").status == 0
    assert cli("validate", bad, "--schema", "1/2/3/roles/probe.json").out.count("error:") == 2


def test_finding_an_id_parses_only_the_files_that_may_declare_it(monkeypatch):
    write("s/main.json", {"$ref": "https://example.test/wanted.json"})
    write("s/target.json", {"$id": "https://example.test/wanted.json"})
    write("s/other.json", {"$id": "https://example.test/other.json", "title": "wanted.json"})
    folder, opened = SchemaFolder("s"), []
    real = folder.open
    monkeypatch.setattr(folder, "open", lambda path: opened.append(Path(path).name) or real(path))
    assert folder.resolve(real("s/main.json").root).file.name == "s/target.json"
    assert opened == ["target.json"]


def test_a_reference_cannot_leave_a_registry(project, cli):
    write("outside.json", NUMBER)
    write("schemas/scout.schema.json", referring_to("../outside.json"))
    run = cli("validate", write("r.json", {}), "--schema", "scout")
    assert (run.status, "cannot leave" in run.err) == (2, True)
