"""Schemas as other teams write them, each with valid documents."""

import json
from datetime import date
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field
from support import ROOT


class Passed(BaseModel):
    """Every check passed."""

    state: Literal["passed"]
    seconds: float = Field(gt=0)


class Failed(BaseModel):
    state: Literal["failed"]
    log: str | None = None


class Step(BaseModel):
    name: str = Field(pattern="[a-z]")
    outcome: Annotated[Passed | Failed, Field(discriminator="state")]
    steps: list["Step"] = []


class Build(BaseModel):
    day: date
    root: Step
    sizes: dict[str, int]
    lines: tuple[int, str] | None = None
    tags: set[str] = set()
    extra: dict[str, Any] | None = None


_LEAF = {"name": "lint", "outcome": {"state": "failed", "log": "E501"}}
BUILD = {
    "day": "2031-04-09",
    "root": {
        "name": "all",
        "outcome": {"state": "passed", "seconds": 1.5},
        "steps": [_LEAF | {"steps": [_LEAF]}],
    },
    "sizes": {"a.py": 3, "b.py": 4},
    "lines": [3, "x"],
    "tags": ["ci"],
    "extra": {"n": 1, "deep": {"list": [1, None]}},
}
TRIAGE = {
    "id": "123e4567-e89b-42d3-a456-426614174000",
    "opened": "2031-04-09T10:15:00Z",
    "priority": 2,
    "labels": ["bug"],
    "outcome": {"kind": "accepted", "owner": None},
    "span": ["cart.py", 3],
    "counts": {"views": 7},
    "votes": {"up": 2, "down": 0},
    "raw": [1, {"a": 2}],
    "thread": {"text": "Seen too.", "replies": [{"text": "And here."}]},
}
SAMPLES = {
    "pydantic": (Build.model_json_schema(), BUILD),
    "zod": (json.loads((ROOT / "tests/data/zod-triage.json").read_bytes()), TRIAGE),
}

AWKWARD = {
    "type": "object",
    "description": 'Ends a docstring """ \\N{x} \\u12 \'\'\' */ @ts-ignore\n# type: ignore\r\x00\u2028 a quote"',
    "required": ["class", "a-b", "a_b", "str", "tuple", "status"],
    "properties": {
        "class": {"type": "string", "description": "Ends in a backslash \\"},
        "a-b": {"type": "integer"},
        "a_b": {"type": "string"},
        "aB": {"type": "boolean"},
        "str": {"enum": ['say "hi"', "back\\slash", "line\nbreak", "😀", -1, 2.0, True, None]},
        "tuple": {"type": "array", "items": {"$ref": "#/$defs/None"}},
        "status": {"enum": ["on", "On"]},
        **{
            name: {"type": "string"}
            for name in ("", "1st", "__init__", "self", "mro", "ﬁle", "file", "名前", "%/~")
        },
        "Json": {"$ref": "#/$defs/Json"},
    },
    "if": {"properties": {"status": {"const": "on"}, "%/~": {"const": "x"}}},
    "then": {"required": ["self"]},
    "$defs": {
        "None": {"type": "object", "properties": {"next": {"$ref": "#/$defs/None"}, "any": {}}},
        "Json": {"type": "object", "required": ["id"], "additionalProperties": {"type": "integer"}},
    },
}
