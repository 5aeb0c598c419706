"""The prover's work, counted in its own steps, grows no faster than the schema."""

import pytest
from support import version_of

from returnkit.diff import alignment, prover
from returnkit.diff.compare import compare


def holding(required=(), **fields):
    return {"type": "object", "required": list(required), "properties": fields}


def text(edited):
    return {"type": "string", "maxLength": 8 if edited else 9}


def fields(size, edited):
    return holding(**{f"f{n}": text(edited and not n) for n in range(size)})


def tagged_union(size, edited):
    return {"oneOf": [holding(["k"], k={"const": n}, **{f"f{n}": text(False)}) for n in range(size + edited)]}


def conditionals(size, edited):
    rules = [
        {"if": holding(["s"], s={"const": n}), "then": {"required": [f"f{n}"]}} for n in range(size + edited)
    ]
    return holding(["s"], s={"enum": list(range(size + edited))}) | {"allOf": rules}


def links_to_itself(size, edited):
    return holding(name=text(edited), **{f"link{n}": {"$ref": "#"} for n in range(size)})


def nested_definitions(size, edited):
    depth = size // 5
    levels = {f"d{n}": holding(**{key: {"$ref": f"#/$defs/d{n + 1}"} for key in "ab"}) for n in range(depth)}
    return {"$ref": "#/$defs/d0", "$defs": levels | {f"d{depth}": text(edited)}}


@pytest.mark.parametrize("build", [fields, tagged_union, conditionals, links_to_itself, nested_definitions])
def test_ten_times_the_size_takes_at_most_twelve_times_the_steps(build, monkeypatch):
    spend, steps = prover.Prover.spend, []

    def counting(self, count):
        steps[-1] += count
        spend(self, count)

    monkeypatch.setattr(prover.Prover, "spend", counting)
    for size in (20, 200):
        steps.append(0)
        diff = compare(version_of(build(size, False)), version_of(build(size, True)))
        assert {diff.narrows, diff.widens} == {True, False}
    assert 0 < steps[1] <= 12 * steps[0]


def test_a_question_that_runs_out_of_steps_is_unproven_and_major(monkeypatch):
    monkeypatch.setattr(prover, "_STEPS_FOR_A_QUESTION", 1)
    monkeypatch.setattr(prover, "_STEPS_AFTER_GIVING_UP", 1)
    diff = compare(version_of(fields(3, True)), version_of(fields(3, False)))
    assert (diff.bump, diff.widens) == ("major", None)
    assert not any(change.is_proven for change in diff.changes)


def test_changes_that_cannot_all_be_listed_are_unproven_and_major(monkeypatch):
    monkeypatch.setattr(alignment, "_BASE_PAIRS", 1)
    monkeypatch.setattr(alignment, "_PAIRS_PER_SUBSCHEMA", 0)
    diff = compare(version_of(holding(a=holding(b={}))), version_of(holding(a=holding())))
    assert [(change.bump, change.is_proven) for change in diff.changes] == [("major", False)]


def test_a_list_that_is_cut_short_says_so_beside_a_major_change(monkeypatch):
    monkeypatch.setattr(alignment, "_BASE_PAIRS", 1)
    monkeypatch.setattr(alignment, "_PAIRS_PER_SUBSCHEMA", 0)
    diff = compare(version_of(holding(a=holding(b={}), c={})), version_of(holding(a=holding())))
    assert [change.message for change in diff.changes] == [
        "c is removed",
        "the schemas combine in too many ways to list every change",
    ]
