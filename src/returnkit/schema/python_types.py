"""Python types as schemas, through pydantic's `TypeAdapter`. pydantic is optional, so it is imported on first use."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from importlib import import_module
from types import FunctionType, ModuleType
from typing import Any

from returnkit.problems import Problem, UnusableError
from returnkit.reading.files import display_name
from returnkit.schema.folder import DATA_SUFFIXES
from returnkit.schema.keywords import METASCHEMAS
from returnkit.text import did_you_mean, printable, quote


class TypeReference(str):
    """`module:Type`, as typed on the command line. Only this class leads to an import, never a plain string."""

    __slots__ = ()

    @property
    def module(self) -> str:
        """The module's dotted name. `app/models.py` stands for `app.models`."""
        module = self.rpartition(":")[0]
        if module.endswith(".py"):
            return module.removesuffix(".py").replace("\\", "/").removeprefix("./").replace("/", ".")
        return module

    @property
    def attribute(self) -> str:
        return self.rpartition(":")[2]

    @property
    def is_well_formed(self) -> bool:
        return all(map(str.isidentifier, f"{self.module}.{self.attribute}".split(".")))


def type_or_text(argument: str) -> str:
    """A `TypeReference` if the argument has that form and is not a path, such as `C:probe.json`; else the text."""
    reference = TypeReference(argument)
    if not reference.is_well_formed or argument.lower().endswith(DATA_SUFFIXES):
        return argument
    # With no folder or extension, an existing file would be taken for a name.
    return os.path.abspath(argument) if os.path.lexists(argument) else reference


def as_json_value(generated: dict[str, Any]) -> dict[str, Any]:
    """A schema from pydantic, with only JSON values in it."""
    # A default of infinity is not valid JSON. It is only an annotation, so it can become a string.
    schema: dict[str, Any] = json.loads(json.dumps(generated), parse_constant=str)
    return schema


def import_schema(reference: TypeReference) -> dict[str, Any]:
    """Import a type from the working folder, and return its JSON Schema. Raises `UnusableError`."""
    try:
        from pydantic import TypeAdapter

        from returnkit.schema.typed_dicts import for_pydantic
    except ImportError:
        message = (
            "a Python type needs pydantic 2\ninstall returnkit in your project's environment, beside pydantic"
        )
        raise _error(reference, message) from None
    with _in_the_working_folder():
        found = _attribute(_import(reference), reference)
        try:
            adapter = found if isinstance(found, TypeAdapter) else TypeAdapter(for_pydantic(found))
            schema = as_json_value(adapter.json_schema())
        except Exception as error:  # noqa: BLE001 - pydantic calls the type's own code, which may raise anything
            raise _error(reference, f"pydantic cannot make a JSON Schema of this: {_cause(error)}") from None
    return {"$schema": METASCHEMAS["2020-12"], **schema}


@contextmanager
def _in_the_working_folder() -> Iterator[None]:
    """Import from the working folder, and keep what the code prints out of the command's own output."""
    folder = os.getcwd()
    sys.path.insert(0, folder)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        if folder in sys.path:
            sys.path.remove(folder)


def _import(reference: TypeReference) -> ModuleType:
    try:
        return import_module(reference.module)
    except (Exception, SystemExit) as error:  # noqa: BLE001 - the module's own code may raise anything
        name = quote(reference.module)
        if isinstance(error, ModuleNotFoundError) and f"{reference.module}.".startswith(f"{error.name}."):
            beside = (os.path.splitext(entry)[0] for entry in os.listdir() if entry.endswith(".py"))
            message = f"there is no module {name} in the working folder or among the installed packages"
            raise _error(reference, message + did_you_mean(reference.module, beside)) from None
        message = f"importing {name} failed: {_cause(error)}"
        if isinstance(error, ModuleNotFoundError):
            message += "\nrun returnkit in the environment that has your project's dependencies"
        file, line = _origin(error)
        raise _error(display_name(file) if file else reference, message, line) from None


def _attribute(module: ModuleType, reference: TypeReference) -> Any:
    found: Any = module
    for name in reference.attribute.split("."):
        if not hasattr(found, name):
            where = display_name(path) if (path := getattr(module, "__file__", None)) else reference.module
            message = f"{quote(where, 300)} has no {quote(reference.attribute)}"
            raise _error(reference, message + did_you_mean(name, dir(found)))
        found = getattr(found, name)
    # pydantic would describe a function's arguments, and take None or a string for a type.
    if found is None or isinstance(found, FunctionType | ModuleType | str | dict | list):
        raise _error(reference, f"this is a {type(found).__name__}, not a type")
    return found


def _origin(error: BaseException) -> tuple[str | None, int | None]:
    """The last file and line of the project's own code that an error passed through."""
    from traceback import extract_tb

    places = [(frame.filename, frame.lineno) for frame in extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno))
    folder = os.path.join(os.getcwd(), "")
    own = [
        (file, line)
        for file, line in places
        if file.startswith(folder) and file != __file__ and "site-packages" not in file
    ]
    return own[-1] if own else (None, None)


def _cause(error: BaseException) -> str:
    text = error.msg if isinstance(error, SyntaxError) else str(error)
    return printable(f"{type(error).__name__}: {text}".partition("\n")[0].removesuffix(": "))


def _error(file: str, message: str, line: int | None = None) -> UnusableError:
    return UnusableError(
        [Problem(code="import", file=str(file), line=line, column=line and 1, message=message)]
    )
