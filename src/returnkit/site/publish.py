"""Putting a registry's version into a site."""

import os
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from returnkit.diff.changes import version_key
from returnkit.diff.registries import compare_registries
from returnkit.problems import Problem, UnusableError
from returnkit.reading.files import display_name
from returnkit.registry.catalog import Catalog
from returnkit.registry.fixtures import samples_of
from returnkit.site import index
from returnkit.site.folder import Site, content_of, drafted, open_site
from returnkit.site.index import RefusedError, problem_at
from returnkit.site.pages import front_page
from returnkit.site.release import Sources, build_release, check_copy, differences, read_sources
from returnkit.text import printable, quote


@dataclass(frozen=True, slots=True)
class Publication:
    written: Literal["version", "front page", "nothing"]
    record: index.Record
    latest: str
    retouched: list[str] = field(default_factory=list)
    """The files that differ from their published copies, but not in content."""
    warnings: list[Problem] = field(default_factory=list)


def publish(catalog: Catalog, folder: str) -> Publication:
    """After `RefusedError`, `UnusableError` or an interrupt, `folder` is as it was."""
    sources = read_sources(catalog)
    _check_is_apart(catalog, folder)
    try:
        site = open_site(os.path.realpath(folder), catalog.map.version)
        record = _published_as(site, catalog)
        return _confirm(site, catalog, sources, record) if record else _add(site, catalog, sources)
    except OSError as error:
        where = f" ({quote(display_name(error.filename), 200)})" if error.filename else ""
        message = f"nothing was published: {error.strerror or error}{where}"
        raise UnusableError([problem_at(folder, "io", message)]) from None


def _add(site: Site, catalog: Catalog, sources: Sources) -> Publication:
    version = catalog.map.version
    previous = diff = None
    if before := index.previous(site.records, version):
        previous = before["version"]
        diff = compare_registries(Catalog(site.path_of(before["map"])).usable(), catalog, samples_of(catalog))
    release = build_release(catalog, sources, previous, diff)
    records = [*site.records, release.record]
    files = _front(records)
    if not os.path.lexists(site.path_of(version)):
        files |= release.files
    elif not site.holds(release.files):  # if it does, a publish was killed just before it wrote the index
        message = f"version {version} belongs here, and {index.INDEX} does not list what is here now\n"
        message += f"move it away; if it is a published version, restore the {index.INDEX} that lists it"
        raise RefusedError([problem_at(site.path_of(version), "foreign", message)])
    with drafted(site, files) as draft:
        copied_map = release.record["map"]
        check_copy(catalog, os.path.join(draft if copied_map in files else site.path, copied_map))
    return Publication("version", release.record, index.latest(records)["version"], warnings=release.warnings)


def _confirm(site: Site, catalog: Catalog, sources: Sources, record: index.Record) -> Publication:
    """Only the sources are compared, so a returnkit that draws pages or bundles otherwise finds no change."""
    published_map = site.path_of(record["map"])
    retouched = [
        path
        for path, content in sources.files.items()
        if content_of(os.path.normpath(os.path.join(published_map, os.pardir, path))) != content
    ]
    if retouched and (found := list(differences(Catalog(published_map), catalog))):
        lines = [
            f"version {record['version']} is already published, with other content",
            *found,
            "a published version never changes, so raise the version; this shows by how much:",
            f"returnkit diff {_shell_word(published_map)} {_shell_word(catalog.path)}",
        ]
        raise RefusedError([catalog.map.document.problem("published", "\n".join(lines), ("version",))])
    if site.page is None:
        with drafted(site, _front(site.records)):
            pass
    latest = index.latest(site.records)["version"]
    return Publication("front page" if site.page is None else "nothing", record, latest, retouched)


def _front(records: list[index.Record]) -> dict[str, bytes]:
    page = front_page(records)
    return {index.INDEX: index.write_index(records, page), index.PAGE: page}


def _published_as(site: Site, catalog: Catalog) -> index.Record | None:
    version = catalog.map.version
    for record in site.records:
        if (other := record["version"]) == version:
            return record
        if version_key(other.lower()) == version_key(version.lower()):
            message = f"version {version} cannot be told from {other}, which is already published\n"
            message += 'raise the version: case, and what follows a "+", do not count'
            raise RefusedError([catalog.map.document.problem("published", message, ("version",))])
    return None


def _check_is_apart(catalog: Catalog, folder: str) -> None:
    site, home = Path(os.path.realpath(folder)), Path(os.path.realpath(catalog.folder.path))
    if site.is_relative_to(home) and not any(part.startswith(".") for part in site.relative_to(home).parts):
        message = "this is in the registry's folder, where a $ref could lead to a published copy\n"
        message += "publish into a folder outside it, or into a hidden one such as .site"
        raise UnusableError([problem_at(folder, "inside-registry", message)])


def _shell_word(path: str) -> str:
    return printable(shlex.quote(display_name(path)))
