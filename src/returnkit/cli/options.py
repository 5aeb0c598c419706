"""The flags that several commands share."""

import re
from argparse import ArgumentParser, ArgumentTypeError, _ActionsContainer

from returnkit import lazy_re
from returnkit.reading.limits import MAX_SIZE
from returnkit.schema.python_types import type_or_text
from returnkit.text import byte_size, quote

_SIZE = lazy_re.compile(r"([0-9]{1,15}) ?(?:([kmg])i?)?b?", re.IGNORECASE)
_UNITS = {"k": 2**10, "m": 2**20, "g": 2**30}

STRICT_FORMS = ("openai", "anthropic", "gemini", "grammar")
"""The names in `DIALECTS`, which is not imported here because `validate` must start quickly."""


def add_reports(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a file, a folder, or - for standard input")
    add_schema(parser, "--schema", " (default: the one that the report's path or role picks)")


def add_schema(parser: _ActionsContainer, name: str, note: str = "") -> None:
    """A flag or an argument that takes a schema in any of its three forms."""
    text = "a name in the map, a schema file, or a Python type as module:Type"
    parser.add_argument(name, type=type_or_text, metavar="NAME|FILE", help=text + note)


def add_strict_form(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--from",
        dest="form",
        choices=STRICT_FORMS,
        metavar="FORM",
        help=f"with --schema: read answers that were written to that strict form ({', '.join(STRICT_FORMS)})",
    )
    parser.set_defaults(error=parser.error)


def add_json_lines(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--jsonl", action="store_true", help="read JSON Lines on standard input and in folders too"
    )
    parser.add_argument(
        "--field",
        type=_dotted_path,
        default=(),
        metavar="A.B",
        help="in JSON Lines, take the value or the report's text at this path in each record",
    )


def add_registry(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--registry",
        metavar="PATH",
        help="the map or its folder (default: $RETURNKIT_REGISTRY, else the nearest schemas/registry.yaml, "
        "else the built-in registry)",
    )


def add_format(parser: ArgumentParser, *, for_ci: bool = False) -> None:
    choices = ("text", "json", "github", "junit") if for_ci else ("text", "json")
    parser.add_argument("--format", choices=choices, default="text", help="default: text")
    parser.set_defaults(prog=parser.prog)  # names the JUnit suite


def add_check_flags(parser: ArgumentParser) -> None:
    """The flags of a command that ends with `console.report`."""
    add_registry(parser)
    add_format(parser, for_ci=True)
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")


def add_ignore(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--ignore",
        action="extend",
        type=_rule_codes,
        default=[],
        metavar="CODE",
        help="lint rules or warnings to leave out; repeat the flag, or separate them with commas",
    )


def add_max_size(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--max-size",
        type=_size,
        default=MAX_SIZE,
        metavar="SIZE",
        help=f"the largest report to read, in bytes or as 64MiB (default: {byte_size(MAX_SIZE)})",
    )


def add_jobs(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--jobs",
        type=positive_integer,
        metavar="N",
        help="processes to check with (default: one for each core, unless the reports are few)",
    )


def positive_integer(text: str) -> int:
    if not re.fullmatch("[1-9][0-9]{0,14}", text):
        raise ArgumentTypeError(f"{quote(text)} is not a whole number of 1 or more")
    return int(text)


def _dotted_path(text: str) -> tuple[str, ...]:
    if not all(keys := tuple(text.split("."))):
        raise ArgumentTypeError(f"{quote(text)} is not a path such as output or choices.0.message.content")
    return keys


def _rule_codes(text: str) -> list[str]:
    from returnkit.lint.run import rule_codes

    try:
        return rule_codes(code.strip() for code in text.split(","))
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None


def _size(text: str) -> int:
    size = _SIZE.fullmatch(text)
    if size is None or not int(size[1]):
        raise ArgumentTypeError(f"{quote(text)} is not a size such as 500000, 900KiB or 64MiB")
    unit = _UNITS[size[2].lower()] if size[2] else 1
    return int(size[1]) * unit
