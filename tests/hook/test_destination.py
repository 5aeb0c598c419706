import pytest
from support import write

from returnkit.hook.brief import Brief
from returnkit.hook.destination import is_template
from returnkit.hook.named_files import written_files
from returnkit.hook.returns import declared_report
from returnkit.hook.turn import Turn

DECLARED = """\
Write your report to out/r.md.
write your report to `out/r.md`, following probe.schema.json
Write your report on src/cart.py to out/r.md.
Write your report, following schemas/probe.schema.json, to out/r.md.
Write your probe.schema.json return to out/r.md.
Your report goes in out/r.md.
The report should be written to out/r.md.
Your return belongs in [the report](out/r.md).
Report file: out/r.md
Probe the cart. Report: out/r.md
Read notes/old-report.md, then write your report to out/r.md.
Write the tests to tests/cart.spec.ts and your report to out/r.md.
Write the journey map to docs/map.md. Write your report to out/r.md.
Write your report to out/r.md and put the details in out/spill.md.
Write your report to out/r.md and the screenshots' index to out/shots.json.
Save the test output to logs/run.txt, and write your report to out/r.md.
Do not write your report to old.md; write your report to out/r.md.
Write your report to out/r.md, not to old.md.
Write your report to out/r.md. Remember to save the report as ./out/r.md.
Write your report to out/r.md and reply with one line in your final message.
Reports usually go in out/<name>.md. Write your report to out/r.md.
Write your report to:\\n\\n    out/r.md
Write your report to:\\n```\\nout/r.md\\n```
Write your final\\nreport to out/r.md.
Report: out/r.md\\nWrite your report to other.md.
Save the result as other.md.\\n**Report:** `out/r.md` (YAML)
- Report: out/r.md
Do not forget to write your report to out/r.md.
Write your full report, with details, in out/r.md.
Save the results to test-results/cart.json. Write your report to out/r.md.
| Report | out/r.md |
<report_path>out/r.md</report_path>
REPORT_PATH=out/r.md
"""

ONLY_NAMED = """\
Save the result as out/r.md
Save your findings in "out/r.md" when you are done.
Put the final JSON into out/r.md!
Store the return at out/r.md (it must match probe.schema.json).
Write a short report about the bugs in notes/bugs.md to out/r.md.
Write out/r.md following probe.schema.json.
Create a report file at out/r.md.
Create out/r.md with your report.
Output your results to the file out/r.md.
Report to out/r.md.
Report your findings in out/r.md.
The result must be saved as **out/r.md**.
Output: out/r.md
- Output path: `out/r.md`
Compose a report that follows probe.schema.json and save it to out/r.md.
Produce a report. Then write it to out/r.md.
When done, write to out/r.md.
Write your findings to notes/f.md. Save the result as out/r.md.
The composer wrote its report to out/c.md. Write your review to out/r.md.
Write a report to a.md. Write the result to out/r.md following probe.schema.json.
Write your report for j-cart in out/r.md.
Overwrite out/r.md with your report.
## Output\\nout/r.md
## Return\\n\\n- Path: out/r.md
"""

UNNAMED = """\
Probe the cart and return probe.schema.json.
Read the previous report at out/old.md.
Review the report in out/old.md and return your verdict.
The composer's report was saved to out/old.md.
The last agent wrote its report to out/old.md.
The composer will write its report to out/c.md.
Write the tests to tests/cart.spec.ts.
Write the journey map to docs/journey-map.md.
Update docs/map.md and write CHANGELOG.md.
Write any long details to out/spill.md.
Save the coverage report to out/coverage.json.
Save the test results in out/junit.json.
Write a report on src/parser.py.
Write a report on the bugs in notes/bugs.md.
Write a summary of docs/plan.md.
Return the result as JSON/YAML.
Return your result, using the data in input/cart.json.
Report on the failures in logs/run.txt.
Do not write the report to out/r.md.
Write your findings to notes/f.md and return the JSON in your final message.
Report: whatever you find, briefly.
Input report: out/old.md
See https://example.com/report.json, and write your report.
Write your report as described in docs/style.md.
Write your report in the format of docs/style.md.
Write tests for the results in data/search.json.
Write your report in the same style as out/example.md.
Return your report in the format described in docs/format.md.
Write your report according to docs/reporting.md.
Run the suite and save the output to logs/run.txt.
Append any findings to docs/findings.md.
I will save your report to out/r.md myself.
Run the linter and save the report to out/lint.json.
An example:\\n```yaml\\nreport: out/sample.md\\n```
"""


def declared(*texts):
    return declared_report(Brief([text.replace("\\n", "\n") for text in texts], []), None).places


@pytest.mark.parametrize("prompt", DECLARED.splitlines())
def test_an_order_about_the_report_declares_its_file(prompt):
    assert [path.removeprefix("./") for path in declared(prompt)] == ["out/r.md"]


@pytest.mark.parametrize("prompt", ONLY_NAMED.splitlines())
def test_other_wording_declares_nothing_but_the_file_is_found_once_written(prompt):
    write("out/r.md", "")
    assert declared(prompt) == []
    assert written_files([prompt.replace("\\n", "\n")], Turn(["."], started=0)) == ["./out/r.md"]


@pytest.mark.parametrize("prompt", UNNAMED.splitlines())
def test_input_and_other_work_are_not_the_report(prompt):
    assert declared(prompt) == []


@pytest.mark.parametrize(
    "prompt",
    [
        "Write your report to a.md. Save your report as b.json.",
        "Write your report to a.md or b.md.",
        "Write your report to reports/<journey>.md.",
        "Write your report to $OUT/r.md.",
        "Save your report under reports/.",
        "Report: a.md\nReport: b.md",
    ],
)
def test_an_unsettled_destination_is_left_open(prompt):
    first, *others = declared(prompt)
    assert others or is_template(first)


@pytest.mark.parametrize(
    ("prompt", "path"),
    [
        ('Write your report to "my reports/größe 1.md".', "my reports/größe 1.md"),
        ("Report: my reports/cart probe.md", "my reports/cart probe.md"),
        ("Write your report to /tmp/x/r.YAML.", "/tmp/x/r.YAML"),
        ("Write your report to C:\\out\\r.md.", "C:\\out\\r.md"),
        ("Write your report to ../.out/r.v2.json; then stop.", "../.out/r.v2.json"),
        ("Write your report to out/latest.", "out/latest"),
        ("Report: out/r.log\r\nThanks.", "out/r.log"),
    ],
)
def test_a_path_is_taken_whole(prompt, path):
    assert declared(prompt) == [path]


def test_an_explicit_line_in_a_brief_file_beats_the_prompts_phrasing_but_not_its_line():
    assert declared("Write your report to a.md.", "Report: b.md") == ["b.md"]
    assert declared("Report: a.md", "Report: b.md") == ["a.md"]


def test_a_prompt_that_asks_for_the_message_overrules_an_order_in_a_brief_file():
    assert declared("Give the report in your final message.", "Write your report to a.md.") == []
