"""The objects that `--format json` prints. The files in `schemas/` beside this one describe them."""

import json
from collections.abc import Iterable
from typing import Any

from returnkit.problems import Problem, Result

OUTPUT_VERSION = 1


def record(ok: bool, **fields: Any) -> str:
    """A JSON object on one line, in ASCII so that no reader's encoding or terminal can misread it."""
    return json.dumps({"version": OUTPUT_VERSION, "ok": ok, **fields})


def result_record(result: Result) -> str:
    return record(
        result.ok,
        source=result.source,
        **({} if result._line is None else {"line": result._line}),
        schema=result.schema,
        digest=result.digest,
        outcome=result.outcome,
        problems=problem_objects(result.problems),
        omitted=result.omitted,
    )


def problem_objects(problems: Iterable[Problem]) -> list[dict[str, Any]]:
    fields = ("level", "code", "file", "line", "column", "pointer", "message")
    return [{name: getattr(problem, name) for name in fields} for problem in problems]
