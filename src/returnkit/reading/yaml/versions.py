"""Warns of plain scalars that a YAML 1.1 parser, such as PyYAML or Ruby's Psych, reads differently."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from returnkit import lazy_re
from returnkit.problems import Problem
from returnkit.reading.document import Document
from returnkit.text import quote
from returnkit.values import Steps, members

_PLAIN_WORD = lazy_re.compile(r"[\w+.=-][\w+.:\- \t]*")
_KINDS = {"timestamp": "a date", "value": "a special value that many readers refuse"}
_RESOLVER: Any = yaml.resolver.Resolver()


def version_warnings(document: Document) -> Iterator[Problem]:
    if document.syntax == "yaml":
        yield from _walk(document, document.value, ())


def _walk(document: Document, value: Any, steps: Steps) -> Iterator[Problem]:
    key_span, value_span = document.spans(steps)
    scalars = [(steps[-1], key_span, True)] if steps and isinstance(steps[-1], str) else []
    if not isinstance(value, dict | list):
        scalars.append((value, value_span, False))
    for ours, (start, end), at_key in scalars:
        written = re.sub(r"^&\S+\s+", "", document.block.text[start:end])
        if _PLAIN_WORD.fullmatch(written) and (theirs := _older_reading(written, ours, at_key)):
            fix = "put it in quotes" if isinstance(ours, str) else f"write it as {_plain_number(ours)}"
            message = f"{quote(written)} is {_describe(ours)} here, but {theirs} in YAML 1.1; {fix}"
            yield document.problem("yaml-1.1", message, steps, level="warning", at_key=at_key)
    for step, member in members(value):
        yield from _walk(document, member, (*steps, step))


def _older_reading(written: str, ours: Any, is_key: bool) -> str | None:
    """Describe how YAML 1.1 reads a plain scalar. None if it agrees with YAML 1.2."""
    if written in ("y", "Y", "n", "N"):  # booleans by the specification, though PyYAML leaves them alone
        return quote(written in "yY")
    kind = _RESOLVER.resolve(yaml.ScalarNode, written, (True, False)).rpartition(":")[2]
    if kind in _KINDS:
        return _KINDS[kind]
    try:
        theirs = written if kind == "str" else yaml.safe_load(written)
    except ValueError:
        return "a malformed number"
    is_same = theirs == ours or (is_key and quote(theirs) == ours)
    return None if is_same else _describe(theirs)


def _describe(value: Any) -> str:
    return "text" if isinstance(value, str) else quote(value)


def _plain_number(number: float) -> str:
    if number == int(number) and abs(number) < 1e16:
        return str(int(number))
    return re.sub(r"^(-?[0-9]+)e", r"\1.0e", repr(number))
