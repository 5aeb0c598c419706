"""Checks each file's citations, and each of its blocks that is meant as a return."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from glob import glob
from typing import Any

from returnkit.gate.examples import selection
from returnkit.gate.examples.blocks import DataBlock, Page, read_page
from returnkit.gate.examples.placeholders import (
    is_due_to_a_placeholder,
    is_placeholder,
    is_placeholder_key,
    wrong_options,
)
from returnkit.gate.examples.templates import readable
from returnkit.problems import Problem, UnreadableError, has_errors
from returnkit.reading.document import Document
from returnkit.reading.files import display_name, read_bytes
from returnkit.reading.markdown import read_block
from returnkit.reading.source import decode
from returnkit.registry.catalog import Catalog
from returnkit.registry.citations import cited_schemas, find_citations
from returnkit.registry.map import schema_name
from returnkit.schema.keywords import DEPENDENCIES
from returnkit.schema.schema import Schema
from returnkit.schema.view import BRANCHES, View
from returnkit.text import all_values, did_you_mean, field_name, quote, series
from returnkit.validation.contract import Contract
from returnkit.validation.faults import Fault, declared_names
from returnkit.validation.selection import unmatched
from returnkit.values import Steps, members

_MARKERS = "if that is intended, put <!-- returnkit: invalid --> or <!-- returnkit: skip --> before the block"
_ENDS_IN_A_URL = re.compile(r"://\S*\Z")
_LONGEST_URL = 500
_FOR_OTHER_FIELDS = ("patternProperties", "propertyNames", "additionalProperties", "unevaluatedProperties")


@dataclass
class ExampleReport:
    files: list[str] = field(default_factory=list)
    checked: int = 0
    """How many blocks were taken for returns."""
    problems: list[Problem] = field(default_factory=list)


def check_examples(catalog: Catalog, contracts: Mapping[str, Contract]) -> ExampleReport:
    """`contracts` lacks the schemas that are unusable, whose examples are left alone."""
    report, checker = ExampleReport(), _Checker(catalog, contracts)
    paths: dict[str, str] = {}
    for pattern in catalog.map.examples:
        if not (found := _files(catalog, pattern)):
            message = f"no file matches {quote(pattern, 300)}, seen from the map"
            index = catalog.map.document.value["examples"].index(pattern)
            report.problems.append(catalog.map.document.problem("no-examples", message, ("examples", index)))
        paths |= {os.path.realpath(path): path for path in found}
    for path in paths.values():
        name = display_name(path)
        report.files.append(name)
        try:
            page = read_page(decode(read_bytes(path, name), name))
        except UnreadableError as error:
            report.problems.append(error.problem)
            continue
        report.problems += [*page.problems, *checker.unlisted_citations(page)]
        cited = checker.cited(page)
        for block in page.blocks:
            if (problems := checker.check(block, cited)) is not None:
                report.checked += 1
                report.problems += problems
    return report


def _files(catalog: Catalog, pattern: str) -> list[str]:
    """The files that a pattern matches. A folder stands for the Markdown files below it."""
    pattern = pattern.replace("\\", "/")
    if os.path.isdir(catalog.path_of(pattern)):
        pattern += "/**/*.md"
    found = glob(pattern, root_dir=os.path.dirname(catalog.path), recursive=True)
    return [path for path in map(catalog.path_of, sorted(found)) if not os.path.isdir(path)]


class _Checker:
    def __init__(self, catalog: Catalog, contracts: Mapping[str, Contract]) -> None:
        self._catalog = catalog
        self._contracts = contracts
        self._schemas = {name: contracts[name].schema for name in catalog.map.schemas if name in contracts}
        files = [entry.file for entry in catalog.map.entries.values()]
        files += (file.name for contract in contracts.values() for file in contract.schema.files)
        self._known_names = {*catalog.map.names, *map(schema_name, files)}
        self._by_file_name = {
            os.path.basename(entry.file): name for name, entry in catalog.map.schemas.items()
        }

    def cited(self, page: Page) -> list[Schema]:
        """The schemas that a page cites or names by file, and those of the agent type that it is named after."""
        text = page.source.text
        names = cited_schemas(self._catalog, (citation[1] for citation in find_citations(text)))
        names += filter(
            None, (self._by_file_name.get(word.rstrip(".")) for word in re.findall(r"[\w.-]+", text))
        )
        names += self._catalog.map.roles.get(os.path.splitext(os.path.basename(page.source.name))[0], ())
        return [self._schemas[name] for name in dict.fromkeys(names) if name in self._schemas]

    def unlisted_citations(self, page: Page) -> Iterator[Problem]:
        source, exempt = page.source, page.skipped_lines | page.data_lines
        for citation in find_citations(source.text):
            name, start = citation[1], citation.start(1)
            is_known = name in self._known_names or cited_schemas(self._catalog, [name])
            is_elsewhere = _ENDS_IN_A_URL.search(source.text, max(start - _LONGEST_URL, 0), start)
            if not (is_known or name.isupper() or is_elsewhere or source.line(start) in exempt):
                advice = did_you_mean(name, self._catalog.map.names) or (
                    "\nlist it, or put <!-- returnkit: skip --> before this paragraph if it is not a return's schema"
                )
                message = f"this cites the schema {quote(name)}, which the map does not list{advice}"
                yield source.block().problem("unlisted-citation", message, start, citation.end())

    def check(self, data: DataBlock, cited: Sequence[Schema]) -> list[Problem] | None:
        """The problems of a block, or None if it is not meant as a return."""
        problems = self._problems(data, cited)
        if problems is None or not data.is_marked_invalid:
            return problems
        if has_errors(problems):
            return []
        message = "this example is marked as invalid, but it passes; break it, or remove the marker"
        return [data.block.problem("invalid-example-passes", message, 0)]

    def _problems(self, data: DataBlock, cited: Sequence[Schema]) -> list[Problem] | None:
        block, is_abridged = readable(data.block, data.syntax, allows_comments=data.allows_comments)
        try:
            document = read_block(block, data.syntax)
        except UnreadableError as error:
            outline = selection.outline(self._catalog, block.text)
            # Text with no label may be prose that only starts its lines with the names of fields.
            if self._meant(outline, data, cited if data.is_labelled or data.syntax == "json" else ()) is None:
                return None
            return [_unreadable(error)]
        schemas = self._meant(document.value, data, cited) if isinstance(document.value, dict) else None
        if schemas is None:
            return None
        if not schemas:
            problem = unmatched(self._catalog, document)
            return [problem._replace(code="example-fails", message=f"in this example, {problem.message}")]
        results = (self._against(schema, document, data.lead_in, is_abridged) for schema in schemas)
        return min(results, key=lambda problems: (has_errors(problems), len(problems)))

    def _meant(self, value: dict[str, Any], data: DataBlock, cited: Sequence[Schema]) -> list[Schema] | None:
        """The schemas that a block may be meant for. Empty if its role picks none, and None if it is no return."""
        catalog = self._catalog
        role = selection.stated_role(catalog, value)
        if role is not None and (name := catalog.name_for(role)):
            if name not in self._schemas:
                return None
            if selection.is_a_return_of(self._schemas[name], value, data.lead_in):
                return [self._schemas[name]]
        if by_fields := selection.schemas_meant(value, data.lead_in, cited):
            return by_fields
        every = list(self._schemas.values())
        if role is None or is_placeholder(role) or not selection.has_more_than_a_role(catalog, value, every):
            return None
        if not any(entry.prefixes for entry in catalog.map.schemas.values()):
            return selection.schemas_meant(value, data.lead_in, every) or None
        return None if catalog.name_for(role) else []

    def _against(self, schema: Schema, document: Document, lead_in: str, is_abridged: bool) -> list[Problem]:
        contract, value = self._contracts[schema.name], document.value
        states_a_role = selection.stated_role(self._catalog, value) is not None
        is_a_part = selection.is_a_part(schema, value, lead_in, states_a_role=states_a_role)
        try:
            faults = list(contract.reported_faults(document))
        except UnreadableError as error:
            return [_unreadable(error)]
        problems = []
        for fault in faults:
            if _only_lacks_fields(fault) and (
                is_abridged or (is_a_part and fault.steps in ((), schema.paths.status[:-1]))
            ):
                continue
            if fault.value == "" and selection.is_a_template(lead_in):
                continue
            if (wrong := wrong_options(fault)) == [] or (
                not wrong and is_due_to_a_placeholder(fault, document)
            ):
                continue
            problem = contract.problem(document, fault)
            reason = problem.message
            if wrong:
                offered = series(map(quote, wrong))
                reason = f"{field_name(fault.steps)} offers {offered}; it must be one of {all_values(fault.constraint)}"
            message = f"this example fails {quote(schema.name)}: {reason}"
            problems.append(problem._replace(code="example-fails", message=message))
        if problems:
            problems[-1] = problems[-1]._replace(message=f"{problems[-1].message}\n{_MARKERS}")
        reported = {fault.steps for fault in faults} | {(*fault.steps, fault.misspelt_as) for fault in faults}
        for steps, declared in _undeclared(schema.root_view, value, ()):
            if steps not in reported:
                message = f"this example has {field_name(steps)}, which {quote(schema.name)} does not declare"
                message += (
                    did_you_mean(str(steps[-1]), declared)
                    or "\nif the field was renamed or removed, update the example"
                )
                problems.append(
                    document.problem("undeclared-field", message, steps, level="warning", at_key=True)
                )
        return problems


def _only_lacks_fields(fault: Fault) -> bool:
    if fault.options:
        return any(all(map(_only_lacks_fields, option)) for option in fault.options)
    return fault.is_missing and fault.misspelt_as is None


def _unreadable(error: UnreadableError) -> Problem:
    message = f"this example cannot be read: {error.problem.message}\n{_MARKERS}"
    return error.problem._replace(code="unreadable-example", message=message)


def _undeclared(view: View, value: Any, steps: Steps) -> Iterator[tuple[Steps, list[str]]]:
    """Each field that an open object does not declare, with the names that it does. A renamed field is one."""
    whole = view.with_branches((*BRANCHES, *DEPENDENCIES))
    declared = declared_names(whole)
    is_a_map = any(isinstance(rule, dict) and rule for rule in whole.all(*_FOR_OTHER_FIELDS))
    for step, member in members(value):
        if isinstance(step, int) or step in declared or is_a_map:
            yield from _undeclared(whole.member(step), member, (*steps, step))
        elif declared and not is_placeholder_key(step):
            yield (*steps, step), declared
