"""Plays `claude -p` for a DBOS worker: it notes each call, can be held in the middle of one, and reports usage.

Call N of the worker $WORKER is noted in calls/$WORKER-N. If the file hold-$WORKER exists, calls after the second wait
until it is gone. If the file `fail` exists, one call removes it and reports a rate limit.
"""

import itertools
import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

worker, parent, prompt = os.environ["WORKER"], os.getppid(), sys.stdin.read()

draft = Path(f"prompt-{os.getpid()}")
draft.write_text(prompt, encoding="utf-8")
for number in itertools.count(1):
    with suppress(FileExistsError):
        os.link(draft, f"calls/{worker}-{number}")
        break
draft.unlink()

while number > 2 and Path(f"hold-{worker}").exists():
    if os.getppid() != parent:
        sys.exit("the worker was killed")
    time.sleep(0.05)

result = {"type": "result", "subtype": "success", "session_id": "1", "result": f"<{prompt}>"}
result |= {"usage": {"input_tokens": 7, "output_tokens": 3}, "total_cost_usd": 1}
with suppress(FileNotFoundError):
    os.remove("fail")
    result |= {"is_error": True, "api_error_status": 429, "result": "Too many requests."}
print(json.dumps(result))
