"""`returnkit gate` and `ajv test` as contenders, on the same fixtures and cases."""

import re
import shutil
from dataclasses import replace

from benchmarking.corpus import INVALID, VALID
from benchmarking.peers import CHECKOUT, output_of
from benchmarking.timing import Contender
from benchmarking.validators import ENVELOPE, SCHEMAS

PASSED = "fixtures and cases that pass"


def expand_fixtures(tools, folder):
    """Write `<schema>/valid/` and `<schema>/invalid/` in the folder, for `ajv test`."""
    shutil.rmtree(folder, ignore_errors=True)
    output_of(tools.node, tools.node_folder / "expand_fixtures.cjs", CHECKOUT / "fixtures", folder)


def returnkit(tools, fixtures):
    def read_verdicts(output):
        counts = re.search(r"^Passed with no problems: .* (\d+) fixtures and (\d+) cases", output, re.M)
        return {PASSED: sum(map(int, counts.groups()))} if counts else {}

    empty = fixtures.with_name("empty")  # with no registry at hand, the built-in one is checked
    empty.mkdir(exist_ok=True)
    expected = {PASSED: len(list(fixtures.glob("*/*/*")))}
    return Contender("returnkit gate", [[tools.returnkit, "gate"]], empty, expected, read_verdicts)


def ajv_test(tools, fixtures):
    """One call for each schema.

    A call expects the same verdict of all its files. The invalid ones, which are most, are timed; the valid
    ones are only checked. So the gate is timed on more work than Ajv is.
    """
    timed, untimed = (_calls(tools, fixtures, verdict) for verdict in (INVALID, VALID))
    return replace(
        timed,
        expected=timed.expected | untimed.expected,
        read_verdicts=lambda output: _results(output + untimed.run()[1]),
    )


def _calls(tools, fixtures, verdict):
    def command(schema):
        file = SCHEMAS / f"{schema}.schema.json"
        return [
            *(tools.node, tools.node_folder / "node_modules/ajv-cli/dist/index.js", "test"),
            *("--spec=draft2020", "-c", "ajv-formats", "-s", file),
            *(("-r", ENVELOPE) if file != ENVELOPE else ()),
            *("-d", f"{schema}/{verdict}/*", f"--{verdict}"),
        ]

    commands = [command(schema.name) for schema in sorted(fixtures.iterdir())]
    expected = {str(file.relative_to(fixtures)): "passed" for file in fixtures.glob(f"*/{verdict}/*")}
    return Contender("ajv test", commands, fixtures, expected, _results)


def _results(output):
    return dict(re.findall(r"^(\S+) (passed|failed) test$", output, re.M))
