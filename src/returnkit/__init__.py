"""Contracts between an AI orchestrator and its subagents. Only the names in `__all__` are public."""

__version__ = "0.1.0"
__all__ = ["Problem", "Registry", "Result", "UnusableError"]

# The command line imports this package on every agent turn, so the names load on first use.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from returnkit.api import Registry
    from returnkit.problems import Problem, Result, UnusableError
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module("returnkit.api" if name == "Registry" else "returnkit.problems"), name)

    def __dir__():
        return [*__all__, "__version__"]
