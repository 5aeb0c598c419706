#!/usr/bin/env python3
"""Hold `returnkit diff` to labelled pairs of schemas: no wrong answer, no wrong bump, at most 3% unproven."""

import argparse
import json
import sys
from pathlib import Path

from returnkit.diff.compare import compare
from returnkit.diff.evidence import Version
from returnkit.schema.schema import literal_schema

ROOT = Path(__file__).resolve().parent.parent
MOST_UNPROVEN = 0.03


def version(value):
    return Version(literal_schema("pair", value, "pair.json"))


def told(change):
    return f"{change.bump}: {change.message}{'' if change.is_proven else ' (unproven)'}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=ROOT.parent / "shared", help="holds compat/pairs.json")
    parser.add_argument("--verbose", action="store_true", help="print every change")
    args = parser.parse_args()
    pairs = json.loads((args.shared / "compat/pairs.json").read_text(encoding="utf-8"))
    wrong = unproven = 0
    for pair in pairs:
        diff = compare(version(pair["old"]), version(pair["new"]))
        answers = {"narrows": diff.narrows, "widens": diff.widens, "bump": diff.bump}
        faults = [f"{key} is {answer}" for key, answer in answers.items() if answer != pair[key]]
        unproven += list(answers.values()).count(None)
        wrong += sum(answer is not None and answer != pair[key] for key, answer in answers.items())
        if faults or args.verbose:
            print(pair["name"], *faults, *map(told, diff.changes), sep="\n  ")
    questions = 2 * len(pairs)
    print(f"{len(pairs)} pairs: {wrong} wrong answers or bumps, {unproven} of {questions} questions unproven")
    return bool(wrong or not pairs or unproven > MOST_UNPROVEN * questions)


if __name__ == "__main__":
    sys.exit(main())
