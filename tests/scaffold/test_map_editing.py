import json
import re

import pytest
from support import read

from returnkit.problems import UnusableError
from returnkit.scaffold.map_editing import edit_map
from returnkit.values import Edit

HEAD = "format: 1\nversion: 1.0.0\n"
ENTRY = {"file": "b.json", "prefixes": ["b-"]}

# What stands between « and » is what the edit must insert.
SCHEMAS = [
    "schemas:\n  a:\n    file: a.json\n    prefixes:\n    - a-«\n  b:\n    file: b.json\n    prefixes:\n    - b-»",
    "schemas:\n  a:\n    file: a.json  # é😀\n«  b:\n    file: b.json\n    prefixes: [b-]\n»\n# Next.\nroles:\n",
    "schemas:\n    a:\n        file: a.json\n        # max-bytes: 9\n"
    "«    b:\n        file: b.json\n        prefixes: [b-]\n»",
    "schemas:\n  a: {file: a.json}  # one\n«  b: {file: b.json, prefixes: [b-]}\n»...\n",
    "schemas:\n  a:\n    file: >-\n      a.json\n«  b:\n    file: b.json\n    prefixes: [b-]\n»",
    "schemas:\n  z: &z {file: z}\n  a:\n    <<: *z\n«  b:\n    file: b.json\n    prefixes: [b-]\n»",
    "schemas: {a: {file: a.json}«, b: {file: b.json, prefixes: [b-]}»}\n",
    "schemas:  # none yet\n«  b:\n    file: b.json\n    prefixes: [b-]\n»roles: {}\n",
    "schemas:\n«  b:\n    file: b.json\n    prefixes: [b-]\n»\n# Next.\nroles:\n",
    "schemas:\n  a:\n    file: a\n    prefixes: [a]\n«  b:\n    file: b.json\n    prefixes: [b-]\n»\n# Next.\nroles:\n",
]
LISTS = [
    "roles:\n  r: [«b»]\n",
    'roles:\n  r: ["a"«, "b"»]\n',
    "roles:\n  r: &unused [a«, b»]\n",
    "roles:\n  r:\n    - a  # why\n«    - b\n»  # Next.\n  s: []\n",
    "roles:\n  r:\n  - a\n«  - b\n»  s: []\n",
    "roles: {r: [a«, b»], s: []}\n",
    "roles:\n  r: [a«, b»]\n  s: [\n    a,  # why\n  ]\n",
    "lint:    { ignore: [ a ] }\naudit: ~\nroles:\n  007: [yes]\n  r: [a«, b»]\n",
    "fixtures:\ta\t# a\ttab\nroles:\n  r: [a«, b»]\n",
    'roles:\n  r: ["a #1"«, "b"»]\n',
]
# In these, the lines that change may be laid out anew.
RESTYLED_SCHEMAS = [
    "schemas:\n  'a':\n    'file': 'a.json'\n«  'b':\n    'file': 'b.json'\n    'prefixes': ['b-']\n»",
    "schemas:\n  z:\n    file: z\n\n  a:\n    file: a\n«\n  b:\n    file: b.json\n    prefixes: [b-]\n»\n",
    "schemas: {«b: {file: b.json, prefixes: [b-]}»}\n",
]
RESTYLED_LISTS = [
    "roles:\n  r: [a«, b»]  # [why]\n",
    "roles:\n  r: [ a«, b», ]\n",
    "roles:\n  r: [\n    a«,»  # why\n«    b\n»  ]\n",
    "roles:\n  r: [\n    a,  # why\n«    b,\n»  ]\n",
]
SAVED_AS = [
    ("utf-8", "", "\n"),
    ("utf-8", "\ufeff", "\r\n"),
    ("utf-16-le", "\ufeff", "\r\n"),
    ("utf-16-be", "\ufeff", "\r"),
]


def with_item(content, role="r"):
    listed = read(content, "yaml").value["roles"][role]
    return edit_map(content, "map", [Edit(("roles", role, len(listed)), "b")])


