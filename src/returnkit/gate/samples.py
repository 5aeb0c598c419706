"""The documents that a registry's own valid fixtures hold."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from returnkit.gate.fixtures import Fixture, take_inventory
from returnkit.problems import UnreadableError
from returnkit.reading.report import read_document, syntax_of
from returnkit.registry.catalog import Catalog


def valid_documents(fixtures: Iterable[Fixture]) -> Iterator[tuple[str, Any]]:
    """What each valid fixture holds, with its schema's name. The gate reports those that cannot be read."""
    for fixture in fixtures:
        if fixture.kind == "valid":
            with suppress(UnreadableError):
                yield fixture.schema, read_document(fixture.read(), syntax_of(fixture.path)).value


def samples_of(catalog: Catalog) -> dict[str, list[Any]]:
    samples: dict[str, list[Any]] = {}
    for name, value in valid_documents(take_inventory(catalog, ()).fixtures):
        samples.setdefault(name, []).append(value)
    return samples
