"""Each file must be a well-formed schema, in a draft that Ajv reads."""

from collections.abc import Iterator

from returnkit.lint.ajv.vocabulary import BUILT_IN_SCHEMAS, without_empty_fragment
from returnkit.lint.context import Contexts
from returnkit.lint.findings import Finding, finding
from returnkit.schema.keywords import METASCHEMAS, draft_named
from returnkit.schema.node import Node, SchemaFile
from returnkit.schema.schema import Schema
from returnkit.text import quote
from returnkit.validation.metaschema import metaschema_problems

_CURRENT = METASCHEMAS["2020-12"]


def check(node: Node, contexts: Contexts) -> Iterator[Finding]:
    if node == node.file.root:
        yield from (Finding(problem, node) for problem in metaschema_problems(node.file))
        yield from _unsupported_draft(contexts.schema, node.file)


def _unsupported_draft(schema: Schema, file: SchemaFile) -> Iterator[Finding]:
    declared = file.root.keywords.get("$schema")
    if not declared or not isinstance(declared, str) or without_empty_fragment(declared) in BUILT_IN_SCHEMAS:
        return
    if file.draft != "2020-12":
        message = f"this is a {file.draft} schema, which Ajv's draft 2020-12 build refuses"
        advice = f'move it to draft 2020-12 and set $schema to "{_CURRENT}"; the strict rules wait until then'
        yield finding(file.root, "metaschema", message, advice, "$schema")
    elif draft_named(declared):
        message = f"Ajv does not know draft 2020-12 by the name {quote(declared)}"
        yield finding(file.root, "metaschema", message, f'write "{_CURRENT}"', "$schema")
    else:
        for problem in schema.problems:
            if (problem.code, problem.file) == ("metaschema", file.name):
                yield Finding(problem, file.root)
