import asyncio
import copy
import json
import pickle
import threading
import time
from decimal import Decimal
from typing import Literal

import pytest
from pydantic import BaseModel, Field, NaiveDatetime, field_validator
from support import CLEAN, fenced, write

from returnkit import BackendError, Registry, ShapeError, UnusableError, ask, ask_async

COUNT = {"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}
VERDICTS = ["clean", "not clean", "dirty"]


def messages_of(error):
    return [[problem.message for problem in attempt.problems] for attempt in error.attempts]


@pytest.mark.parametrize("text", ["", "  two\r\nlines \n\n", "\ufeff<think>kept</think>"])
def test_without_a_shape_the_text_is_given_exactly(scripted, text):
    backend = scripted(text.encode())
    assert ask(backend, "Say it.") == text
    assert backend.messages == ["Say it."]


@pytest.mark.parametrize(
    "answer",
    [
        "not clean",
        " not clean\r\n",
        '"not clean"',
        "<think>clean?</think>\nnot clean",
        "```\nnot clean\n```",
        "Not clean.",
        "**not clean**",
        "**Not clean.**",
        "_NOT CLEAN_!",
        "`not clean`",
        "'not clean'.",
        "\u201cNot clean.\u201d",
    ],
)
def test_a_choice_is_picked_by_an_answer_that_is_nothing_else(scripted, answer):
    assert ask(scripted(answer), "Well?", VERDICTS) == "not clean"


@pytest.mark.parametrize(
    ("answer", "objection"),
    [
        ("clean or dirty", 'names "clean" and "dirty", and so picks none'),
        ("clean\ndirty", "picks none"),
        ('["clean", "dirty"]', "picks none"),
        ('Not this:\n```json\n"clean"\n```', "more than a choice"),
        ("It is not clean.", "more than a choice"),
        ("```yaml\nclean # or not\n```", "more than a choice"),
        ("Cleanish", "not one of the choices"),
        ("clean?", "more than a choice"),
        ("clean...", "more than a choice"),
        ("~~clean~~", "more than a choice"),
        ("**clean** or **dirty**", "picks none"),
        (" \n", "is empty"),
        ("<think>clean", "never closes"),
    ],
)
def test_a_choice_is_never_searched_for(scripted, answer, objection):
    with pytest.raises(ShapeError, match=objection):
        ask(scripted(answer, answer), "Well?", VERDICTS)


def test_a_choice_that_reads_as_a_verdict_draws_a_warning_at_the_caller(scripted):
    with pytest.warns(UserWarning, match='"Correct" can also read as a verdict') as caught:
        ask(scripted("keep"), "Well?", ["Correct", "keep"])
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    "shape", [[], ["a", "a"], ["a", " "], ["a\nb"], ["a", 1], {"a", "b"}, threading.Event, True, len]
)
def test_what_is_no_shape_is_refused_before_anyone_is_asked(scripted, shape):
    backend = scripted()
    with pytest.raises((TypeError, ValueError)):
        ask(backend, "Well?", shape)
    assert backend.schemas == []


@pytest.mark.parametrize("shape", ["prob", "absent.json", {"name": "string"}, {"type": "text"}])
def test_an_unusable_schema_raises_even_where_none_was_asked_for(scripted, shape):
    with pytest.raises(UnusableError):
        ask(scripted(), "Well?", shape, or_none=True)


def test_a_schema_is_a_name_a_file_or_a_value(scripted, project):
    assert ask(scripted("handover: {status: lost}"), "Go.", "scout")["handover"] == {"status": "lost"}
    assert ask(scripted(fenced(CLEAN)), "Go.", "probe", registry=Registry.builtin())["handover"]["role"]
    assert ask(scripted("n: 1"), "Go.", write("other/count.json", COUNT)) == {"n": 1}
    assert ask(scripted("[1]"), "Go.", {"type": "array"}) == [1]
    assert ask(scripted("false"), "Go.", {"type": "boolean"}) is False
    assert ask(scripted("<think>Hm.</think>\n[1]"), "Go.", {"type": "array"}) == [1]


def test_an_answer_cannot_be_changed_but_can_be_copied_and_stored(scripted):
    plain = {"n": 1, "deep": [{"list": []}]}
    answer = ask(scripted(json.dumps(plain)), "Go.", COUNT)
    for change in (answer.clear, answer["deep"].pop, lambda: answer["deep"][0]["list"].append(1)):
        with pytest.raises(TypeError, match="cannot be changed"):
            change()
    assert answer == plain == json.loads(json.dumps(answer)) == pickle.loads(pickle.dumps(answer))
    copy.deepcopy(answer)["deep"][0]["list"].append(1)
    assert answer == plain


def test_on_the_prompt_road_each_turn_carries_the_shape_and_the_second_the_errors(scripted):
    backend = scripted(fenced('n: "1"\n'), fenced("n: 1\n"))
    assert ask(backend, "Count.", COUNT) == {"n": 1}
    assert backend.schemas == [None]
    assert all(message.count('"required": ["n"]') == 1 for message in backend.messages)
    assert '- line 4: n is "1"; it must be an integer' in backend.messages[1]


def test_on_the_native_road_the_answer_still_meets_the_full_schema(scripted):
    blocked = {"handover": {"role": "probe-1", "status": "blocked", "next-action": "Wait."}}
    backend = scripted(json.dumps(blocked), json.dumps({**blocked, "blocked-reason": "No."}), is_native=True)
    assert ask(backend, "Probe.", "probe")["blocked-reason"] == "No."
    assert backend.messages[0] == "Probe."
    assert "blocked-reason is missing" in backend.messages[1]
    assert "next-action" in json.dumps(backend.schemas[0]), "the envelope is bundled in"


