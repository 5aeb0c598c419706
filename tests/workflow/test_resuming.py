import asyncio
import io
import itertools
import json
import os
import random
import runpy
import shutil
import time
from dataclasses import dataclass
from datetime import datetime, timezone
from decimal import Decimal
from functools import partial
from pathlib import Path
from string import Template
from uuid import uuid4

import pytest
from support import ROOT, edit, write
from workflow.model import Model

from returnkit import BackendError, Command
from returnkit.workflow import WorkflowError, agent, parallel, pipeline, run, run_async, step

JOURNAL = Path("journal.jsonl")
SEEDS = itertools.count()


def resume(main, *, failing=(), **arguments):
    """Run with the journal and a new timing. Return the value, and the sorted prompts that were really asked."""
    model = Model(delays=True, numbered=True, failing=failing, seed=next(SEEDS))
    return run(main, arguments, backend=model, journal=JOURNAL).value, sorted(model.asked)


async def chain(item, index=None, everything=None, second="then"):
    return [await agent(f"first {item}"), await agent(second)]


async def chain_at(index):
    return await chain(ITEMS[index])


def by_index(items):
    ITEMS[:] = items
    return parallel(map(chain_at, range(len(items))))


ITEMS = []
WAYS = {
    "only positions as arguments": by_index,
    "pipeline": lambda items: pipeline(items, chain),
    "parallel": lambda items: parallel(chain(item) for item in items),
    "functions": lambda items: parallel(lambda item=item: chain(item) for item in items),
    "positions as arguments": lambda items: parallel(chain(item, i, items) for i, item in enumerate(items)),
    "gather": lambda items: asyncio.gather(*map(chain, items)),
    "nested": lambda items: parallel(parallel([chain(item)]) for item in items),
}


@pytest.mark.parametrize("way", WAYS)
def test_one_more_item_runs_only_its_own_calls_and_what_follows_the_join(way):
    async def main(items):
        await agent("before")
        answers = await WAYS[way](items)
        await agent("after")
        return dict(zip(items, answers, strict=True))

    first, _ = resume(main, items=list("abc"))
    assert resume(main, items=list("cab")) == (first, [])
    second, asked = resume(main, items=list("xbca"))
    assert asked == ["after", "first x", "then"]
    assert first.items() <= second.items()


@pytest.mark.parametrize("way", ["pipeline", "parallel", "gather", "dict"])
def test_branches_that_begin_alike_keep_their_own_answers(way):
    async def twin(item):
        for _ in range(random.Random(next(SEEDS)).randrange(9)):
            await asyncio.sleep(0)
        return item, await agent("the same")

    async def main(items):
        if way == "dict":
            return dict((await parallel({item: twin(item) for item in items})).values())
        if way == "pipeline":
            return dict(await pipeline(items, twin))
        return dict(
            await (parallel(map(twin, items)) if way == "parallel" else asyncio.gather(*map(twin, items)))
        )

    first, _ = resume(main, items=["a", "b", "c", "d"])
    second, asked = resume(main, items=["x", "d", "c", "b"])
    assert (asked, len({*first.values(), *second.values()})) == (["the same"], 5)
    assert all(first[item] == second[item] for item in "bcd")


@pytest.mark.parametrize(
    "votes",
    [lambda n: parallel(agent("vote") for _ in range(n)), lambda n: pipeline(["vote"] * n, agent)],
)
def test_identical_calls_each_get_an_answer(votes):
    first, _ = resume(votes, n=3)
    second, asked = resume(votes, n=4)
    assert (len(set(second)), second[:3], asked) == (4, first, ["vote"])


def test_identical_calls_keep_their_answers_when_an_argument_that_they_share_changes():
    async def vote(state):
        return await agent("vote")

    def main(state):
        return parallel(vote(state) for _ in range(3))

    first, _ = resume(main, state=1)
    assert resume(main, state=2) == (first, [])


def test_items_with_many_fields_keep_their_own_answers():
    async def handle(item):
        return await step("id", uuid4)

    def main(names):
        return parallel(handle({"name": name, **dict.fromkeys(range(40))}) for name in names)

    first, _ = resume(main, names="ab")
    assert resume(main, names="xab")[0][1:] == first


class Named:
    def __init__(self, name):
        self.name, self.calls = name, 0

    def __call__(self, prompt):
        return self.name


@pytest.mark.parametrize(
    "make", [Named, lambda name: lambda _: name, lambda name: partial(lambda model, _: model, name)]
)
def test_one_question_to_several_models_gets_each_ones_answer(make):
    def main(names):
        return parallel(agent("q", backend=make(name)) for name in names)

    resume(main, names="ab")
    assert resume(main, names="xab")[0] == list("xab")


