"""A backend for the tests of workflows."""

import asyncio
import random

from returnkit import report_usage


class Model:
    """Answers `re` and the prompt's first line, for 10 tokens and $0.10. With `numbered`, no two answers are alike."""

    meters = ("tokens", "cost")

    def __init__(self, *, delays=False, failing=(), error=RuntimeError, numbered=False, seed=0):
        self.asked, self.answered = [], []
        self.most_at_once = self._at_once = 0
        self._options = delays, failing, error, numbered
        self._random = random.Random(seed)

    def holds(self, schema):
        return False

    def start(self, schema):
        return self._send

    async def _send(self, message):
        delays, failing, error, numbered = self._options
        self.asked.append(prompt := message.partition("\n")[0])
        self._at_once += 1
        self.most_at_once = max(self.most_at_once, self._at_once)
        for _ in range(self._random.randrange(10, 60) if delays else 0):
            await asyncio.sleep(0)
        self._at_once -= 1
        if prompt in failing:
            raise error("it broke")
        report_usage(input_tokens=7, output_tokens=3, cost=0.1)
        self.answered.append(prompt)
        return f"re {prompt}" + (f" {self._random.random()}" if numbered else "")
