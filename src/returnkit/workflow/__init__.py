"""Workflows: async functions whose agent calls share a cap and a budget, and resume from a journal."""

from returnkit.workflow.api import agent, budget, call_id, log, parallel, phase, pipeline, step
from returnkit.workflow.errors import BudgetError, WorkflowError
from returnkit.workflow.runner import RunResult, run, run_async

__all__ = [
    "BudgetError",
    "RunResult",
    "WorkflowError",
    "agent",
    "budget",
    "call_id",
    "log",
    "parallel",
    "phase",
    "pipeline",
    "run",
    "run_async",
    "step",
]
