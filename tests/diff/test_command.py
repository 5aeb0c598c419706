"""What `diff` prints for two schema files."""

import json
from pathlib import Path

import pytest

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}


def closed(**fields):
    return {"type": "object", "properties": fields, "additionalProperties": False}


def write(path, schema):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(json.dumps(schema))
    return path


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (closed(path=TEXT), closed(file_path=TEXT)),
        (closed(n=TEXT), closed(n=WHOLE)),
        (closed(n={"pattern": "^a"}), closed(n={"pattern": "^b"})),
    ],
)
def test_an_edit_that_narrows_and_widens_is_listed_once_and_has_both_witnesses_in_json(cli, old, new):
    command = "diff", write("old.json", old), write("new.json", new)
    first, second = json.loads(cli(*command, "--format", "json").out)["changes"]
    assert {first["direction"], second["direction"]} == {"narrows", "widens"}
    assert ("repeats" in first, second["repeats"]) == (False, True)
    text = cli(*command).out
    assert first["message"] in text
    assert second["message"] not in text
    assert "1 change: the bump is major. Narrows: yes. Widens: yes." in text
    assert cli(*command, "--format", "markdown").out.count("\n- ") == 1


def test_json_names_the_definition_that_a_witness_is_for(cli):
    old, new = write("old.json", {"$defs": {"Id": {}}}), write("new.json", {"$defs": {"Id": WHOLE}})
    [change] = json.loads(cli("diff", old, new, "--format", "json").out)["changes"]
    assert (change["definition"], change["witness"]) == ("Id", "x")
