"""What is wrong with a schema file itself, reported like any other document's faults."""

import json
from collections.abc import Iterator
from functools import cache

import jsonschema_rs

from returnkit.problems import Problem, UnusableError, in_file_order
from returnkit.schema import patterns
from returnkit.schema.keywords import METASCHEMAS, Draft
from returnkit.schema.node import SchemaFile
from returnkit.schema.schema import Schema, literal_schema
from returnkit.text import printable, quote
from returnkit.validation.engine import Engine, patterns_in


def check_schema(schema: Schema) -> None:
    """Raise `UnusableError` with all that keeps a schema from being used."""
    if problems := schema_problems(schema):
        raise UnusableError(in_file_order(problems))


def schema_problems(schema: Schema) -> list[Problem]:
    """Everything that keeps a schema from being used."""
    unsound = [file for file in schema.files if not _is_sound(file)]
    malformed = [problem for file in unsound for problem in metaschema_problems(file)]
    return [*schema.problems, *(malformed or _pattern_problems(schema))]


def metaschema_problems(file: SchemaFile) -> list[Problem]:
    """Check a file against the metaschema of its own draft, with formats off."""
    # A sound schema never comes here, so a cold check does not import these.
    from returnkit.validation.explainer import Explainer
    from returnkit.validation.faults import Rule
    from returnkit.validation.messages import to_problem

    metaschema, engine = _metaschema(file.draft)
    if engine.accepts(file.root.value):
        return []
    faults = Explainer(metaschema, engine).faults([Rule(metaschema.root)], file.root.value)
    return [to_problem(metaschema, file.document, fault, "metaschema") for fault in faults]


def _is_sound(file: SchemaFile) -> bool:
    """A quick first look, with the metaschemas that the validator has built in."""
    value = file.root.value
    if not isinstance(value, dict):
        return isinstance(value, bool)
    if not isinstance(value.get("$schema", ""), str):
        return False
    return jsonschema_rs.meta.is_valid({**value, "$schema": METASCHEMAS[file.draft]})


def _pattern_problems(schema: Schema) -> Iterator[Problem]:
    for node, steps, pattern in patterns_in(schema):
        if reason := patterns.syntax_error(patterns.respell(pattern)):
            message = f"{quote(pattern)} is not an ECMA-262 pattern: {printable(reason)}"
            yield node.problem("invalid-regex", message, *steps, at_key=steps[0] != "pattern")


@cache
def _metaschema(draft: Draft) -> tuple[Schema, Engine]:
    from jsonschema_specifications import REGISTRY

    root = METASCHEMAS[draft]
    vocabularies = root.removesuffix("schema") + "meta/"
    parts = [REGISTRY.contents(uri) for uri in REGISTRY if uri.startswith(vocabularies)]
    bundle = dict(REGISTRY.contents(root))
    if parts:
        bundle["$defs"] = {str(index): part for index, part in enumerate(parts)}
    # Under their own $ids the validator would use its built-in copies, whose subschemas have no places.
    renamed = json.loads(json.dumps(bundle).replace('id": "http', 'id": "copy-of-http'))
    schema = literal_schema("the metaschema", renamed, "metaschema")
    return schema, Engine(schema, formats=False)
