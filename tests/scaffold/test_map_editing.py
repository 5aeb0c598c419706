import json

import pytest

from returnkit.problems import UnusableError
from returnkit.scaffold.map_editing import MapEditor

HEAD = "format: 1\nversion: 1.0.0\n"
ENTRY = {"file": "b.json", "prefixes": ["b-"]}

# What stands between « and » is what the edit must insert.
SCHEMAS = [
    "schemas:\n  a:\n    file: a.json  # é😀\n«  b:\n    file: b.json\n    prefixes: [b-]\n»\n# Next.\nroles:\n",
    "schemas:\n    a:\n        file: a.json\n        # max-bytes: 9\n"
    "«    b:\n        file: b.json\n        prefixes: [b-]\n»",
    "schemas:\n  a:\n    file: a.json\n    prefixes:\n    - a-«\n  b:\n    file: b.json\n    prefixes:\n    - b-»",
    "schemas:\n  a: {file: a.json}  # one\n«  b: {file: b.json, prefixes: [b-]}\n»...\n",
    "schemas:\n  'a':\n    'file': 'a.json'\n«  'b':\n    'file': 'b.json'\n    'prefixes': ['b-']\n»",
    "schemas:\n  z:\n    file: z\n\n  a:\n    file: a\n«\n  b:\n    file: b.json\n    prefixes: [b-]\n»\n",
    "schemas:\n  a:\n    file: >-\n      a.json\n«  b:\n    file: b.json\n    prefixes: [b-]\n»",
    "schemas:\n  z: &z {file: z}\n  a:\n    <<: *z\n«  b:\n    file: b.json\n    prefixes: [b-]\n»",
    "schemas: {a: {file: a.json}«, b: {file: b.json, prefixes: [b-]}»}\n",
    "schemas: {«b: {file: b.json, prefixes: [b-]}»}\n",
    "schemas:  # none yet\n«  b:\n    file: b.json\n    prefixes: [b-]\n»roles: {}\n",
]
LISTS = [
    "roles:\n  r: [a«, b»]  # [why]\n",
    "roles:\n  r: [ a«, b», ]\n",
    "roles:\n  r: [«b»]\n",
    'roles:\n  r: ["a"«, "b"»]\n',
    "roles:\n  r: &unused [a«, b»]\n",
    "roles:\n  r:\n    - a  # why\n«    - b\n»  # Next.\n  s: []\n",
    "roles:\n  r:\n  - a\n«  - b\n»  s: []\n",
    "roles:\n  r: [\n    a«,»  # why\n«    b\n»  ]\n",
    "roles:\n  r: [\n    a,  # why\n«    b,\n»  ]\n",
    "roles: {r: [a«, b»], s: []}\n",
]
SAVED_AS = [
    ("utf-8", "", "\n"),
    ("utf-8", "\ufeff", "\r\n"),
    ("utf-16-le", "\ufeff", "\r\n"),
    ("utf-16-be", "\ufeff", "\r"),
]


def before_and_after(marked, encoding="utf-8", mark="", line_end="\n"):
    parts = (mark + HEAD + marked).replace("\n", line_end).replace("»", "«").split("«")
    return "".join(parts[::2]).encode(encoding), "".join(parts).encode(encoding)


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("marked", SCHEMAS)
def test_an_entry_is_inserted_in_the_style_of_the_last(marked, saved_as):
    before, after = before_and_after(marked, *saved_as)
    editor = MapEditor(before, "map")
    editor.add_field("schemas", "b", ENTRY)
    assert editor.content == after


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("marked", LISTS)
def test_an_item_is_inserted_in_the_style_of_its_list(marked, saved_as):
    before, after = before_and_after(marked, *saved_as)
    editor = MapEditor(before, "map")
    editor.add_item(("roles", "r"), "b")
    assert editor.content == after


def test_an_absent_section_is_added_at_the_end():
    before, after = before_and_after("schemas:\n    a: {file: a}\n«roles:\n    r: [a]\n»# The end.\n")
    editor = MapEditor(before, "map")
    editor.add_field("roles", "r", ["a"])
    assert editor.content == after


@pytest.mark.parametrize("written", ["1.0.0  # 1.0.0", '"1.0.0"', "!!str '1.0.0'"])
def test_a_text_keeps_its_quotes_and_comment(written):
    editor = MapEditor(f"version: {written}\n".encode(), "map")
    editor.set_text("version", "1.1.0")
    assert editor.content.decode() == f"version: {written.replace('1.0.0', '1.1.0', 1)}\n"


@pytest.mark.parametrize("indent", [None, 2])
def test_a_map_written_as_json_stays_json(indent):
    top = {"format": 1, "schemas": {}, "roles": {"r": []}}
    editor = MapEditor(json.dumps(top, indent=indent).encode(), "map")
    editor.add_field("schemas", "b", ENTRY)
    editor.add_item(("roles", "r"), "b")
    assert json.loads(editor.content) == {**top, "schemas": {"b": ENTRY}, "roles": {"r": ["b"]}}


@pytest.mark.parametrize("role", ["r", "s"])
def test_a_list_that_an_alias_shares_is_refused(role):
    editor = MapEditor((HEAD + "roles:\n  r: &both [a]\n  s: *both\n").encode(), "map")
    with pytest.raises(UnusableError, match=rf"map:\d:\d+: error: roles.{role} cannot be edited"):
        editor.add_item(("roles", role), "b")
