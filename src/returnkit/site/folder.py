"""A site's folder as a publish finds it."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from returnkit.problems import Problem, UnusableError
from returnkit.registry.locating import upward
from returnkit.site.index import INDEX, PAGE, Record, RefusedError, digest_of, problem_at, read_index

_RESTORE = "a published version never changes; restore the file from version control or from the host"
_VERSION_START = re.compile(r"[0-9]+\.[0-9]+\.[0-9]+")


@dataclass(frozen=True, slots=True)
class Site:
    path: str
    index: bytes | None
    page: bytes | None
    records: list[Record]

    def path_of(self, file: str) -> str:
        return os.path.join(self.path, *file.split("/"))

    def holds(self, files: dict[str, bytes]) -> bool:
        return all(content_of(self.path_of(file)) == content for file, content in files.items())


def open_site(path: str, version: str) -> Site:
    """Read the site that `version` is to go into. Raises `RefusedError` unless all of it is as published."""
    if os.path.lexists(path) and not os.path.isdir(path):
        raise UnusableError([problem_at(path, "io", "this is not a folder, so it cannot hold a site")])
    index_path, page_path = os.path.join(path, INDEX), os.path.join(path, PAGE)
    for own in (index_path, page_path):
        _check_is_plain_file(own)
    content = content_of(index_path)
    index = None if content is None else read_index(content, index_path)
    site = Site(path, content, content_of(page_path), index["versions"] if index else [])
    if problems := [*_unlisted_versions(site, version), *_altered_files(site), *_strange_page(site, index)]:
        raise RefusedError(problems)
    return site


def content_of(path: str) -> bytes | None:
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as stream:
        return stream.read()


def _check_is_plain_file(path: str) -> None:
    if os.path.islink(path) or (os.path.exists(path) and not os.path.isfile(path)):
        message = "the site needs this name for a plain file\nmove it away, or publish into another folder"
        raise RefusedError([problem_at(path, "foreign", message)])


def _strange_page(site: Site, index: dict[str, Any] | None) -> Iterator[Problem]:
    if site.page is None:
        return
    if index is None:
        message = (
            f"this page is not known to be returnkit's, as there is no {INDEX} beside it\n"
            f"restore {INDEX} if this is a site; if not, move the page away or publish into another folder"
        )
        yield problem_at(site.path_of(PAGE), "foreign", message)
    elif digest_of(site.page) != index["files"][PAGE]:
        message = (
            f"this is not the page that was published with {INDEX}\nmove it away, and publish writes it anew"
        )
        yield problem_at(site.path_of(PAGE), "altered", message)


def _altered_files(site: Site) -> Iterator[Problem]:
    for record in site.records:
        folder = site.path_of(record["version"])
        if not os.path.isdir(folder):
            message = f"the folder of this published version is missing\n{_RESTORE.replace('the file', 'it')}"
            yield problem_at(folder, "missing", message)
            continue
        for file, digest in record["files"].items():
            path = site.path_of(file)
            content = content_of(path)
            if content is None:
                yield problem_at(path, "missing", f"this published file is missing\n{_RESTORE}")
            elif digest_of(content) != digest:
                is_converted = digest_of(content.replace(b"\r\n", b"\n")) == digest
                how = ": its line endings became CRLF, which git's core.autocrlf does" if is_converted else ""
                yield problem_at(path, "altered", f"this published file was altered{how}\n{_RESTORE}")


def _unlisted_versions(site: Site, version: str) -> Iterator[Problem]:
    """Versions that a new index would forget, because the old one is lost or out of date."""
    known = {version, *(record["version"] for record in site.records)}
    names = os.listdir(site.path) if os.path.isdir(site.path) else []
    for name in sorted(names):
        parts = (site.path_of(f"{name}/{part}") for part in (PAGE, "schemas", "bundles", "pages"))
        if name not in known and _VERSION_START.match(name) and all(map(os.path.exists, parts)):
            message = f"this is a published version that {INDEX} does not list\n"
            message += f"restore the {INDEX} that lists it, or move the folder away"
            yield problem_at(site.path_of(name), "unlisted", message)


# Merged:
# Changing a site all at once, or not at all.

_DRAFT = ".returnkit-publish.tmp"


@contextmanager
def drafted(site: Site, files: dict[str, bytes]) -> Iterator[str]:
    """Write `files` into a hidden folder and yield it. Unless the block raises, they then enter the site.

    The folder has a fixed name, so it also keeps a second publish out.
    """
    made = [folder for folder in upward(site.path) if not os.path.lexists(folder)]
    draft = site.path_of(_DRAFT)
    busy = "another publish is running here, or one was killed\nif none is running, remove this folder"
    is_ours = not os.path.lexists(draft)  # known before it is made, so that no Ctrl-C can leave it behind
    try:
        os.makedirs(site.path, exist_ok=True)
        try:
            os.mkdir(draft)
        except FileExistsError:
            is_ours = False
            raise RefusedError([problem_at(draft, "busy", busy)]) from None
        is_ours = True
        if content_of(site.path_of(INDEX)) != site.index:
            message = "another publish changed this index in the meantime\npublish again"
            raise RefusedError([problem_at(site.path_of(INDEX), "busy", message)])
        for file, content in files.items():
            _write(os.path.join(draft, *file.split("/")), content)
        yield draft
        _move_in(site, draft)
    finally:
        if is_ours:
            _discard(draft)
        for folder in made:
            with suppress(OSError):  # it is not empty, so the publish went through
                os.rmdir(folder)


def _discard(draft: str) -> None:
    try:
        shutil.rmtree(draft, ignore_errors=True)
    except KeyboardInterrupt:  # left behind, it would keep the next publish out
        shutil.rmtree(draft, ignore_errors=True)
        raise


def _write(path: str, content: bytes) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "xb") as stream:
        stream.write(content)
        stream.flush()
        os.fsync(stream.fileno())


def _move_in(site: Site, draft: str) -> None:
    # The version's folder goes first, so that no reader meets a link to something that is not yet there.
    names = [*sorted(set(os.listdir(draft)) - {INDEX, PAGE}), INDEX, PAGE]
    # With copies at hand, going back takes only renames, which work on a full disk.
    for name, content in ((INDEX, site.index), (PAGE, site.page)):
        if content is not None:
            _write(os.path.join(draft, f"{name}.old"), content)
            for copy in (name, f"{name}.old"):
                shutil.copymode(site.path_of(name), os.path.join(draft, copy))
    try:
        for name in names:
            os.replace(os.path.join(draft, name), site.path_of(name))
    except BaseException:
        for name in reversed(names):
            _move_back(site.path_of(name), os.path.join(draft, name))
        raise


def _move_back(path: str, drafted_path: str) -> None:
    if os.path.exists(drafted_path):  # it never left the draft
        return
    if os.path.exists(f"{drafted_path}.old"):
        os.replace(f"{drafted_path}.old", path)
    else:
        os.replace(path, drafted_path)
