"""Show what agents really send: outcomes, common problems and drift, from reports, JSON Lines and hook logs."""

import sys
from argparse import ArgumentParser, Namespace

from returnkit.cli import options
from returnkit.cli.console import print_utf8, renderer_for
from returnkit.cli.progress import Progress
from returnkit.reading.hook_log import InputsWithLogs
from returnkit.registry.catalog import catalog_for
from returnkit.stats.as_json import as_json
from returnkit.stats.as_text import as_text
from returnkit.stats.report import gather
from returnkit.validation.checker import Checker, Options

EXAMPLES = """\
examples:
  returnkit stats reports/
  returnkit stats .claude/returns.jsonl       a hook log
  returnkit stats runs.jsonl --field output --schema probe
  returnkit stats reports/ --format html > stats.html
"""


def configure(parser: ArgumentParser) -> None:
    options.add_reports(parser)
    options.add_json_lines(parser)
    options.add_registry(parser)
    parser.add_argument("--format", choices=("text", "json", "html"), default="text", help="default: text")
    parser.add_argument("--no-formats", action="store_true", help="do not check the format keyword")
    options.add_max_size(parser)
    options.add_jobs(parser)


def run(args: Namespace) -> int:
    settings = Options(formats=not args.no_formats, max_size=args.max_size, digests=False)
    checker = Checker(catalog_for(args.registry, args.schema), settings)
    inputs = InputsWithLogs(args.paths, args.max_size, jsonl=args.jsonl, field=args.field)
    with Progress(sys.stderr) as progress:
        on_progress = progress.show_batch if progress.is_enabled else None
        report = gather(checker, inputs, schema=args.schema, jobs=args.jobs, on_progress=on_progress)
    if args.format == "html":
        from returnkit.stats.as_html import as_html

        print_utf8([as_html(report)])
    else:
        print(as_json(report) if args.format == "json" else as_text(report, renderer_for(sys.stdout)))
    return 0
