#!/usr/bin/env bash
# Rewrite constraints.txt for every supported Python. Needs uv (`pip install uv`).
# Existing pins are kept. Pass --upgrade, or --upgrade-package NAME, to move them.
set -euo pipefail
cd "$(dirname "$0")/.."
uv pip compile --quiet --universal --python-version 3.10 --all-extras --no-annotate \
  --custom-compile-command scripts/update_constraints.sh \
  --output-file constraints.txt pyproject.toml scripts/constraints.in "$@"
