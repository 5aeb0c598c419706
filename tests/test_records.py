import copy
import pickle

import pytest

from returnkit import Problem
from returnkit.problems import Excerpt
from returnkit.records import Record, fresh

PROBLEM = Problem(code="enum", file="r.md", message="No.")


def test_a_problem_is_a_value():
    twin = Problem(level="error", code="enum", file="r.md", message="No.", _excerpt=Excerpt("a", "b", "c"))
    assert len({PROBLEM, twin, copy.deepcopy(twin), pickle.loads(pickle.dumps(twin))}) == 1
    assert twin._replace(line=2) != twin
    assert repr(twin) == repr(PROBLEM)
    with pytest.raises(AttributeError, match="cannot be changed"):
        twin.line = 2


def test_an_unknown_field_is_refused():
    with pytest.raises(TypeError, match="the fields of Problem are level, code"):
        PROBLEM._replace(row=2)


def test_a_fresh_default_is_never_shared():
    class Bag(Record):
        name: str
        things: list = fresh(list)

    Bag("one").things.append(1)
    assert Bag("two").things == []
