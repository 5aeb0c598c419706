"""Renders HTML from a package's templates. Users' text is always escaped."""

import re
from collections.abc import Callable
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from returnkit.text import bare, count, printable

# What a browser would drop or obey: controls, changes of writing direction, and halves of surrogate pairs.
_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CODE_SPAN = re.compile(r"(?<!`)`([^`\n]+)`(?!`)")


def html_environment(package: str, **filters: Callable[..., Any]) -> Environment:
    """The templates of a package, which may include the shared `base.css`."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader("returnkit.output")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(prose=_prose, counted=count, bare=bare, **filters)
    return environment


def render_html(environment: Environment, template: str, /, **values: Any) -> str:
    page = environment.get_template(template).render(**values)
    return _INVISIBLE.sub(lambda found: printable(found[0]), page)


def _prose(text: str) -> Markup:
    """A description as HTML. `Backticks` are its only markup."""
    parts = _CODE_SPAN.split(text.replace("\r\n", "\n"))
    return Markup().join(
        Markup("<code>{}</code>").format(part) if number % 2 else part for number, part in enumerate(parts)
    )
