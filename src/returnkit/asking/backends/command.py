"""Any program that reads a prompt on standard input and answers on standard output."""

import os
from collections.abc import Sequence

from returnkit.asking.backends.base import StatelessBackend
from returnkit.asking.processes import Program
from returnkit.reading.limits import MAX_SIZE


class Command(StatelessBackend):
    """A program that is started for each turn, without a shell. A non-zero exit code is a failure."""

    def __init__(self, command: str | Sequence[str], *, cwd: str | os.PathLike[str] | None = None) -> None:
        self._program = Program(command, cwd)
        super().__init__(self._run)
        self.identity = f"Command {self._program.identity}"

    async def _run(self, message: str) -> bytes:
        finished = await self._program.run(message, MAX_SIZE)
        if finished.status:
            raise finished.failure()
        return finished.stdout
