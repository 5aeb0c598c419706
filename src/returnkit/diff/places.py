"""Places in the documents that a schema accepts, where all the items of a list count as one."""

from returnkit.text import field_name

Place = tuple[str, ...]

ANY_ITEM, ANY_FIELD = "\0item", "\0field"


def place_name(place: Place) -> str:
    """`findings[].id`, or `timings.*`."""
    name = ""
    for step in place:
        part = {ANY_ITEM: "[]", ANY_FIELD: "*"}.get(step) or field_name((step,))
        name += part if part.startswith("[") or not name else f".{part}"
    return name or "the document"
