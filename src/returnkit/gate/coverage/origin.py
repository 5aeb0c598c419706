"""Which cases and fixtures were generated and have not been edited since. Only those may be removed.

`--write` keeps a digest of each in a hidden file beside them. Earlier versions kept none, so their cases are
recognised by their exact form.
"""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from typing import Any

from returnkit.problems import UnreadableError, UnusableError
from returnkit.reading.files import display_name, read_bytes
from returnkit.storage import write_atomically
from returnkit.text import quote
from returnkit.values import canonical, members

_HEADING = "# What `returnkit coverage --write` generated, as digests. `--prune` removes nothing else.\n"
# The names that cases had before there were records. This is a stored format, so it must not follow the wording.
_TYPE = r"(?:an object|a list|a string|an integer|a number|a boolean|null)"
_EARLIER_NAME = re.compile(
    r"(?:each key of )?(?:the document|\S+) (?:"
    r"is (?:required|closed|forbidden|limited to its list)|needs (?P<needed>\S+)|may be (?P<option>.+)"
    rf"|must be (?:{_TYPE}(?:(?:,| or) {_TYPE})*|(?:at least|at most|more than|less than|a multiple of|a valid) \S+"
    r'|(?P<constant>\S+|".*"))|must (?:have at (?:least|most) [\d,]+ \w+|match its pattern)'
    r"|follows (?:its \S+|a (?:failed )?condition)|fits (?:exactly )?one of its forms|avoids a forbidden form"
    r"|has (?:no item twice|a matching item|(?:few )?enough matching items))"
)
_SETTING = re.compile(r"(?: \((?:in a condition|under not|conditional)\))?(?:, \d+)?\Z")


class GeneratedDigests:
    """The digests of what was generated for one schema in one folder. Raises `UnusableError` if it cannot be read."""

    def __init__(self, folder: str, schema: str) -> None:
        self._path = os.path.join(folder, f".{schema}.generated")
        try:
            content = read_bytes(self._path, display_name(self._path)) if os.path.lexists(self._path) else b""
        except UnreadableError as error:
            raise UnusableError([error.problem]) from None
        lines = content.decode(errors="replace").splitlines()
        self._digests = {line for line in lines if not line.startswith("#")}

    def __contains__(self, generated: Any) -> bool:
        return _digest(generated) in self._digests

    def update(self, added: Iterable[Any] = (), removed: Iterable[Any] = ()) -> None:
        """Raises `OSError`."""
        self._digests = self._digests.difference(map(_digest, removed)).union(map(_digest, added))
        os.makedirs(os.path.dirname(self._path), exist_ok=True)
        write_atomically(
            self._path, (_HEADING + "".join(f"{own}\n" for own in sorted(self._digests))).encode()
        )


def _digest(value: Any) -> str:
    return hashlib.sha256(canonical(value).encode()).hexdigest()[:12]


def has_earlier_name(name: str, fields: dict[str, Any]) -> bool:
    """Whether a case is named as earlier versions named theirs: after a field and the rule that the case tests.

    A person also writes "summary may be empty" or "id must be unique", so a free word must fit the case.
    """
    if not (parts := _EARLIER_NAME.fullmatch(_SETTING.sub("", name))):
        return False
    expected = str(fields.get("expect"))
    if parts["option"]:
        return any(parts["option"] in (value, quote(value)) for value in _values_in(fields.get("set")))
    if parts["constant"]:
        return " const" in expected
    return " depend" in expected if parts["needed"] else True


def _values_in(value: Any) -> Iterator[Any]:
    yield value
    for _, member in members(value):
        yield from _values_in(member)
