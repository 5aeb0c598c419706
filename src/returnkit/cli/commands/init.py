"""Start a registry that passes the gate. In a folder that already holds schemas, write only a map for them."""

import os
from argparse import ArgumentParser, Namespace

from returnkit.reading.files import display_name
from returnkit.registry.locating import find_map
from returnkit.registry.map import map_fields
from returnkit.scaffold.adopt import Adoption
from returnkit.scaffold.init import as_argument, start_registry
from returnkit.text import count, listing, printable

EXAMPLES = """\
examples:
  returnkit init              start schemas/ and fixtures/ here, or adopt what schemas/ holds
  returnkit init contracts    adopt the schemas in contracts/, or start a registry there
"""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", metavar="DIR", help="a folder of schemas, or one to start in")


def run(args: Namespace) -> int:
    start = start_registry(args.folder)
    flag = _registry_flag(start.map_path)
    if start.adoption:
        lines = [
            f"Wrote {display_name(start.map_path)}, and changed nothing else.",
            *_found(start.adoption),
            "",
            "Review the map. Then generate the fixtures that are missing, and check it all:",
            f"  returnkit coverage --write{flag}",
            f"  returnkit gate{flag}",
        ]
    else:
        lines = [
            "Started a registry:",
            *(f"  {display_name(path)}" for path in start.files),
            *(
                f"Note: {display_name(folder)} has schemas too. If they describe returns, adopt them: "
                f"returnkit init {as_argument(folder)}"
                for folder in start.other_folders
            ),
            "",
            "Check it, then add a role of your own:",
            f"  returnkit gate --strict{flag}",
            f"  returnkit add triage --role inspector --status confirmed,dismissed{flag}",
        ]
    print("\n".join(map(printable, lines)))
    return 0


def _registry_flag(map_path: str) -> str:
    """The `--registry` flag for the suggested commands. Empty if they find this map by themselves."""
    found = find_map(None)
    if found and os.path.realpath(found) == os.path.realpath(map_path):
        return ""
    return f" --registry {as_argument(os.path.dirname(map_path))}"


def _found(adoption: Adoption) -> list[str]:
    sorting, search = adoption.sorting, adoption.search
    folder = display_name(search.folder) if search.folder else "<name>.fixtures folders"
    rows = {
        "envelope": sorting.envelope.file if sorting.envelope else "none",
        "role schemas": listing([one.name for one in sorting.roles]) or "none",
        **{f"{key} field": path for key, path in map_fields(adoption.selection.fields).items()},
        "prefixes": listing([prefix for some in adoption.selection.prefixes.values() for prefix in some]),
        "shared": ", ".join(one.file for one in sorting.shared),
        "excluded": ", ".join([*(one.file for one in sorting.unused), *adoption.strays]),
        "fixtures": f"{count(len(search.fixtures), 'file')} in {folder}" if search.fixtures else "none",
        "lint allows": ", ".join(name for names in adoption.lint.allowed for name in names),
        "lint ignores": ", ".join(adoption.lint.ignored),
    }
    lines = [f"  {label + ':':<14}{text}" for label, text in rows.items() if text]
    if adoption.questions:
        lines += ["", "Left for you to decide:", *(f"  - {question}" for question in adoption.questions)]
    return lines
