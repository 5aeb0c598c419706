#!/usr/bin/env python3
"""`returnkit gate` on this checkout's registry, from any folder. It takes the same flags."""

import sys
from pathlib import Path

try:
    from returnkit.cli import main
except ModuleNotFoundError:
    print('returnkit is not installed for this Python; run "pip install -e ." first', file=sys.stderr)
    sys.exit(2)

if __name__ == "__main__":
    registry = Path(__file__).resolve().parent.parent / "schemas"
    sys.exit(main(["gate", "--registry", str(registry), *sys.argv[1:]]))
