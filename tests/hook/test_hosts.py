"""A host unlike Claude Code can be added without changing anything outside its own module."""

import pytest

from returnkit.hook.brief import Dispatch
from returnkit.hook.events import Origin, answer_event
from returnkit.hook.reviewer import Settings, Stop


class OneEventHost:
    """Gets the brief and the return in one event."""

    TITLE = "Toy"

    def origin(self, payload):
        return Origin(payload["session"], payload["folder"]) if payload else None

    def answer(self, payload, lifecycle):
        dispatch = Dispatch("Probe it", payload["brief"], "worker", payload["folder"])
        return {"notes": lifecycle.completed(dispatch, Stop("a1", payload["return"], [payload["folder"]]))}

    def answer_error(self, payload, lifecycle, error):
        return {"error": error}


@pytest.fixture
def send(tmp_path):
    def send(fields, flag_error=None):
        payload = fields and {"session": "s", "folder": str(tmp_path), **fields}
        return answer_event(OneEventHost(), payload, Settings(str(tmp_path)), flag_error)

    return send


def test_one_event_is_enough_for_a_review(send):
    [note] = send({"brief": "Follow probe.schema.json.", "return": '{"a": 1}'})["notes"]
    assert "fails probe.schema.json" in note


def test_failures_are_answered_in_the_hosts_own_form(send):
    assert "is not a Toy event" in send({})["systemMessage"]
    assert "KeyError: 'brief'" in send({"return": ""})["error"]
    assert "command line is wrong: no such flag" in send({"return": ""}, "no such flag")["error"]
