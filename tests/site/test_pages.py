"""What the pages say, read as a browser would read them."""

import json
import os
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from support import ROOT, edit, role_schema, write

HOSTILE = "</title></style></pre><script>alert(1)</script><img src=x onerror='a'> \" onx=\"{{ 7*7 }} &lt;"


class Page(HTMLParser):
    """`sections` has the text under each heading or figure that has an id."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.sections, self._section = set(), [], {"": ""}, ""
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes
        self._section = dict(attributes).get("id", "" if tag == "aside" else self._section)
        self.sections.setdefault(self._section, "")

    def handle_data(self, data):
        self.sections[self._section] += data

    def words(self, section):
        return " ".join(self.sections[section].split())

    def example(self, number):
        text = self.sections[f"example-{number}"]
        return text[text.index("{\n") :]


def check_links(site):
    for path in Path(site).rglob("*.html"):
        page = Page(path)
        assert not page.tags & {"script", "img", "link", "iframe"}
        assert not [name for name, _ in page.attributes if name.startswith("on") or name == "src"]
        assert "url(" not in page.sections[""]
        for link in (urlsplit(value) for name, value in page.attributes if name == "href"):
            assert not any((link.scheme, link.netloc, link.query, link.path.startswith("/")))
            target = (path.parent / unquote(link.path) if link.path else path).resolve()
            assert target.is_file()
            assert target.is_relative_to(Path(site).resolve())
            assert not link.fragment or link.fragment in Page(target).sections


def test_a_role_page_has_fields_statuses_rules_and_a_valid_example_for_each_status(cli, builtin):
    assert cli("publish", "site", "--registry", ROOT / "schemas").err == ""
    check_links("site")
    (record,) = json.loads(Path("site/index.json").read_bytes())["versions"]
    for name, entry in record["schemas"].items():
        for number, status in enumerate(entry["statuses"], 1):
            result = builtin.validate(Page(f"site/{entry['page']}").example(number), name)
            assert (result.ok, result.document["handover"]["status"]) == (True, status)
    probe = Page(f"site/{record['schemas']['probe']['page']}")
    assert "clean no bug was found. example findings-emitted at least one" in probe.words("statuses")
    assert "handover.status required" in probe.words("fields")
    assert "tests-added How many regression tests were added." in probe.words("fields")
    assert "blocked-reason" in probe.words("rules")
    assert "Returned by author, inspector" in probe.words("")
    assert "No earlier version" in probe.words("changes")


def test_a_change_shows_on_the_pages_that_it_concerns(cli, project):
    write("schemas/gone.json", {"type": "object"})
    edit("schemas/registry.yaml", "roles:", "  gone: {file: gone.json}\nroles:")
    cli("publish", "site")
    edit("schemas/registry.yaml", "  gone: {file: gone.json}\n", "")
    edit("schemas/registry.yaml", "2.1.0", "3.0.0+build.1")
    edit("schemas/scout.schema.json", '"integer"', '"integer", "minimum": 5')
    assert cli("publish", "site").status == 0
    check_links("site")
    scout, envelope, version = (
        Page(f"site/3.0.0+build.1/{page}.html").words("changes")
        for page in ("pages/scout", "pages/envelope", "index")
    )
    for words in ("1 change since 2.1.0", "major", "count", "writers", "is no longer valid"):
        assert words in scout
    assert "Nothing since 2.1.0" in envelope
    assert ("gone" in version, "count" in version, "gone" in scout) == (True, True, False)
    assert "major since 2.1.0" in Page("site/index.html").words("versions")


def test_backticks_mark_code_in_a_description_but_stay_in_a_value(cli, project):
    quoted = {"description": "Set `mode` first.", "const": "`a`"}
    write("schemas/scout.schema.json", role_schema("scout", "found", quoted=quoted))
    assert cli("publish", "site").status == 0
    assert 'Set mode first. "`a`"' in Page("site/2.1.0/pages/scout.html").words("fields")


def test_a_union_is_shown_form_by_form_and_a_shared_type_once(cli, project):
    place = {"type": "object", "properties": {"line": {"type": "integer", "description": "Counted from 1."}}}
    forms = [
        {
            "type": "object",
            "required": ["kind", name],
            "properties": {
                "kind": {"const": kind},
                name: {"description": text},
                "at": {"$ref": "#/$defs/place"},
            },
        }
        for kind, name, text in (("edit", "path", "The file."), ("run", "cmd", HOSTILE))
    ]
    steps = {"type": "array", "items": {"oneOf": forms}}
    write(
        "schemas/scout.schema.json", role_schema("scout", "found", steps=steps) | {"$defs": {"place": place}}
    )
    assert cli("publish", "site").status == 0
    check_links("site")
    page = Page("site/2.1.0/pages/scout.html")
    assert 'form 1 When kind is "edit" steps[].path required The file.' in page.words("fields")
    assert f'form 2 When kind is "run" steps[].cmd required {HOSTILE}' in page.words("fields")
    assert page.words("fields").count("steps[].at type Place (see Place)") == 2
    assert "line Counted from 1. an integer" in page.words("type-Place")


def test_a_status_without_an_example_is_told_on_the_page_and_in_a_warning(cli, project):
    impossible = {"not": {"properties": {"handover": {"properties": {"status": {"const": "lost"}}}}}}
    write("schemas/scout.schema.json", role_schema("scout", "found", "lost") | impossible)
    run = cli("publish", "site")
    assert run.status == 0
    assert 'warning: the page for "scout" has no example with the status "lost"' in run.err
    assert "No valid document" in Page("site/2.1.0/pages/scout.html").words("example-2")


@pytest.mark.skipif(os.name != "posix", reason="the file names are for POSIX")
def test_hostile_text_stays_text(cli):
    file, envelope = 'javascript:<b> "a"#?%20.json', "<img src=x onerror=a>.schema.json"
    write(f"schemas/{envelope}", {"type": "object", "description": f"`{HOSTILE}`"})
    for version, statuses in (("1.0.0", [HOSTILE, "<script>"]), ("2.0.0", [HOSTILE])):
        handover = {"required": ["status"], "properties": {"status": {"enum": statuses}}}
        fields = {"handover": handover, HOSTILE: {"const": HOSTILE, "description": HOSTILE}}
        texts = {"title": HOSTILE, "description": f"{HOSTILE} \x1b\u202e"}
        write(f"schemas/{file}", {**texts, "type": "object", "required": list(fields), "properties": fields})
        entries = {name: {"file": file} for name in ("index", "Index")}
        entries["items"] = {"file": file, "prefixes": [HOSTILE]}
        registry = {"format": 1, "version": version, "envelope": envelope, "schemas": entries}
        write("schemas/registry.yaml", registry | {"roles": {HOSTILE: ["items"], "items": []}})
        assert cli("publish", "site").status == 0
    check_links("site")
    names = ["Index-2.html", "img-src-x-onerror-a-.html", "index.html", "items.html"]
    assert sorted(os.listdir("site/2.0.0/pages")) == names
    page = Page("site/2.0.0/pages/items.html")
    assert f"{HOSTILE} \\u001b\\u202e" in page.sections[""]
    assert HOSTILE in page.sections["statuses"]
    assert HOSTILE in page.sections["fields"]
    assert "<script>" in page.sections["changes"]
    example = json.loads(page.example(1))
    assert example["handover"]["status"] == example[HOSTILE] == HOSTILE
    assert HOSTILE in Page("site/2.0.0/index.html").sections["roles"]
