"""Validating the records of a JSON Lines file."""

from collections.abc import Iterator
from itertools import chain

from returnkit.problems import Problem, Result, UnreadableError
from returnkit.reading.document import Document
from returnkit.reading.files import read_chunks
from returnkit.reading.json_lines import RecordReader, Records, split_records
from returnkit.validation.checker import Checker
from returnkit.validation.contract import Contract


def check_records(
    checker: Checker, records: Records, contract: Contract | None, field: tuple[str, ...] = ()
) -> Iterator[Result]:
    """Yield a result for each record. With `field`, the report is what the record holds at those keys."""
    return (result for result, _ in check_and_keep_records(checker, records, contract, field))


def check_and_keep_records(
    checker: Checker, records: Records, contract: Contract | None, field: tuple[str, ...] = ()
) -> Iterator[tuple[Result, Document | None]]:
    """Like `check_records`, but also yield each document that was read, for a caller with checks of its own."""
    reader = RecordReader(checker.options.max_size, field, wants_text(contract))
    document: Document | None
    for line, text in records.lines:
        try:
            document = reader.read(records, line, text)
        except UnreadableError as error:
            result, document = checker.unread(error.problem, contract), None
        else:
            result = checker.check_document(document, contract)
        # No one else has this result yet, and a copy would add a tenth to a valid record's time.
        object.__setattr__(result, "_line", line)
        yield result, document


def check_as_one(checker: Checker, path: str, schema: str | None) -> Result:
    """Validate every record of a file, and return one result with the outcome of the first that fails.

    It has a document only if there is just one record, and a schema only if all records have the same.
    """
    contract = None if schema is None else checker.contract(schema)
    results = chain.from_iterable(
        [checker.unread(part, contract)]
        if isinstance(part, Problem)
        else check_records(checker, part, contract)
        for part in split_records(read_chunks(path), path, checker.options.max_size)
    )
    whole, most = next(results), checker.options.max_problems
    for result in results:
        problems = whole.problems + result.problems
        if len(problems) > most:  # earlier warnings must not crowd out the errors
            problems = tuple(sorted(problems, key=lambda problem: problem.level != "error"))
        is_same_schema = result.schema == whole.schema
        whole = Result(
            source=path,
            outcome=result.outcome if whole.ok else whole.outcome,
            schema=whole.schema if is_same_schema else None,
            digest=whole.digest if is_same_schema else None,
            problems=problems[:most],
            omitted=whole.omitted + result.omitted + len(problems[most:]),
        )
    return whole


def wants_text(contract: Contract | None) -> bool:
    """Whether the schema plainly describes a string, which is then the value and not a report's text."""
    rules = contract.schema.root.keywords if contract else {}
    choices = rules.get("enum", [rules.get("const")])
    return rules.get("type") == "string" or all(isinstance(choice, str) for choice in choices)
