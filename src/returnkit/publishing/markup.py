"""Templates, in which users' text stays text."""

import json
import posixpath
import re
from functools import cache
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from returnkit.phrases import bare, count, printable

# What a browser would drop or obey: controls, changes of writing direction, and halves of surrogate pairs.
_UNSEEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CODE_SPAN = re.compile(r"(?<!`)`([^`\n]+)`(?!`)")
_JSON_TOKEN = re.compile(r'("(?:[^"\\]|\\.)*"|-?[0-9][0-9.eE+-]*|true|false|null)')


def render(template: str, path: str, **values: Any) -> bytes:
    """The page that is to lie at `path` in the site."""

    def link(target: str) -> str:
        relative = posixpath.relpath(f"/{target}", f"/{posixpath.dirname(path)}")
        return quote(relative, errors="surrogateescape")

    page = _environment().get_template(template).render(link=link, **values)
    return _UNSEEN.sub(lambda found: printable(found[0]), page).encode()


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("returnkit.publishing"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(prose=_prose, coloured=_coloured, counted=count, bare=bare)
    return environment


def _prose(text: str) -> Markup:
    """A description, in which only `backticks` have a meaning."""
    parts = _CODE_SPAN.split(text.replace("\r\n", "\n"))
    return Markup().join(
        Markup("<code>{}</code>").format(part) if number % 2 else part for number, part in enumerate(parts)
    )


def _coloured(value: Any) -> Markup:
    """A value as JSON. Each line knows its indent, so that on a narrow screen it wraps under itself."""
    span = Markup('<span class="line" style="--indent:{}ch">{}\n</span>')
    lines = json.dumps(value, indent=2, ensure_ascii=False).split("\n")
    return Markup().join(span.format(len(line) - len(line.lstrip(" ")), _tokens(line)) for line in lines)


def _tokens(line: str) -> Markup:
    parts = _JSON_TOKEN.split(line)
    pieces = [escape(parts[0])]
    for token, after in zip(parts[1::2], parts[2::2], strict=True):
        pieces.append(Markup('<span class="{}">{}</span>{}').format(_kind(token, after), token, after))
    return Markup().join(pieces)


def _kind(token: str, after: str) -> str:
    if after.startswith(":"):
        return "key"
    return "string" if token.startswith('"') else "literal"
