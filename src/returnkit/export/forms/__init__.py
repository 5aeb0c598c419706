"""The table of export forms. `--as`, its help and `Registry.export` all read it.

To add a form, write a module here with a `make` function, and give it a row in `FORMS`.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from returnkit.export.forms import bundle, claude_code, example, prompt, strict, typed
from returnkit.export.forms.base import Exported, ExportRequest
from returnkit.problems import Problem, UnusableError
from returnkit.text import quote, series
from returnkit.validation.checker import Checker


class ExportForm(NamedTuple):
    make: Callable[[ExportRequest], Exported]
    summary: str
    options: tuple[str, ...] = ()
    """Which of `status` and `exact` it takes."""


FORMS = {
    "bundle": ExportForm(bundle.make, "one self-contained schema with the same verdicts"),
    "prompt": ExportForm(prompt.make, "a brief for a model: fields, rules and an example", ("status",)),
    "example": ExportForm(example.make, "a valid document", ("status",)),
    "claude-code": ExportForm(
        claude_code.make, "the draft-07 schema that claude --json-schema takes", ("exact",)
    ),
    "openai": ExportForm(partial(strict.make, "openai"), "the schema for OpenAI's strict mode", ("exact",)),
    "anthropic": ExportForm(
        partial(strict.make, "anthropic"), "the schema for Anthropic's structured output", ("exact",)
    ),
    "gemini": ExportForm(
        partial(strict.make, "gemini"), "the schema for Gemini's responseJsonSchema", ("exact",)
    ),
    "grammar": ExportForm(
        partial(strict.make, "grammar"), "the schema for llama.cpp, vLLM and other engines", ("exact",)
    ),
    "python": ExportForm(typed.make_python, "a module with a frozen class for each case, and parse"),
    "typescript": ExportForm(typed.make_typescript, "a module with a discriminated union of the cases"),
}


class LostRulesError(UnusableError):
    """An exact export was asked for, but the form would lose rules. There is a problem for each."""


def export_schema(
    checker: Checker, name: str, form: str, *, status: str | None = None, exact: bool = False
) -> Exported:
    """Export a schema, given by its name in the map or by its file. Raises `UnusableError`."""
    if not isinstance(form, str) or not isinstance(status, str | None):
        raise TypeError("form and status must be strings")
    if form not in FORMS:
        raise ValueError(f"there is no form named {quote(form)}; the forms are {series(FORMS)}")
    if option := unsupported_option(form, status=status, exact=exact):
        raise ValueError(f"{option} goes with the form {series(forms_with(option), 'or')}, not {form}")
    schema = checker.contract(name).schema
    try:
        exported = FORMS[form].make(ExportRequest(checker.catalog, schema, status))
    except RecursionError:
        message = "this schema cannot be exported: its subschemas and references are nested too deeply"
        raise UnusableError([Problem(code="export", file=schema.root.file.name, message=message)]) from None
    if exact and exported.lost:
        raise LostRulesError(problem._replace(level="error") for problem in exported.lost)
    return exported


def unsupported_option(form: str, *, status: str | None, exact: bool) -> str | None:
    """The first option that is given although the form does not take it."""
    given = {"status": status is not None, "exact": exact}
    return next((name for name in given if given[name] and name not in FORMS[form].options), None)


def forms_with(option: str) -> list[str]:
    """The names of the forms that take an option, in alphabetical order."""
    return sorted(name for name, form in FORMS.items() if option in form.options)
