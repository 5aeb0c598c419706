import json
from xml.etree import ElementTree

import pytest
from support import write

from returnkit.workflow.check import check_scripts

START = """\
from returnkit.workflow import agent, log
async def main(flag):
    r = await agent("Go.", "probe", label="go")
"""
FAULTY = START + '    return "é", r["blocked-reason"]\n'


def problems_in(code):
    write("flow.py", START + code)
    return check_scripts(["flow.py"], None).problems


def test_a_problem_has_its_place_and_the_condition_that_would_fix_it(cli):
    run = cli("check", write("flow.py", FAULTY))
    assert run.status == 1
    assert run.out == (
        "flow.py:4:19: error: the schema probe does not prove that blocked-reason is there [unproven-field]\n"
        '  it is there when handover.status is "blocked"; test that first\n'
        '  or test "blocked-reason" in r first, or use r.get("blocked-reason")\n'
        '    4 |     return "é", r["blocked-reason"]\n'
        "      |                   ^^^^^^^^^^^^^^^^\n"
        "Failed with 1 error: 1 script.\n"
    )


@pytest.mark.parametrize(
    ("code", "hint"),
    [
        ('r["blocked_reason"]', 'did you mean "blocked-reason"?'),
        ('r["status"]', "did you mean handover.status?"),
        ('r["handover"]["status"] == "blokced"', 'did you mean "blocked"?'),
        ('await agent("x", "prob", label="x")', 'did you mean "probe"?'),
        ('len(r.get("finding-ids"))', 'it has a value when handover.status is "findings-emitted";'),
        ("r.handover", 'write r["handover"]'),
    ],
)
def test_a_message_names_the_fix(code, hint):
    [problem] = problems_in(f"    return {code}\n")
    assert hint in problem.message


def test_formats(cli):
    write("flow.py", FAULTY)
    [problem] = json.loads(cli("check", "flow.py", "--format", "json").out)["problems"]
    assert (problem["code"], problem["line"], problem["column"]) == ("unproven-field", 4, 19)
    assert cli("check", "flow.py", "--format", "github").out.startswith("::error file=flow.py,line=4")
    assert ElementTree.fromstring(cli("check", "flow.py", "--format", "junit").out).findall(".//failure")


def test_a_warning_fails_only_with_strict(cli):
    write("flow.py", START.replace(', label="go"', ""))
    assert [cli("check", "flow.py", *flags).status for flags in ([], ["--strict"])] == [0, 1]


def test_the_script_is_never_run(cli, tmp_path):
    write("shapes.py", "open('ran', 'w')\nShape = dict\n")
    write("flow.py", "open('ran', 'w')\nfrom shapes import Shape\n" + START.replace('"probe"', "Shape"))
    assert cli("check", "flow.py").status == 0
    assert not (tmp_path / "ran").exists()


def test_a_folder_stands_for_its_workflows(cli):
    write("flows/deep/a.py", FAULTY)
    write("flows/other.py", "this is not Python")
    write("empty/other.py", "")
    assert cli("check", "flows", "flows/deep/a.py").out.endswith("Failed with 1 error: 1 script.\n")
    run = cli("check", "empty")
    assert (run.status, "imports returnkit.workflow" in run.out) == (2, True)


def test_imports_are_followed_on_request():
    write("flows/top.py", "import json\nfrom parts import inner\n" + START)
    write("flows/parts/inner.py", "import top\n" + FAULTY)
    assert check_scripts(["flows/top.py"], None).ok
    [problem] = check_scripts(["flows/top.py"], None, follow_imports=True).problems
    assert problem.file.endswith("inner.py")


def test_a_constant_from_a_module_beside_the_script_is_followed():
    write("shapes.py", 'TEXT = {"type": "string"}\nNOTE = {"type": "object", "properties": {"note": TEXT}}\n')
    [problem] = problems_in(
        '    from shapes import NOTE\n    return (await agent("x", NOTE, label="x"))["note"]\n'
    )
    assert problem.code == "unproven-field"


