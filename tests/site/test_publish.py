"""What a site holds, and the promises that it keeps."""

import errno
import json
import os
import shutil
from hashlib import sha256
from importlib.resources import files
from pathlib import Path

import pytest
from support import MAP, ROOT, edit, role_schema, write

from returnkit import Registry
from returnkit.site import pages, release, staging
from returnkit.site.index import write_index

pytestmark = pytest.mark.usefixtures("project")

SCOUT = "schemas/scout.schema.json"


def tree(folder="site"):
    return {
        path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes()
        for path in Path(folder).rglob("*")
    }


def index():
    return json.loads(Path("site/index.json").read_bytes())


def set_version(version):
    write("schemas/registry.yaml", MAP.replace("2.1.0", version))


@pytest.fixture
def publish(cli):
    def run(*versions):
        for version in versions:
            set_version(version)
            result = cli("publish", "site")
            assert (result.status, result.err) == (0, "")
        return result

    return run


@pytest.fixture
def refused(cli):
    def run(status=1):
        before = tree(".")
        result = cli("publish", "site")
        assert (result.status, result.out) == (status, "")
        assert tree(".") == before
        return result.err

    return run


def test_the_index_fits_its_schema_and_lists_every_file_with_its_digest(cli, builtin, publish):
    publish("2.1.0", "2.2.0")
    write("big/registry.yaml", "format: 1\nversion: 3.0.0\nschemas:\n  any: {file: any.json, max-bytes: 9}\n")
    write("big/any.json", "true")
    assert cli("publish", "site", "--registry", "big").status == 0
    schema = files("returnkit") / "output/schemas/site-index.schema.json"
    assert builtin.validate_file("site/index.json", schema).problems == ()
    listed = index()["files"] | {k: v for record in index()["versions"] for k, v in record["files"].items()}
    present = {path: content for path, content in tree().items() if content and path != "index.json"}
    assert listed == {path: "sha256:" + sha256(content).hexdigest() for path, content in present.items()}


def test_the_index_gives_the_roles_and_the_digest_that_validate_prints(cli, publish):
    publish("2.1.0")
    verdict = cli("validate", "fixtures/scout-valid.yaml", "--schema", "scout", "--format", "json")
    (record,) = index()["versions"]
    assert record["roles"] == {"explorer": ["scout"]}
    assert record["schemas"]["scout"] == {
        "file": "2.1.0/schemas/scout.schema.json",
        "bundle": "2.1.0/bundles/scout.schema.json",
        "page": "2.1.0/pages/scout.html",
        "digest": json.loads(verdict.out)["digest"],
        "prefixes": ["scout-"],
        "files": [],
        "statuses": ["found", "lost"],
        "max-bytes": None,
    }


def test_files_are_copied_byte_for_byte_with_all_that_they_refer_to(publish):
    write(SCOUT, role_schema("scout", "found", "lost", count={"$ref": "parts/count.yaml"}))
    write("schemas/parts/count.yaml", "# how many\r\n$ref: https://example.org/number\r\n".encode("utf-16"))
    write("schemas/vendor/n.json", '{"$id":"https://example.org/number","type":"integer"}')
    expected = tree("schemas")
    write("schemas/secret.json", {"unused": True})
    publish("2.1.0")
    assert tree("site/2.1.0/schemas") == expected
    report = '{"handover": {"status": "found"}, "count": "many"}'
    assert Registry.load("site/2.1.0").validate(report, "scout").outcome == "invalid"
    alone = shutil.copy("site/2.1.0/bundles/scout.schema.json", write("alone/x", "").parent)
    assert Registry.builtin().validate(report, alone).outcome == "invalid"


def test_a_listed_file_above_the_map_stays_inside_the_version(cli):
    write("common/note.json", {"type": "object"})
    edit("schemas/registry.yaml", "roles:", "  note: {file: ../common/note.json}\nroles:")
    assert cli("publish", "site").status == 0
    (record,) = index()["versions"]
    assert record["map"] == "2.1.0/schemas/schemas/registry.yaml"
    assert Registry.load(f"site/{record['map']}").validate("{}", "note").ok
    assert cli("publish", "site").out.startswith("Nothing was changed")


