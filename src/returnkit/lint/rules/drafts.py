"""What each file as a whole must be: a well-formed schema, in a draft that Ajv reads."""

from collections.abc import Iterator

from returnkit.lint.ajv.vocabulary import BUILT_IN_SCHEMAS, without_empty_fragment
from returnkit.lint.findings import Finding, finding
from returnkit.schema.keywords import METASCHEMAS, draft_named
from returnkit.schema.node import SchemaFile
from returnkit.schema.schema import Schema
from returnkit.text import quote
from returnkit.validation.metaschema import metaschema_problems

_CURRENT = METASCHEMAS["2020-12"]


def file_faults(schema: Schema) -> Iterator[Finding]:
    for file in schema.files:
        yield from (Finding(problem, file.root) for problem in metaschema_problems(file))
        yield from _refused_draft(schema, file)


def _refused_draft(schema: Schema, file: SchemaFile) -> Iterator[Finding]:
    declared = file.root.keywords.get("$schema")
    if not declared or not isinstance(declared, str) or without_empty_fragment(declared) in BUILT_IN_SCHEMAS:
        return
    if file.draft != "2020-12":
        fault = f"this is a {file.draft} schema, which Ajv's draft 2020-12 build refuses"
        mend = f'move it to draft 2020-12 and set $schema to "{_CURRENT}"; the strict rules wait until then'
        yield finding(file.root, "metaschema", fault, mend, "$schema")
    elif draft_named(declared):
        fault = f"Ajv does not know draft 2020-12 by the name {quote(declared)}"
        yield finding(file.root, "metaschema", fault, f'write "{_CURRENT}"', "$schema")
    else:
        for problem in schema.problems:
            if (problem.code, problem.file) == ("metaschema", file.name):
                yield Finding(problem, file.root)
