#!/usr/bin/env python3
"""Download the public suites at their pinned commits, in the layout that tests/integration expects.

Needs git and access to GitHub. Afterwards, set RETURNKIT_SUITES to the folder.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

JSON_SCHEMA_SUITE = "https://github.com/json-schema-org/JSON-Schema-Test-Suite", "44401e0c"
YAML_SUITE = "https://github.com/yaml/yaml-test-suite", "6ad3d2c62885d82fc349026c136ef560838fdf3d"


def clone(url, commit, target):
    subprocess.run(
        ["git", "clone", "-q", "--no-checkout", "-c", "core.autocrlf=false", url, target], check=True
    )
    subprocess.run(["git", "-C", target, "checkout", "-q", "--detach", commit], check=True)
    return target


def yaml_cases(suite):
    """Yield the cases that are errors or have exactly one JSON value."""
    # A case is ID/ or ID/NUMBER/. The folders `name` and `tags` hold only links to those.
    for path in sorted([*suite.glob("????/in.yaml"), *suite.glob("[0-9A-Z]???/[0-9]*/in.yaml")]):
        folder = path.parent
        case = {"id": folder.relative_to(suite).as_posix(), "yaml": path.read_bytes().decode()}
        if (folder / "error").exists():
            yield case | {"error": True}
        elif (folder / "in.json").exists():
            try:
                yield case | {"json": json.loads((folder / "in.json").read_bytes())}
            except json.JSONDecodeError:
                continue  # the file has one value for each document, and here there are none or several


def fetch(folder, scratch):
    json_schema = clone(*JSON_SCHEMA_SUITE, scratch / "json-schema")
    cases = list(yaml_cases(clone(*YAML_SUITE, scratch / "yaml")))
    for source in (json_schema / "tests/draft2020-12", json_schema / "remotes"):
        shutil.copytree(source, folder / "json-schema" / source.name)
    (folder / "yaml").mkdir()
    (folder / "yaml/cases.json").write_text(json.dumps(cases, indent=1), encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new folder, outside the checkout")
    folder = parser.parse_args().folder.resolve()
    if folder.exists():
        parser.error(f"{folder} exists already")
    try:
        with tempfile.TemporaryDirectory() as scratch:
            fetch(folder, Path(scratch))
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"could not fetch the suites: {error}")
    print(f"export RETURNKIT_SUITES={folder}")


if __name__ == "__main__":
    main()
