import sys

import pytest
from support import write


class Scripted:
    """A backend that gives each answer in turn, and keeps what it was told."""

    def __init__(self, *answers, is_native=False):
        self.answers, self.is_native = list(answers), is_native
        self.schemas, self.messages = [], []

    def holds(self, schema):
        return self.is_native

    def start(self, schema):
        self.schemas.append(schema)
        return self.send

    def send(self, message):
        self.messages.append(message)
        if isinstance(answer := self.answers.pop(0), Exception):
            raise answer
        return answer


@pytest.fixture
def scripted():
    return Scripted


@pytest.fixture
def program(tmp_path):
    """Gives the command that runs some Python source."""

    def command(source):
        header = "import json, os, pathlib, subprocess, sys, time\n"
        return [sys.executable, str(write(tmp_path / "agent.py", header + source))]

    return command
