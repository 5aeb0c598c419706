"""Run the async function main in a workflow script, and print what it returns as JSON."""

import asyncio
import math
import os
import re
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from functools import partial
from typing import Any

import psutil

from returnkit.api import Registry
from returnkit.asking import threads
from returnkit.cli import backend_flags, options
from returnkit.cli.console import error_stream, print_errors, print_utf8, renderer_for
from returnkit.problems import Problem, UnusableError
from returnkit.text import as_json, printable, quote
from returnkit.workflow.arguments import bind
from returnkit.workflow.check import check_scripts
from returnkit.workflow.errors import BudgetError, JournalError
from returnkit.workflow.runner import DEFAULT_CONCURRENCY, Run
from returnkit.workflow.script import load_main, problems_of
from returnkit.workflow.signals import orderly_signals
from returnkit.workflow.stored_values import as_plain

EXAMPLES = """\
examples:
  returnkit run review.py --arg folder=src --claude --journal review.jsonl
  returnkit run review.py --arg folder=src --claude --journal review.jsonl --max-cost 5
  returnkit run triage.py --arg paths=a.py --arg paths=b.py --command "llm -m mistral"

exit codes:
  0  the result was printed
  1  the script's check or its run failed, or a budget was spent
  2  the call, the script or the journal is unusable, so nothing ran
"""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the workflow script")
    parser.add_argument(
        "--arg",
        action="append",
        type=_pair,
        default=[],
        metavar="K=V",
        help="an argument of main, converted by its annotation; repeat it for a list",
    )
    parser.add_argument(
        "--journal", metavar="FILE", help="record the answers here, and reuse those that it has"
    )
    backend_flags.add(parser, "who answers the calls that name no backend", is_required=False)
    limits = parser.add_argument_group("limits")
    limits.add_argument(
        "--concurrency",
        type=options.positive_integer,
        default=DEFAULT_CONCURRENCY,
        metavar="N",
        help=f"how many calls run at once (default: {DEFAULT_CONCURRENCY})",
    )
    limits.add_argument("--max-calls", type=_count, metavar="N", help="start no more calls than this")
    limits.add_argument(
        "--max-tokens", type=_count, metavar="N", help="start no call once this many are used"
    )
    limits.add_argument(
        "--max-cost", type=_cost, metavar="X", help="start no call once this many US dollars are spent"
    )
    limits.add_argument(
        "--retries",
        type=_count,
        default=0,
        metavar="N",
        help="how often a transient fault, such as a rate limit, is retried (default: 0)",
    )
    limits.add_argument(
        "--timeout", type=backend_flags.seconds, metavar="SECONDS", help="for each call (default: none)"
    )
    parser.add_argument("--no-check", action="store_true", help="do not check the script first")
    options.add_registry(parser)
    parser.set_defaults(error=parser.error, prog=parser.prog)


def run(args: Namespace) -> int:
    state = _new_run(args)
    if not args.no_check and not _passes_check(args):
        return 1
    with _stdout_on_stderr():
        main = load_main(args.file)
        try:
            arguments = bind(main, args.arg)
        except ValueError as error:
            raise UnusableError([Problem(code="argument", file=args.file, message=str(error))]) from None
        status, text = _execute(state, partial(main, *arguments.args, **arguments.kwargs), args)
    if text is not None:
        print_utf8([text])
    return status


def _new_run(args: Namespace) -> Run:
    option = backend_flags.chosen(args)
    try:
        return Run(
            backend=option and backend_flags.create(option, args),
            registry=None if args.registry is None else Registry.load(args.registry),
            journal=args.journal,
            concurrency=args.concurrency,
            max_calls=args.max_calls,
            max_tokens=args.max_tokens,
            max_cost=args.max_cost,
            retries=args.retries,
            timeout=args.timeout,
            progress=error_stream(),
        )
    except (ValueError, BudgetError) as error:
        raise UnusableError([Problem(code="usage", file=args.prog, message=str(error))]) from None


def _passes_check(args: Namespace) -> bool:
    if not os.path.isfile(args.file):
        return True  # loading it says what is wrong
    result = check_scripts([args.file], args.registry, follow_imports=True)
    if args.file not in result.files:  # it cannot be read
        raise UnusableError(result.problems)
    stream = error_stream()
    for problem in result.problems:
        print(renderer_for(stream).problem(problem, with_code=True), file=stream)
    if not result.ok:
        print(
            "Nothing was run, because the script has errors. To run it anyway, add --no-check.", file=stream
        )
    return result.ok


def _execute(state: Run, main: Callable[[], Any], args: Namespace) -> tuple[int, str | None]:
    """Return the exit code, and the result as JSON if there is one. The summary is printed however it ends."""
    verdict, text, problems = "Stopped", None, []
    try:
        with orderly_signals():
            result = threads.run(state.execute(main))
        try:
            text = as_json(as_plain(result.value))
        except (TypeError, ValueError, RecursionError) as error:
            raise TypeError(f"what main returned cannot be printed as JSON: {error}") from None
        if not result.ok:
            problems = [Problem(code="budget", file=args.file, message=str(state.limits.refusal))]
        verdict = "Finished" if result.ok else "Stopped"
    except (Exception, asyncio.CancelledError) as error:  # noqa: BLE001 - the script may raise anything
        if isinstance(error, JournalError) and not state.has_started:
            raise UnusableError([error.problem]) from None
        problems = problems_of(error, args.file)
        verdict = "Stopped" if isinstance(error, BudgetError) else "Failed"
    finally:
        if verdict != "Finished":
            _kill_children()
        if state.has_started:
            print_errors(problems)
            print(f"{verdict}: {state.display.summary()}.", file=error_stream())
            if verdict != "Finished" and args.journal and state.limits.calls:
                print(
                    f"To go on from {printable(args.journal)}, run the same command again.",
                    file=error_stream(),
                )
    return int(verdict != "Finished"), text


def _kill_children() -> None:
    """Stop the programs that steps have started. Those of agents have ended with their calls."""
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            child.kill()


@contextmanager
def _stdout_on_stderr() -> Iterator[None]:
    """Keep what the script and its programs print out of the result."""
    sys.stdout.flush()
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(kept, 1)
        os.close(kept)


def _pair(text: str) -> tuple[str, str]:
    name, sign, value = text.partition("=")
    if not (name and sign):
        raise ArgumentTypeError(f"{quote(text)} is not of the form NAME=VALUE")
    return name, value


def _count(text: str) -> int:
    if not re.fullmatch("[0-9]{1,15}", text):
        raise ArgumentTypeError(f"{quote(text)} is not a whole number of 0 or more")
    return int(text)


def _cost(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (cost := float(text)) < math.inf:
            return cost
    raise ArgumentTypeError(f"{quote(text)} is not an amount such as 2.50")
