"""Reads one YAML document. The shortcut is tried first, because PyYAML is slow to import."""

from returnkit.reading.document import Document, Places
from returnkit.reading.source import Block
from returnkit.reading.yaml.shortcut import RowPlaces, read_simple_yaml


def read_yaml(block: Block) -> Document:
    if document := _by_shortcut(block):
        return document
    from returnkit.reading.yaml.builder import build_document

    return build_document(block)


def read_yaml_mapping(block: Block) -> Document | None:
    """Like `read_yaml`, but return None for text that does not start as a mapping, such as prose."""
    if document := _by_shortcut(block):
        return document
    from returnkit.reading.yaml.builder import NotAMappingError, build_document

    try:
        return build_document(block, only_mapping=True)
    except NotAMappingError:
        return None


def _by_shortcut(block: Block) -> Document | None:
    value = read_simple_yaml(block.text)
    return None if value is None else Document(value, block, "yaml", lambda: _places_in_rows(block))


def _places_in_rows(block: Block) -> Places:
    def in_full() -> Places:
        from returnkit.reading.yaml.builder import build_outline

        return build_outline(block)

    return RowPlaces(block.text, in_full)
