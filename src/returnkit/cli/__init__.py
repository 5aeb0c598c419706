"""The `returnkit` command. Each subcommand is a module with `configure` and `run`, imported when it runs."""

import gc
import os
import sys
from importlib import import_module
from types import ModuleType

_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_EMAIL_UTILS = "email.utils"


def run_as_process() -> int:
    """Run `main` in a process that ends with it. The start-up tricks live here, so no host program meets them."""
    from returnkit.cli.hook_event import is_event

    # Collecting garbage while the process starts and ends would only cost time.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    if sys.argv[1:2] == ["validate"] or is_event(sys.argv[1:]):
        _skip_email_import()
    try:
        return main()
    finally:
        gc.freeze()


def main(argv: list[str] | None = None) -> int:
    """Run a command line, and return its exit code."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    _prepare_streams()
    try:
        status = _run(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        _discard(sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return 141
        try:
            print(f"returnkit: error: {error.strerror or error}", file=sys.stderr, flush=True)
        except OSError:
            _discard(sys.stderr.fileno())
        return 2
    return status


def _skip_email_import() -> None:
    """Keep jsonschema-rs from importing `email.utils`, which would add a sixth to a cold validation.

    It wants one function from there, once, to parse its own build date. The stand-in removes itself on
    first use, and passes any other request on to the real module.
    """

    def first_use(name: str) -> object:
        if name.startswith("__"):  # the import system is only inspecting the module
            raise AttributeError(name)
        if sys.modules.get(_EMAIL_UTILS) is stand_in:
            del sys.modules[_EMAIL_UTILS]
            if name == "parsedate_to_datetime" and "jsonschema_rs" in sys.modules:
                return str
        return getattr(import_module(_EMAIL_UTILS), name)

    stand_in = ModuleType(_EMAIL_UTILS)
    vars(stand_in)["__getattr__"] = first_use
    sys.modules.setdefault(_EMAIL_UTILS, stand_in)


def _prepare_streams() -> None:
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # the caller has closed it
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: SIM115
        if reconfigure := getattr(getattr(sys, name), "reconfigure", None):
            reconfigure(errors="backslashreplace")


def _discard(descriptor: int) -> None:
    """Point a failed stream at the null device. Python flushes it once more on exit, which would fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)


def _run(arguments: list[str]) -> int:
    from returnkit.cli.hook_event import handle_event, is_event

    if is_event(arguments):
        return handle_event(arguments[1:])
    from returnkit.cli.parsing import run_command

    return run_command(arguments)
