import json
from importlib.resources import files

import pytest


@pytest.fixture
def stats(cli, builtin):
    """Return a function that runs the command for its JSON, which must fit the schema that ships with it."""

    def run(*arguments):
        done = cli("stats", *arguments, "--format", "json")
        assert (done.status, done.err) == (0, "")
        assert (
            builtin.validate(done.out, files("returnkit") / "output/schemas/stats.schema.json").problems == ()
        )
        return json.loads(done.out)

    return run
