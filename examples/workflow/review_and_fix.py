"""Review and fix each file until it is clean, or until its rounds of fixes run out.

returnkit run examples/workflow/review_and_fix.py --arg paths=a.py --arg paths=b.py --journal fixes.jsonl \
    --claude --claude-command "claude --permission-mode acceptEdits"
"""

from returnkit.workflow import agent, parallel


async def main(paths: list[str], rounds: int = 3) -> dict[str, str]:
    return await parallel({path: settle(path, rounds) for path in paths})


async def settle(path: str, rounds: int) -> str:
    fixes = 0
    while True:
        # The prompt names the file and does not quote it, so a resumed run reuses the reviews from before a fix.
        prompt = f"Review {path} as probe-{fixes + 1}. Change nothing. Give each bug an id that says where and what."
        review = await agent(prompt, "probe", label="review")

        # The built-in schema `probe` requires blocked-reason and finding-ids, each under one status only.
        if review["handover"]["status"] == "clean":
            return f"clean after {fixes} round(s) of fixes"
        if review["handover"]["status"] == "blocked":
            return f"blocked: {review['blocked-reason']}"
        bugs = ", ".join(review["finding-ids"])

        if fixes >= rounds:
            return f"not clean: {bugs}"
        await agent(f"Fix these bugs in {path}: {bugs}\n{review.get('summary', '')}", label="fix")
        fixes += 1
