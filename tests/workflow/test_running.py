import asyncio
import io
import sys
from dataclasses import dataclass
from xml.etree import ElementTree

import pytest
from workflow.model import Model

from returnkit import BackendError, Person, ShapeError, report_usage
from returnkit.workflow import (
    BudgetError,
    WorkflowError,
    agent,
    budget,
    call_id,
    calls,
    log,
    parallel,
    phase,
    pipeline,
    run,
    run_async,
    step,
)


def ask_all(number, **options):
    return lambda: parallel((agent(f"q{index}", label="q") for index in range(number)), **options)


def test_results_keep_their_order_under_a_cap_of_six():
    model = Model(delays=True)
    assert run(ask_all(30), backend=model).value == [f"re q{index}" for index in range(30)]
    assert model.most_at_once == 6


def test_parallel_takes_awaitables_and_functions_and_a_dict():
    async def main():
        return [
            await parallel([agent("a"), lambda: agent("b"), asyncio.create_task(agent("c"))]),
            await parallel({"x": agent("d"), "y": lambda: agent("e")}),
            await parallel([]),
        ]

    assert run(main, backend=Model()).value == [["re a", "re b", "re c"], {"x": "re d", "y": "re e"}, []]


def test_a_later_stage_gets_the_last_result_and_the_item_if_it_takes_it():
    async def main():
        return await pipeline(iter("ab"), agent, lambda last, item: f"{last}/{item}", str.upper)

    assert run(main, backend=Model()).value == ["RE A/A", "RE B/B"]


def test_the_item_is_not_passed_as_a_shape_or_to_a_method_of_str():
    assert run(lambda: pipeline(["r"], str, agent, str.strip), backend=Model()).value == ["re r"]


def test_an_item_does_not_wait_for_another():
    async def main():
        passed = asyncio.Event()

        async def first(item):
            if item == "slow":
                await passed.wait()

        return await pipeline(["slow", "quick"], first, lambda _, item: passed.set() or item)

    assert run(main).value == ["slow", "quick"]


def test_nested_workflows_share_a_cap_of_one_without_deadlock():
    async def inner(name):
        return await pipeline([f"{name}1", f"{name}2"], agent)

    model = Model(delays=True)
    result = run(lambda: parallel([inner("a"), inner("b")]), backend=model, concurrency=1)
    assert (result.value, model.most_at_once) == ([["re a1", "re a2"], ["re b1", "re b2"]], 1)


@pytest.mark.parametrize("join", [parallel, lambda works: parallel([parallel([one]) for one in works])])
def test_no_call_starts_after_a_failure(join):
    model = Model(failing={"b"})
    with pytest.raises(BackendError):
        run(lambda: join([agent(prompt) for prompt in "abcd"]), backend=model, concurrency=1)
    assert model.asked == ["a", "b"]


def test_a_failure_cancels_the_calls_under_way():
    cancelled = []

    async def model(prompt):
        if prompt == "bad":
            raise RuntimeError("no")
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.append(prompt)

    with pytest.raises(BackendError):
        run(lambda: parallel([agent("slow"), agent("bad")]), backend=model)
    assert cancelled == ["slow"]


def test_failures_can_be_collected():
    result = run(ask_all(3, return_exceptions=True), backend=Model(failing={"q1"}))
    assert [type(value) for value in result.value] == [str, BackendError, str]
    assert (result.ok, result.failed) == (True, 1)


@pytest.mark.parametrize(
    ("error", "retries", "tries"), [(ConnectionError, 2, 3), (ConnectionError, 0, 1), (ValueError, 2, 1)]
)
def test_only_a_passing_fault_is_retried_and_only_so_often(error, retries, tries, monkeypatch):
    monkeypatch.setattr(calls, "FIRST_WAIT", 0)
    model = Model(failing={"a"}, error=error)
    with pytest.raises(BackendError):
        run(lambda: agent("a"), backend=model, retries=retries)
    assert len(model.asked) == tries


def test_a_retry_can_succeed_and_has_an_id_of_its_own(monkeypatch):
    monkeypatch.setattr(calls, "FIRST_WAIT", 0)
    ids = []

    async def model(prompt):
        ids.append(call_id())
        if len(ids) == 1:
            raise ConnectionError
        return "no" if len(ids) == 2 else "go"

    result = run(lambda: agent("a", ["go", "stop"], retries=1), backend=model)
    assert (result.value, result.spent.calls, result.corrected, len(set(ids))) == ("go", 2, 1, 3)


def test_agent_takes_the_arguments_of_ask(builtin):
    @dataclass
    class Bug:
        line: int

    turns = []

    async def main():
        return [
            await agent("a", Bug, backend=lambda _: '{"line": 3}', on_turn=turns.append),
            await agent("b", "probe", registry=builtin, or_none=True, corrections=0),
            await agent("c", check=lambda _: "never", or_none=True),
        ]

    model = Model()
    assert run(main, backend=model).value == [Bug(3), None, None]
    assert (len(turns), len(model.asked)) == (1, 3)
    with pytest.raises(ShapeError):
        run(lambda: agent("a", ["go", "stop"]), backend=model)


