"""The `returnkit` command. Each subcommand is a module with `configure` and `run`, imported when it runs."""

import gc
import os
import sys

_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def run_as_process() -> int:
    """`main`, in a process that ends with it. Collecting garbage while it starts and ends would only cost time."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        return main()
    finally:
        gc.freeze()


def main(argv: list[str] | None = None) -> int:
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


def _prepare_streams() -> None:
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # the caller has closed it
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: SIM115
        if reconfigure := getattr(getattr(sys, name), "reconfigure", None):
            reconfigure(errors="backslashreplace")


def _discard(descriptor: int) -> None:
    """Python flushes each stream once more as it exits, which would fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)


def _run(arguments: list[str]) -> int:
    from returnkit.cli.hook_event import handle_event, is_event

    if is_event(arguments):
        return handle_event(arguments[1:])
    from returnkit.cli.parsing import run_command

    return run_command(arguments)
