"""The exceptions that stop a run."""

from returnkit.problems import Problem


class WorkflowError(Exception):
    """The run cannot go on, as when its calls form a cycle. `return_exceptions` never collects this."""


class BudgetError(WorkflowError):
    """A call was not started, because a budget is spent or cannot be measured."""


class JournalError(WorkflowError):
    """The journal cannot be opened, read or written."""

    def __init__(self, file: str, message: str, line: int | None = None) -> None:
        super().__init__(file, message, line)
        self.problem = Problem(code="journal", file=file, line=line, message=message)

    def __str__(self) -> str:
        return str(self.problem)
