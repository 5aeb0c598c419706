import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import CLEAN, write

from returnkit.output.junit import Suite, file_cases
from returnkit.problems import Excerpt, Problem
from returnkit.text import printable

PIECES = ["]]>", "<", "&", "&#0;", '"', "'", "\0", "\x1b", "\r", "\n", "\udcff", "\ufffe", "\uffff", "😀"]
hostile = st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join)


def xml_for(problems):
    suite = Suite("suite")
    for case in file_cases(problems, (), strict=False):
        suite.add(case)
    return "\n".join(suite.lines())


def verdicts(output):
    """Each case's name and verdict, once the totals are seen to agree with them."""
    root = ElementTree.fromstring(output)
    (suite,) = root
    found = [
        (case.get("name"), next((child.tag for child in case if child.tag != "system-out"), "passed"))
        for case in suite
    ]
    kinds = [verdict for _, verdict in found]
    for element in (root, suite):
        totals = [int(element.get(name)) for name in ("tests", "failures", "errors")]
        assert totals == [len(found), kinds.count("failure"), kinds.count("error")]
    return found


@given(hostile, hostile, hostile, st.sampled_from(["error", "warning"]))
def test_any_problem_gives_well_formed_ascii(file, code, message, level):
    excerpt = Excerpt(message, code, file)
    problem = Problem(level=level, code=code, file=file, line=1, message=message, _excerpt=excerpt)
    output = xml_for([problem]).encode("ascii")
    assert verdicts(output) == [(printable(file), "failure" if level == "error" else "passed")]
    assert printable(message.split("\n")[-1]) in ElementTree.fromstring(output)[0][0][0].text


def test_a_failure_is_headed_by_an_error_and_holds_the_warnings_too():
    problems = [
        Problem(level="warning", code="early", file="a", message="odd"),
        Problem(code="late", file="a", message="wrong\nmend it"),
    ]
    (failure,) = ElementTree.fromstring(xml_for(problems))[0][0]
    assert failure.attrib == {"type": "late", "message": "wrong (and 1 more)"}
    assert failure.text == "a: warning: odd [early]\na: error: wrong [late]\n  mend it"


def test_only_a_valid_report_passes(cli):
    write("good.yaml", CLEAN)
    write("bad.yaml", CLEAN.replace("clean", "done"))
    write("cut.md", "```yaml\na: 1\n")
    write("unmatched.yaml", "a: 1\n")
    expected = [
        ("good.yaml", "passed"),
        ("bad.yaml", "failure"),
        ("cut.md", "error"),
        ("unmatched.yaml", "error"),
        ("absent.md", "error"),
        ("good.yaml", "passed"),
    ]
    run = cli("validate", *(name for name, _ in expected), "--quiet", "--format", "junit")
    assert verdicts(run.out) == expected
    assert (run.status, run.err[:17]) == (1, "Checked 6 reports")


def test_omitted_problems_are_counted(cli):
    write("s.json", {"items": {"type": "string"}})
    write("r.json", [1, 2, 3, 4, 5])
    run = cli("validate", "r.json", "--schema", "s.json", "--max-problems", 2, "--format", "junit")
    failure = ElementTree.fromstring(run.out).find(".//failure")
    assert failure.get("message").endswith("(and 4 more)")
    assert "and 3 more problems" in failure.text


def test_a_run_that_stops_at_a_broken_schema_does_not_pass(cli, project):
    write("schemas/scout.schema.json", "{")
    write("other.yaml", "a: 1\n")
    write("scout.yaml", "handover: {role: scout-1}\n")
    run = cli("validate", "other.yaml", "scout.yaml", "--format", "junit")
    assert verdicts(run.out) == [("other.yaml", "error"), ("returnkit validate", "error")]
    assert run.status == 2
    assert "scout.schema.json" in run.err


@pytest.mark.parametrize(("flags", "status", "verdict"), [([], 0, "passed"), (["--strict"], 1, "failure")])
def test_a_warning_fails_only_under_strict(cli, project, flags, status, verdict):
    path = write("fixtures/envelope-invalid-unexplained.yaml", "status: 1\n")
    run = cli("gate", *flags, "--format", "junit")
    assert (run.status, dict(verdicts(run.out))[str(path)]) == (status, verdict)
    assert "[no-expectation]" in run.out


def test_a_clean_gate_has_cases_and_all_pass(cli, project):
    assert {verdict for _, verdict in verdicts(cli("gate", "--format", "junit").out)} == {"passed"}


def test_lint_has_one_case_for_a_file_however_it_is_spelled(cli, project):
    write("bad.json", {"type": "object", "requird": []})
    run = cli("lint", "schemas/scout.schema.json", "./bad.json", "absent.json", "--format", "junit")
    assert verdicts(run.out) == [
        ("schemas/scout.schema.json", "passed"),
        ("./bad.json", "failure"),
        ("absent.json", "error"),
    ]


@pytest.mark.parametrize("flags", [[], ["--fix"]])
def test_a_file_that_lint_never_reached_does_not_pass(cli, project, flags):
    run = cli("lint", "schemas/scout.schema.json", *flags, "--registry", "absent.yaml", "--format", "junit")
    assert (run.status, verdicts(run.out)) == (2, [("absent.yaml", "error")])


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such file names")
@pytest.mark.parametrize("encoding", ["ascii", "cp1252", "utf-16"])
def test_the_bytes_are_as_declared_whatever_the_locale(encoding):
    write("in/é]]>\udcff\x01.yaml", CLEAN.replace("clean", '"]]>\\0😀"'))
    command = [sys.executable, "-m", "returnkit", "validate", "in", "--format", "junit"]
    run = subprocess.run(command, capture_output=True, env={**os.environ, "PYTHONIOENCODING": encoding})
    assert verdicts(run.stdout.decode("ascii")) == [("in/é]]>\\udcff\\u0001.yaml", "failure")]
    assert "]]>\\u0000😀" in ElementTree.fromstring(run.stdout).find(".//failure").get("message")