@pytest.mark.parametrize(
    ("limit", "made"),
    [({"max_calls": 3}, 3), ({"max_tokens": 25}, 3), ({"max_cost": 0.8}, 8), ({"max_calls": 0}, 0)],
)
def test_a_budget_stops_new_calls(limit, made):
    model = Model()
    with pytest.raises(BudgetError, match="is spent"):
        run(ask_all(20, return_exceptions=True), backend=model, concurrency=1, **limit)
    assert len(model.asked) == made


@pytest.mark.parametrize("join", [parallel, lambda works: asyncio.gather(*works)])
def test_a_budget_cuts_no_answer_short(join):
    model = Model(delays=True)
    with pytest.raises(BudgetError):
        run(lambda: join([agent(str(index)) for index in range(9)]), backend=model, max_calls=4)
    assert len(model.answered) == 4


@pytest.mark.skipif(sys.version_info < (3, 11), reason="it needs TaskGroup")
def test_a_refusal_in_a_task_group_is_not_collected():
    async def group():
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(agent("a"))

    with pytest.raises(Exception, match="TaskGroup") as caught:
        run(lambda: parallel([group()], return_exceptions=True), backend=Model(), max_calls=0)
    assert caught.group_contains(BudgetError)


def test_a_correction_is_part_of_its_call():
    answers = iter(["hm", "go"])
    result = run(lambda: agent("a", ["go", "stop"]), backend=lambda _: next(answers), max_calls=1)
    assert (result.value, result.ok, result.spent.calls, result.corrected) == ("go", True, 1, 1)


def test_a_script_reads_what_is_spent_and_left():
    async def main():
        while budget().left.tokens:
            await agent("more")
        return budget()

    result = run(main, backend=Model(), max_tokens=25, max_cost=1)
    spent, left = result.value.spent, result.value.left
    assert (spent.calls, spent.tokens, spent.cost) == (3, 30, 0.3)
    assert (left.calls, left.tokens, left.cost, result.ok) == (None, 0, 0.7, True)


def test_a_caught_refusal_still_shows_in_the_result():
    async def main():
        try:
            return await agent("a")
        except BudgetError:
            return "partial"

    result = run(main, backend=Model(), max_calls=0)
    assert (result.value, result.ok) == ("partial", False)


def test_a_budget_that_a_backend_cannot_meter_is_refused():
    asked = []
    with pytest.raises(BudgetError, match="does not report cost"):
        run(pytest.fail, backend=asked.append, max_cost=1)
    with pytest.raises(BudgetError, match="does not report tokens"):
        run(lambda: agent("a", backend=asked.append), backend=Model(), max_tokens=9)
    assert asked == []


def test_usage_that_a_turn_left_out_is_not_zero():
    def model(prompt):
        report_usage(input_tokens=1, output_tokens=1)
        return "yes"

    model.meters = {"tokens", "cost"}
    spent = run(ask_all(2), backend=model).spent
    assert (spent.tokens, spent.cost) == (4, None)
    with pytest.raises(BudgetError, match="did not report"):
        run(ask_all(2), backend=model, max_cost=5, concurrency=1)


def test_a_call_that_timed_out_is_not_free():
    async def model(prompt):
        await asyncio.Event().wait()

    model.meters = {"cost"}
    with pytest.raises(BudgetError, match="did not report"):
        run(ask_all(2, return_exceptions=True), backend=model, max_cost=5, concurrency=1, timeout=0.01)


def test_a_person_is_asked_one_question_at_a_time_and_without_progress_in_between():
    screen = io.StringIO()
    person = Person(io.StringIO("one\ntwo\n"), screen)

    async def main():
        return await parallel([agent("A?", backend=person), agent("x"), agent("B?", backend=person)])

    result = run(main, backend=Model(), progress=screen, max_cost=1)
    assert result.value == ["one", "re x", "two"]
    assert "A?\n> \n" in screen.getvalue()
    assert "B?\n> \n" in screen.getvalue()


def test_progress_is_plain_lines_and_text_stays_text(capsys):
    async def main():
        phase("first")
        log("\x1b[2Jhello")
        await pipeline(["a.py"], lambda path: agent(path, label="review"))

    run(main, backend=Model())
    assert capsys.readouterr() == ("", "")
    run(main, backend=Model(), progress=sys.stderr)
    *lines, done, summary = capsys.readouterr().err.splitlines()
    assert lines == ["phase      first", "log        \\u001b[2Jhello", "started    review (a.py)"]
    assert done.startswith("done       review (a.py): ")
    assert done.endswith(" s, 10 tokens, $0.10")
    assert summary.startswith("1 call made, 0 reused, 0 corrected; 10 tokens, $0.10; ")