def test_the_registry_and_schema_files(cli, project):
    write("note.json", {"type": "object", "properties": {"note": {"type": "string"}}})
    write("flow.py", START.replace("probe", "note.json") + '    return r["note"]\n')
    assert "[unproven-field]" in cli("check", "flow.py").out
    write("flow.py", START)
    assert "[unknown-schema]" in cli("check", "flow.py").out
    write("flow.py", START.replace("probe", "scout"))
    assert cli("check", "flow.py", "--registry", "schemas").status == 0
    assert cli("check", "flow.py", "--registry", "nowhere").status == 2


@pytest.mark.parametrize(
    ("content", "expected", "status"),
    [
        (b"x = 1\ndef f(:\n", ("syntax", 2), 1),
        (b"def f():\n    await g()\n", ("syntax", 2), 1),
        (b"x = 1\n\0", ("syntax", 2), 1),
        (b"x = 1\ny = 2\nz = '\xe9'\n", ("encoding", 3), 1),
        (b"# coding: nonsense\n", ("encoding", 1), 1),
        (None, ("missing", None), 2),
    ],
)
def test_a_file_that_cannot_be_read(cli, content, expected, status):
    if content:
        write("flow.py", content)
    run = cli("check", "flow.py", "--format", "json")
    [problem] = json.loads(run.out)["problems"]
    assert ((problem["code"], problem["line"]), run.status) == (expected, status)


def test_a_script_that_is_too_deep_is_not_passed_in_silence():
    [problem] = problems_in("    return " + " + ".join(["flag"] * 600) + "\n")
    assert (problem.level, problem.code) == ("warning", "unchecked")


def test_an_index_past_max_items_is_not_fixed_by_min_items():
    [problem] = problems_in('    (await agent("x", {"type": "array", "maxItems": 2}, label="x"))[2]\n')
    assert problem.message.endswith("has 3 items\nit never has that many, so correct the index")


def test_a_fault_of_the_check_is_a_warning(monkeypatch):
    monkeypatch.setattr("returnkit.workflow.check.run.check_results", lambda *_: 1 / 0)
    [problem] = problems_in("")
    assert (problem.level, problem.code) == ("warning", "unchecked")
    assert "ZeroDivisionError" in problem.message


def doubling_calls(size):
    helpers = "".join(f"    def f{n}(x): return f{n + 1}(x), f{n + 1}(x), f{n + 1}(x)\n" for n in range(size))
    return helpers + "    f0(r)\n"


def independent_tests(size):
    return "".join(f'    if flag[{n}] and "spill" in r:\n        return r["spill"]\n' for n in range(size))


def nested_loops(size):
    return "".join(f"    {' ' * n}for a{n} in (1, 2, 3):\n" for n in range(size // 4)) + f"{' ' * 99}log(r)\n"


def doubling_constants(size):
    doubled = "".join(f'    s = {{"allOf": [s, s]}}; t{n} = s == flag\n' for n in range(size))
    return "    s = {}\n" + doubled + '    await agent("x", s, label="x")\n'


@pytest.mark.parametrize("make", [doubling_calls, independent_tests, nested_loops, doubling_constants])
def test_code_with_very_many_paths_is_still_checked(make):
    assert [problem.code for problem in problems_in(make(60) + '    return r["summary"]\n')] == [
        "unproven-field"
    ]


def test_a_schema_with_too_many_cases_gives_no_false_alarm():
    rules = [{"if": {"required": [f"a{n}"]}, "then": {"required": [f"b{n}"]}} for n in range(30)]
    schema = {"type": "object", "properties": {"other": {}}, "allOf": rules}
    reads = "".join(f'    log("a{n}" in r and r["b{n}"])\n' for n in range(30))
    [problem] = problems_in(f'    r = await agent("x", {schema}, label="x")\n{reads}    log(r["other"])\n')
    assert "that other is there" in problem.message
