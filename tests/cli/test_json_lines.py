"""JSON Lines: one result for each record, at its place in the file."""

import io
import json
import os
import subprocess
import sys
import tracemalloc
from pathlib import Path
from xml.etree import ElementTree

import psutil
import pytest
from support import write

from returnkit import Registry
from returnkit.reading.inputs import Inputs
from returnkit.reading.json_lines import split_records
from returnkit.registry.catalog import catalog_for
from returnkit.validation.batch import stream_results
from returnkit.validation.checker import Checker, Options

VALIDATE = [sys.executable, "-m", "returnkit", "validate", "--schema", "s.json"]
GOOD, BAD = '{"n": 1}', '{"é": "\u2028\x85😀", "n": "x"}'
MIXED = f'{GOOD}\n\n{BAD}\n \t\n{{"n": \n{GOOD}'
OUTCOMES = [(1, "valid"), (3, "invalid"), (5, "unreadable"), (6, "valid")]


@pytest.fixture(autouse=True)
def _schema():
    write("s.json", {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]})
    Path("r.jsonl").write_bytes(MIXED.encode())


@pytest.fixture
def check(cli):
    def run(content, *flags, name="r.jsonl"):
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        done = cli("validate", name, "--schema", "s.json", "--format", "json", *flags)
        results = list(map(json.loads, done.out.splitlines()))
        assert done.status == (not all(result["ok"] for result in results))
        return results

    return run


def outcomes(results):
    return [(result["line"], result["outcome"]) for result in results]


