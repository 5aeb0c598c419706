"""Makes one agent call or one step, or takes its answer from the journal."""

import asyncio
import inspect
import os
import random
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from returnkit.api import Registry, StrPath
from returnkit.asking import threads
from returnkit.asking.answer_file import AnswerFile
from returnkit.asking.backends.base import Backend, InteractiveBackend, Send, as_backend, identity_of
from returnkit.asking.errors import BackendError, ShapeError
from returnkit.asking.exchange import check_backend, check_options, exchange
from returnkit.asking.request import Request, ValueCheck
from returnkit.asking.turns import OnTurn, Turn, Usage
from returnkit.problems import headline
from returnkit.text import printable, quote
from returnkit.workflow import stored_values
from returnkit.workflow.branches import Branch, branch_for
from returnkit.workflow.display import Call
from returnkit.workflow.errors import WorkflowError
from returnkit.workflow.files import Write, versions_of
from returnkit.workflow.fingerprints import digest, fingerprint, settings_of
from returnkit.workflow.journal import Record
from returnkit.workflow.limits import require_number

FIRST_WAIT, _LONGEST_WAIT = 1.0, 60.0
_LONGEST_TITLE = 40
_NOTHING = nullcontext()


@dataclass(slots=True)
class Question:
    """The arguments of `agent`."""

    prompt: str
    shape: object
    label: str | None
    backend: Backend | Send | None
    retries: int | None
    registry: Registry | None
    timeout: float | None
    or_none: bool
    corrections: int
    check: ValueCheck | None
    file: StrPath | None
    on_turn: OnTurn | None
    place: tuple[str, int]
    """The file and the line of the call. In a task of its own, no traceback would have them."""

    @property
    def identity(self) -> str:
        """What tells this call from its twins. Two backends without an `identity` may be different models."""
        return digest(str(self.label), str(self.prompt), settings_of(self.backend))


class _Recorder:
    """The key of one call or step, and the records that it adds to the journal."""

    def __init__(self, branch: Branch, key: str, title: str, file: str | None = None) -> None:
        self.branch, self.journal, self.key = branch, branch.run.journal, key
        self._title, self._name = title, branch.name
        self.file = os.path.normpath(file) if file and self.journal.name else None
        self._before: dict[str, Any] = {}

    @property
    def id(self) -> str:
        """Differs each time that this call is made again, so that what follows it runs again too."""
        return f"{self.key}-{self.journal.ended[self.key]}"

    def begin(self) -> None:
        self.journal.require_writable()
        self._before = versions_of(self.branch.files)
        if earlier := self.journal.files.last_answer.get(self.file or ""):
            # A kill could leave the earlier answer's file half rewritten.
            self._append("start", files={self.file: Write(None, earlier)})

    def record(self, kind: str, **fields: Any) -> None:
        if kind != "failure":
            fields = {"id": self.id, "branch": self._name, **fields}
        self._append(kind, **fields, files=self.journal.files.writes_since(self._before, self.file))
        if kind != "failure":
            self.accept(fields)

    def accept(self, record: Record) -> None:
        self.branch.advance(record["id"], record["text"])
        if self.file:
            self.branch.note_files([self.file])
            self.journal.files.last_answer[self.file] = record["id"]

    def _append(self, kind: str, **fields: Any) -> None:
        present = {name: value for name, value in fields.items() if value or value == ""}
        self.journal.append({"type": kind, "label": self._title, "key": self.key, **present})


async def ask_agent(question: Question) -> Any:
    branch = branch_for("agent")
    name = question.label or quote(str(question.prompt), _LONGEST_TITLE)
    call = Call(printable(f"{name} ({branch.title})" if branch.title else str(name)), branch.phase)
    branch.run.busy[call] = asyncio.current_task()
    try:
        branch.enter("agent")
        return await _AgentCall(branch, question, call).answer()
    except Exception as error:
        if question.or_none and isinstance(error, ShapeError):
            return None
        vars(error).setdefault("_agent_call", (call.title, *question.place))
        raise
    finally:
        del branch.run.busy[call]


