"""Review files in parallel, have a second agent verify each review, and fix each file until it is clean.

python review.py FILE...
"""

import asyncio
import sys

from returnkit import ClaudeCode, ask_async

REVIEW = {
    "type": "object",
    "required": ["findings"],
    "properties": {
        "findings": {"description": "Each bug, in a sentence.", "type": "array", "items": {"type": "string"}}
    },
}


async def settle(path, reviewer, verifier, fixer, rounds=3):
    """Return what was fixed in one file, or raise if it is not clean after `rounds` of fixes."""
    fixed = []
    for rounds_left in range(rounds, -1, -1):
        review = await ask_async(reviewer, f"Review {path} for bugs.", REVIEW, timeout=600)
        findings = "\n".join(review["findings"]) or "Nothing."
        question = f"Check this review against {path}. Does the file need a fix?\n\nIt found:\n{findings}"
        if await ask_async(verifier, question, ["clean", "needs-fix"], timeout=600) == "clean":
            return fixed
        if rounds_left:
            await ask_async(fixer, f"Fix the bugs in {path}. A review found:\n{findings}", timeout=600)
            fixed += review["findings"]
    raise RuntimeError(f"it is not clean after {rounds} rounds of fixes")


async def settle_all(paths, *agents, at_once=3):
    """Return each file's fixes, or the error that stopped it, in the order of `paths`."""
    cap = asyncio.Semaphore(at_once)

    async def under_the_cap(path):
        async with cap:
            return await settle(path, *agents)

    return await asyncio.gather(*map(under_the_cap, paths), return_exceptions=True)


if __name__ == "__main__":
    reader, writer = ClaudeCode(), ClaudeCode("claude --permission-mode acceptEdits")
    outcomes = asyncio.run(settle_all(sys.argv[1:], reader, reader, writer))
    for path, outcome in zip(sys.argv[1:], outcomes, strict=True):
        print(f"{path}: {outcome if isinstance(outcome, Exception) else f'clean, with {len(outcome)} fixed'}")
    sys.exit(any(isinstance(outcome, Exception) for outcome in outcomes))