def test_items_may_be_a_graph():
    @dataclass
    class Job:
        name: str
        needs: list

    jobs = []
    for number in range(150):
        jobs.append(Job(str(number), jobs[-2:]))
    first, _ = resume(lambda: pipeline(jobs[-2:], lambda job: agent(job.name)))
    assert resume(lambda: pipeline(jobs[-2:], lambda job: agent(job.name))) == (first, [])


def test_a_call_follows_the_tasks_that_it_waited_for_and_no_others():
    async def main(awaited, background):
        first, other = asyncio.create_task(agent(awaited)), asyncio.create_task(agent(background))

        async def follower():
            await first
            await agent("follower")

        await parallel([follower(), follower()])
        await other

    resume(main, awaited="a", background="b")
    assert resume(main, awaited="a", background="b")[1] == []
    assert resume(main, awaited="a", background="new")[1] == ["new"]
    assert resume(main, awaited="new a", background="b")[1] == ["follower", "follower", "new a"]


def test_a_loop_that_repeats_a_prompt_gets_each_answer_back():
    async def main(rounds):
        return [await agent("again") for _ in range(rounds)]

    first, _ = resume(main, rounds=3)
    second, asked = resume(main, rounds=4)
    assert (len(set(second)), second[:3], asked) == (4, first, ["again"])


def test_a_second_gather_follows_the_first():
    async def main(prompt):
        await asyncio.gather(agent(prompt))
        await asyncio.gather(agent("b"), agent("c"))

    resume(main, prompt="a")
    assert resume(main, prompt="a")[1] == []
    assert resume(main, prompt="changed")[1] == ["b", "c", "changed"]


def test_a_changed_prompt_runs_that_call_and_what_follows_it_in_its_branch():
    async def main(prompt):
        await parallel([chain("a", second=prompt), chain("b")])
        await agent("after")

    resume(main, prompt="old")
    assert resume(main, prompt="new")[1] == ["after", "new"]
    assert resume(main, prompt="old")[1] == []


def test_a_changed_schema_or_backend_runs_the_call_but_a_changed_label_does_not():
    def made(shape, label, identity):
        def model(prompt):
            return '{"n": 1}'

        async def main():
            await parallel([agent("a", shape, label=label)])
            await agent("b")

        model.identity = identity
        return run(main, backend=model, journal=JOURNAL).spent.calls

    write("s.json", {"type": "object"})
    assert [made("s.json", "x", "one"), made("s.json", "y", "one"), made("s.json", "x", "two")] == [2, 0, 2]
    write("s.json", {"type": "object", "required": ["n"]})
    assert made("s.json", "x", "one") == 2


def test_a_partial_with_another_model_is_another_backend():
    def model(prompt, name):
        return name

    runs = (run(lambda: agent("a"), backend=partial(model, name=name), journal=JOURNAL) for name in "xyx")
    assert [(result.value, result.reused) for result in runs] == [("x", 0), ("y", 0), ("x", 1)]


def test_only_the_failed_call_and_its_followers_run_again():
    async def main():
        await pipeline(list("abc"), chain, return_exceptions=True)
        await agent("after")

    resume(main, failing={"first b"})
    assert resume(main, failing={"first b"})[1] == ["first b"]
    assert resume(main)[1] == ["after", "first b", "then"]


def test_an_answer_from_a_scripts_own_retry_is_reused():
    async def main(first_backend):
        try:
            return await agent("a", backend=first_backend)
        except BackendError:
            return await agent("a")

    value, _ = resume(main, first_backend=Model(failing={"a"}))
    assert resume(main, first_backend=None) == (value, [])


def test_reused_answers_are_free_and_counted():
    resume(chain, item="a")
    result = run(chain, {"item": "a"}, backend=Model(), journal=JOURNAL, max_calls=0, max_cost=0)
    assert (result.ok, result.reused, result.spent.calls, result.spent.cost) == (True, 2, 0, 0)


def test_a_reused_answer_is_validated_again_and_frozen():
    def main(allowed):
        async def calls():
            value = await agent("a", {"type": "array"}, check=lambda v: None if v[0] in allowed else "no")
            return value, await agent("b", backend=str.upper)

        return run(calls, backend=lambda _: f"[{max(allowed)}]", journal=JOURNAL)

    main({1})
    reused = main({1, 2})
    assert (reused.value[0], reused.reused) == ([1], 2)
    with pytest.raises(TypeError):
        reused.value[0].append(2)
    again = main({2})
    assert (again.value[0], again.reused) == ([2], 0)


