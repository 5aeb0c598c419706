"""What an orchestrator needs of a call: turns and usage, its own rules, corrections and an assigned file."""

import asyncio
import io
import os
import pickle
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from support import edit, fenced, write

from returnkit import BackendError, Command, Person, ShapeError, Usage, ask, ask_async, report_usage
from returnkit.asking.answer_file import AnswerFile
from returnkit.asking.backends.base import as_backend, identity_of, meters_of
from returnkit.asking.processes import split_command
from returnkit.asking.request import Request
from returnkit.asking.shapes import shape_from

COUNT = {"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}


def codes(turns):
    return [[problem.code for problem in turn.problems] for turn in turns]


def test_each_turn_has_its_text_problems_and_usage():
    answers, turns = iter(["n: x", "n: 1"]), []

    def backend(_):
        report_usage(input_tokens=10, output_tokens=2)
        report_usage(input_tokens=5)
        return next(answers)

    assert ask(backend, "Count.", COUNT, on_turn=turns.append) == {"n": 1}
    assert [(turn.number, turn.text) for turn in turns] == [(1, "n: x"), (2, "n: 1")]
    assert codes(turns) == [["type"], []]
    assert {turn.usage for turn in turns} == {Usage(input_tokens=15, output_tokens=2, cost=None)}


def test_usage_that_is_not_reported_is_unknown(scripted):
    report_usage(cost=1)  # outside a turn
    turns = []
    ask(scripted("Done."), "Go.", on_turn=turns.append)
    assert turns[0].usage == Usage(None, None, None)


def test_concurrent_calls_keep_their_usage_apart():
    costs = {}

    async def backend(prompt):
        report_usage(cost=int(prompt))
        await asyncio.sleep(0)
        return prompt

    async def note(turn):
        costs[turn.text] = turn.usage.cost

    async def main():
        await asyncio.gather(*(ask_async(backend, prompt, on_turn=note) for prompt in "123"))

    asyncio.run(main())
    assert costs == {"1": 1, "2": 2, "3": 3}


def test_a_turn_that_fails_after_it_was_paid_for_is_announced():
    def backend(_):
        report_usage(cost=0.5)
        raise OSError("down")

    turns = []
    with pytest.raises(BackendError):
        ask(backend, "Go.", on_turn=turns.append)
    assert (codes(turns), turns[0].usage.cost) == ([["backend"]], 0.5)


@pytest.mark.parametrize("usage", [{"cost": -1}, {"cost": float("nan")}, {"input_tokens": "5"}])
def test_usage_that_would_spoil_a_total_is_refused(usage):
    with pytest.raises((TypeError, ValueError), match=next(iter(usage))):
        report_usage(**usage)


@pytest.mark.parametrize("corrections", [0, 1, 3])
def test_corrections_are_counted_and_only_the_last_says_so(scripted, corrections):
    backend = scripted(*["n: x"] * 9)
    with pytest.raises(ShapeError) as caught:
        ask(backend, "Count.", COUNT, corrections=corrections)
    assert len({attempt.problems[0].file for attempt in caught.value.attempts}) == corrections + 1
    last_tries = [number for number, message in enumerate(backend.messages) if "last try" in message]
    assert last_tries == ([corrections] if corrections else [])


@pytest.mark.parametrize(
    "option", [{"corrections": -1}, {"corrections": True}, {"check": "n"}, {"on_turn": []}, {"file": "."}]
)
def test_a_wrong_option_is_refused_before_anyone_is_asked(scripted, option):
    with pytest.raises((TypeError, ValueError), match=next(iter(option))):
        ask(backend := scripted(), "Count.", COUNT, **option)
    assert backend.schemas == []


def returns(value):
    return "n must be even" if value["n"] % 2 else None


def yields(value):
    yield from ["n must be even"] * (value["n"] % 2)


async def awaits(value):
    return list(yields(value))


async def yields_async(value):
    yield returns(value)


@pytest.mark.parametrize("check", [returns, yields, awaits, yields_async])
def test_a_check_sees_only_values_of_the_shape_and_is_corrected(scripted, check):
    backend, turns = scripted("m: 1", "n: 1", "n: 2"), []
    assert ask(backend, "Count.", COUNT, corrections=2, check=check, on_turn=turns.append) == {"n": 2}
    assert codes(turns) == [["required"], ["check"], []]
    assert "- n must be even\n" in backend.messages[2]


def test_a_fault_in_a_check_is_the_callers_own(scripted):
    with pytest.raises(TypeError, match="as text, not bool"):
        ask(scripted("n: 1"), "Count.", COUNT, check=lambda value: value["n"] > 5)
    with pytest.raises(TypeError, match="as text, not dict"):
        ask(scripted("n: 1"), "Count.", COUNT, check=lambda value: {"n": "is too small"})
    with pytest.raises(KeyError):
        ask(scripted("n: 1"), "Count.", COUNT, check=lambda value: value["m"], or_none=True)


def test_a_turn_whose_check_raises_is_announced_with_its_usage():
    def backend(_):
        report_usage(cost=0.5)
        return "n: 1"

    turns = []
    with pytest.raises(KeyError):
        ask(backend, "Count.", COUNT, check=lambda value: value["m"], on_turn=turns.append)
    assert (codes(turns), turns[0].usage.cost) == ([["check"]], 0.5)


@pytest.mark.parametrize(("shape", "value"), [(None, "2"), (COUNT, {"n": 2})])
def test_a_person_is_asked_again_until_the_check_passes(shape, value):
    screen = io.StringIO()
    person = Person(io.StringIO("1\n3\n2\n"), screen)
    assert ask(person, "Count.", shape, check=lambda given: None if given == value else "Not that.") == value
    assert screen.getvalue().count("Not that.") == 2


def writing(path, *contents):
    """An agent that writes each content in turn, or nothing for None. Its replies would pass."""
    remaining = iter(contents)

    def agent(prompt):
        assert os.path.abspath(path) in prompt
        if (content := next(remaining)) is not None:
            write(path, content)
        return "n: 99"

    return agent


def test_the_answer_is_the_assigned_file_and_never_the_reply():
    turns, agent = [], writing("out/r.md", None, fenced("n: x\n"), fenced("n: 1\n"))
    assert ask(agent, "Count.", COUNT, file="out/r.md", corrections=2, on_turn=turns.append) == {"n": 1}
    assert codes(turns) == [["missing"], ["type"], []]
    assert str(turns[1].problems[0]).startswith("out/r.md:4:4: ")
    assert turns[2].text == fenced("n: 1\n")


def test_a_function_that_writes_the_file_need_not_return_anything():
    def agent(_):
        write("r.yaml", "n: 1")

    assert ask(agent, "Count.", COUNT, file="r.yaml") == {"n": 1}
    with pytest.raises(BackendError, match="must be str or bytes, not NoneType"):
        ask(agent, "Count.", COUNT)


def test_a_file_from_before_the_turn_is_no_answer_and_is_left_alone():
    path = write("r.yaml", "n: 1")
    with pytest.raises(ShapeError) as caught:
        ask(writing(path, None, None), "Count.", COUNT, file=path)
    assert (codes(caught.value.attempts), path.read_text()) == ([["stale"], ["stale"]], "n: 1")


def test_the_same_content_written_again_at_once_is_an_answer():
    for _ in range(10):
        assert ask(writing("r.yaml", "n: 1"), "Count.", COUNT, file="r.yaml", corrections=0) == {"n": 1}


def test_the_extension_of_the_file_decides_how_it_is_read():
    turns, agent = [], writing("r.json", "n: 1", '{"n": 1}')
    assert ask(agent, "Count.", COUNT, file="r.json", on_turn=turns.append) == {"n": 1}
    assert len(turns) == 2
    assert ask(writing("notes.json", "Any text."), "Write.", file="notes.json") == "Any text."


def test_a_file_past_the_size_limit_is_never_returned_in_part():
    with pytest.raises(ShapeError, match="size limit of 16 MiB"):
        ask(writing("r.txt", "x" * 17 * 2**20), "Write.", file="r.txt", corrections=0)


def test_with_a_file_the_shape_goes_in_the_prompt(scripted):
    backend = scripted("Done.", is_native=True)
    assert ask(backend, "Count.", COUNT, file="r.json", corrections=0, or_none=True) is None
    assert backend.schemas == [None]
    assert '"required": ["n"]' in backend.messages[0]
    assert "fenced block" not in backend.messages[0]


def test_a_file_is_refused_for_a_backend_that_cannot_write_one():
    with pytest.raises(ValueError, match="Person cannot write files"):
        ask(Person(io.StringIO(), io.StringIO()), "Count.", COUNT, file="r.md")


@pytest.mark.parametrize(("code", "transient"), [(75, True), (1, False)])
def test_a_failed_command_has_its_exit_code_and_stderr(program, code, transient):
    with pytest.raises(BackendError) as caught:
        ask(Command(program(f"print('busy', file=sys.stderr); sys.exit({code})")), "Go.")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.exit_code, error.stderr, error.transient) == (code, "busy\n", transient)


