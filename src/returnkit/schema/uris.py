"""URI references as schemas use them."""

from urllib.parse import quote, urljoin

_ALLOWED = "%/:?@!$&'()*+,;=[]"


def split_fragment(reference: str) -> tuple[str, str]:
    address, _, fragment = reference.partition("#")
    return address, fragment


def join(base: str, address: str) -> str:
    """Resolve `address` against `base`. Accents and spaces, as in file names, are percent-encoded."""
    address = encode(address)
    if not address:
        return base
    has_scheme = ":" in address.partition("/")[0]
    if has_scheme:
        return address
    scheme, _, rest = base.partition(":")
    if rest.startswith("///"):  # an empty host, as in file:///a
        return f"{scheme}:///" + _join_as_http(rest, address).lstrip("/")
    if rest.startswith("//"):
        return f"{scheme}:" + _join_as_http(rest, address)
    # No host at all, as in urn:a
    return f"{scheme}:" + _join_as_http("///" + rest, address).lstrip("/")


def _join_as_http(schemeless_base: str, address: str) -> str:
    """urljoin resolves only against the schemes that it knows."""
    return urljoin("http:" + schemeless_base, address).removeprefix("http:")


def encode(address: str) -> str:
    return quote(address, safe=_ALLOWED, errors="surrogateescape")


def encode_literal(text: str) -> str:
    """Encode a file path or a pointer, where a percent sign stands for itself."""
    return quote(text, safe="/$@:", errors="surrogateescape")
