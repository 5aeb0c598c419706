"""Ask an agent or a person, and print the answer once it has the shape. A bad answer is sent back with its errors."""

import asyncio
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from typing import Any

from returnkit.asking.answer_file import AnswerFile
from returnkit.asking.choices import Choice
from returnkit.asking.errors import BackendError, ShapeError
from returnkit.asking.exchange import check_backend, exchange
from returnkit.asking.request import Request
from returnkit.asking.shapes import JsonValue, Shape, WholeText
from returnkit.cli import backend_flags, options
from returnkit.cli.console import print_errors, print_utf8
from returnkit.cli.signals import exit_on_signals
from returnkit.problems import Problem, UnreadableError, UnusableError
from returnkit.reading.inputs import STDIN, read_stdin
from returnkit.reading.limits import MAX_SIZE
from returnkit.reading.source import decode
from returnkit.registry.catalog import catalog_for
from returnkit.text import as_json, printable
from returnkit.validation.checker import Checker, Options

EXAMPLES = """\
examples:
  returnkit ask "Probe the cart." --schema probe --claude
  returnkit ask "Is this diff ready?" --choice merge,revise --command "llm -m mistral"
  returnkit ask "Probe the cart." --schema probe --file out/probe.md --pi
  returnkit ask "How did the probe go?" --schema probe --person > return.json

exit codes:
  0  the answer was printed
  1  no answer had the shape
  2  the call or the schema is unusable, the backend failed, or the time ran out
"""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("prompt", metavar="PROMPT", help="the question, or - to read it from standard input")
    shape = parser.add_argument_group("shape (default: the whole text)").add_mutually_exclusive_group()
    options.add_schema(shape, "--schema", "; the answer is printed as JSON")
    shape.add_argument("--choice", metavar="A,B", help="exactly one of these")
    backend_flags.add(parser, "who answers", is_required=True)
    parser.add_argument(
        "--timeout", type=backend_flags.seconds, metavar="SECONDS", help="for all tries (default: none)"
    )
    parser.add_argument(
        "--corrections",
        type=int,
        default=1,
        metavar="N",
        help="how often a bad answer is sent back (default: 1)",
    )
    parser.add_argument(
        "--file", metavar="PATH", help="the agent must write its answer here; its reply is not read"
    )
    options.add_registry(parser)
    parser.set_defaults(error=parser.error, prog=parser.prog)


def run(args: Namespace) -> int:
    option = backend_flags.chosen(args)
    assert option is not None
    if args.prompt == STDIN and option.reads_stdin:
        args.error(f"--{option.name} answers on standard input, so the prompt cannot come from there")
    try:
        shape, backend = _shape(args), backend_flags.create(option, args)
        file = None if args.file is None else AnswerFile(args.file)
        request = Request("", shape, args.corrections, file=file)
        check_backend(backend, request)
    except ValueError as error:
        args.error(str(error))
    prompt = _prompt(args)
    if not prompt.strip():
        args.error("the prompt is empty")
    try:
        with exit_on_signals():  # the backend runs in a session of its own, which signals would not reach
            answer = asyncio.run(exchange(backend, replace(request, prompt=prompt), args.timeout))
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
    if warning := shape.warning:
        print_errors([Problem(level="warning", code="choice", file=args.prog, message=warning)])
    return shape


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
