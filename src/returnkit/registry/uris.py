"""URI references as schemas use them."""

from urllib.parse import quote, urljoin

_ALLOWED = "%/:?@!$&'()*+,;=[]"


def split_fragment(reference: str) -> tuple[str, str]:
    address, _, fragment = reference.partition("#")
    return address, fragment


def join(base: str, address: str) -> str:
    """Resolve `address` against `base`. Accents and spaces, as in file names, are percent-encoded."""
    address = encode(address)
    scheme, _, rest = base.partition(":")
    if not address or ":" in address.partition("/")[0]:
        return address or base
    # urljoin resolves only against the schemes that it knows.
    joined = urljoin("http:" + (rest if rest.startswith("//") else "//" + "/" + rest), address)[
        len("http:") :
    ]
    if rest.startswith("///") or not rest.startswith("//"):
        joined = ("///" if rest.startswith("///") else "") + joined.lstrip("/")
    return f"{scheme}:{joined}"


def encode(address: str) -> str:
    return quote(address, safe=_ALLOWED, errors="surrogateescape")


def encode_literal(text: str) -> str:
    """Encode a file path or a pointer, where a percent sign stands for itself."""
    return quote(text, safe="/$@:", errors="surrogateescape")