def test_two_checkouts_give_the_same_bytes_and_no_path_of_theirs(cli, tmp_path, monkeypatch):
    for name in ("one", "other/deeper"):
        for folder in ("schemas", "fixtures"):
            shutil.copytree(ROOT / folder, tmp_path / name / folder)
        monkeypatch.chdir(tmp_path / name if name == "one" else tmp_path)
        call = ("publish", tmp_path / name / "site", "--registry", tmp_path / name)
        assert cli(*call).status == 0
        edit(tmp_path / name / "schemas/registry.yaml", "\nversion: ", "\nversion: 9")
        edit(tmp_path / name / "schemas/probe.schema.json", '"minItems": 1', '"minItems": 2')
        assert cli(*call).status == 0
    site = tree(tmp_path / "one/site")
    assert site == tree(tmp_path / "other/deeper/site")
    assert not any(tmp_path.name.encode() in content for content in site.values() if content)


def test_the_same_content_changes_nothing_even_with_a_later_returnkit(publish, monkeypatch):
    publish("2.1.0")
    before, times = tree(), [path.stat().st_mtime_ns for path in Path().glob("site/**/*")]
    monkeypatch.setattr(pages, "render", lambda *_, **__: b"a new look")
    monkeypatch.setattr(release, "bundle", lambda _: {})
    assert publish("2.1.0").out.startswith("Nothing was changed")
    assert (tree(), [path.stat().st_mtime_ns for path in Path().glob("site/**/*")]) == (before, times)


def test_layout_and_settings_are_not_content(cli, publish):
    publish("2.1.0")
    before = tree()
    write(SCOUT, json.dumps(json.loads(Path(SCOUT).read_bytes()), sort_keys=True))
    write("schemas/registry.yaml", MAP + "# a remark\nlint: {ignore: [unknown-keyword]}\n")
    run = cli("publish", "site")
    assert (run.status, tree()) == (0, before)
    assert "the edits to registry.yaml and scout.schema.json change no contract" in run.out


@pytest.mark.parametrize(
    ("file", "old", "new", "difference"),
    [
        (SCOUT, '"integer"', '"number"', 'the file "scout.schema.json" has changed'),
        ("schemas/envelope.schema.json", '"string"', '"string", "title": "a"', '"envelope.schema.json" has'),
        ("schemas/registry.yaml", "[scout-]", "[s-]", 'the map\'s entry for "scout" has changed'),
        ("schemas/registry.yaml", "[scout-]", "[scout-]\n    max-bytes: 99", 'entry for "scout" has changed'),
        (
            "schemas/registry.yaml",
            "explorer",
            "ranger",
            '"explorer" was removed\n  the agent role "ranger" is new',
        ),
        ("schemas/registry.yaml", "envelope: envelope.schema.json\n", "", "the map's envelope was removed"),
    ],
)
def test_other_content_under_a_published_version_is_refused(publish, refused, file, old, new, difference):
    publish("2.1.0")
    edit(file, old, new)
    message = refused()
    assert "registry.yaml:2:10: error: version 2.1.0 is already published, with other content" in message
    assert difference in message
    assert "raise the version" in message


def test_true_is_not_the_same_content_as_one(publish, refused):
    edit(SCOUT, '"type": "integer"', '"const": 1')
    publish("2.1.0")
    edit(SCOUT, '"const": 1', '"const": true')
    assert "has changed" in refused()


@pytest.mark.parametrize(("first", "second"), [("1.0.0", "1.0.0+b"), ("1.0.0-rc", "1.0.0-RC")])
def test_a_version_that_cannot_be_told_from_a_published_one_is_refused(publish, refused, first, second):
    publish(first)
    set_version(second)
    assert f"cannot be distinguished from {first}" in refused()


