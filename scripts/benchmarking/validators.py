"""How each validator is called on a report or a folder of them, and how its verdicts are read.

Each is told the schema, and prints what is wrong with every report.
"""

import re

from benchmarking.corpus import INVALID, VALID
from benchmarking.peers import CHECKOUT
from benchmarking.timing import Contender

SCHEMAS = CHECKOUT / "schemas"
PROBE, ENVELOPE = SCHEMAS / "probe.schema.json", SCHEMAS / "handover.schema.json"


def returnkit(tools, reports, *flags):
    command = [tools.returnkit, "validate", "--schema", "probe", *flags, reports.path]
    return _contender(" ".join(["returnkit validate", *flags]), command, reports, _line_for_each)


def ajv_script(tools, reports):
    command = [tools.node, tools.node_folder / "ajv_validate.cjs", PROBE, ENVELOPE, reports.path]
    return _contender("the Ajv script", command, reports, _line_for_each)


def sourcemeta(tools, reports):
    def read_verdicts(output):
        is_complete = re.search(rf"^{len(reports.verdicts)} validated", output, re.M)
        return _all_but(re.findall(r"^fail: (\S+)", output, re.M), reports) if is_complete else {}

    command = [tools.sourcemeta, "validate", PROBE, reports.path, "--resolve", ENVELOPE, "--continue"]
    return _contender("Sourcemeta", command, reports, read_verdicts)


def check_jsonschema(tools, reports):
    def read_verdicts(output):
        return _all_but(re.findall(r"^  (\S+?)::\$", output, re.M), reports)

    command = [tools.check_jsonschema, "--schemafile", PROBE, "--base-uri", PROBE.as_uri(), *reports.verdicts]
    return _contender("check-jsonschema", command, reports, read_verdicts)


def _contender(name, command, reports, read_verdicts):
    return Contender(
        f"{name} on {reports.path}",
        [command],
        reports.folder,
        reports.verdicts,
        read_verdicts,
        is_short=len(reports.verdicts) == 1,
    )


def _line_for_each(output):
    lines = re.findall(r"^([^\s:]+)[:\d]*: (valid|error)\b", output, re.M)
    return {file: VALID if word == "valid" else INVALID for file, word in lines}


def _all_but(failures, reports):
    """For a validator that is silent about a valid report."""
    return dict.fromkeys(reports.verdicts, VALID) | dict.fromkeys(failures, INVALID)