def test_after_one_correction_the_turn_fails_with_both_attempts(scripted):
    with pytest.raises(ShapeError) as caught:
        ask(scripted("n: x", "m: 1", "n: 1"), "Count.", COUNT)
    assert [attempt.text for attempt in caught.value.attempts] == ["n: x", "m: 1"]
    assert messages_of(caught.value) == [
        ['n is "x"; it must be an integer'],
        ["n is missing; it is required"],
    ]
    assert pickle.loads(pickle.dumps(caught.value)).attempts == caught.value.attempts
    assert ask(scripted("n: x", "m: 1", "n: 1"), "Count.", COUNT, or_none=True) is None


@pytest.mark.parametrize("shape", [VERDICTS, "probe", {"type": "object"}])
def test_an_echo_of_the_prompt_is_no_answer(shape):
    assert ask(lambda prompt: prompt, "Say something.", shape, or_none=True) is None


@pytest.mark.parametrize(
    ("answer", "shape"),
    [
        ("Sorry: I cannot.", {"type": "object"}),
        ("error: no credit", {"properties": {"bugs": {"type": "array"}}}),
    ],
)
def test_a_sentence_with_a_colon_is_no_answer(scripted, answer, shape):
    with pytest.raises(ShapeError, match="a sentence with a colon"):
        ask(scripted(answer, answer), "Review.", shape)
    assert ask(scripted(fenced(answer + "\n")), "Review.", shape)


def test_a_backend_that_cannot_start_has_failed(scripted):
    backend = scripted()
    backend.start = lambda _: 1 / 0
    with pytest.raises(BackendError, match="ZeroDivisionError"):
        ask(backend, "Go.")


def test_the_correction_of_a_function_quotes_the_answer_and_never_repeats_the_task():
    prompts, answers = [], iter(["n: x", "n: y", "n: 2"])
    task = "Count the bugs, fix them and commit."
    assert ask(lambda prompt: prompts.append(prompt) or next(answers), task, COUNT, corrections=2)
    assert ["commit" in prompt for prompt in prompts] == [True, False, False]
    for words in ("Do not do the task again", "> n: x\n", "> n: y\n", 'n is "y"', '"required": ["n"]'):
        assert words in prompts[2]


@pytest.mark.parametrize(
    "outcome", [OSError("down"), EOFError(), TimeoutError(), StopIteration(), None, {"n": 1}]
)
def test_a_backend_that_fails_is_never_corrected_or_turned_into_none(scripted, outcome):
    backend = scripted(outcome, "n: 1")
    with pytest.raises(BackendError) as caught:
        ask(backend, "Count.", COUNT, or_none=True)
    assert len(backend.messages) == 1
    assert caught.value.__cause__ is not None


def test_an_answer_after_the_time_limit_is_no_success():
    release = threading.Event()

    async def stubborn(_):
        try:
            await asyncio.sleep(60)
        except asyncio.CancelledError:
            return "late"

    async def blocking(_):
        time.sleep(0.05)
        return "late"

    async def in_a_thread(_):
        return await asyncio.to_thread(release.wait)

    for backend in (stubborn, blocking, in_a_thread, lambda _: release.wait(60) and "late"):
        with pytest.raises(TimeoutError, match=r"within 0\.02 s"):
            ask(backend, "Go.", timeout=0.02, or_none=True)
    release.set()


def test_plain_functions_run_side_by_side():
    meeting = threading.Barrier(3, timeout=60)

    async def main():
        return await asyncio.gather(*(ask_async(lambda _: str(meeting.wait()), "Go.") for _ in range(3)))

    assert sorted(asyncio.run(main())) == ["0", "1", "2"]


def test_ask_inside_an_event_loop_names_the_way_out():
    async def main():
        ask(str, "Go.")

    with pytest.raises(RuntimeError, match="ask_async"):
        asyncio.run(main())


class Finding(BaseModel):
    line: int = Field(alias="line-number")

    @field_validator("line")
    @classmethod
    def _is_even(cls, line):
        if line % 2:
            raise ValueError("it must be even")
        return line


class Review(BaseModel):
    verdict: Literal["merge", "revise"]
    worst: Finding | str


def test_a_model_gives_an_instance_and_its_own_validators_are_corrected_too(scripted):
    answers = [fenced(f"verdict: merge\nworst:\n  line-number: {line}\n") for line in (3, 4)]
    backend = scripted(*answers)
    assert ask(backend, "Review.", Review) == Review(verdict="merge", worst=Finding(**{"line-number": 4}))
    assert "- line 6: worst.line-number is not accepted: it must be even" in backend.messages[1]


class Payment(BaseModel):
    at: NaiveDatetime
    payer: str = Field(pattern=r"(?i)^\w+$")
    amounts: list[Decimal]
    ceiling: float = float("inf")


def test_a_model_is_the_judge_of_its_formats_and_patterns_and_keeps_every_digit(scripted):
    answer = '{"at": "2031-04-09T10:15:00", "payer": "José", "amounts": [12345678901234567.89, 1.10]}'
    payment = ask(scripted(answer.replace("José", "J. Doe"), answer), "Who paid?", Payment)
    assert (payment.payer, list(map(str, payment.amounts))) == ("José", ["12345678901234567.89", "1.10"])


def test_a_model_coerces_nothing(scripted):
    assert ask(scripted(*['{"line-number": "4"}'] * 2), "Where?", Finding, or_none=True) is None
