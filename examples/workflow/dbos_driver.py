"""Many machines: a workflow whose calls go onto a DBOS queue. Start dbos_worker.py first, on each machine.

export DBOS_SYSTEM_DATABASE_URL=postgresql://USER:PASSWORD@HOST/DATABASE
returnkit run examples/workflow/dbos_driver.py --arg job=docs-1 --arg folder=docs --journal docs-1.jsonl

The same command resumes the job, and collects the answers that came meanwhile. Postgres keeps each answer under the
job's name, so a fresh run needs a new name as well as a new journal.
"""

import os
from pathlib import Path

from dbos import DBOSClient, DBOSPortableJSONSerializer

from returnkit import BackendError, report_usage
from returnkit.workflow import agent, call_id, pipeline


class OnQueue:
    """A backend that has a worker answer each turn."""

    meters = ("tokens", "cost")

    def __init__(self, job: str) -> None:
        self.job = job
        url = os.environ["DBOS_SYSTEM_DATABASE_URL"]
        self.client = DBOSClient(system_database_url=url, serializer=DBOSPortableJSONSerializer())

    async def __call__(self, message: str) -> str:
        # DBOS runs an id once. A restarted driver gives a turn the same id, and so waits for the same answer.
        options = {"queue_name": "calls", "workflow_name": "answer", "workflow_id": f"{self.job}-{call_id()}"}
        handle = await self.client.enqueue_async(options, message)
        reply = await handle.get_result(polling_interval_sec=0.2)
        for usage in reply["usage"]:
            report_usage(**usage)
        if "error" in reply:
            raise BackendError(reply["error"], transient=reply["transient"])
        return reply["text"]


async def main(job: str, folder: Path, pattern: str = "*.md") -> dict[str, str]:
    backend = OnQueue(job)

    async def summarize(path: Path) -> str:
        text = path.read_text(encoding="utf-8")  # the workers need not have the file
        return await agent(f"Summarize {path} in one sentence:\n{text}", label="summarize", backend=backend)

    async def translate(summary: str) -> str:
        return await agent(f"Translate into French: {summary}", label="translate", backend=backend)

    paths = sorted(folder.glob(pattern))
    return dict(zip(map(str, paths), await pipeline(paths, summarize, translate), strict=True))
