"""Starts a registry: the envelope and an example role, or only a map if the folder already has schemas."""

import os
import shlex
from dataclasses import dataclass

from returnkit.problems import Problem, UnusableError
from returnkit.reading.files import display_name, walk
from returnkit.registry.locating import MAP_NAME, USUAL_FOLDER, map_at
from returnkit.scaffold.adopt import COVERAGE_SECTION, Adoption, adopt, map_text
from returnkit.scaffold.changes import all_or_nothing, check_absent, refusal
from returnkit.scaffold.nested import may_describe_returns, nested_schemas
from returnkit.scaffold.survey import may_be_a_schema, survey
from returnkit.schema.folder import DATA_SUFFIXES, SchemaFolder
from returnkit.text import count, printable

_MOST_NAMED = 10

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
{coverage}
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


@dataclass(frozen=True, slots=True)
class Start:
    files: list[str]
    """The files written, with the map last."""
    adoption: Adoption | None
    other_folders: list[str]
    """Folders with schemas that seem to be for something other than returns."""

    @property
    def map_path(self) -> str:
        return self.files[-1]


def start_registry(given: str | None) -> Start:
    """`given` is the folder to work in. Without one, the working folder is taken for a project's root."""
    if given == "":
        raise refusal("usage", "DIR", "this is empty; name a folder, or leave it out")
    root = os.path.abspath(given or os.curdir)
    _check_is_free(root)
    home = root if given or _holds_the_schemas(root) else os.path.join(root, USUAL_FOLDER)
    _check_is_free(home)
    # From a linked folder, a map's ".." leads to the parent of its target.
    real = os.path.realpath(home) if os.path.islink(home) else home
    found = survey(real)
    nested = {} if found or given else nested_schemas(root)
    _check_none_are_for_returns(root, nested)
    adoption = adopt(real, found) if found else None
    files = {os.path.join(home, MAP_NAME): map_text(real, adoption)} if adoption else _starter_files(root)
    check_absent(*files)
    with all_or_nothing() as changes:
        for path, text in files.items():
            changes.create(path, text)
    return Start(list(files), adoption, list(nested))


def _check_is_free(folder: str) -> None:
    if not os.path.lexists(folder):
        return
    if not os.path.isdir(folder):
        message = "this is not a folder; name the folder that holds the schemas, or a new one"
        raise refusal("io", folder, message)
    if not os.access(folder, os.R_OK | os.X_OK):
        raise refusal("io", folder, "this folder cannot be read")
    if os.path.lexists(existing := map_at(folder)):
        message = "there is already a map here, so nothing was written\ncheck it with returnkit gate"
        raise refusal("exists", existing, message)


def _check_none_are_for_returns(root: str, nested: dict[str, list[str]]) -> None:
    """Raise `UnusableError` if the project has schemas further down. An example registry would hide them."""
    messages = {
        display_name(folder): (
            f"this folder already holds {count(len(files), 'schema')}, so nothing was written: "
            f"{printable(_first_few(files))}\n"
            f"to adopt {'it' if len(files) == 1 else 'them'}, run: returnkit init {printable(as_argument(folder))}"
        )
        for folder, files in nested.items()
        if may_describe_returns(root, folder, files)
    }
    if messages:
        messages[next(reversed(messages))] += "\nto start a new registry instead, run: returnkit init schemas"
        raise UnusableError(
            Problem(code="exists", file=name, message=text) for name, text in messages.items()
        )


def _first_few(files: list[str]) -> str:
    rest = len(files) - _MOST_NAMED
    return ", ".join(files[:_MOST_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")


def as_argument(folder: str) -> str:
    """A folder as it is typed in a shell."""
    name = display_name(folder)
    return shlex.quote(os.path.join(os.curdir, name) if name.startswith("-") else name)


def _holds_the_schemas(root: str) -> bool:
    """Whether the working folder is itself the folder of schemas, and not a project around one."""
    if os.path.isdir(os.path.join(root, USUAL_FOLDER)):
        return False
    if os.path.basename(root) == USUAL_FOLDER:
        return True
    folder = SchemaFolder(root)
    names = (name for name in os.listdir(root) if name.lower().endswith(DATA_SUFFIXES))
    return any(
        may_be_a_schema(folder, os.path.join(root, name)) for name in names if not name.startswith(".")
    )


def _starter_files(root: str) -> dict[str, str]:
    """The text of each file of a new registry below `root`, by path, with the map last."""
    home = root if os.path.basename(root) == USUAL_FOLDER else os.path.join(root, USUAL_FOLDER)
    fixtures = _fixtures_folder(root, home)
    text = _MAP.format(
        coverage=COVERAGE_SECTION, fixtures=os.path.relpath(fixtures, home).replace(os.sep, "/")
    )
    return {
        **{os.path.join(home, name): text for name, text in SCHEMAS.items()},
        **{os.path.join(fixtures, name): text for name, text in FIXTURES.items()},
        os.path.join(home, MAP_NAME): text,
    }


def _fixtures_folder(root: str, home: str) -> str:
    """An empty or new folder, since the gate would report any other file in it as a stray fixture."""
    usual = [os.path.join(home, "fixtures")]
    if home != root and not os.path.islink(home):
        usual.insert(0, os.path.join(root, "fixtures"))
    for folder in usual:
        if not os.path.lexists(folder) or not any(walk(folder)):
            return folder
    return os.path.join(home, "registry-fixtures")
