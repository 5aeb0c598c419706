#!/usr/bin/env python3
"""Time returnkit against its peers, as whole processes in one interleaved run, and print the ratios.

Linux only; it needs Node and npm. It first checks that every contender gives the verdicts that the reports
were written to get, and exits 1 if one does not. A missed target is printed, and leaves the exit code alone.

With --growth it times the commands on registries of growing size instead, which needs no peers. With --older and
--suite it also compares them with an older returnkit on a folder of real schemas.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from benchmarking import growth, peers, table, timing
from benchmarking.jobs import JOBS, Bench

FULL = {"rounds": 9, "reports": 10_000, "short_runs": 5}
CHECK = {"rounds": 1, "reports": 200, "short_runs": 1}


def count(text):
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def folder(text):
    path = Path(text).resolve()
    if path.is_relative_to(peers.CHECKOUT):
        raise argparse.ArgumentTypeError("must lie outside the checkout, or its registry would be found")
    return path


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--peers", type=folder, metavar="DIR", help="install the contenders here, or reuse those here")
    add("--keep", type=folder, metavar="DIR", help="write the corpus here, or reuse the one here")
    add("--only", nargs="+", choices=JOBS, default=JOBS, metavar="NAME", help=f"of {', '.join(JOBS)}")
    add("--rounds", type=count, metavar="N", help=f"timed rounds ({FULL['rounds']})")
    add("--reports", type=count, metavar="N", help=f"in a batch ({FULL['reports']}); scale takes ten times N")
    add("--check", action="store_true", help="for CI: a small corpus, the verdicts, and one round")
    add("--growth", nargs="*", choices=list(growth.AXES), metavar="AXIS", help=f"of {', '.join(growth.AXES)}")
    add(
        "--commands",
        nargs="+",
        choices=growth.COMMANDS,
        default=growth.COMMANDS,
        help="for --growth and --older",
    )
    add(
        "--older",
        type=os.path.abspath,
        metavar="PROGRAM",
        help="an older returnkit to compare with on --suite",
    )
    add("--suite", type=Path, metavar="DIR", help="folders with schema.json, or with old.json and new.json")
    add(
        "--cap",
        type=count,
        default=60,
        metavar="SECONDS",
        help="stop such a run after this much CPU time (60)",
    )
    parser.set_defaults(**(CHECK if parser.parse_args().check else FULL))
    options = parser.parse_args()
    if bool(options.older) != bool(options.suite):
        parser.error("--older and --suite go together")
    return options


def progress(message):
    print(message, file=sys.stderr, flush=True)


def benchmark(options, temporary):
    progress("Installing the contenders")
    tools = peers.install(options.peers or temporary / "peers")

    progress("Writing the corpus")
    bench = Bench(tools, options.keep or temporary / "corpus", options.reports)
    rows = [row for name, job in JOBS.items() if name in options.only for row in job(bench)]
    contenders = list(dict.fromkeys(contender for row in rows for contender in row.contenders))

    progress("Checking the verdicts, which is also the warm-up")
    cores = timing.keep_to_two_cores()
    exit_codes = timing.check_verdicts(contenders)

    samples = {contender: [] for contender in contenders}
    for number in range(1, options.rounds + 1):
        progress(f"Round {number} of {options.rounds}")
        for contender in timing.order_of_round(number, contenders, options.short_runs):
            samples[contender].append(timing.timed_run(contender, exit_codes[contender]))

    print(table.render(rows, samples))
    print(f"\nMedians of {options.rounds} round(s) on {table.hardware(cores)}; {tools.versions()}.")


def benchmark_growth(options, temporary):
    program, commands = Path(sys.executable).with_name("returnkit"), options.commands
    if options.growth is not None:
        axes = options.growth or growth.AXES
        growth.print_table(
            growth.growth_rows(program, temporary, axes, commands, options.cap, is_check=options.check)
        )
    if options.older:
        print()
        growth.print_table(
            growth.comparison_rows(program, options.older, options.suite, temporary, commands, options.cap)
        )
    print(f"\nCPU seconds of one run each on {table.hardware(len(os.sched_getaffinity(0)))}.")


def main():
    options = parse_arguments()
    try:
        with tempfile.TemporaryDirectory() as temporary:
            run = benchmark if options.growth is None and not options.older else benchmark_growth
            run(options, Path(temporary))
    except (timing.DisagreementError, growth.CommandError) as error:
        progress(f"FAILED {error}")
        return 1
    except peers.InstallationError as error:
        progress(f"Could not install the contenders: {error}")
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
