"""What a form is given, and what it returns."""

from collections.abc import Sequence
from typing import NamedTuple

from returnkit.problems import Problem
from returnkit.registry.catalog import Catalog
from returnkit.schema.schema import Schema


class ExportRequest(NamedTuple):
    catalog: Catalog
    schema: Schema
    status: str | None
    """The status that an example must have."""


class Exported(NamedTuple):
    text: str
    is_json: bool = True
    """Whether `Registry.export` returns the text parsed."""
    warnings: Sequence[Problem] = ()
    lost: Sequence[Problem] = ()
    """A warning for each rule that the form cannot express. With `exact`, these are errors."""
