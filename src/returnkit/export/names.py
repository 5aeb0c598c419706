"""Names that stay apart where case is ignored, as type generators and some file systems ignore it."""


def unused_name(wanted: str, taken: set[str]) -> str:
    """Add `wanted` to `taken`, with a number if need be. `taken` holds names in folded case."""
    name, number = wanted, 1
    while name.casefold() in taken:
        number += 1
        name = f"{wanted}-{number}"
    taken.add(name.casefold())
    return name
