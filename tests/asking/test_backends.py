"""A backend can be added with one class and one row, and can be interactive."""

import pytest

from returnkit import ShapeError, ask
from returnkit.asking.backends import BACKENDS, BackendOption
from returnkit.asking.backends.base import InteractiveBackend, StatelessBackend
from returnkit.cli import backend_flags


class Guesser(InteractiveBackend):
    """Answers with the first guess that has no problems, or else with the last."""

    def __init__(self, *guesses):
        self.guesses, self.messages = guesses, []

    def start_interactive(self, schema, check):
        async def send(message):
            self.messages.append(message)
            return [*[guess for guess in self.guesses if not await check(guess)], self.guesses[-1]][0]

        return send


def test_an_interactive_backend_checks_its_own_answer_and_gets_no_instructions():
    backend = Guesser("maybe", "merge", "never")
    assert ask(backend, "Ready?", ["merge", "revise"]) == "merge"
    assert backend.messages == ["Ready?"]


def test_an_interactive_backend_gets_no_correction():
    backend = Guesser("maybe")
    with pytest.raises(ShapeError):
        ask(backend, "Ready?", ["merge", "revise"])
    assert backend.messages == ["Ready?"]


def test_a_row_in_the_table_gives_the_command_its_flags(cli, monkeypatch):
    row = BackendOption(
        "toy", "a toy", lambda command: StatelessBackend(lambda _: command), default_command="usual"
    )
    monkeypatch.setattr(backend_flags, "BACKENDS", (*BACKENDS, row))
    assert cli("ask", "Which?", "--toy").out == "usual"
    assert cli("ask", "Which?", "--toy", "--toy-command", "other").out == "other"
    refused = cli("ask", "Which?", "--person", "--toy-command", "other")
    assert refused.status == 2
    assert "--toy-command goes with --toy" in refused.err
