"""Publishes a registry's current version to a site."""

import os
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from returnkit.diff.registries import compare_registries
from returnkit.diff.run import registry_result
from returnkit.diff.semver import version_key
from returnkit.gate.releases import version_problems
from returnkit.problems import Problem, UnusableError
from returnkit.reading.files import display_name
from returnkit.registry.catalog import Catalog
from returnkit.registry.fixtures import samples_of
from returnkit.site import index
from returnkit.site.folder import Site, content_of, open_site
from returnkit.site.index import RefusedError, problem_at
from returnkit.site.pages import front_page
from returnkit.site.release import Sources, build_release, check_copy, differences, read_sources
from returnkit.site.staging import staged
from returnkit.text import printable, quote


@dataclass(frozen=True, slots=True)
class Publication:
    written: Literal["version", "front page", "nothing"]
    record: index.Record
    latest: str
    retouched: list[str] = field(default_factory=list)
    """The files that differ from their published copies, but only in layout or comments."""
    warnings: list[Problem] = field(default_factory=list)


def publish(catalog: Catalog, folder: str, *, strict: bool = False) -> Publication:
    """Publish to `folder`, which is left unchanged on `RefusedError`, `UnusableError` or an interrupt.

    A version that is too low for its changes gets a warning or, with `strict`, is refused.
    """
    sources = read_sources(catalog)
    _check_is_outside_registry(catalog, folder)
    try:
        site = open_site(os.path.realpath(folder), catalog.map.version)
        record = _existing_record(site, catalog)
        return _republish(site, catalog, sources, record) if record else _add(site, catalog, sources, strict)
    except OSError as error:
        where = f" ({quote(display_name(error.filename), 200)})" if error.filename else ""
        message = f"nothing was published: {error.strerror or error}{where}"
        raise UnusableError([problem_at(folder, "io", message)]) from None


def _add(site: Site, catalog: Catalog, sources: Sources, strict: bool) -> Publication:
    version = catalog.map.version
    previous = diff = None
    too_low: list[Problem] = []
    if before := index.previous(site.records, version):
        previous = before["version"]
        old = Catalog(site.path_of(before["map"])).usable()
        diff = compare_registries(old, catalog, samples_of(catalog))
        too_low += version_problems(catalog, previous, registry_result(old, catalog, diff), "on this site")
    if strict and too_low:
        raise RefusedError(too_low)
    release = build_release(catalog, sources, previous, diff)
    records = [*site.records, release.record]
    files = _front_files(records)
    if not os.path.lexists(site.path_of(version)):
        files |= release.files
    elif not site.holds(release.files):  # if it does, a publish was killed just before it wrote the index
        message = f"version {version} belongs here, and {index.INDEX} does not list what is here now\n"
        message += f"move it away; if it is a published version, restore the {index.INDEX} that lists it"
        raise RefusedError([problem_at(site.path_of(version), "foreign", message)])
    with staged(site, files) as staging:
        copied_map = release.record["map"]
        check_copy(catalog, os.path.join(staging if copied_map in files else site.path, copied_map))
    advice = "\nit was published anyway; --strict refuses such a version"
    warnings = [problem._replace(level="warning", message=problem.message + advice) for problem in too_low]
    latest = index.latest(records)["version"]
    return Publication("version", release.record, latest, warnings=[*release.warnings, *warnings])


def _republish(site: Site, catalog: Catalog, sources: Sources, record: index.Record) -> Publication:
    """Check that a published version is unchanged. Only sources count, since pages vary with returnkit."""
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
        with staged(site, _front_files(site.records)):
            pass
    latest = index.latest(site.records)["version"]
    return Publication("front page" if site.page is None else "nothing", record, latest, retouched)


def _front_files(records: list[index.Record]) -> dict[str, bytes]:
    page = front_page(records)
    return {index.INDEX: index.write_index(records, page), index.PAGE: page}


def _existing_record(site: Site, catalog: Catalog) -> index.Record | None:
    version = catalog.map.version
    for record in site.records:
        if (other := record["version"]) == version:
            return record
        if version_key(other.lower()) == version_key(version.lower()):
            message = f"version {version} cannot be distinguished from {other}, which is already published\n"
            message += 'raise the version: case, and what follows a "+", do not count'
            raise RefusedError([catalog.map.document.problem("published", message, ("version",))])
    return None


def _check_is_outside_registry(catalog: Catalog, folder: str) -> None:
    site, home = Path(os.path.realpath(folder)), Path(os.path.realpath(catalog.folder.path))
    if site.is_relative_to(home) and not any(part.startswith(".") for part in site.relative_to(home).parts):
        message = "this is in the registry's folder, where a $ref could lead to a published copy\n"
        message += "publish into a folder outside it, or into a hidden one such as .site"
        raise UnusableError([problem_at(folder, "inside-registry", message)])


def _shell_word(path: str) -> str:
    return printable(shlex.quote(display_name(path)))
