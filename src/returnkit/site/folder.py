"""Reads a site's folder, and checks that everything in it is still as it was published."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from returnkit.problems import Problem, UnusableError
from returnkit.site.index import INDEX, PAGE, Record, RefusedError, digest_of, problem_at, read_index

_RESTORE = "a published version never changes; restore the file from version control or from the host"
_VERSION_START = re.compile(r"[0-9]+\.[0-9]+\.[0-9]+")


@dataclass(frozen=True, slots=True)
class Site:
    """A site's folder, with the content of its index and front page if they exist."""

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
    if problems := [
        *_unlisted_versions(site, version),
        *_altered_files(site),
        *_front_page_problems(site, index),
    ]:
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


def _front_page_problems(site: Site, index: dict[str, Any] | None) -> Iterator[Problem]:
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
            f"this is not the page that was published with {INDEX}\nmove it away, and publish writes it again"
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
