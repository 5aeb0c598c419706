import json

import pytest


@pytest.fixture
def coverage(cli):
    return lambda *flags: json.loads(cli("coverage", "--format", "json", *flags).out)
