"""Stubs: entries in `properties` that only repeat what is said elsewhere about a required field."""

import json

from returnkit.lint.context import Places, required_names
from returnkit.lint.findings import Finding, finding
from returnkit.schema import json_types
from returnkit.schema.node import Node
from returnkit.text import near_miss, quote

Stub = dict[str, str | list[str]] | bool


def stub_for(node: Node, name: str, places: Places) -> Stub:
    types = places.field(places.at(node), name).types
    return {"type": json_types.as_keyword(types)} if types and types != json_types.ANY else True


def name_meant(node: Node, name: str, places: Places) -> str | None:
    """The declared field that a required name, declared nowhere, is likely a slip for."""
    declared = places.field_names(places.at(node))
    if name in declared:
        return None
    required = required_names(node)
    return near_miss(name, [other for other in declared if other not in required])


def lacks_stub(node: Node, name: str, code: str, fault: str, places: Places) -> Finding:
    mend = f"add {quote(name)}: {json.dumps(stub_for(node, name, places))} to properties beside this required"
    if meant := name_meant(node, name, places):
        mend = f"did you mean {quote(meant)}? If not, {mend}"
    return finding(node, code, fault, mend, "required", required_names(node)[name])._replace(field=name)
