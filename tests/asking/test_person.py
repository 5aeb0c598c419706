import asyncio
import os
import random
from datetime import date
from io import StringIO
from typing import Literal

import pytest
from pydantic import BaseModel, Field
from support import contract_for, random_schema

from returnkit import Person, ShapeError, ask, ask_async


def interview(shape, *entries):
    """The answer and all that was shown. Every entry must be used."""
    keyboard, screen = StringIO("".join(f"{entry}\n" for entry in entries)), StringIO()
    answer = ask(Person(keyboard, screen), "Tell me.", shape)
    assert keyboard.read() == ""
    return answer, screen.getvalue()


def fields(required=(), **properties):
    return {"type": "object", "required": list(required), "properties": properties}


def when(name, value, **outcomes):
    return {"if": {"properties": {name: {"const": value}}}, **outcomes}


def test_each_field_is_one_question_in_its_own_words():
    shape = fields(
        ["size", "is-urgent"],
        size={"description": "How big\nis it? \x1b", "enum": ["small", "large"]},
        **{"is-urgent": {"type": "boolean"}},
        days={"type": "integer", "minimum": 1},
        note={"type": "string"},
    )
    answer, shown = interview(shape, "huge", "2", "", "No", "0", "1.5", "3", "")
    assert answer == {"size": "large", "is-urgent": False, "days": 3}
    assert "size: How big is it? \\u001b\n  1. small\n  2. large\n" in shown
    assert "(yes or no) > \nThis needs an answer." in shown
    assert "days is 0; it must be at least 1" in shown
    assert not {"{", "\x1b"} & set(shown)


@pytest.mark.parametrize(
    ("status", "asked", "passed_over"),
    [("clean", [], ["finding-ids", "blocked-reason"]), ("blocked", ["blocked-reason"], ["finding-ids"])],
)
def test_a_conditional_field_is_asked_only_when_it_applies(status, asked, passed_over):
    answer, shown = interview("probe", "probe-1", status, "Go on.", *[""] * 7, *["why"] * len(asked))
    assert list(answer) == ["handover", *asked]
    assert not any(f"\n{name}:" in shown for name in passed_over)


@pytest.mark.parametrize(
    ("shape", "entries", "answer"),
    [
        (None, ["  as typed "], "  as typed "),
        (["merge", "revise"], ["merge revise", "REVISE"], "revise"),
        (["2", "1"], ["1"], "1"),
        ({"type": "integer"}, ["007", "1e999", "7"], 7),
        ({"type": "string"}, ["helo\x1b[Dl", "hello"], "hello"),
        (fields("a", a={"type": "string"}), ["007"], {"a": "007"}),
        (fields("a", a={"type": "string"}), ['""'], {"a": ""}),
        (fields("a", a={"type": ["string", "null"]}), [""], {"a": None}),
        (
            fields("ab", a={"const": 1}, b={"format": "date"}),
            ["soon", "2031-04-09"],
            {"a": 1, "b": "2031-04-09"},
        ),
        (fields("a", a={"type": "array"}, b={"type": "array"}), ["", ""], {"a": []}),
        ({"type": "array", "minItems": 1, "maxItems": 2}, ["", "a", "b"], ["a", "b"]),
        ({"type": "array", "uniqueItems": True}, ["a", "a", "", "a", ""], ["a"]),
        ({"type": "array", "items": fields("a")}, ["y", "x", "n"], [{"a": "x"}]),
        (
            {"prefixItems": [{"type": "number"}, {"type": "boolean"}], "items": False},
            ["1.5", "y"],
            [1.5, True],
        ),
        ({"additionalProperties": {"type": "integer"}}, ["a", "1", "a", "b", "2", ""], {"a": 1, "b": 2}),
        (fields("a", a={}, next={"$ref": "#"}), ["x", "y", "z", ""], {"a": "x", "next": {"a": "z"}}),
        ({**fields(a={}, b={}), "dependentRequired": {"a": ["b"]}}, [""], {}),
        ({**fields(b={}, a={}), "dependentRequired": {"a": ["b"]}}, ["1", "", "2"], {"a": "1", "b": "2"}),
        ({**fields("k", why={}, k={}), **when("k", "x", then={"required": ["why"]})}, ["y"], {"k": "y"}),
        ({**fields("k", no={}, k={}), **when("k", "x", then=fields(no=False))}, ["x"], {"k": "x"}),
        (
            {**fields("k", k={}), **when("k", "x", **{"else": fields(own={})})},
            ["y", "z"],
            {"k": "y", "own": "z"},
        ),
        (
            {**fields("kn", k={}, n={"type": "integer"}), **when("k", "x", then=fields(n={"minimum": 5}))},
            ["x", "4", "5"],
            {"k": "x", "n": 5},
        ),
    ],
)
def test_entries_make_the_answer(shape, entries, answer):
    assert interview(shape, *entries)[0] == answer