class TestSteps:
    @pytest.mark.parametrize(
        "make",
        [
            time.time,
            uuid4,
            lambda: datetime.now(timezone.utc),
            lambda: {(1, 2): {os.urandom(3)}, "$tuple": [Path("a"), Decimal("1.10"), float("inf")]},
            lambda: {"$set": [random.random(), None, "\udc80"]},
        ],
    )
    def test_a_value_comes_back_as_it_was(self, make):
        first, second = (resume(lambda: step("value", make))[0] for _ in range(2))
        assert (first, type(first)) == (second, type(make()))

    def test_a_step_belongs_to_what_its_function_captures(self):
        async def read(item):
            return await step("read", lambda: f"{item['name']} {uuid4()}")

        def main(names):
            return parallel([read({"name": name}) for name in names])

        first, _ = resume(main, names="a")
        second, _ = resume(main, names="b")
        assert second[0].startswith("b ")
        assert resume(main, names="cba")[0][1:] == second + first

    def test_a_step_belongs_to_a_librarys_object_that_has_no_repr(self):
        def main(texts):
            return pipeline(map(Template, texts), lambda template: step("fill", template.substitute))

        resume(main, texts="ab")
        assert resume(main, texts="xab")[0] == list("xab")

    def test_a_step_that_main_leaves_behind_is_cancelled(self):
        async def main():
            task = asyncio.create_task(step("slow", asyncio.sleep, 600))
            await asyncio.sleep(0)
            return task

        async def host():
            return (await run_async(main, journal=JOURNAL)).value.cancelled()

        assert asyncio.run(host())

    def test_a_step_runs_again_when_its_source_changes_but_not_when_it_moves(self):
        def value():
            return resume(runpy.run_path(write(f"v{next(SEEDS)}.py", source))["main"])[0]

        source = "import os\nfrom returnkit.workflow import step\nasync def main():\n"
        source += "    return await step('s', lambda: os.urandom(8))\n"
        first = value()
        source = "\n\n" + source.replace("return await", "value = await") + "    return value  # now\n"
        assert value() == first
        source = source.replace("8", "9")
        assert len(value()) == 9

    def test_a_step_may_be_async_and_hold_calls(self):
        async def main():
            return [await step("both", chain, "a"), await agent("after")]

        first, _ = resume(main)
        assert resume(main) == (first, [])


class TestAssignedFiles:
    def made(self, *prompts, after=None):
        """Each prompt is written to the one file. Return those that were really asked."""
        asked = []

        def writer(message):
            asked.append(prompt := message.partition("\n")[0])
            write("out.md", prompt)
            if prompt == after:
                raise KeyboardInterrupt
            return "done"

        async def main():
            for prompt in prompts:
                await agent(prompt, file=None if prompt == "unassigned" else "out.md")

        run(main, backend=writer, journal=JOURNAL)
        return asked

    @pytest.mark.parametrize("spoil", [lambda: os.remove("out.md"), lambda: write("out.md", "mine")])
    def test_a_missing_or_changed_file_runs_the_call_again(self, spoil):
        self.made("draft")
        assert self.made("draft") == []
        spoil()
        assert self.made("draft") == ["draft"]
        assert self.made("draft") == []

    @pytest.mark.parametrize("later", [["revise", "polish"], ["unassigned"]])
    def test_a_later_call_may_have_written_it(self, later):
        self.made("draft", *later)
        assert self.made("draft", *later) == []
        write("out.md", "mine")
        assert self.made("draft", *later) == ["draft", *later]

    def test_a_later_call_that_was_cut_off_may_have_written_it(self):
        with pytest.raises(KeyboardInterrupt):
            self.made("draft", "revise", after="revise")
        assert self.made("draft", "revise") == ["revise"]

    def test_another_version_of_the_call_is_no_later_call(self):
        self.made("draft", "revise")
        self.made("other draft", "revise again")
        assert self.made("draft", "revise") == ["draft", "revise"]


