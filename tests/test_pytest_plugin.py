import subprocess
import sys

from support import edit, write, write_registry


def run_pytest(*arguments):
    without_plugins = ["-p", "no:cacheprovider", "-p", "no:hypothesispytest"]
    command = [sys.executable, "-m", "pytest", "-rA", *without_plugins, *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def outcomes(run):
    words = (line.split() for line in run.stdout.splitlines() if line.startswith(("PASSED", "FAILED")))
    return sorted((outcome, test.rpartition("::")[2]) for outcome, test, *_ in words)


def test_each_fixture_and_case_is_a_test(project):
    write("fixtures/scout-cases.yaml", "wrong: {base: scout-valid, set: {/count: x}, expect: valid}")
    run = run_pytest("--returnkit", "schemas")
    assert outcomes(run) == [
        ("FAILED", "scout-cases.yaml[wrong]"),
        *(("PASSED", name) for name in ("envelope-invalid.yaml", "envelope-valid.yaml", "registry")),
        *(("PASSED", name) for name in ("scout-invalid.yaml", "scout-valid.yaml")),
    ]
    assert 'count is "x"; it must be an integer' in run.stdout


def test_the_setting_adds_them_beside_the_test_paths_unless_tests_are_named(project):
    write("pytest.ini", "[pytest]\ntestpaths = tests\nreturnkit_registry = schemas\n")
    write("tests/test_own.py", "def test_own(): pass")
    edit("schemas/scout.schema.json", '"integer"', '"thing"')
    run = run_pytest()
    assert ("FAILED", "registry") in outcomes(run)
    assert "1 failed, 3 passed, 2 skipped" in run.stdout
    assert outcomes(run_pytest("tests")) == [("PASSED", "test_own")]


def test_an_absent_registry_is_a_usage_error():
    assert "no registry map" in run_pytest("--returnkit", "absent").stderr


def test_other_projects_load_nothing_but_the_entry_point(project):
    check = "assert {m for m in sys.modules if m.startswith('returnkit')} == {'returnkit', 'returnkit.pytest_plugin'}"
    write("test_own.py", f"import sys\ndef test_own(): {check}")
    assert outcomes(run_pytest()) == [("PASSED", "test_own")]


def test_a_registry_in_a_folder_that_pytest_passes_over_is_collected(tmp_path):
    write_registry(tmp_path / ".claude")
    write("test_own.py", "def test_own(): pass")
    assert len(outcomes(run_pytest("--returnkit", ".claude/schemas"))) == 6


def test_last_failed_reruns_cases_too(project):
    write("fixtures/scout-cases.yaml", "a b: {base: scout-valid, set: {/count: x}, expect: valid}")
    write("fixtures/scout-valid-two.yaml", "a: 1")
    command = [sys.executable, "-m", "pytest", "-p", "no:hypothesispytest", "--returnkit", "schemas"]
    subprocess.run(command, capture_output=True)
    assert "2 failed" in subprocess.run([*command, "--lf"], capture_output=True, text=True).stdout


def test_a_printed_id_runs_that_test_alone(project):
    write(
        "fixtures/scout-cases.yaml",
        "one: {base: scout-valid, expect: valid}\ntwo: {base: scout-valid, expect: valid}",
    )
    for flags in ([], ["--returnkit", "schemas"]):
        run = run_pytest("schemas/registry.yaml::scout-cases.yaml[one]", *flags)
        assert outcomes(run) == [("PASSED", "scout-cases.yaml[one]")]
