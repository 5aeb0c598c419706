"""Reading the JSON Schema Test Suite."""

import json

from returnkit.schema.folder import SchemaFolder
from returnkit.schema.schema import Schema

REMOTES = "http://localhost:1234/"  # only a name for the suite's folder; nothing listens there


def groups(suites, pattern):
    """Yield the title, the schema and the tests of each group, in the draft 2020-12 files that match."""
    folder = SchemaFolder(suites / "json-schema/remotes", location=REMOTES)
    for file in sorted((suites / "json-schema/draft2020-12").glob(pattern)):
        for group in json.loads(file.read_bytes()):
            schema = Schema("case", folder.literal(group["schema"], "case.json"), folder)
            yield f"{file.name}: {group['description']}", schema, group["tests"]
