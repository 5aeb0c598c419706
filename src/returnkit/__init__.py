"""Contracts between an AI orchestrator and its subagents. Only the names in `__all__` are public."""

__version__ = "0.2.0"
__all__ = [
    "AnthropicMessages",
    "Backend",
    "BackendError",
    "ClaudeCode",
    "Codex",
    "Command",
    "CoverageResult",
    "DiffResult",
    "ExtractResult",
    "GateResult",
    "GeminiCLI",
    "LintResult",
    "OpenAIChat",
    "Person",
    "Pi",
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
    from returnkit.asking.backends.anthropic_messages import AnthropicMessages
    from returnkit.asking.backends.base import Backend
    from returnkit.asking.backends.claude_code import ClaudeCode
    from returnkit.asking.backends.codex import Codex
    from returnkit.asking.backends.command import Command
    from returnkit.asking.backends.gemini import GeminiCLI
    from returnkit.asking.backends.openai_chat import OpenAIChat
    from returnkit.asking.backends.person import Person
    from returnkit.asking.backends.pi import Pi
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
        "asking.backends.anthropic_messages": ["AnthropicMessages"],
        "asking.backends.base": ["Backend"],
        "asking.backends.claude_code": ["ClaudeCode"],
        "asking.backends.codex": ["Codex"],
        "asking.backends.command": ["Command"],
        "asking.backends.gemini": ["GeminiCLI"],
        "asking.backends.openai_chat": ["OpenAIChat"],
        "asking.backends.person": ["Person"],
        "asking.backends.pi": ["Pi"],
        "asking.errors": ["BackendError", "ShapeError"],
        "asking.tool_results": ["tool_result"],
        "asking.turns": ["Turn", "Usage", "report_usage"],
        "export.strict.form": ["StrictForm"],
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
