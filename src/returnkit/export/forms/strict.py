"""The strict forms: the schema for a provider's structured output, or for a local engine's grammar."""

from returnkit.export.forms.base import Exported, ExportRequest
from returnkit.export.strict.dialects import DIALECTS
from returnkit.export.strict.form import make_form
from returnkit.text import as_json
from returnkit.validation.contract import Contract


def make(dialect: str, request: ExportRequest) -> Exported:
    form = make_form(Contract(request.schema), DIALECTS[dialect])
    return Exported(as_json(form.schema), lost=form.lost)
