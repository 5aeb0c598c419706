"""Contracts between an AI orchestrator and its subagents. Only the names in `__all__` are public."""

__version__ = "0.1.0"
__all__ = [
    "Backend",
    "BackendError",
    "ClaudeCode",
    "Command",
    "CoverageResult",
    "DiffResult",
    "ExtractResult",
    "GateResult",
    "LintResult",
    "Person",
    "Problem",
    "Registry",
    "Result",
    "ShapeError",
    "StrictForm",
    "Turn",
    "UnusableError",
    "Usage",
    "ask",
    "ask_async",
    "report_usage",
    "tool_result",
]

# The command line imports this package on every agent turn, so the names load on first use.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from returnkit.api import Registry
    from returnkit.asking.api import ask, ask_async
    from returnkit.asking.backends.base import Backend
    from returnkit.asking.backends.claude_code import ClaudeCode
    from returnkit.asking.backends.command import Command
    from returnkit.asking.backends.person import Person
    from returnkit.asking.errors import BackendError, ShapeError
    from returnkit.asking.tool_results import tool_result
    from returnkit.asking.turns import Turn, Usage, report_usage
    from returnkit.export.strict.form import StrictForm
    from returnkit.problems import Problem, Result, UnusableError
    from returnkit.results import CoverageResult, DiffResult, ExtractResult, GateResult, LintResult
else:
    _NAMES_BY_MODULE = {
        "api": ["Registry"],
        "asking.api": ["ask", "ask_async"],
        "asking.backends.base": ["Backend"],
        "asking.backends.claude_code": ["ClaudeCode"],
        "asking.backends.command": ["Command"],
        "asking.errors": ["BackendError", "ShapeError"],
        "asking.backends.person": ["Person"],
        "asking.tool_results": ["tool_result"],
        "export.strict.form": ["StrictForm"],
        "asking.turns": ["Turn", "Usage", "report_usage"],
        "problems": ["Problem", "Result", "UnusableError"],
        "results": ["CoverageResult", "DiffResult", "ExtractResult", "GateResult", "LintResult"],
    }

    def __getattr__(name):
        from importlib import import_module

        for module, names in _NAMES_BY_MODULE.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return [*__all__, "__version__"]