class Cat(BaseModel):
    kind: Literal["cat"]
    lives: int


class Dog(BaseModel):
    kind: Literal["dog"]


class Home(BaseModel):
    pet: Cat | Dog = Field(discriminator="kind")
    guest: Dog | None = None
    rooms: int = 2


def test_what_a_validator_of_a_model_rejects_is_asked_again_and_alone():
    class Guest(BaseModel):
        arrives: date
        nights: int

    answer, shown = interview(Guest, "soon", "2", "later", "2031-04-09")
    assert answer == Guest(arrives=date(2031, 4, 9), nights=2)
    assert shown.count("\nnights") == 1


def test_a_union_is_asked_by_its_tag():
    answer, shown = interview(Home, "cat", "9", "yes", "")
    assert answer == Home(pet=Cat(kind="cat", lives=9), guest=Dog(kind="dog"))
    assert "Which kind?\n  1. cat\n  2. dog\n" in shown


@pytest.mark.parametrize("shape", [None, ["a", "b"], fields(note={})])
def test_the_end_of_input_is_the_failure_that_an_agent_gets(shape):
    with pytest.raises(ShapeError, match="the input ended"):
        ask(Person(StringIO(), StringIO()), "Tell me.", shape)
    assert ask(Person(StringIO(), StringIO()), "Tell me.", shape, or_none=True) is None


def test_questions_that_come_together_wait_in_turn():
    person = Person(StringIO("1\n2\n3\n4\n"), StringIO())

    async def main():
        return await asyncio.gather(*(ask_async(person, "Tell me.", fields("ab")) for _ in range(2)))

    assert asyncio.run(main()) == [{"a": "1", "b": "2"}, {"a": "3", "b": "4"}]


@pytest.mark.skipif(os.name != "posix", reason="it needs a pseudo-terminal")
@pytest.mark.parametrize("connect", [os.pipe, lambda: os.openpty()[::-1]], ids=["pipe", "terminal"])
def test_a_time_out_does_not_swallow_the_next_line(connect):
    reading, writing = connect()
    with open(reading) as keyboard, open(writing, "w", buffering=1) as fingers:
        person = Person(keyboard, StringIO())
        with pytest.raises(TimeoutError):
            ask(person, "Now?", timeout=0.05)
        fingers.write("later\n")
        assert ask(person, "And now?", timeout=30) == "later"


def test_whatever_is_typed_an_interview_ends_in_a_valid_answer_or_a_shape_error():
    generator, answered = random.Random(7), 0
    for _ in range(150):
        shape = {"allOf": [random_schema(generator)]}
        entries = generator.choices(["", "", "1", "2", "a", "bc", "y", "n"], k=40)
        try:
            answer = ask(Person(StringIO("\n".join(entries)), StringIO()), "Tell me.", shape)
        except ShapeError:
            continue
        assert contract_for(shape)._engine.accepts(answer)
        answered += 1
    assert answered > 75
