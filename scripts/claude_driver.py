"""What the scripts that run the real Claude Code share: their flags, and a network that has only loopback."""

import argparse
import importlib
import os
import sys
from pathlib import Path

_SHARED = Path(__file__).resolve().parent.parent.parent / "shared"


def start(parser):
    """Run this script again in a network namespace of its own. There, return its arguments and the driver."""
    parser.add_argument("--cli", type=Path, required=True, help="the claude executable")
    parser.add_argument("--shared", type=Path, default=_SHARED, help="holds claude-code/drive_claude.py")
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if not args.inside:
        unshare = ["unshare", "--net"] + (["--map-root-user"] if os.geteuid() else [])
        os.execvp("unshare", [*unshare, sys.executable, *sys.argv, "--inside"])
    sys.path.insert(0, str(args.shared / "claude-code"))
    sys.dont_write_bytecode = True
    driver = importlib.import_module("drive_claude")
    driver.raise_loopback()
    return args, driver
