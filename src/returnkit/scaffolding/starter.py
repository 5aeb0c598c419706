"""The files of a new registry: the envelope, and one role to learn from."""

_MAP = """\
# The map of this registry. A schema is known only if it is listed here.
format: 1
version: 0.1.0
envelope: handover.schema.json
fixtures: {fixtures}

# A return's handover.role picks its schema, by the longest prefix.
schemas:
  example:
    file: example.schema.json
    prefixes: [example-]

# The schemas that each kind of subagent may return.
roles:
  researcher: [example]
"""

SCHEMAS = {
    "handover.schema.json": """\
{
  "$schema": "https://json-schema.org/draft/2020-12/schema",
  "$id": "handover.schema.json",
  "title": "Handover envelope",
  "description": "The part of every return that the orchestrator branches on.",
  "type": "object",
  "required": ["role", "status", "next-action"],
  "properties": {
    "role": {
      "description": "The label of the dispatch that this return answers, exactly as it was given.",
      "type": "string",
      "minLength": 1
    },
    "status": {
      "description": "How the work ended. It must be one of the values that the role's own schema lists.",
      "type": "string"
    },
    "next-action": {
      "description": "What the orchestrator should do now, as one short instruction.",
      "type": "string",
      "minLength": 1
    }
  }
}
""",
    "example.schema.json": """\
{
  "$schema": "https://json-schema.org/draft/2020-12/schema",
  "$id": "example.schema.json",
  "title": "Example return",
  "description": "What an agent returns after looking into one question.",
  "type": "object",
  "required": ["handover", "summary"],
  "properties": {
    "handover": {
      "description": "The envelope that the orchestrator branches on.",
      "$ref": "handover.schema.json",
      "type": "object",
      "properties": {
        "status": {
          "description": "answered: the summary holds the answer. unanswered: none was found.",
          "type": "string",
          "enum": ["answered", "unanswered"]
        }
      }
    },
    "summary": {
      "description": "What was found, in a sentence or two.",
      "type": "string"
    }
  }
}
""",
}

FIXTURES = {
    "handover-valid.yaml": """\
# The envelope alone. `returnkit add` starts each new role's fixtures from this one.
role: example-1
status: answered
next-action: Go on to the next task.
""",
    "handover-invalid.yaml": """\
# expect: / required next-action
role: example-1
status: answered
""",
    "example-valid.yaml": """\
handover:
  role: example-1
  status: answered
  next-action: Go on to the next task.
summary: Carts are kept for 30 days.
""",
    "example-invalid.yaml": """\
# An invalid fixture states why it must fail: a JSON pointer, then the keyword.
# expect: /handover/status enum
handover:
  role: example-1
  status: maybe
  next-action: Go on to the next task.
summary: Carts are kept for 30 days.
""",
}


def starter_map(fixtures: str) -> str:
    return _MAP.format(fixtures=fixtures)