def test_a_workflow_that_calls_itself_is_a_cycle():
    async def main():
        await agent("a")
        await other()

    async def other():
        await main()

    model = Model()
    with pytest.raises(WorkflowError, match=r"cycle: \w+\.main -> \w+\.other -> \w+\.main"):
        run(main, backend=model)
    assert len(model.asked) == 2


@pytest.mark.parametrize("way", ["directly", "branching", "gather", "growing"])
def test_a_cycle_without_calls_is_found_too(way):
    async def spin(depth):
        if way == "directly":
            await spin(depth)
        elif way == "branching":
            await parallel([spin(depth), spin(depth)])
        elif way == "gather":
            await asyncio.gather(spin(depth))
        else:
            await parallel([spin(depth + 1)])

    with pytest.raises(WorkflowError, match=r"cycle: \w+\.spin -> \w+\.spin"):
        run(spin, {"depth": 0})


def test_recursion_that_ends_is_no_cycle():
    async def main(left, queue):
        await agent("again")
        left -= 1
        queue.pop()
        return await main(left, queue) if left else "end"

    async def drain(queue):
        await agent(str(queue.pop()))
        return await parallel([drain(queue)]) if queue else None

    assert run(main, {"left": 30, "queue": list(range(30))}, backend=Model()).value == "end"
    assert run(drain, {"queue": list(range(30))}, backend=Model()).spent.calls == 30


def test_a_walk_over_objects_that_look_alike_is_no_cycle():
    async def walk(element):
        await agent(element.tag)
        await parallel(map(walk, element))

    tree = ElementTree.fromstring("<a><a><a><a/></a></a></a>")
    assert run(walk, {"element": tree}, backend=Model()).spent.calls == 4


def test_a_task_that_starts_its_successor_is_no_cycle():
    async def beat(beats):
        beats.put_nowait(asyncio.create_task(beat(beats)))

    async def main():
        await beat(beats := asyncio.Queue())
        for _ in range(600):
            await (await beats.get())
        return "end"

    assert run(main).value == "end"


def test_a_call_inside_a_check_is_refused_instead_of_waiting_for_a_slot():
    with pytest.raises(WorkflowError, match="inside a backend, a check"):
        run(lambda: agent("a", check=lambda _: agent("b")), backend=Model(), concurrency=1)


def test_calls_that_main_leaves_behind_are_cancelled():
    async def model(prompt):
        await asyncio.Event().wait()

    async def main():
        task = asyncio.create_task(agent("a"))
        await asyncio.sleep(0.01)
        return task

    async def host():
        return (await run_async(main, backend=model)).value.cancelled()

    assert asyncio.run(host())


def test_runs_in_one_loop_are_separate_and_leave_its_task_factory_as_it_was():
    made = []

    def factory(loop, coroutine, **options):
        made.append(coroutine)
        return asyncio.Task(coroutine, loop=loop, **options)

    async def host():
        loop = asyncio.get_running_loop()
        loop.set_task_factory(factory)
        runs = (run_async(ask_all(number), backend=Model(delays=True), max_calls=number) for number in (2, 5))
        results = await asyncio.gather(*runs)
        return [result.spent.calls for result in results], loop.get_task_factory()

    assert asyncio.run(host()) == ([2, 5], factory)
    assert len(made) > 7


@pytest.mark.parametrize(
    ("main", "error", "words"),
    [
        (lambda: agent("a", backend=None), WorkflowError, "no backend"),
        (lambda: parallel(agent("a")), TypeError, "not one call"),
        (lambda: parallel([agent("a"), "text"]), TypeError, "of type str"),
        (lambda: pipeline(["a"], agent("a")), TypeError, "then functions"),
        (lambda: pipeline("abc", agent), TypeError, "list of items"),
        (lambda: step("now", 3.5), TypeError, "a name and a function"),
        (lambda: step("odd", object), TypeError, 'step "odd", .* cannot be recorded'),
        (lambda: run_async(list), WorkflowError, "inside a run"),
        (call_id, WorkflowError, "only inside a backend"),
    ],
)
def test_misuse_is_explained(main, error, words):
    with pytest.raises(error, match=words):
        run(main)


def test_the_functions_need_a_run():
    with pytest.raises(WorkflowError, match="only while a workflow runs"):
        asyncio.run(agent("a", backend=Model()))


@pytest.mark.parametrize(
    "option",
    [{"concurrency": 0}, {"max_calls": 1.5}, {"max_cost": float("nan")}, {"retries": -1}, {"timeout": 0}],
)
def test_a_wrong_limit_is_refused(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        run(pytest.fail, **option)
