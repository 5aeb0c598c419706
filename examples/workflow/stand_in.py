"""Canned answers to the examples' prompts, to try them without an agent. It is no model, and it changes no file.

returnkit run examples/workflow/map_reduce.py --arg folder=docs --command "python3 examples/workflow/stand_in.py"
"""

import json
import os
import re
import sys


def answer(prompt: str) -> str:
    task, _, rest = prompt.partition("\n")
    match task.split():
        case ["Classify", *_]:
            return "question" if "?" in rest else "bug"
        case ["Find", *_]:
            return json.dumps({"file": "main.py", "explanation": "A canned cause."})
        case ["Review", *_] if found := re.match(r"Review (.+) as (probe-\d+)", task):
            return json.dumps(review(*found.groups()))
        case ["Merge", *_]:
            return f"A canned merge of:\n{rest}"
        case _:
            return f"A canned answer to: {task}"


def review(path: str, role: str) -> dict[str, object]:
    """Find one bug in the first review of a file, and none after that."""
    if not os.path.exists(path):
        status, fields = "blocked", {"blocked-reason": f"{path} does not exist"}
    elif role == "probe-1":
        status, fields = "findings-emitted", {"findings-emitted": 1, "finding-ids": ["canned-bug"]}
    else:
        status, fields = "clean", {}
    return {"handover": {"role": role, "status": status, "next-action": "Go on."}, **fields}


if __name__ == "__main__":
    sys.stdout.buffer.write(answer(sys.stdin.buffer.read().decode()).encode())
