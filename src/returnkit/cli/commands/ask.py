"""Ask an agent or a person, and print the answer once it has the shape. A bad answer gets one correction."""

import asyncio
import math
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress
from io import StringIO, TextIOWrapper
from typing import Any

from returnkit.asking import shapes
from returnkit.asking.backends.base import Backend
from returnkit.asking.backends.claude_code import ClaudeCode
from returnkit.asking.backends.command import Command
from returnkit.asking.backends.person import Person
from returnkit.asking.errors import BackendError, ShapeError
from returnkit.asking.exchange import exchange
from returnkit.asking.shapes import Choice, JsonValue, Shape, WholeText
from returnkit.cli import options
from returnkit.cli.console import print_errors, print_utf8
from returnkit.cli.inputs import STDIN, read_stdin
from returnkit.cli.signals import exit_on_signals
from returnkit.problems import Problem, UnreadableError, UnusableError
from returnkit.reading.limits import MAX_SIZE
from returnkit.reading.source import decode
from returnkit.registry.catalog import catalog_for
from returnkit.text import as_json, printable, quote
from returnkit.validation.checker import Checker, Options

EXAMPLES = """\
examples:
  returnkit ask "Probe the cart." --schema probe --claude
  returnkit ask "Is this diff ready?" --choice merge,revise --command "llm -m mistral"
  returnkit ask "How did the probe go?" --schema probe --person > return.json

exit codes:
  0  the answer was printed
  1  no answer had the shape
  2  the call or the schema is unusable, the backend failed, or the time ran out
"""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("prompt", metavar="PROMPT", help="the question, or - to read it from standard input")
    shape = parser.add_argument_group("shape (default: the whole text)").add_mutually_exclusive_group()
    shape.add_argument("--schema", metavar="NAME|FILE", help="a document, printed as JSON")
    shape.add_argument("--choice", metavar="A,B", help="exactly one of these")
    backend = parser.add_argument_group("who answers").add_mutually_exclusive_group(required=True)
    backend.add_argument("--claude", action="store_true", help="Claude Code")
    backend.add_argument("--command", metavar="CMD", help="a program that reads the prompt; no shell runs")
    backend.add_argument("--person", action="store_true", help="you, one question at a time")
    parser.add_argument(
        "--claude-command",
        metavar="CMD",
        help="how --claude starts the client, with any flags (default: claude)",
    )
    parser.add_argument("--timeout", type=_seconds, metavar="SECONDS", help="for both tries (default: none)")
    options.add_registry(parser)
    parser.set_defaults(error=parser.error, prog=parser.prog)


def run(args: Namespace) -> int:
    if args.claude_command is not None and not args.claude:
        args.error("--claude-command goes with --claude")
    if args.prompt == STDIN and args.person:
        args.error("--person answers on standard input, so the prompt cannot come from there")
    try:
        shape, backend = _shape(args), _backend(args)
    except ValueError as error:
        args.error(str(error))
    prompt = _prompt(args)
    if not prompt.strip():
        args.error("the prompt is empty")
    try:
        with exit_on_signals():  # the backend runs in a session of its own, which they would not reach
            answer = asyncio.run(exchange(backend, prompt, shape, args.timeout))
    except ShapeError as error:
        print_errors(problem for attempt in error.attempts for problem in attempt.problems)
        print("No answer had the shape that was asked for.", file=sys.stderr)
        return 1
    except (BackendError, TimeoutError) as error:
        print_errors([Problem(code="backend", file=args.prog, message=str(error))])
        return 2
    _print_answer(answer, shape)
    return 0


def _shape(args: Namespace) -> Shape:
    if args.schema is not None:
        checker = Checker(catalog_for(args.registry, args.schema), Options())
        return JsonValue(checker, checker.contract(args.schema))
    if args.choice is None:
        return WholeText()
    members = [member.strip() for member in args.choice.split(",")]
    shape = Choice(members)
    if doubt := shapes.doubt_about(members):
        print_errors([Problem(level="warning", code="choice", file=args.prog, message=doubt)])
    return shape


def _backend(args: Namespace) -> Backend:
    if args.claude:
        return ClaudeCode() if args.claude_command is None else ClaudeCode(args.claude_command)
    if args.command is not None:
        return Command(args.command)
    if isinstance(sys.stdin, TextIOWrapper):
        sys.stdin.reconfigure(errors="surrogateescape")  # so that a stray byte is one bad entry
    return Person(sys.stdin or StringIO(), sys.stderr)


def _prompt(args: Namespace) -> str:
    if args.prompt != STDIN:
        return str(args.prompt)
    try:
        return decode(read_stdin(MAX_SIZE), STDIN).text
    except UnreadableError as error:
        raise UnusableError([error.problem]) from None


def _print_answer(answer: Any, shape: Shape) -> None:
    if isinstance(shape, JsonValue):
        print_utf8([as_json(answer)])
    elif sys.stdout.isatty():
        print_utf8(printable(line.expandtabs()) for line in answer.splitlines())
    elif isinstance(shape, Choice):
        print_utf8([answer])
    else:
        sys.stdout.buffer.write(answer.encode(errors="surrogateescape"))


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 < (seconds := float(text)) < math.inf:
            return seconds
    raise ArgumentTypeError(f"{quote(text)} is not a number of seconds above 0")