def before_and_after(marked, encoding="utf-8", mark="", line_end="\n"):
    parts = (mark + HEAD + marked).replace("\n", line_end).replace("»", "«").split("«")
    return "".join(parts[::2]).encode(encoding), "".join(parts).encode(encoding)


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("marked", SCHEMAS)
def test_an_entry_is_inserted_in_the_style_of_the_last(marked, saved_as):
    before, after = before_and_after(marked, *saved_as)
    assert edit_map(before, "map", [Edit(("schemas", "b"), ENTRY)]) == after


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("marked", LISTS)
def test_an_item_is_inserted_in_the_style_of_its_list(marked, saved_as):
    before, after = before_and_after(marked, *saved_as)
    assert with_item(before) == after


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("marked", RESTYLED_SCHEMAS + RESTYLED_LISTS)
def test_an_unusual_layout_keeps_its_value_order_and_comments(marked, saved_as):
    before, after = before_and_after(marked, *saved_as)
    is_list = marked in RESTYLED_LISTS
    edited = with_item(before) if is_list else edit_map(before, "map", [Edit(("schemas", "b"), ENTRY)])
    assert json.dumps(read(edited, "yaml").value) == json.dumps(read(after, "yaml").value)
    encoding, mark, line_end = saved_as
    text = edited.decode(encoding)
    assert re.findall(r"#[^\r\n]*", text) == re.findall(r"#.*", marked.replace("«", "").replace("»", ""))
    assert text.startswith(mark + "format")
    assert set(re.findall(r"\r\n?|\n", text)) == {line_end}


def test_a_tagged_text_is_replaced():
    edited = edit_map(b"version: !!str '1.0.0'\n", "map", [Edit(("version",), "1.1.0")])
    assert read(edited, "yaml").value == {"version": "1.1.0"}


def test_an_edit_that_would_disturb_a_comment_is_refused():
    with pytest.raises(UnusableError, match=r'map:4:6: error: roles.r .* the comment "# last"'):
        with_item((HEAD + "roles:\n  r: [ # first\n    a,\n  ] # last\n").encode())


@pytest.mark.parametrize(
    ("text", "cause"),
    [("!!str roles: {r: []}\n", "has a tag"), ("roles: {r: []}  # a\u2028b\nx: y\n", "cannot read line")],
)
def test_what_the_library_cannot_edit_is_refused(text, cause):
    with pytest.raises(UnusableError, match=cause):
        with_item((HEAD + text).encode())


def test_an_absent_section_is_added_at_the_end():
    before, after = before_and_after("schemas:\n    a: {file: a}\n«roles:\n    r: [a]\n»# The end.\n")
    assert edit_map(before, "map", [Edit(("roles", "r"), ["a"])]) == after


@pytest.mark.parametrize("written", ["1.0.0  # 1.0.0", '"1.0.0"', "'1.0.0'"])
def test_a_text_keeps_its_quotes_and_comment(written):
    edited = edit_map(f"version: {written}\n".encode(), "map", [Edit(("version",), "1.1.0")])
    assert edited.decode() == f"version: {written.replace('1.0.0', '1.1.0', 1)}\n"


@pytest.mark.parametrize("indent", [None, 2])
def test_a_map_written_as_json_stays_json(indent):
    top = {"format": 1, "schemas": {}, "roles": {"r": []}}
    edited = with_item(
        edit_map(json.dumps(top, indent=indent).encode(), "map", [Edit(("schemas", "b"), ENTRY)])
    )
    assert json.loads(edited) == {**top, "schemas": {"b": ENTRY}, "roles": {"r": ["b"]}}


@pytest.mark.parametrize("role", ["r", "s"])
def test_a_list_that_an_alias_shares_is_refused(role):
    content = (HEAD + "roles:\n  r: &both [a]\n  s: *both\n").encode()
    with pytest.raises(UnusableError, match=rf"map:\d:\d+: error: roles.{role} cannot be edited"):
        with_item(content, role)