class StatusError(Exception):
    def __init__(self, status_code):
        self.status_code = status_code


@pytest.mark.parametrize(
    ("error", "transient"),
    [
        (ConnectionResetError(), True),
        (StatusError(429), True),
        (StatusError(401), False),
        (KeyError(), False),
        (BackendError("later", transient=True), True),
    ],
)
def test_an_exception_of_a_backend_is_transient_or_lasting(scripted, error, transient):
    with pytest.raises(BackendError) as caught:
        ask(scripted(error), "Go.")
    assert (caught.value.transient, caught.value.exit_code) == (transient, None)


def test_a_windows_command_keeps_its_backslashes():
    command = r"""C:\tools\agent.exe "C:\Program Files\a#b" O'Neil"""
    assert split_command(command, is_windows=True) == [
        r"C:\tools\agent.exe",
        r"C:\Program Files\a#b",
        "O'Neil",
    ]


def test_a_backend_says_what_it_meters_and_who_it_is():
    def metered(prompt):
        return prompt

    metered.meters = {"tokens"}
    assert [meters_of(as_backend(one)) for one in (metered, str.upper, Command("a"))] == [
        {"tokens"},
        set(),
        set(),
    ]
    backends = (metered, returns, Command("a"), Command("a -m b"), Command("a", cwd="c"))
    assert len({identity_of(as_backend(backend)) for backend in backends}) == len(backends)