def test_latest_and_previous_go_by_precedence_and_old_folders_stay(publish):
    publish("1.9.0-rc.1")
    assert index()["latest"] == "1.9.0-rc.1"
    publish("1.9.0", "1.10.0-rc.1", "1.10.0", "2.0.0-rc.1")
    before = tree("site/1.10.0")
    assert "The latest version is still 1.10.0." in publish("1.9.1").out
    assert (index()["latest"], tree("site/1.10.0")) == ("1.10.0", before)
    assert [(record["version"], record["previous"]) for record in index()["versions"]] == [
        ("2.0.0-rc.1", "1.10.0"),
        ("1.10.0", "1.9.0"),
        ("1.10.0-rc.1", "1.9.0"),
        ("1.9.1", "1.9.0"),
        ("1.9.0", "1.9.0-rc.1"),
        ("1.9.0-rc.1", None),
    ]


@pytest.mark.parametrize("file", ["schemas/registry.yaml", "bundles/scout.schema.json", "pages/scout.html"])
@pytest.mark.parametrize("version", ["2.1.0", "2.2.0"])
def test_an_altered_or_missing_file_is_noticed(publish, refused, file, version):
    publish("2.1.0")
    set_version(version)
    path = Path("site/2.1.0", file)
    write(path, path.read_bytes().replace(b"\n", b"\r\n"))
    assert f"{path}: error: this published file was altered: its line endings became CRLF" in refused()
    write(path, "{}")
    assert f"{path}: error: this published file was altered\n" in refused()
    path.unlink()
    assert f"{path}: error: this published file is missing" in refused()
    shutil.rmtree("site/2.1.0")
    assert refused().count("error:") == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"scout-"', '"other-"', "its versions do not match its digest"),
        ('"latest": "2.1.0"', '"latest": "9.0.0"', "latest is not the highest release"),
        ('"map": "2.1.0/', '"map": "2.1.0/../../', "versions[0].map does not have the shape"),
        ('"version": 1,', '"version": 2,', "upgrade returnkit"),
        ('"version": 1,', "<<<<<<< HEAD", "its JSON is broken on line 2"),
    ],
)
def test_an_edited_index_is_noticed(publish, refused, old, new, message):
    publish("2.1.0")
    edit("site/index.json", old, new)
    assert message in refused()


def test_fields_from_a_later_returnkit_are_kept(publish):
    publish("2.1.0")
    records = [record | {"signed": True} for record in index()["versions"]]
    write("site/index.json", write_index(records, Path("site/index.html").read_bytes()))
    publish("2.2.0")
    assert index()["versions"][1:] == records


def test_a_lost_index_does_not_make_the_site_forget_versions(publish, refused):
    publish("2.1.0")
    os.remove("site/index.json")
    os.remove("site/index.html")
    set_version("2.2.0")
    assert "2.1.0: error: this is a published version that index.json does not list" in refused()


def test_an_edited_front_page_is_kept_and_a_missing_one_is_written_anew(publish, refused):
    publish("2.1.0")
    before = tree()
    edit("site/index.html", "<h1>", "<h1>Our ")
    assert "move it away, and publish writes it again" in refused()
    os.remove("site/index.html")
    assert publish("2.1.0").out.startswith("Wrote the missing index.html")
    assert tree() == before


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("index.html", "<h1>Ours</h1>"),
        ("index.html/a", "a folder"),
        ("index.json", '{"version": 1}'),
        ("index.json", "[]"),
        ("index.json", ""),
        ("index.json", b"\xff\x00"),
        ("2.1.0", "a file"),
        ("2.1.0/notes.txt", "ours"),
    ],
)
def test_what_is_not_ours_is_not_overwritten(refused, file, content):
    write(f"site/{file}", content)
    assert refused().startswith(f"{Path('site', file.split('/')[0])}: error: ")


