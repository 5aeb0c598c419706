"""Ajv's strictTypes: each keyword needs its type, stated here or by a schema that encloses this one."""

from typing import NamedTuple

from returnkit.gate.lint import json_types
from returnkit.gate.lint.json_types import ANY, APPLIES_TO, Types, as_member, in_words
from returnkit.gate.lint.places import Places
from returnkit.gate.lint.rules import Finding, finding
from returnkit.phrases import series
from returnkit.registry.schema_file import Node


class TypeContext(NamedTuple):
    """What flows down from a schema to those that apply to the same value."""

    stated: Types | None = None
    reported: Types = frozenset()
    """Types found missing further out. Adding one there mends this schema too."""


def check_types(node: Node, outer: TypeContext, places: Places) -> tuple[TypeContext, list[Finding]]:
    """The context inside `node`, and what is wrong with its types."""
    own = json_types.declared(node.keywords)
    if own is None and "type" in node.keywords:
        return TypeContext(ANY), []  # the metaschema check reports it
    findings = []
    if own and outer.stated and not own <= outer.stated:
        findings.append(_contradiction(node, own, outer.stated))
    stated, reported = own or outer.stated, outer.reported
    lacking: dict[Types, list[str]] = {}
    for keyword in node.keywords:
        needed = APPLIES_TO.get(keyword)
        if needed and not needed & (stated or reported):
            lacking.setdefault(needed, []).append(keyword)
    # The type that another keyword asks for would do for `format` too.
    if any(needed < APPLIES_TO["format"] for needed in lacking):
        lacking.pop(APPLIES_TO["format"], None)
    for needed, keywords in lacking.items():
        findings.append(_missing(node, keywords, stated, places))
        reported |= needed
    return TypeContext(stated, reported), findings


def _contradiction(node: Node, own: Types, outer: Types) -> Finding:
    fault = f"this allows {in_words(own - outer)}, but the enclosing schema allows only {in_words(outer)}"
    here = f"write {as_member(own & outer)} here" if own & outer else "remove or correct this type"
    return finding(node, "contradictory-type", fault, f"{here}, or widen the enclosing one", "type")


def _missing(node: Node, keywords: list[str], stated: Types | None, places: Places) -> Finding:
    needed = APPLIES_TO[keywords[0]]
    verb = "applies" if len(keywords) == 1 else "apply"
    subject = f"{series(keywords)} {verb} only to {in_words(needed)} values"
    if stated:
        fault = f"{subject}, but the type here is {in_words(stated)}"
        mend = f"remove {series(keywords)}, or correct the type"
    else:
        known = places.at(node).types
        usual = json_types.named("string") if keywords == ["format"] else needed
        fault = f"{subject}, but no type is stated here"
        mend = f"add {as_member(known if known != ANY and known & needed else usual)}"
    return finding(node, "missing-type", fault, mend, keywords[0], at_key=True)