class TestTheFile:
    def test_a_journal_cut_at_any_byte_loses_only_its_last_record(self):
        resume(chain, item="a")
        whole = JOURNAL.read_bytes()
        ends = [index for index, byte in enumerate(whole) if byte == ord("\n")][1:]
        for size in [*range(0, len(whole), 7), *ends]:
            JOURNAL.write_bytes(whole[:size])
            assert len(resume(chain, item="a")[1]) == sum(size < end for end in ends)
            assert resume(chain, item="a")[1] == []

    @pytest.mark.parametrize("ending", [b"\n", b"\r\n\r\n", b"\0" * 99])
    def test_a_torn_record_is_dropped_whatever_pads_it(self, ending):
        resume(chain, item="a")
        JOURNAL.write_bytes(JOURNAL.read_bytes()[:-9] + ending)
        assert [resume(chain, item="a")[1] for _ in "12"] == [["then"], []]

    def test_a_journal_as_an_editor_saves_it_is_the_same(self):
        first, _ = resume(chain, item="a")
        JOURNAL.write_bytes(b"\xef\xbb\xbf" + JOURNAL.read_bytes().replace(b"\n", b"\r\n\r\n").rstrip())
        assert resume(chain, item="a") == (first, [])
        resume(chain, item="b")
        assert resume(chain, item="b")[1] == []

    @pytest.mark.parametrize(
        ("old", "new", "words"),
        [
            ('"format": 1', '"format": 2', ":1: error: this journal has format 2"),
            ('"returnkit journal"', '"log"', ":1: error: this is not a journal"),
            ('"text": "re first', '"text" "re first', ":2: error: this record is damaged"),
            ('"text": "re then', '"text": 5, "other": "', ":3: error: this record is damaged"),
        ],
    )
    def test_a_refused_file_is_left_as_it_is(self, old, new, words):
        resume(chain, item="a")
        edit(JOURNAL, old, new)
        before = JOURNAL.read_bytes()
        with pytest.raises(WorkflowError, match=words):
            resume(chain, item="a")
        assert JOURNAL.read_bytes() == before

    @pytest.mark.parametrize("content", ["notes", "{}\n", "\n"])
    def test_another_file_is_never_taken_over(self, content):
        write(JOURNAL, content)
        with pytest.raises(WorkflowError, match="not a journal"):
            resume(chain, item="a")
        assert JOURNAL.read_text() == content

    def test_a_second_writer_is_refused(self):
        async def host():
            runs = (
                run_async(chain, {"item": "a"}, backend=Model(delays=True), journal=JOURNAL) for _ in "12"
            )
            return await asyncio.gather(*runs, return_exceptions=True)

        first, second = asyncio.run(host())
        assert first.ok
        assert "another run is using this journal" in str(second)
        assert resume(chain, item="a")[1] == []

    def test_no_call_starts_once_a_write_has_failed_even_if_the_script_catches_that(self, monkeypatch):
        def full(descriptor, content):
            raise OSError(28, "No space left on device")

        async def main():
            await agent("a")
            monkeypatch.setattr(os, "write", full)
            for prompt in "bc":
                try:
                    await agent(prompt)
                except Exception:  # noqa: BLE001
                    monkeypatch.undo()

        model = Model()
        path = JOURNAL.resolve()
        with pytest.raises(WorkflowError, match="No space left"):
            run(main, backend=model, journal=path)
        assert (model.asked, len(path.read_text().splitlines())) == (["a", "b"], 2)

    @pytest.mark.skipif(os.name != "posix", reason="an open file cannot be deleted")
    def test_a_journal_that_is_deleted_during_the_run_gets_a_warning(self):
        async def main():
            JOURNAL.unlink()
            return await agent("a")

        progress = io.StringIO()
        assert run(main, backend=Model(), journal=JOURNAL, progress=progress).value == "re a"
        assert progress.getvalue().count("journal.jsonl was deleted, moved or replaced") == 1

    @pytest.mark.parametrize("item", ["a", "new"])
    def test_a_journal_that_is_rewritten_during_the_run_stops_it(self, item):
        async def main():
            JOURNAL.write_bytes(b"")
            await chain(item)

        resume(chain, item="a")
        with pytest.raises(WorkflowError, match="another program has changed the journal"):
            resume(main)
        assert JOURNAL.read_bytes() == b""

    def test_a_failure_is_logged_with_its_label(self):
        with pytest.raises(BackendError):
            run(lambda: agent("a", label="first"), backend=Command("no-such-program"), journal=JOURNAL)
        record = json.loads(JOURNAL.read_text().splitlines()[-1])
        assert (record["type"], record["label"]) == ("failure", "first")
        assert "no-such-program" in record["error"]


def test_a_stored_journal_of_format_1_still_resumes():
    """If this fails, keys have changed, and users would pay again for every answer. Never record it anew."""
    shutil.copytree(ROOT / "tests/data/journal", ".", dirs_exist_ok=True)
    flow = runpy.run_path("flow.py")
    result = run(flow["main"], backend=flow["model"], journal=JOURNAL, max_calls=0)
    assert json.loads(json.dumps(result.value)) == json.loads(Path("result.json").read_text())
