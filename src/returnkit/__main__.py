"""`python -m returnkit`."""

from returnkit.cli import run_as_process

raise SystemExit(run_as_process())
