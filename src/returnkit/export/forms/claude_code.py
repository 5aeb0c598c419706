"""The `claude-code` form: the schema that `claude --json-schema` takes."""

from returnkit.export.claude_code import claude_code_form
from returnkit.export.forms.base import Exported, ExportRequest
from returnkit.problems import Problem, UnusableError
from returnkit.text import as_json


def make(request: ExportRequest) -> Exported:
    form, lost = claude_code_form(request.schema)
    if form.get("type") != "object":
        message = (
            "Claude Code takes its answer as an object, and this schema does not ask for one\n"
            'add "type": "object" at the top, or put the value in a field of an object'
        )
        raise UnusableError([Problem(code="export", file=request.schema.root.file.name, message=message)])
    return Exported(as_json(form), lost=lost)