class _AgentCall:
    def __init__(self, branch: Branch, question: Question, call: Call) -> None:
        run = self._run = branch.run
        self._branch, self._question, self._call = branch, question, call
        backend = run.backend if question.backend is None else as_backend(question.backend)
        if backend is None:
            raise WorkflowError(
                "nobody can answer: the run has no backend, and this call names none"
                "\nadd a flag such as --claude or --command CMD, or pass backend="
            )
        self._backend = backend
        file = None if question.file is None else AnswerFile(question.file)
        shape = run.shape_from(question.shape, question.registry)
        self._request = Request(question.prompt, shape, question.corrections, question.check, file)
        self._timeout = run.timeout if question.timeout is None else question.timeout
        self._retries = run.retries if question.retries is None else question.retries
        require_number("retries", self._retries, 0)
        check_options(self._timeout, question.on_turn)
        check_backend(self._backend, self._request)
        self._turns: list[Turn] = []

    async def answer(self) -> Any:
        display, call, file = self._run.display, self._call, self._request.file
        key = await self._branch.key_for(digest("agent", identity_of(self._backend), self._request.digest))
        self._recorder = _Recorder(self._branch, key, call.title, file.name if file else None)
        self._branch.call = call
        try:
            is_reused, value = await self._reuse()
            if not is_reused:
                display.update(call, "waiting")
                value = await self._ask()
            display.update(call, "reused" if is_reused else "done")
        except (asyncio.CancelledError, WorkflowError):
            display.update(call, "stopped")
            raise
        except Exception as error:
            display.update(call, "failed", _reason(error))
            raise
        finally:
            self._branch.call = None
        return value

    async def _reuse(self) -> tuple[bool, Any]:
        recorder = self._recorder
        if (record := recorder.journal.latest(recorder.key)) is None:
            return False, None
        if recorder.file and (change := recorder.journal.files.change_to(recorder.file, record["id"])):
            reason = f"its file {quote(recorder.file, 200)} {change}"
        else:
            value, problems = await self._request.read(
                record["text"], "recorded answer", record.get("dialect")
            )
            if not problems:
                recorder.accept(record)
                return True, value
            reason = f"its recorded answer no longer passes: {headline(problems[0])}"
        self._run.display.say("rerun", f"{self._call.title}: {reason}")
        return False, None

    async def _ask(self) -> Any:
        for tries in range(self._retries):
            try:
                return await self._try()
            except BackendError as error:
                if not error.transient:
                    raise
                self._run.display.update(self._call, "retrying", _reason(error))
            # At random, so that calls which met one rate limit do not all come back at once.
            await asyncio.sleep(
                min(FIRST_WAIT * 2 ** min(tries, 10), _LONGEST_WAIT) * _jitter.uniform(0.5, 1)
            )
        return await self._try()

    async def _try(self) -> Any:
        run, is_person = self._run, isinstance(self._backend, InteractiveBackend)
        run.journal.require_writable()
        async with run.terminal if is_person else _NOTHING, run.limits.slot(self._backend):
            run.display.update(self._call, "started")
            with run.display.paused() if is_person else _NOTHING:
                return await self._exchange()

    async def _exchange(self) -> Any:
        recorder = self._recorder
        recorder.begin()
        self._turns, self._call.turn_id = [], f"{recorder.id}-1"
        try:
            value = await exchange(self._backend, self._request, self._timeout, self._on_turn)
        except BaseException as error:
            self._charge_for(error)
            if isinstance(error, Exception):
                recorder.record("failure", error=f"{type(error).__name__}: {error}", usage=self._usage())
            raise
        last = self._turns[-1]
        recorder.record("answer", text=last.text, dialect=last.dialect, usage=self._usage())
        return value

    def _on_turn(self, turn: Turn) -> object:
        call = self._call
        self._turns.append(turn)
        call.turn_id = f"{self._recorder.id}-{len(self._turns) + 1}"
        call.is_corrected = turn.number > 1
        call.spend.add(turn.usage)
        self._run.limits.charge(turn.usage, call.title)
        if self._is_sent_back(turn):
            self._run.display.update(call, "correcting", headline(turn.problems[0]))
        return self._question.on_turn and self._question.on_turn(turn)

    def _is_sent_back(self, turn: Turn) -> bool:
        has_tries = turn.number <= self._request.corrections and not isinstance(
            self._backend, InteractiveBackend
        )
        return has_tries and bool(turn.text and turn.problems)

    def _charge_for(self, error: BaseException) -> None:
        """Account for a turn that ended before it reported its usage."""
        was_reported = self._turns and any(
            one.code in ("backend", "refusal") for one in self._turns[-1].problems
        )
        if was_reported or isinstance(self._backend, InteractiveBackend):
            return
        if isinstance(error, TimeoutError | asyncio.CancelledError):  # the agent was at work
            self._call.spend.add(Usage())
            self._run.limits.charge(Usage(), self._call.title)
        elif isinstance(error, BackendError) and not error.transient:
            self._run.limits.spend.add(Usage())  # most failed before any work, so a budget goes on

    def _usage(self) -> list[Any]:
        return [[turn.usage.input_tokens, turn.usage.output_tokens, turn.usage.cost] for turn in self._turns]


_jitter = random.Random()  # not the module's own, which a script may have seeded


def _reason(error: Exception) -> str:
    if isinstance(error, ShapeError):
        return headline(error.attempts[-1].problems[0])
    return str(error).partition("\n")[0] or type(error).__name__


async def take_step(name: str, function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
    branch = branch_for("step")
    branch.enter("step")
    call = partial(function, *arguments)
    branch.run.busy[call] = asyncio.current_task()
    try:
        key = await branch.key_for(digest("step", name, fingerprint([function, *arguments])))
        return await _step_value(_Recorder(branch, key, name), name, call)
    finally:
        del branch.run.busy[call]


async def _step_value(recorder: _Recorder, name: str, function: Callable[[], Any]) -> Any:
    branch = recorder.branch
    if record := recorder.journal.latest(recorder.key):
        with suppress(ValueError, TypeError, ArithmeticError):  # it was edited, so the step runs again
            value = stored_values.decode(record["text"])
            recorder.accept(record)
            return value
    recorder.begin()
    before, branch.history = branch.history, recorder.key  # for the calls that the function may make
    try:
        if inspect.iscoroutinefunction(function):
            value = function()
        else:
            async with branch.run.threads:
                value = await asyncio.wrap_future(threads.in_thread(function))
        value = await threads.await_if_needed(value)
    finally:
        branch.join()
        branch.history = before
    try:
        text = stored_values.encode(value)
    except TypeError as error:
        raise TypeError(f"in the value of the step {quote(name)}, {error}") from None
    recorder.record("step", text=text)
    return stored_values.decode(text)  # so that the first run sees exactly what a later one will
