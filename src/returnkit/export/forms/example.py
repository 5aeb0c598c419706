"""The `example` form: a valid document."""

from returnkit.export.example import example
from returnkit.export.forms.base import Exported, ExportRequest
from returnkit.text import as_json


def make(request: ExportRequest) -> Exported:
    return Exported(as_json(example(request.catalog, request.schema, request.status)))
