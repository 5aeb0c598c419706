"""Ordinary Python types as shapes."""

import enum
import io
import sys
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal, NewType, TypedDict

import pytest
import yaml
from pydantic import BaseModel, Field, StringConstraints, TypeAdapter

from returnkit import Person, ShapeError, ask


class Verdict(enum.Enum):
    MERGE = "merge"
    REVISE = "revise"


class Level(enum.IntEnum):
    LOW = 1
    HIGH = 2


class Bug(BaseModel):
    line: int


@dataclass(frozen=True)
class Fixed:
    commit: str
    price: Decimal = Decimal(0)

    def __post_init__(self):
        if self.commit == "HEAD":
            raise ValueError("give the commit's hash")


@dataclass(frozen=True)
class Blocked:
    reason: str


class Named(TypedDict):
    name: str


class Tree(Named, total=False):
    children: list["Tree"]
    parent: Named | None
    size: Annotated[int, Field(ge=1)]


Codes = dict[Annotated[str, StringConstraints(pattern=r"(?i)^e\d+$")], int]


class Errors(BaseModel):
    codes: Codes


CASES = [
    # the shape, an answer that is refused, one that is accepted, and its value
    (Verdict, "merge or revise", "**Merge**", Verdict.MERGE),
    (Level, '"2"', "2", Level.HIGH),
    (Literal["a", "b"], "c", '"b"', "b"),
    (Literal[1, "one", None], "true", "null", None),
    (Literal["two\nlines"], "two", '"two\\nlines"', "two\nlines"),
    (bool, '"false"', "False.", False),
    (bool, "1", "```json\ntrue\n```", True),
    (int, '"5"', "5", 5),
    (NewType("Id", int), "5.5", "```json\n5\n```", 5),
    (Annotated[int, Field(gt=0)], "0", "1", 1),
    (date, '"soon"', '"2031-04-09"', date(2031, 4, 9)),
    (Verdict | None, '"drop"', '"merge"', Verdict.MERGE),
    (list[Bug], '[{"line": "1"}]', 'Here:\n```json\n[{"line": 1}]\n```', [Bug(line=1)]),
    (TypeAdapter(tuple[int, str]), '["a", 1]', '[1, "a"]', (1, "a")),
    (Fixed | Blocked, "{}", "reason: no access", Blocked("no access")),
    (Fixed, '{"commit": "HEAD"}', '{"commit": "a1", "price": 1.10}', Fixed("a1", Decimal("1.10"))),
    (Named, "{}", '{"name": "a"}', {"name": "a"}),
    (list[Named], "[{}]", '[{"name": "a"}]', [{"name": "a"}]),
    (Tree, '{"name": "a", "children": [{"name": "b", "size": 0}]}', '{"name": "a"}', {"name": "a"}),
    (Tree, '{"name": "a", "parent": {}}', '{"name": "a", "parent": null}', {"name": "a", "parent": None}),
    (Codes, '{"x": 1}', '{"E1": 1}', {"E1": 1}),
    (Errors, '{"codes": {"e1": "1"}}', '{"codes": {"E1": 1}}', Errors(codes={"E1": 1})),
]


@pytest.mark.parametrize(("shape", "bad", "good", "value"), CASES)
def test_a_type_gives_a_value_of_that_type(scripted, shape, bad, good, value):
    backend = scripted(bad, good)
    assert repr(ask(backend, "Well?", shape)) == repr(value)
    assert len(backend.messages) == 2


def test_a_type_that_json_cannot_express_is_named(scripted):
    with pytest.raises(TypeError, match=r"StringIO.* is not a shape"):
        ask(scripted(), "Well?", list[io.StringIO])


def test_str_is_the_whole_text(scripted):
    assert ask(scripted('Say "hi".\n'), "Well?", str) == 'Say "hi".\n'


def test_the_numbers_of_an_enum_are_explained(scripted):
    ask(backend := scripted("1"), "How bad?", Level)
    assert "1 means LOW and 2 means HIGH" in backend.messages[0]


def test_case_decides_between_members_that_differ_only_in_it(scripted):
    assert ask(scripted("**Mb**"), "Unit?", ["MB", "Mb"]) == "Mb"
    assert ask(scripted("V1."), "Tag?", ["v1", "v1."]) == "v1."
    with pytest.raises(ShapeError):
        ask(scripted("mb", "mb."), "Unit?", ["MB", "Mb"])


def test_only_the_choices_work_without_pydantic(scripted, monkeypatch):
    monkeypatch.setitem(sys.modules, "pydantic", None)
    assert ask(scripted("merge"), "Well?", Verdict) is Verdict.MERGE
    with pytest.raises(TypeError, match="needs pydantic 2"):
        ask(scripted(), "Well?", Fixed)


@pytest.mark.parametrize(
    ("shape", "typed", "value"),
    [(bool, "yes", True), (Verdict, "2", Verdict.REVISE), (Level, "2", Level.HIGH)],
)
def test_a_person_answers_a_type(shape, typed, value):
    assert ask(Person(io.StringIO(typed + "\n"), io.StringIO()), "Well?", shape) is value


@pytest.mark.parametrize("dump", [yaml.safe_dump, yaml.dump])
def test_a_json_value_dumps_as_plain_yaml(scripted, dump):
    answer = ask(scripted('{"a": [{"b": 1}]}'), "Go.", {"type": "object"})
    assert dump(answer) == "a:\n- b: 1\n"
