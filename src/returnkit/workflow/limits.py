"""What a run has spent, and the limits on starting a call: the cap and the budgets."""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from returnkit.asking.backends.base import Backend, identity_of, meters_of
from returnkit.asking.turns import Usage
from returnkit.text import count, quote
from returnkit.workflow.errors import BudgetError

_TICKS_FOR_A_FAILURE_TO_RISE = 20
_FIGURES = {
    (tokens, cost): frozenset(["tokens"] * tokens + ["cost"] * cost)
    for tokens in (False, True)
    for cost in (False, True)
}


@dataclass(frozen=True, slots=True)
class Amounts:
    calls: int | None = None
    tokens: int | None = None
    cost: float | None = None


@dataclass(frozen=True, slots=True)
class Budget:
    spent: Amounts
    """By this run, without reused answers. A figure is None once a call has not reported it."""
    left: Amounts
    """A figure is None if it has no limit."""


class Spend:
    """Adds up usage, and remembers which figures are incomplete."""

    # Shared until the first usage, since each waiting call has a Spend.
    reported: frozenset[str] = frozenset()
    unreported: frozenset[str] = frozenset()

    def __init__(self) -> None:
        self.tokens, self.cost = 0, 0.0

    def add(self, usage: Usage) -> frozenset[str]:
        """Return the figures that this usage lacks."""
        self.tokens += (usage.input_tokens or 0) + (usage.output_tokens or 0)
        if usage.cost:
            self.cost = round(self.cost + usage.cost, 12)  # or eight times 0.1 would be under 0.8
        has_tokens = usage.input_tokens is not None and usage.output_tokens is not None
        present, lacking = (
            _FIGURES[has_tokens, usage.cost is not None],
            _FIGURES[not has_tokens, usage.cost is None],
        )
        self.reported |= present
        self.unreported |= lacking
        return lacking

    def phrases(self) -> list[str]:
        """Return each figure that is known at least in part, in words."""
        words = {"tokens": count(self.tokens, "token"), "cost": dollars(self.cost)}
        return [
            "at least " * (name in self.unreported) + words[name] for name in words if name in self.reported
        ]


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 1 or amount == round(amount, 2) else f"${amount:.4f}"


class Limits:
    """Raises `ValueError` for a wrong limit."""

    def __init__(self, concurrency: int, most: Amounts) -> None:
        require_number("concurrency", concurrency, 1)
        for name in ("calls", "tokens", "cost"):
            if getattr(most, name) is not None:
                require_number(f"max_{name}", getattr(most, name), 0, is_whole=name != "cost")
        self.most = most
        self.calls = 0
        self.spend = Spend()
        self.refusal: str | None = None
        """Why a call was refused, if one was."""
        self._metered = {name for name in ("tokens", "cost") if getattr(most, name) is not None}
        self._unmeasured: str | None = None
        self._slots = asyncio.Semaphore(concurrency)
        self._running = 0
        self._is_idle = asyncio.Event()

    def unmetered(self, backend: Backend) -> str | None:
        """Return why a budget could not count what this backend uses, or None if all can."""
        if not (lacking := self._metered and self._metered - meters_of(backend)):
            return None
        return (
            f"a budget on {min(lacking)} cannot be kept: the backend {quote(identity_of(backend))} does not report "
            f"{min(lacking)}\nset a budget on calls instead, or use a backend whose `meters` has it"
        )

    def charge(self, usage: Usage, title: str) -> None:
        if lacking := sorted(self.spend.add(usage) & self._metered):
            self._unmeasured = (
                f"the budget on {lacking[0]} cannot be kept: {title} did not report what it used"
            )

    def budget(self) -> Budget:
        used = {"calls": self.calls, "tokens": self.spend.tokens, "cost": self.spend.cost}
        spent: dict[str, float | None] = {
            name: None if name in self.spend.unreported else used[name] for name in used
        }
        left = {
            name: 0 if self._unmeasured else max(round(most - used[name], 12), 0)
            for name in used
            if (most := getattr(self.most, name)) is not None
        }
        return Budget(Amounts(**spent), Amounts(**left))  # type: ignore[arg-type]

    @asynccontextmanager
    async def slot(self, backend: Backend) -> AsyncIterator[None]:
        """Wait for a free slot, and count a call. Raises `BudgetError` if a budget is spent by then."""
        await self._slots.acquire()
        if refusal := self.unmetered(backend) or self._unmeasured or self._spent_budget():
            self._slots.release()
            self.refusal = refusal
            await asyncio.sleep(0)  # or a loop that catches the error could not be interrupted
            while self._running:  # the error would cancel them, and they are being paid for
                await self._is_idle.wait()
            raise BudgetError(refusal)
        self.calls += 1
        self._running += 1
        self._is_idle.clear()
        ticks = _TICKS_FOR_A_FAILURE_TO_RISE
        try:
            yield
            ticks = 0
        finally:
            self._running -= 1
            if not self._running:
                self._is_idle.set()
            self._release(ticks)

    def _release(self, ticks: int) -> None:
        """Free a slot after some turns of the event loop, in which a failure cancels the calls that wait for it."""
        if ticks:
            asyncio.get_running_loop().call_soon(self._release, ticks - 1)
        else:
            self._slots.release()

    def _spent_budget(self) -> str | None:
        most, spend = self.most, self.spend
        if most.calls is not None and self.calls >= most.calls:
            return f"the budget of {count(most.calls, 'call')} is spent"
        if most.tokens is not None and spend.tokens >= most.tokens:
            return f"the budget of {count(most.tokens, 'token')} is spent"
        if most.cost is not None and spend.cost >= most.cost:
            return f"the budget of {dollars(most.cost)} is spent"
        return None


def require_number(name: str, number: Any, least: int, *, is_whole: bool = True) -> None:
    if type(number) not in ((int,) if is_whole else (int, float)) or not least <= number < math.inf:
        raise ValueError(f"{name} must be a {'whole ' * is_whole}number of {least} or more, not {number!r}")
