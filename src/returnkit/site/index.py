"""`index.json`: the record of all that a site holds. `site-index.schema.json` describes it."""

import json
from collections.abc import Iterable
from hashlib import sha256
from importlib.resources import files
from typing import Any

import jsonschema_rs

from returnkit.diff.semver import version_key
from returnkit.problems import Problem, UnreadableError
from returnkit.reading.files import display_name
from returnkit.reading.json_text import read_json
from returnkit.reading.source import decode
from returnkit.text import field_name, printable

INDEX = "index.json"
PAGE = "index.html"
FORMAT = 1

_GENERATOR = "returnkit"
_RESTORE = "restore it from version control or from the host"

Record = dict[str, Any]
"""One version in the index. It stays plain data, so that fields from a later returnkit are kept."""


class RefusedError(Exception):
    """Publishing would change a published version or overwrite another file, so nothing was written."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(problems)
        super().__init__(self.problems)


def problem_at(path: str, code: str, message: str) -> Problem:
    return Problem(code=code, file=printable(display_name(path)), message=message)


def digest_of(content: bytes) -> str:
    return "sha256:" + sha256(content).hexdigest()


def value_digest(value: Any) -> str:
    """Ignores key order. Like a schema's digest, it changes if 1 becomes 1.0."""
    return digest_of(json.dumps(value, sort_keys=True, separators=(",", ":")).encode())


def json_bytes(value: Any) -> bytes:
    # Half a surrogate pair can only be inside a string, where its Python escape is also its JSON escape.
    return (json.dumps(value, indent=2, ensure_ascii=False) + "\n").encode(errors="backslashreplace")


def newest_first(records: Iterable[Record]) -> list[Record]:
    return sorted(records, key=lambda record: version_key(record["version"]), reverse=True)


def is_prerelease(version: str) -> bool:
    return not version_key(version).is_release


def latest(records: Iterable[Record]) -> Record:
    """The highest release, or the highest pre-release while there is none."""
    return min(newest_first(records), key=lambda record: is_prerelease(record["version"]))


def previous(records: Iterable[Record], version: str) -> Record | None:
    """The version to list changes from. For a release, that is the last release, not a pre-release."""
    lower = [record for record in records if version_key(record["version"]) < version_key(version)]
    if not lower:
        return None
    return newest_first(lower)[0] if is_prerelease(version) else latest(lower)


def write_index(records: list[Record], page: bytes) -> bytes:
    records = newest_first(records)
    return json_bytes(
        {
            "version": FORMAT,
            "generator": _GENERATOR,
            "latest": latest(records)["version"],
            "digest": value_digest(records),
            "files": {PAGE: digest_of(page)},
            "versions": records,
        }
    )


def read_index(content: bytes, path: str) -> dict[str, Any]:
    """Raises `RefusedError` unless this is an index as a publish wrote it."""
    try:
        index = read_json(decode(content, path, len(content)).block()).value
    except UnreadableError as error:
        line = f" on line {error.problem.line}" if error.problem.line else ""
        message = f"this is not an index that returnkit wrote: its JSON is broken{line}\n"
        message += f"if it was one, {_RESTORE}; if not, publish into another folder"
        raise RefusedError([problem_at(path, "foreign", message)]) from None
    if not isinstance(index, dict) or index.get("generator") != _GENERATOR:
        message = "this is not an index that returnkit wrote\nmove it away, or publish into another folder"
        raise RefusedError([problem_at(path, "foreign", message)])
    if type(index.get("version")) is int and index["version"] > FORMAT:
        message = f"this index is in format {index['version']}; upgrade returnkit to publish here"
        raise RefusedError([problem_at(path, "format", message)])
    if alteration := _alteration(index):
        raise RefusedError([problem_at(path, "altered", f"this index was altered: {alteration}\n{_RESTORE}")])
    return index


def _alteration(index: dict[str, Any]) -> str | None:
    # Read as open objects, because a later returnkit may have added fields.
    schema = json.loads(
        (files("returnkit") / "output/schemas/site-index.schema.json").read_bytes(),
        object_pairs_hook=lambda pairs: dict(p for p in pairs if p != ("additionalProperties", False)),
    )
    if error := next(jsonschema_rs.validator_for(schema).iter_errors(index), None):
        return f"{field_name(tuple(error.instance_path))} does not have the shape that a publish gives it"
    if index["digest"] != value_digest(index["versions"]):
        return "its versions do not match its digest"
    if index["latest"] != latest(index["versions"])["version"]:
        return "latest is not the highest release"
    return None