def test_other_files_are_left_alone(publish):
    others = {"CNAME": b"example.org", "1.0.0/readme.txt": b"old", ".git/HEAD": b"ref"}
    for path, content in others.items():
        write(f"site/{path}", content)
    publish("2.1.0", "2.2.0")
    assert others.items() <= tree().items()


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        (SCOUT, '"integer"', '"whole"', "scout.schema.json:"),
        (SCOUT, '"envelope.schema.json"', '"absent.json"', "does not resolve"),
        ("schemas/registry.yaml", "2.1.0", "../up", "a version such as 1.0.0"),
        ("schemas/registry.yaml", "file: scout", "file: absent", "there is no file"),
        ("schemas/registry.yaml", "file: scout", "file: /srv/scout", "would lead nowhere on a site"),
    ],
)
def test_an_unusable_registry_is_refused(refused, file, old, new, message):
    edit(file, old, new)
    assert message in refused(2)


def test_a_schema_file_that_a_host_would_serve_as_a_page_is_refused(refused):
    write("schemas/note.HTML", {"description": "<script>alert(1)</script>"})
    edit("schemas/registry.yaml", "roles:", "  note: {file: note.HTML}\nroles:")
    assert "note.HTML: error: a host would serve this schema as a web page" in refused(2)


def test_an_unusable_folder_is_refused(cli, refused):
    write("site", "a file")
    assert "site: error: this is not a folder" in refused(2)
    for folder, message in [("site/a", "nothing was published"), ("schemas/a", "registry's"), ("", "empty")]:
        run = cli("publish", folder)
        assert (run.status, message in run.err) == (2, True)
    assert cli("publish", "schemas/.site").status == 0


@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize(
    ("call", "error", "status"),
    [
        ("fsync", OSError(errno.ENOSPC, "No space left on device"), 2),
        ("mkdir", KeyboardInterrupt(), 130),
        ("replace", KeyboardInterrupt(), 130),
    ],
)
def test_a_failure_at_any_step_leaves_all_as_it_was(cli, publish, monkeypatch, is_first, call, error, status):
    if not is_first:
        publish("2.1.0")
    set_version("2.2.0")
    before, real, countdown = tree("."), getattr(os, call), [0]

    def failing(*arguments):
        real(*arguments)
        countdown[0] -= 1
        if countdown[0] == 0:
            raise error

    monkeypatch.setattr(os, call, failing)
    for step in range(1, 100):
        countdown[0] = step
        if (run := cli("publish", "site")).status == 0:
            break
        assert (run.status, tree(".")) == (status, before)
        assert status == 130 or "site: error: nothing was published: No space left on device" in run.err
    assert step > 3
    assert index()["latest"] == "2.2.0"


def test_a_killed_publish_is_finished_by_the_next(publish, refused):
    publish("2.1.0")
    early = {name: tree()[name] for name in ("index.json", "index.html")}
    publish("2.2.0")
    finished = tree()
    for name, content in early.items():
        write(f"site/{name}", content)
    write("site/.returnkit-publish.tmp/index.json", "{")
    assert "another publish is running here, or one was killed" in refused()
    shutil.rmtree("site/.returnkit-publish.tmp")
    publish("2.2.0")
    assert tree() == finished


def test_a_version_published_in_the_meantime_is_not_forgotten(cli, monkeypatch):
    shutil.copytree("schemas", "other")
    edit("other/registry.yaml", "2.1.0", "3.0.0")
    upward = staging.upward

    def overtaken(path):
        monkeypatch.setattr(staging, "upward", upward)
        assert cli("publish", "site", "--registry", "other").status == 0
        return upward(path)

    monkeypatch.setattr(staging, "upward", overtaken)
    run = cli("publish", "site")
    assert (run.status, "in the meantime" in run.err) == (1, True)
    assert sorted(os.listdir("site")) == ["3.0.0", "index.html", "index.json"]


def test_a_schema_edited_during_a_publish_is_not_published(cli, monkeypatch):
    real = staging._write
    monkeypatch.setattr(
        staging, "_write", lambda path, content: real(path, content.replace(b"lost", b"gone"))
    )
    run = cli("publish", "site")
    assert (run.status, os.path.exists("site")) == (2, False)
    assert '"scout" is not the same schema in a copy' in run.err