def places(result):
    return [(problem["code"], problem["line"], problem["column"]) for problem in result["problems"]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("ending", ["", "\n\n"])
def test_each_record_has_its_result_however_the_file_was_saved(check, encoding, newline, ending):
    text = "\ufeff" * (encoding == "utf-16-be") + MIXED + ending
    content = text.replace("\n", newline).encode(encoding)
    results = check(content, name="r.NDJSON")
    assert outcomes(results) == OUTCOMES
    assert places(results[1]) == [("type", 3, BAD.index('"x"') + 1)]
    assert places(results[2]) == [("truncated", 5, 6)]
    whole, bytewise = (
        [line for part in split_records(chunks, "r", 99) for line in part.lines]
        for chunks in ([content], [bytes([byte]) for byte in content])
    )
    assert bytewise == whole


@pytest.mark.parametrize(
    ("record", "code"),
    [
        (b'{"n": 1, "s": "caf\xe9"}', "encoding"),
        (b'{"n": 1, "s": "\xf0\x9f', "truncated"),
        (b"\0" * 20, "encoding"),
        (b'{"n": 1, "n": 2}', "duplicate-key"),
        (b'{"n": NaN}', "not-json"),
        (b'{"n": 1}{"n": 1}', "syntax"),
        (b"n: 1", "syntax"),
        (b"[" * 5000, "limit"),
        (b" " * 200_000 + b'{"n": 1}', "limit"),
        (b'{"n": 1, "s": "' + "é".encode() * 6000 + b'"}', "limit"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_record_fails_by_itself(check, record, code):
    results = check(b"\n".join([record, GOOD.encode(), record, GOOD.encode()]), "--max-size", 10_000)
    assert outcomes(results) == [(1, "unreadable"), (2, "valid"), (3, "unreadable"), (4, "valid")]
    assert places(results[2])[0][:2] == (code, 3)


def test_malformed_or_cut_utf16_fails_only_its_record(check):
    text = f'{{"n": 1, "s": "\ud800"}}\n{GOOD}\n{GOOD}\n'
    results = check(text.encode("utf-16", "surrogatepass")[:-1])
    assert list(map(places, results)) == [[("encoding", 1, 16)], [], [("truncated", 3, 9)]]


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (b"", "no-document"),
        (b"\xef\xbb\xbf\n \r\n", "no-document"),
        (MIXED.encode("utf-32"), "encoding"),
        (f"{GOOD}\n{GOOD}".encode("utf-16-le"), "encoding"),
    ],
)
def test_a_file_with_no_readable_record_fails_once(check, content, code):
    [result] = check(content)
    assert (result["outcome"], result["problems"][0]["code"]) == ("unreadable", code)


def test_ordinary_json_under_this_extension_is_explained(check):
    opening, item, *_ = (result["problems"] for result in check(f"[\n{GOOD},\n{GOOD}\n]"))
    assert "name it .json" in opening[0]["message"]
    assert "no comma after a record" in item[0]["message"]


def test_every_format_names_the_line(cli):
    def out(name):
        return cli("validate", "r.jsonl", "--schema", "s.json", "--format", name).out

    assert out("text").startswith("r.jsonl:1: valid (")
    assert "\nr.jsonl:3:19: error: " in out("text")
    assert out("github").startswith("::error file=r.jsonl,line=3,col=19,")
    cases = ElementTree.fromstring(out("junit")).iter("testcase")
    assert [(case.get("name"), [child.tag for child in case]) for case in cases] == [
        ("r.jsonl:1", []),
        ("r.jsonl:3", ["failure"]),
        ("r.jsonl:5", ["error"]),
        ("r.jsonl:6", []),
    ]


@pytest.mark.parametrize("ensure_ascii", [True, False])
@pytest.mark.parametrize(
    "report",
    [
        {"n": 2.5},
        '{"n": 2.5}',
        '\ufeffÉ 😀 "a"\t\\n\r\n<think>\r\n```yaml\nn: 1\n```\n</think>\n- x\n  ```yaml\r\n  n: 2.5\r\n  ```',
    ],
)
def test_a_field_holds_a_value_or_a_report_with_columns_in_the_file(check, report, ensure_ascii):
    record = json.dumps({"id": 2**60, "a": [0, {"b": report}]}, ensure_ascii=ensure_ascii)
    for field in ("a.1.b", "a.-1.b"):
        [result] = check("\n" + record, "--field", field)
        assert places(result) == [("type", 2, record.index("2.5") + 1)]
        assert result["problems"][0]["pointer"] == "/n"


def test_a_record_without_the_field_or_a_document_in_it_fails(check):
    records = [{"outptu": {"n": 1}}, [], {"output": "Done."}, {"output": None}, {"output": "n: 1"}]
    results = check("\n".join(map(json.dumps, records)), "--field", "output")
    assert [result["outcome"] for result in results] == [*["unreadable"] * 3, "invalid", "valid"]
    assert 'did you mean "outptu"' in results[0]["problems"][0]["message"]


def test_a_string_is_the_value_if_the_schema_describes_one(check):
    write("s.json", {"enum": ["yes", "no"]})
    assert outcomes(check('{"a": "yes"}\n{"a": "maybe"}', "--field", "a")) == [(1, "valid"), (2, "invalid")]


@pytest.mark.parametrize("command", ["validate", "extract"])
def test_a_field_is_never_silently_unused(cli, command):
    write("r.json", {"n": 1})
    run = cli(command, "r.json", "--field", "a")
    assert (run.status, run.out) == (2, "")
    assert "--field needs JSON Lines" in run.err
    assert cli(command, "r.jsonl", "--field", "a..b").status == 2


def test_folders_and_standard_input_need_the_flag(cli, monkeypatch):
    write("in/a.json", {"n": 1})
    write("in/log.jsonl", "broken\n")
    run = cli("validate", "in", "--schema", "s.json")
    assert (run.status, run.out.endswith("1 other file (--jsonl would read 1).\n")) == (0, True)
    assert "1 valid, 1 unreadable." in cli("validate", "in", "--schema", "s.json", "--jsonl").out
    for flags, checked in (([], "1 report "), (["--jsonl", "--jobs", "1"], "4 reports")):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(MIXED.encode())))
        assert f"Checked {checked}" in cli("validate", "-", "--schema", "s.json", *flags).out


