"""Many machines: a worker, which takes calls from a DBOS queue in Postgres. dbos_driver.py puts them there.

pip install dbos
export DBOS_SYSTEM_DATABASE_URL=postgresql://USER:PASSWORD@HOST/DATABASE
python examples/workflow/dbos_worker.py NAME

Give each worker its own name. If one dies, its unfinished calls wait until a worker starts under that name, on any
machine, and then they are made again. So run workers under something that restarts them, such as systemd.
"""

import argparse
import asyncio
import os
from contextlib import suppress
from dataclasses import asdict

from dbos import DBOS, DBOSPortableJSONSerializer

from returnkit import BackendError, ClaudeCode, Command, ask_async

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("name", metavar="NAME", help="which no other running worker has")
parser.add_argument("--command", metavar="CMD", help="a program that answers in place of Claude Code")
parser.add_argument("--concurrency", type=int, default=2, metavar="N", help="calls at once on each worker")
args = parser.parse_args()
url = os.environ.get("DBOS_SYSTEM_DATABASE_URL") or parser.error("DBOS_SYSTEM_DATABASE_URL is not set")
backend = Command(args.command) if args.command else ClaudeCode()


@DBOS.step()
async def ask_agent(message: str) -> dict:
    turns = []
    try:
        reply = {"text": await ask_async(backend, message, on_turn=turns.append)}
    except BackendError as error:
        reply = {"error": str(error), "transient": error.transient}
    return {**reply, "usage": [asdict(turn.usage) for turn in turns]}


@DBOS.workflow(name="answer")
async def answer(message: str) -> dict:
    return await ask_agent(message)


async def serve() -> None:
    config = {
        "name": "agents",
        "system_database_url": url,
        "executor_id": args.name,
        "application_version": "1",  # by default a hash of the code, and only the same version recovers a call
        "serializer": DBOSPortableJSONSerializer(),  # by default pickle
        "log_level": "WARNING",
    }
    DBOS(config=config)
    DBOS.launch()  # the calls now run in this event loop, so Ctrl-C stops their agents
    await DBOS.register_queue_async("calls", worker_concurrency=args.concurrency, polling_interval_sec=0.2)
    print(f"{args.name} is ready.", flush=True)
    await asyncio.Event().wait()


with suppress(KeyboardInterrupt):
    asyncio.run(serve())
