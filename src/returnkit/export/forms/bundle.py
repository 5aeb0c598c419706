"""The `bundle` form: one self-contained schema."""

from returnkit.export.bundle import bundle
from returnkit.export.caveats import bundle_caveats
from returnkit.export.forms.base import Exported, ExportRequest
from returnkit.text import as_json


def make(request: ExportRequest) -> Exported:
    return Exported(as_json(bundle(request.schema)), warnings=bundle_caveats(request.schema))
