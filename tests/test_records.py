import copy
import dataclasses
import pickle

import pytest

from returnkit import Problem, Result
from returnkit.problems import Excerpt

PROBLEM = Problem(code="enum", file="r.md", message="No.")


def test_a_problem_is_a_value():
    twin = Problem(level="error", code="enum", file="r.md", message="No.", _excerpt=Excerpt("a", "b", "c"))
    assert len({PROBLEM, twin, copy.deepcopy(twin), pickle.loads(pickle.dumps(twin))}) == 1
    assert twin._replace(line=2) != twin
    assert repr(twin) == repr(PROBLEM)
    with pytest.raises(AttributeError, match="cannot be changed"):
        twin.line = 2


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ((), {"code": "enum"}),
        (("error", "enum", "r.md"), {"message": "No."}),
        ((), {**vars(PROBLEM), "row": 2}),
    ],
    ids=["missing", "positional", "unknown"],
)
def test_wrong_fields_are_refused(values, named):
    with pytest.raises(TypeError, match=r"Problem takes \(\*, level"):
        Problem(*values, **named)


def test_the_functions_of_dataclasses_work():
    class Own(Problem):
        pass

    result = Result(source="r.md", outcome="invalid", problems=(dataclasses.replace(PROBLEM, line=2),))
    assert dataclasses.asdict(result)["problems"][0]["line"] == 2
    assert str(Own(**vars(PROBLEM))) == str(PROBLEM)


def test_a_subclass_can_be_a_real_dataclass():
    @dataclasses.dataclass(frozen=True, kw_only=True)
    class Tagged(Problem):
        tag: str = ""

    assert Tagged(code="enum", file="r.md", message="No.", tag="mine").tag == "mine"