def digest(prompt, shape, file=None):
    return Request(prompt, shape_from(shape, None), file=file and AnswerFile(file)).digest


def test_a_digest_follows_the_prompt_the_shape_and_the_file(project):
    before = digest("Go.", "scout")
    others = [digest("Go.", shape) for shape in (None, ["a"], ["b"], bool, COUNT, list[int], list[str])]
    others += [digest("Go on.", "scout"), digest("Go.", "scout", "r.md")]
    script = "from returnkit.asking.request import *; from returnkit.asking.shapes import *; "
    script += "print(Request('Go.', shape_from('scout', None)).digest, end='')"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == before
    edit("schemas/registry.yaml", "[scout-]", "[scout-]\n    max-bytes: 20")
    assert len({before, *others, digest("Go.", "scout")}) == len(others) + 2


def test_the_text_of_a_turn_can_be_validated_again():
    turns = []
    ask(writing("r.yaml", "n: 1"), "Count.", COUNT, file=Path("r.yaml"), on_turn=turns.append)

    def read(**options):
        request = Request("Count.", shape_from(COUNT, None), file=AnswerFile("r.yaml"), **options)
        return asyncio.run(request.read(turns[0].text, "the journal"))

    assert read() == ({"n": 1}, ())
    assert str(*read(check=returns).problems) == "the journal: error: n must be even"


def test_the_command_takes_a_file_and_a_number_of_corrections(cli, program):
    counting = "log = pathlib.Path('log'); log.open('a').write('x'); print('n: 99')\n"
    agent = shlex.join(program(counting + "len(log.read_text()) == 3 and open('r.md', 'w').write('Third.')"))
    run = cli("ask", "Go.", "--command", agent, "--file", "r.md", "--corrections", "2")
    assert (run.status, run.out) == (0, "Third.")
    run = cli("ask", "Go.", "--command", agent, "--file", "r.md", "--corrections", "0")
    assert (run.status, run.err.count("r.md: error: the file was not written")) == (1, 1)
    assert cli("ask", "Go.", "--person", "--file", "r.md").status == 2
    assert cli("ask", "Go.", "--person", "--corrections", "-1").status == 2
