"""Compare two schema files, registries or git refs: each change, its bump, and whom it hurts."""

import sys
from argparse import ArgumentParser, Namespace

from returnkit.cli import options
from returnkit.cli.console import renderer_for, summary_stream
from returnkit.cli.progress import Progress
from returnkit.cli.replay import add_replay, replay_from
from returnkit.diff.run import diff_sides
from returnkit.output import changes, replay
from returnkit.output.json_output import problem_objects, record
from returnkit.results import DiffResult
from returnkit.text import count

EXAMPLES = """\
examples:
  returnkit diff main schemas                 the registry at a git ref, against today's
  returnkit diff v1.0.0 HEAD --format markdown
  returnkit diff old.schema.json new.schema.json
  returnkit diff main schemas/probe.schema.json
  returnkit diff main schemas --replay runs/  what the changes do to real returns
"""

_ANSWERS = {True: "yes", False: "no", None: "unproven"}


def configure(parser: ArgumentParser) -> None:
    side = "a schema file, a map or its folder, a git ref, or REF:PATH"
    parser.add_argument("old", metavar="OLD", help=side)
    parser.add_argument("new", metavar="NEW", help=side)
    options.add_registry(parser)
    parser.add_argument(
        "--format", choices=("text", "json", "markdown"), default="text", help="default: text"
    )
    add_replay(parser, "count the real returns that the changes break and fix")


def run(args: Namespace) -> int:
    with Progress(sys.stderr) as progress:
        diff = diff_sides(args.old, args.new, args.registry, replay_from(args, progress))
    if args.format == "json":
        print(_as_json(diff))
    elif args.format == "markdown":
        print(changes.as_markdown(diff))
    elif (diff.changes or diff.replay) and (text := changes.as_text(diff, renderer_for(sys.stdout))):
        print(text)
    stream = summary_stream(args.format)
    if diff.replay:
        print(replay.summary(diff), file=stream)
    print(_summary(diff), file=stream)
    return 0 if diff.ok else 2


def _as_json(diff: DiffResult) -> str:
    answers = {"bump": diff.bump, "narrows": diff.narrows, "widens": diff.widens}
    listed = {"changes": changes.as_objects(diff), **replay.json_fields(diff)}
    return record(diff.ok, problems=problem_objects(diff.problems), **answers, **listed)


def _summary(diff: DiffResult) -> str:
    answers = f"Narrows: {_ANSWERS[diff.narrows]}. Widens: {_ANSWERS[diff.widens]}."
    if not diff.changes:
        return f"No changes. {answers}"
    return f"{count(len(changes.listed(diff)), 'change')}: the bump is {diff.bump}. {answers}"
