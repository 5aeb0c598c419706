"""The `bundle` form: one self-contained schema."""

from returnkit.export.bundle import bundle
from returnkit.export.caveats import bundle_caveats
from returnkit.export.forms.base import Exported, Request
from returnkit.text import as_json


def make(request: Request) -> Exported:
    return Exported(as_json(bundle(request.schema)), warnings=bundle_caveats(request.schema))