def test_extract_prints_each_record_and_fails_if_one_is_broken(cli):
    run = cli("extract", "r.jsonl")
    assert (run.status, [json.loads(line)["n"] for line in run.out.splitlines()]) == (1, [1, "x", 1])
    assert run.err.startswith("r.jsonl:5:6: error")


def test_the_api_never_passes_a_file_on_its_first_record(builtin):
    result = builtin.validate_file("r.jsonl", "s.json")
    assert (result.outcome, [problem.line for problem in result.problems]) == ("invalid", [3, 5])
    assert Registry.builtin(max_problems=1).validate_file("r.jsonl", "s.json").omitted == 1
    assert not builtin.extract(f'{GOOD}\n{{"n":', source="r.jsonl")
    for content, expected in {
        "": (False, None),
        GOOD: (True, {"n": 1}),
        f"{GOOD}\n" * 2: (True, None),
    }.items():
        write("r.jsonl", content)
        result = builtin.validate_file("r.jsonl", "s.json")
        assert (result.ok, result.document) == expected
    assert builtin.validate_file("absent.jsonl").outcome == "missing"


def test_progress_counts_reports_and_records():
    write("many.jsonl", f"{GOOD}\n\n" * 300)
    inputs, calls = Inputs(["s.json", "many.jsonl", "absent.jsonl"], 999), []
    checker = Checker(catalog_for(None, "s.json"), Options())
    parts = stream_results(
        checker, inputs, bool, schema="s.json", on_progress=lambda *call: calls.append(call)
    )
    assert [ok for part in parts for ok in part] == [False, *[True] * 300, False]
    assert [call[:2] for call in calls] == [(1, 302), (201, 302), (301, 302), (302, 302)]


def test_an_endless_line_is_not_kept_in_memory():
    chunks = (b"\n{}" if index == 999 else b"x" * 2**16 for index in range(1000))
    tracemalloc.start()
    lines = [number for part in split_records(chunks, "r", 1000) for number, _ in part.lines]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (lines, peak < 2**21) == ([1, 2], True)


@pytest.mark.parametrize("output_format", ["text", "json", "github", "junit"])
def test_any_number_of_jobs_gives_the_same_output(output_format):
    Path("r.jsonl").write_bytes(f"{MIXED}\n".encode() * 300)
    command = [*VALIDATE, "s.json", "r.jsonl", "absent.jsonl", "-", "--jsonl", "--format", output_format]
    alone, shared = (
        subprocess.run([*command, "--jobs", jobs], input=MIXED.encode(), capture_output=True) for jobs in "13"
    )
    assert (alone.stdout, alone.stderr, 1) == (shared.stdout, shared.stderr, shared.returncode)
    assert b"Checked 1,206 reports" in alone.stdout + alone.stderr


@pytest.mark.skipif(not hasattr(os, "fork"), reason="workers are forked")
@pytest.mark.parametrize("victim", range(3))
def test_a_pipe_is_checked_as_it_arrives_and_a_process_that_dies_fails_the_run(victim):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*VALIDATE, "-", "--jsonl", "--jobs", "2"], **pipes, text=True) as process:
        print(GOOD, file=process.stdin, flush=True)
        assert process.stdout.readline().startswith("-:1: valid")
        psutil.Process(process.pid).children()[victim].kill()
        out, err = process.communicate(f"{GOOD}\n" * 1000)
    assert (process.returncode, "Checked" in out) == (2, False)
    assert err.startswith("returnkit: error: a worker process died")


def test_audit_checks_each_record(cli):
    done = cli("audit", "r.jsonl", "--schema", "s.json")
    assert [line.split(":")[1] for line in done.out.splitlines() if ": error:" in line] == ["3", "5"]
    assert "4 reports against the schema file s.json" in done.out
