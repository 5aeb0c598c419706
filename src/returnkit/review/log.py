"""The line that `hook --log` writes for each review. `output/schemas/hook-log.schema.json` describes it."""

import time

from returnkit.output.json_output import problem_objects, record
from returnkit.review.review import Review


def log_line(review: Review, session: str, agent: str | None, attempt: int) -> str:
    result = review.result
    fields = {
        "time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        "session": session,
        "agent": agent,
        "agent-type": review.dispatch.agent_type,
        "description": review.dispatch.description,
        "brief-files": review.brief.files,
        "attempt": attempt,
        "source": review.source,
        "schema": review.schema,
        "digest": result.digest if result is not None else None,
        "outcome": review.outcome,
        "reason": review.skipped.reason if review.skipped else None,
        "problems": problem_objects(result.problems if result is not None else ()),
        "omitted": result.omitted if result is not None else 0,
    }
    return record(review.outcome == "valid", **fields)
