"""Describes the Python API of the installed returnkit. Run as a script, it prints the description as JSON."""

import inspect
import json
from pathlib import Path

import returnkit


def signatures():
    """Return the parameters of each exported function and class, and of each public method."""
    found = {}
    for name in returnkit.__all__:
        value = getattr(returnkit, name)
        is_class = inspect.isclass(value)
        # A Registry is opened by `load` or `builtin`; the others here have no constructor of their own.
        if name not in ("Registry", "Backend", "BackendError"):
            found[name] = _parameters(value)
        for method, function in inspect.getmembers(value, inspect.isroutine) if is_class else ():
            if not method.startswith("_") and not hasattr(Exception, method):
                found[f"{name}.{method}"] = _parameters(function)
    return found


def _parameters(function):
    return [
        {"name": p.name, "kind": p.kind.name, "default": None if p.default is p.empty else repr(p.default)}
        for p in inspect.signature(function).parameters.values()
        if not p.name.startswith("_")
    ]


def values():
    """Return the public attributes of results and errors. The working folder must be a recorded project."""
    registry = returnkit.Registry.load("schemas")
    valid, invalid = (registry.validate_file(f"reports/{name}.md") for name in ("valid", "invalid"))
    return {
        "valid": _attributes(valid),
        "invalid": _attributes(invalid),
        "missing": _attributes(registry.validate_file("absent.md", "triage")),
        "unreadable": _attributes(registry.validate(b"No time left.", "triage", source="late.md")),
        "truth": [bool(valid), bool(invalid)],
        "UnusableError": _raised(returnkit.Registry.load, "broken/unparsable.yaml"),
        "ShapeError": _raised(returnkit.ask, lambda prompt: "maybe", "Ready?", ["merge", "revise"]),
        "BackendError": _raised(returnkit.ask, returnkit.Command("false"), "Ready?"),
        "ask": returnkit.ask(lambda prompt: json.dumps(valid.document), "Go.", "triage", registry=registry),
        "tool_result": returnkit.tool_result({"hits": [7]}, {"type": "object"}, max_bytes=20),
        "tool_result is an error": returnkit.tool_result({}, {"required": ["hits"]})["isError"],
    }


def _raised(function, *arguments):
    try:
        function(*arguments)
    except (returnkit.UnusableError, returnkit.ShapeError, returnkit.BackendError) as error:
        return {"type": type(error).__name__, **_attributes(error)}
    return None


def _attributes(value):
    if isinstance(value, tuple | list):
        return [_attributes(item) for item in value]
    if value is None or isinstance(value, str | int | float | dict):
        return value
    names = [name for name in dir(value) if not name.startswith("_") and not hasattr(Exception, name)]
    return {name: _attributes(getattr(value, name)) for name in names if not callable(getattr(value, name))}


def output_schemas():
    """Return each shipped output schema by its path in the package."""
    package = Path(returnkit.__file__).parent
    paths = sorted(package.glob("output/schemas/*.schema.json"))
    return {path.relative_to(package).as_posix(): json.loads(path.read_bytes()) for path in paths}


def vocabulary(schema):
    """Return the required fields of an output schema, and all field names and enum values at any depth."""
    fields, values = set(), set()

    def collect(mapping):
        fields.update(mapping.get("properties", ()))
        values.update(map(json.dumps, mapping.get("enum", ())))
        return mapping

    json.loads(json.dumps(schema), object_hook=collect)
    return {"required": schema["required"], "fields": sorted(fields), "values": sorted(values)}


if __name__ == "__main__":
    description = {
        "names": returnkit.__all__,
        "signatures": signatures(),
        "values": values(),
        "output-schemas": {path: vocabulary(schema) for path, schema in output_schemas().items()},
    }
    print(json.dumps(description))  # noqa: T201
