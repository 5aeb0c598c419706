"""Runs a program for one turn, and then kills every process that it started."""

import asyncio
import os
import shlex
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import NamedTuple, cast
from uuid import uuid4

import psutil

from returnkit.asking.errors import BackendError
from returnkit.text import byte_size, printable, quote

_SECONDS_TO_DRAIN = 1
_KEPT_OF_STDERR = 2000
_EX_TEMPFAIL = 75  # "try again later" in sysexits.h

_owners: ContextVar[tuple[str, ...]] = ContextVar("marks of the owners of new processes", default=())


class Finished(NamedTuple):
    program: str
    status: int
    stdout: bytes
    stderr: bytes
    """Only the last part of it."""

    @property
    def stderr_text(self) -> str:
        return self.stderr.decode(errors="replace")

    def failure(self, what_happened: str | None = None) -> BackendError:
        """Return the error for this run. By default, what happened is that it ended with its exit code."""
        if what_happened is None:
            what_happened = f"exited with {self.status}" if self.status >= 0 else f"got signal {-self.status}"
        tail = self.stderr.strip() or self.stdout[-_KEPT_OF_STDERR:].strip()
        lines = tail.decode(errors="replace").splitlines()
        return BackendError(
            "\n".join([f"{quote(self.program)} {what_happened}", *map(printable, lines)]),
            transient=self.status == _EX_TEMPFAIL,
            exit_code=self.status,
            stderr=self.stderr_text,
        )


def split_command(command: str, *, is_windows: bool = os.name == "nt") -> list[str]:
    """Split a command into words. On Windows, backslashes and single quotes are ordinary characters."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if is_windows:
        lexer.escape, lexer.quotes = "", '"'
    return list(lexer)


class Program:
    """A command line. A string is split into words as a shell would, but no shell runs."""

    def __init__(self, command: str | Sequence[str], cwd: str | os.PathLike[str] | None) -> None:
        if isinstance(command, os.PathLike):
            command = [os.fspath(command)]
        try:
            self.words = split_command(command) if isinstance(command, str) else list(map(os.fspath, command))
        except ValueError as error:
            raise ValueError(f"{quote(command)} cannot be split into words: {str(error).lower()}") from None
        if not self.words:
            raise ValueError("the command is empty")
        self._cwd = cwd
        self.identity = shlex.join(self.words) + ("" if cwd is None else f" in {os.fspath(cwd)}")

    async def run(
        self,
        text: str,
        max_output: int,
        arguments: Sequence[str] = (),
        variables: Mapping[str, str] | None = None,
    ) -> Finished:
        """Run the program with `text` on standard input. None of its processes outlives this call."""
        name, content = self.words[0], text.encode(errors="surrogateescape")
        # Every descendant inherits this variable, even one that leaves its process group and its parent.
        # It is in upper case because Windows reports every name so.
        mark = f"RETURNKIT_TURN_{uuid4().hex.upper()}"
        output = _Output(max_output)
        environment = {**os.environ, **(variables or {}), **dict.fromkeys([mark, *_owners.get()], "1")}
        # If cancelled while it starts a program, asyncio waits for that program's children. So shield the start.
        starting = asyncio.ensure_future(self._spawn(output, arguments, environment))
        try:
            transport = await asyncio.shield(starting)
            stdin = cast(asyncio.WriteTransport, transport.get_pipe_transport(0))
            stdin.write(content)
            stdin.write_eof()
            await asyncio.wait([output.exited, output.overflowed], return_when=asyncio.FIRST_COMPLETED)
            # Something that it left running may hold the pipes open.
            await asyncio.wait([output.closed], timeout=_SECONDS_TO_DRAIN)
            if output.overflowed.done():
                raise BackendError(f"{quote(name)} wrote more than {byte_size(max_output)}")
            return Finished(name, transport.get_returncode() or 0, bytes(output.stdout), output.stderr)
        finally:
            if not starting.done():
                kill_all(mark)
                await asyncio.wait([starting])
            if not starting.cancelled() and starting.exception() is None:
                kill_all(mark, starting.result().get_pid())
                await _release(starting.result(), output)

    async def _spawn(
        self, output: "_Output", arguments: Sequence[str], environment: Mapping[str, str]
    ) -> asyncio.SubprocessTransport:
        program, *words = self.words
        if os.name == "nt":  # Windows itself would not find a client that npm installed as NAME.cmd
            program = shutil.which(program) or program
        try:
            transport, _ = await asyncio.get_running_loop().subprocess_exec(
                lambda: output,
                program,
                *words,
                *arguments,
                cwd=self._cwd,
                env=environment,
                start_new_session=True,
            )
        except OSError as error:
            is_the_folder = error.filename not in (None, program)
            place = f" in {quote(os.fspath(error.filename))}" if is_the_folder else ""
            raise BackendError(f"{quote(self.words[0])} cannot be run{place}: {error.strerror}") from None
        return transport


class _Output(asyncio.SubprocessProtocol):
    def __init__(self, max_output: int) -> None:
        self.stdout, self.stderr = bytearray(), b""
        loop = asyncio.get_running_loop()
        self.exited: asyncio.Future[None] = loop.create_future()
        self.closed: asyncio.Future[None] = loop.create_future()
        self.overflowed: asyncio.Future[None] = loop.create_future()
        self._max_output = max_output

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self.stderr = (self.stderr + data)[-_KEPT_OF_STDERR:]
        elif not self.overflowed.done():
            self.stdout += data
            if len(self.stdout) > self._max_output:
                self.overflowed.set_result(None)

    def process_exited(self) -> None:
        self.exited.set_result(None)

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed.set_result(None)


async def _release(transport: asyncio.SubprocessTransport, output: _Output) -> None:
    # Closing first would race with asyncio to reap the process.
    try:
        await asyncio.wait([output.exited], timeout=_SECONDS_TO_DRAIN)
    except asyncio.CancelledError:  # on a signal, both the event loop and the caller cancel the turn
        await asyncio.wait([output.exited], timeout=_SECONDS_TO_DRAIN)
        raise
    finally:
        transport.close()


@contextmanager
def owned_by(name: str) -> Iterator[None]:
    """Mark the programs that start in this block. First kill those that an owner of this name left behind.

    A program outlives an owner that gets SIGKILL, and would then work on the same files as its replacement.
    """
    mark = f"RETURNKIT_OWNER_{name.upper()}"
    if mark not in os.environ:
        kill_all(mark)
    token = _owners.set((*_owners.get(), mark))
    try:
        yield
    finally:
        _owners.reset(token)


def kill_all(mark: str, session: int | None = None) -> None:
    """Kill each process that has `mark` in its environment or is in `session`, with its descendants."""
    killed: set[psutil.Process] = set()
    while found := _find_processes(mark, session) - killed:  # one may have forked meanwhile
        for process in found:
            with suppress(psutil.Error):
                process.kill()
        killed |= found


def _find_processes(mark: str, session: int | None) -> set[psutil.Process]:
    found = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if (hasattr(os, "getsid") and os.getsid(process.pid) == session) or mark in process.environ():
                found |= {process, *process.children(recursive=True)}
    return found
