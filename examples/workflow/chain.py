"""A chain: triage one report, where each answer decides or feeds the next call.

returnkit run examples/workflow/chain.py --arg report="It crashes on an empty file." --claude
"""

from returnkit.workflow import agent

CAUSE = {
    "type": "object",
    "required": ["file", "explanation"],
    "properties": {"file": {"type": "string"}, "explanation": {"type": "string"}},
}


async def main(report: str) -> dict[str, str]:
    kind = await agent(f"Classify this report:\n{report}", ["bug", "feature", "question"], label="classify")
    if kind != "bug":
        return {"kind": kind}
    cause = await agent(f"Find the cause of this bug:\n{report}", CAUSE, label="locate")
    plan = await agent(f"Plan a fix in {cause['file']}. The cause:\n{cause['explanation']}", label="plan")
    return {"kind": kind, "file": cause["file"], "plan": plan.strip()}
