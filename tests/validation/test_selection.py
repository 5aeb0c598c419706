import pytest
from support import write

from returnkit import Registry
from returnkit.registry.map import path_ends_with

HEAD = "format: 1\nversion: 1.0.0\n"


def registry_with(entries, head=""):
    lines = [f"  {name}: {{file: {name}.json, {keys}}}\n" for name, keys in entries.items()]
    for name in entries:
        write(f"schemas/{name}.json", {"type": "object", "properties": {"outcome": {"enum": [name]}}})
    return Registry.load(write("schemas/registry.yaml", f"{HEAD}{head}schemas:\n{''.join(lines)}"))


def test_the_map_says_which_field_holds_the_role():
    registry = registry_with({"review": "prefixes: [rev]"}, "fields: {role: meta.agent, status: outcome}\n")
    assert registry.validate("meta: {agent: reviewer}").schema == "review"
    [problem] = registry.validate("meta:\n  agnet: reviewer").problems
    assert problem.message == (
        'meta.agent is missing, so no schema applies\nfound "agnet" on line 2: did you mean "agent"?'
    )


def test_a_path_picks_before_the_role_and_the_longest_pattern_wins():
    registry = registry_with({"any": "files: ['*.md'], prefixes: [a]", "review": "files: [out/review-*.md]"})
    text = "handover: {role: a}"
    picked = [registry.validate_file(write(path, text)).schema for path in ("out/review-1.md", "review-1.md")]
    assert picked == ["review", "any"]
    assert registry.validate_file("out/review-absent.md").schema == "review"


def test_the_role_decides_between_equal_patterns_or_nothing_does():
    registry = registry_with(
        {"a": "files: [r.md], prefixes: [a]", "b": "files: [r.md]", "c": "prefixes: [c]"}
    )
    assert registry.validate_file(write("r.md", "handover: {role: a}")).schema == "a"
    result = registry.validate_file(write("r.md", "handover: {role: c}"))
    assert (result.outcome, 'fits "a" and "b" equally' in result.problems[0].message) == ("unmatched", True)


def test_a_registry_without_prefixes_does_not_ask_for_a_role():
    [problem] = registry_with({"review": ""}).validate("outcome: review").problems
    assert "pass --schema with one of review" in problem.message
    assert "handover" not in problem.message


@pytest.mark.parametrize(
    ("pattern", "fits"),
    [
        ("r.md", True),
        ("b/*.md", True),
        ("a/*.md", False),
        ("a/**/r.md", True),
        ("**/b/**/r.md", True),
        (".md", False),
    ],
)
def test_a_pattern_fits_the_end_of_a_path(pattern, fits):
    assert path_ends_with("/a/b/r.md", pattern) == fits
