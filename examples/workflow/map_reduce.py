"""Map and reduce: summarize each file of a folder in parallel, and then merge the summaries.

returnkit run examples/workflow/map_reduce.py --arg folder=docs --claude --journal docs.jsonl

Add or edit a file, and run the command again: only that file's call and the merge are made.
"""

from pathlib import Path

from returnkit.workflow import agent, parallel, phase


async def main(folder: Path, pattern: str = "*.md") -> str:
    # Not in a step, which would give a resumed run the old listing.
    paths = sorted(folder.glob(pattern))
    if not paths:
        raise ValueError(f"nothing in {folder} matches {pattern}")

    phase("map")
    summaries = await parallel({path: summarize(path) for path in paths})

    phase("reduce")
    lines = "\n".join(f"- {path}: {summary.strip()}" for path, summary in summaries.items())
    return await agent(f"Merge these summaries into one paragraph:\n{lines}", label="merge")


async def summarize(path: Path) -> str:
    # The text is in the prompt, so an edit to the file makes this a new call.
    text = path.read_text(encoding="utf-8")
    return await agent(f"Summarize {path} in one sentence:\n{text}", label="summarize")
