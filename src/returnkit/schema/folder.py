"""A folder of schema files, and where the references in them lead."""

import json
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from returnkit import lazy_re
from returnkit.problems import Problem, UnreadableError
from returnkit.reading.files import display_name, read_bytes, walk
from returnkit.reading.json_text import read_json
from returnkit.reading.report import read_data_file
from returnkit.reading.source import decode
from returnkit.schema import uris
from returnkit.schema.keywords import is_metaschema
from returnkit.schema.node import Node, SchemaFile
from returnkit.text import did_you_mean, quote
from returnkit.values import to_pointer

DATA_SUFFIXES = (".json", ".yaml", ".yml")
SCHEMA_SUFFIXES = (".schema.json", ".schema.yaml", ".schema.yml")

# No request is ever made for this address. It keeps the machine's own paths out of `$id`s and digests.
_LOCATION = "file:///registry/files/"
_OUTSIDE = "file:///outside/"

_AFTER_AN_ID = lazy_re.compile(r"""\bid["']?\s*:[\s"'>|-]*([^"\n]*)""")
_PLAIN_NAME = lazy_re.compile(r"[A-Za-z0-9._-]*$")


class BrokenReferenceError(Exception):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.problem = problem


class SchemaFolder:
    """Opens each file once, and resolves references by `$id` and by path.

    `listed` are the files that a map names: they win where two share an `$id`, and may lie elsewhere.
    Those that it has `excluded` lose. `location` is the URI that stands for the folder.
    References stay inside the folder, so that a registry can be published whole, unless it `is_open`.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        listed: Iterable[str] = (),
        excluded: Collection[str] = (),
        location: str = _LOCATION,
        *,
        is_open: bool = False,
    ) -> None:
        self._excluded = excluded
        self.path = os.path.abspath(path)
        self._listed = dict.fromkeys(map(os.path.abspath, listed))
        self._location = location
        self._is_open = is_open
        self._files: dict[str, SchemaFile] = {}
        self._id_texts: dict[str, str] = {}
        self._files_by_name: dict[str, list[SchemaFile]] = {}

    def open(self, path: str | os.PathLike[str], name: str | None = None) -> SchemaFile:
        """Read a schema file, or raise `UnreadableError`. `name` is what messages call it."""
        path = os.path.abspath(path)
        if path not in self._files:
            document = read_data_file(path, name or display_name(path))
            self._files[path] = SchemaFile(document, self._location_of(path), path)
        return self._files[path]

    def literal(self, schema: Any, name: str) -> SchemaFile:
        """A schema given as a value, whose references resolve as if it lay in this folder."""
        document = read_json(decode(json.dumps(schema, indent=2), name).block())
        return SchemaFile(document, self._location + uris.encode_literal(name), None)

    def relative(self, path: str) -> str:
        return os.path.relpath(path, self.path).replace(os.sep, "/")

    def resolve(self, node: Node, keyword: str = "$ref") -> Node | None:
        """Where the reference in `keyword` leads, or None for a metaschema. Raises `BrokenReferenceError`."""
        reference = node.value[keyword]
        try:
            address, fragment = uris.split_fragment(reference)
            resource = self.resource(node, address)
        except UnreadableError as error:
            raise BrokenReferenceError(error.problem) from None
        except ValueError:
            raise _broken(node, keyword, f"{quote(reference)} is not a URI reference") from None
        if resource is None:
            if is_metaschema(uris.join(node.base, address)):
                return None
            raise _broken(node, keyword, self._explain_missing_file(reference, address))
        target = resource.file.locate(resource, fragment)
        if target is None:
            raise _broken(node, keyword, _explain_missing_fragment(reference, resource, fragment))
        if not isinstance(target.value, dict | bool):
            message = f"{quote(reference)} leads to {quote(target.value)}, which is not a schema"
            raise _broken(node, keyword, message)
        return target

    def resource(self, node: Node, address: str) -> Node | None:
        """The root of the resource that `address` names, as seen from `node`."""
        uri = uris.join(node.base, address)
        if uri in node.file.resources or is_metaschema(uri):
            return node.file.resources.get(uri)
        at_path = (
            self._open_outside(node.file, address)
            or self._open_location(uri)
            or self._open_location(uris.join(node.file.location, address))
        )
        if at_path and uri in at_path.resources:
            return at_path.resources[uri]
        files = self._files_that_may_declare(uri)
        if by_id := next((file.resources[uri] for file in files if uri in file.resources), None):
            return by_id
        if at_path:
            return at_path.root
        # Loaded by hand into a validator, a relative `$id` is a name, whichever folder its file is in.
        return next(
            (found for file in files for found in file.resources.values() if found.id == address), None
        )

    def data_files(self) -> Iterator[str]:
        """Every file below the folder that could be a schema."""
        for path in walk(self.path):
            if isinstance(path, str) and path.lower().endswith(DATA_SUFFIXES):
                yield path

    def _location_of(self, path: str) -> str:
        relative = uris.encode_literal(self.relative(path))
        if self._is_open and relative.startswith("../"):
            return _OUTSIDE + relative.replace("../", "-/")  # a URI would drop the steps above its root
        return uris.join(self._location, "./" + relative)

    @cached_property
    def _listed_by_location(self) -> dict[str, str]:
        return {self._location_of(path): path for path in reversed(self._listed)}

    def _open_outside(self, file: SchemaFile, address: str) -> SchemaFile | None:
        """The file that a relative path leads to, where that path or `file` lies outside the folder."""
        is_path = ":" not in address and not address.startswith("/")
        is_outside = "../" in address or file.location.startswith(_OUTSIDE)
        if not (self._is_open and file.path and is_path and is_outside):
            return None
        path = os.path.normpath(os.path.join(os.path.dirname(file.path), unquote(address)))
        return self.open(path) if os.path.isfile(path) else None

    def _open_location(self, uri: str) -> SchemaFile | None:
        if path := self._listed_by_location.get(uri):
            return self.open(path) if os.path.isfile(path) else None
        if not uri.startswith(self._location):
            return None
        path = os.path.normpath(os.path.join(self.path, unquote(uri.removeprefix(self._location))))
        is_inside = path.startswith(os.path.join(self.path, ""))
        return self.open(path) if is_inside and os.path.isfile(path) else None

    @cached_property
    def _search_order(self) -> list[str]:
        return list(
            dict.fromkeys([*self._listed, *sorted(self.data_files(), key=self._excluded.__contains__)])
        )

    def _files_that_may_declare(self, uri: str) -> list[SchemaFile]:
        """The readable files with an `$id` that may end as `uri` does. An empty `uri` gives them all.

        Parsing every file would take seconds in a large folder, so their text is searched first.
        """
        name = _PLAIN_NAME.findall(unquote(uri))[0]
        if name not in self._files_by_name:
            found = self._files_by_name[name] = []
            for path in self._search_order:
                with suppress(UnreadableError):
                    if name in self._id_text(path):
                        found.append(self.open(path))
        return self._files_by_name[name]

    def _id_text(self, path: str) -> str:
        if path not in self._id_texts:
            self._id_texts[path] = ""  # stays so if the file cannot be read
            text = decode(read_bytes(path, path), path).text
            self._id_texts[path] = " ".join(_AFTER_AN_ID.findall(text))
        return self._id_texts[path]

    def _explain_missing_file(self, reference: str, address: str) -> str:
        where = quote(display_name(self.path))
        message = f"{quote(reference)} does not resolve: no schema in {where} has that $id or path"
        if address.startswith("../") and self._is_open:
            return f"{quote(reference)} does not resolve: there is no file at that path"
        if address.startswith("../"):
            return message + "\na $ref cannot leave the registry's folder; move the file into it"
        paths = list(self.data_files())
        readable = self._files_that_may_declare("")
        unread = [path for path in paths if path.endswith(".json") and path not in self._files]
        if unread:
            message += (
                f"\nit may be in {quote(self.relative(unread[0]))}, which cannot be parsed; lint that file"
            )
        if not address.startswith(("http:", "https:")):
            return message + did_you_mean(address, map(self.relative, paths))
        ids = [uri for file in readable for uri in file.resources if not uri.startswith(self._location)]
        advice = "\nnothing is downloaded; save that schema in the folder, with this $id"
        return message + (did_you_mean(address, ids) or advice)


class FolderWithDraft(SchemaFolder):
    """A folder in which references to one file lead to a version of it that is not yet written."""

    def __init__(self, folder: SchemaFolder, draft: SchemaFile) -> None:
        super().__init__(folder.path)
        self._folder = folder
        self._draft = draft

    def resource(self, node: Node, address: str) -> Node | None:
        found = self._folder.resource(node, address)
        if found and found.file.path == self._draft.path:
            return self._draft.resources.get(found.base)
        return found


def _explain_missing_fragment(reference: str, resource: Node, fragment: str) -> str:
    file, depth = resource.file, len(resource.steps)
    if fragment.startswith("/"):
        what = "nothing at"
        known = [to_pointer(node.steps[depth:]) for node in resource.walk()]
    else:
        what = "no anchor"
        known = [name for base, name in file.anchors if base == resource.base]
    message = f"{quote(reference)} does not resolve: {quote(file.name)} has {what} {quote(fragment)}"
    return message + did_you_mean(fragment, known)


def _broken(node: Node, keyword: str, message: str) -> BrokenReferenceError:
    return BrokenReferenceError(node.problem("reference", message, keyword))
