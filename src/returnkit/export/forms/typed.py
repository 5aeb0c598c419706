"""The `python` and `typescript` forms: a type for each case of the schema."""

from returnkit.export.forms.base import Exported, ExportRequest
from returnkit.export.typed import python, typescript
from returnkit.export.typed.model import TypeModel


def make_python(request: ExportRequest) -> Exported:
    types = TypeModel(request.schema, python.RESERVED)
    return Exported(python.python_module(types), is_json=False, warnings=types.warnings)


def make_typescript(request: ExportRequest) -> Exported:
    types = TypeModel(request.schema, typescript.RESERVED)
    return Exported(typescript.typescript_module(types), is_json=False, warnings=types.warnings)
