"""Calls `ask` with a real client, and prints how it went: `ask_and_report.py BACKEND COMMAND KEYWORDS_AS_JSON`."""

import json
import sys
from dataclasses import astuple

import returnkit


def report(backend, arguments):
    turns = []
    try:
        outcome = {"value": returnkit.ask(backend, **arguments, on_turn=turns.append)}
    except returnkit.BackendError as error:
        outcome = {"error": str(error), **vars(error)}
    except returnkit.ShapeError as error:
        outcome = {"error": str(error)}
    codes = [problem.code for turn in turns for problem in turn.problems]
    return {**outcome, "codes": codes, "usage": [astuple(turn.usage) for turn in turns]}


if __name__ == "__main__":
    name, command, keywords = sys.argv[1:]
    print(json.dumps(report(getattr(returnkit, name)(command), json.loads(keywords))))
