"""Believable strings and numbers for a field, going by its name, description and rules.

Each is only a candidate: the caller takes the first that is valid.
"""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import chain, cycle, islice, takewhile
from string import ascii_lowercase, ascii_uppercase, digits
from typing import Any

from returnkit.generate.strings import strings_for
from returnkit.schema.formats import FORMAT_EXAMPLES
from returnkit.schema.view import View

_COMMIT = "9fceb02d0ae598e95dc970b74767f19372d61af8"
_DIGEST = "2c26b46b68ffc68ff99b453c1d30413413422d706483bfa0f98a5e886266e7ae"
_UUIDS = ("3f2b8c1e-7a4d-4e9b-b6c2-5d1f0a9e8c47", "01920f3e-7a4d-7e9b-b6c2-5d1f0a9e8c47")
_TIMES = ("10:15:00Z", "10:15:00.000Z", "10:15:00+00:00", "10:15:00.000+00:00", "10:15:00", "10:15")
_MOMENTS = tuple(f"2031-04-09T{time}" for time in _TIMES)
_URLS = ("https://example.com/docs", "http://example.com/docs", "file:///src/cart.py")
_REASONS = ("The total is computed before the discount is applied.",)
_PATHS = ("src/cart.py", "./src/cart.py", "/src/cart.py", "cart.py")


def _table(rows: dict[str, Any]) -> dict[str, Any]:
    """A table with one entry for each of the words in a row's key."""
    return {word: value for words, value in rows.items() for word in words.split()}


_OF_FORMAT: dict[str, tuple[str, ...]] = _table(
    {
        **{name: (example,) for name, example in FORMAT_EXAMPLES.items()},
        # These look more real than the plain examples, or are formats that only pydantic and zod name.
        "time": _TIMES,
        "date-time": _MOMENTS,
        "ipvanyaddress": (FORMAT_EXAMPLES["ipv4"],),
        "cidrv4 ipv4network ipvanynetwork": ("192.0.2.0/24",),
        "cidrv6 ipv6network": ("2001:db8::/32",),
        "uri iri url uri-reference iri-reference": _URLS,
        "uri-template": ("https://example.com/docs/{id}",),
        "uuid uuid4 uuid7 guid": _UUIDS,
        "json-pointer": ("/items/0",),
        "relative-json-pointer": ("1/name",),
        "regex": ("^test_.*$",),
        "byte base64 base64url": ("SGVsbG8sIHdvcmxk",),
        "jwt": ("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl",),
        "hex": (_COMMIT[:8],),
        "e164": ("+12025550142",),
        "path file-path": _PATHS,
        "directory-path": ("src",),
    }
)
_OF_CONCEPT: dict[str, tuple[str, ...]] = _table(
    {
        "path file filename filepath": _PATHS,
        "dir directory folder cwd": ("src", "./src", "/src"),
        "url uri link href homepage website endpoint": _URLS,
        "email": _OF_FORMAT["email"],
        "host hostname domain": _OF_FORMAT["hostname"],
        "ip": _OF_FORMAT["ipv4"],
        "uuid guid": _UUIDS,
        "commit sha hash revision": (_COMMIT, _COMMIT[:7], _DIGEST),
        "digest checksum sha256": (_DIGEST, f"sha256:{_DIGEST}"),
        "version semver": ("1.4.2", "v1.4.2", "1.4", "1"),
        "date": _OF_FORMAT["date"],
        "timestamp datetime": _MOMENTS,
        "command cmd script": ("npm test",),
        "glob": ("src/**/*.py",),
        "regex regexp": _OF_FORMAT["regex"],
        "base64": _OF_FORMAT["byte"],
        "mime mimetype": ("text/plain",),
        "currency": ("USD",),
        "why reason": _REASONS,
        "sentence paragraph summary overview": ("Checked the cart and found one problem with discounts.",),
        "phone": _OF_FORMAT["e164"],
    }
)
"""For a word that says what a value is, whether it is in the field's name or opens its description."""

_OF_NAME: dict[str, tuple[str, ...]] = _OF_CONCEPT | _table(
    {
        "at time created updated modified": _MOMENTS,
        "day deadline due": _OF_FORMAT["date"],
        "duration timeout interval": ("30s", "PT30S"),
        "branch": ("fix/cart-total", "main"),
        "repo repository": ("example/shop",),
        "author owner assignee reviewer reporter user username": ("dana",),
        "language lang locale": ("en", "en-US"),
        "country": ("US",),
        "city": ("Springfield",),
        "street address": ("12 Main Street",),
        "zip postal postcode": ("12345",),
        "color colour": ("#336699",),
        "license licence": ("MIT",),
        "price amount total cost": ("12.50",),
        "tag label keyword category topic": ("checkout",),
        "arg argument flag": ("--verbose",),
        "pattern": ("src/**/*.py",),
        "diff patch": ("-total = 0\n+total = sum(prices)",),
        "title subject headline heading": ("Cart total ignores discounts",),
        "description detail body text content message note comment remark": (
            "The cart total ignores discounts.",
        ),
        "rationale explanation justification reasoning cause evidence": _REASONS,
        "error": ("The test run timed out.",),
        "suggestion recommendation remediation fix goal task instruction": (
            "Apply the discount before the total.",
        ),
        "action": ("Go on to the next task.",),
        "question ask": ("Should discounts apply to shipping?",),
    }
)
SPECIMENS = (
    *(
        "example",
        "Example",
        "EXAMPLE",
        "example-name",
        "example_name",
        "42",
        "12.50",
        "1.4.2",
        "v1.4.2",
        "30s",
    ),
    *("PROJ-142", "example/shop", "#336699", "2031-04-09", "dana@example.com", _COMMIT, _DIGEST),
    *chain(_PATHS, _URLS, _MOMENTS, _TIMES, _UUIDS),
)
"""Strings of the kinds that patterns usually ask for."""

MAP_KEYS = _table({"env environment": "LOG_LEVEL", "header": "Accept", "file path": _PATHS[0]})
_NUMBERS = _table(
    {
        "line start": 42,
        "end": 48,
        "column": 7,
        "id number": 142,
        "port": 8080,
        "year": 2031,
        "timeout duration second": 30,
        "ms millisecond": 1500,
        "size byte token": 2048,
        "percent percentage coverage": 85,
        "confidence probability score ratio": 0.85,
        "price amount cost": 12.5,
        "failed failure error exit": 0,
    }
)
USUALLY_FALSE = frozenset({"error", "failed", "deprecated", "disabled", "truncated", "skip", "blocked"})
_WORD = re.compile(r"[A-Z]+\d*(?![a-z])|[A-Z]?[a-z]+\d*")
_QUOTED_EXAMPLE = re.compile(
    r"""\b(?:e\.g\.|for example|for instance|such as|examples?:)[,:]?\s*"""
    r"""(?:`([^`\n]+)`|"([^"\n]+)"|'([^'\n]+)'|([^\s,;()]*[\d/_@][^\s,;()]*))""",
    re.IGNORECASE,
)
_FRAGMENT = re.compile(r"\.\.\.|…|<.+>|:$")  # what shows that an example is only a template
_PREPOSITIONS = frozenset({"of", "for", "to", "in", "on", "that", "which"})  # "the name of a file" is no file
_USUAL_LENGTH = 8
_OPENING_WORDS = 4


class Hints:
    """What the name and the description of a field suggest about its value."""

    def __init__(self, names: Sequence[str], description: str) -> None:
        self.words = singular_words(names[-1]) if names else []
        self.label = " ".join(_WORD.findall(names[-1])).lower() if names else ""
        self.outer_words = singular_words(names[-2]) if len(names) > 1 else []
        self.opening = re.split(r"(?<=[.!?])\s|\n", description.strip(), maxsplit=1)[0]
        """The first sentence of the description."""
        found = _QUOTED_EXAMPLE.findall(description)
        quoted = ("".join(marked) or bare.rstrip(".") for *marked, bare in found)
        self.quoted = [text for text in quoted if not _FRAGMENT.search(text)]


def singular_words(text: str) -> list[str]:
    """The words of a name such as `filesChanged` or `exit_code`, in lower case and in the singular."""
    words = (word.lower() for word in _WORD.findall(text))
    return [re.sub(r"(?<=..[^isua])s$", "", re.sub(r"(?<=...)ies$", "y", word)) for word in words]


def texts_for(view: View, hints: Hints, is_terse: bool) -> Iterator[str]:
    yield from hints.quoted
    # Use the format as written, even if the file's draft does not check it.
    for node in view.nodes:
        for keyword in ("format", "contentEncoding"):
            yield from _OF_FORMAT.get(str(node.keywords.get(keyword)), ())
    named = [text for text in _named_strings(hints) if not (is_terse and " " in text)]
    patterns = view.all("pattern")
    least, most = int(max(view.all("minLength"), default=0)), min(view.all("maxLength"), default=None)
    if not patterns:
        if " " in named[0]:  # prose can be cut or repeated, and still read as prose
            yield _resized(named[0], least, most)
        yield from named
        yield _resized(named[0], least, most)
        return
    yield from (text for text in named if " " not in text)
    for pattern in patterns:
        yield from _completions(pattern, named)
    yield from chain(SPECIMENS, named)
    for pattern in patterns:
        yield from like_pattern(pattern, least or None)


def _named_strings(hints: Hints) -> Iterator[str]:
    """Strings that suit the field's name or description, the likeliest first. The last is a single word."""
    last = hints.words[-1] if hints.words else ""
    noun = "-".join(hints.words[:-1] or hints.outer_words)
    if last in ("id", "identifier"):
        yield f"{noun or 'item'}-1"
    # The last word usually says what a value is, as in commit_message. The first may too, as in files_changed.
    yield from _OF_NAME.get(last, ())
    is_participle = last.endswith("ed") or last in ("name", "type", "code", "list")
    for word in hints.words[:-1] if is_participle else ():
        yield from _OF_NAME.get(word, ())
    if last == "name":
        yield f"example-{noun or last}"
    opening = singular_words(hints.opening)[:_OPENING_WORDS]
    for word in takewhile(lambda word: word not in _PREPOSITIONS, opening):
        yield from _OF_CONCEPT.get(word, ())
    yield f"example {hints.label}".rstrip()
    yield "-".join(["example", *hints.words[-1:]])
    yield "example"


def _resized(text: str, least: int, most: float | None) -> str:
    """`text`, repeated or cut to a length that is allowed, at the end of a word if possible."""
    whole = " ".join([text] * (least // len(text) + 1))
    if most is None or len(whole) <= most:
        return whole
    shorter = whole[: int(most) + 1].rpartition(" ")[0]
    return shorter if len(shorter) >= max(least, 1) else whole.replace(" ", "-")[: int(most)]


def _completions(pattern: str, named: Sequence[str]) -> Iterator[str]:
    """The literal text of a pattern such as `^fix/` or `[.]ts$`, with a word in the part that it leaves open."""
    for shortest in strings_for(pattern)[:1]:
        if start := re.match(r"\w+[-_/:.]+", shortest):
            yield from (start[0] + ending for ending in ("example", "142"))
        if end := re.search(r"\.\w+$", shortest):
            yield from (stem + end[0] for stem in (named[0].rpartition(".")[0] or "example", "example"))


def like_pattern(pattern: str, length: int | None = None) -> Iterator[str]:
    """Strings made from a pattern, with their runs of one character varied: "AAA-111" becomes "ABC-123"."""
    texts = [*strings_for(pattern, length or _USUAL_LENGTH)[:1], *strings_for(pattern)[:1]]
    for alphabets in ((ascii_lowercase, ascii_uppercase), ("abcdef", "ABCDEF")):
        for text in texts:
            for alphabet in (*alphabets, digits[1:]):
                runs = re.split(f"({alphabet[0]}{{2,}})", text)
                runs[1::2] = ("".join(islice(cycle(alphabet), len(run))) for run in runs[1::2])
                text = "".join(runs)
            yield text
    yield from strings_for(pattern, length)


def variants_of(text: str) -> Iterator[str]:
    """Other strings like `text`: first numbered, then with one character changed."""
    stem, ending = re.findall(r"(?s)(.*?)(\.[a-z]{0,4}|)$", text)[0]
    if not stem[-1:].isdigit():
        yield from (f"{stem}{' ' if ' ' in text else '-'}{number}{ending}" for number in range(2, 12))
    for index in reversed(range(len(text))):
        for alphabet in (digits, ascii_lowercase, ascii_uppercase):
            before, found, after = alphabet.partition(text[index])
            yield from (text[:index] + char + text[index + 1 :] for char in (after + before if found else ""))


def numbers_for(view: View, hints: Hints, name: str) -> Iterator[float]:
    """Numbers that suit the field, then one inside its bounds, each moved to a multiple if it must be one."""
    quoted = (float(text) for text in hints.quoted if re.fullmatch(r"-?\d{1,15}(\.\d+)?", text))
    named = [_NUMBERS[word] for word in hints.words if word in _NUMBERS]
    lower, upper = view.all("minimum", "exclusiveMinimum"), view.all("maximum", "exclusiveMaximum")
    middle = [round(max(lower) / 2 + min(upper) / 2, 2)] if lower and upper and min(upper) < 1e6 else []
    if upper and 1 < min(upper) < 1e6:  # a share of the whole, such as a score of 85 out of 100
        named = [round(number * min(upper), 2) if 0 < number < 1 else number for number in named]
    usual = 3 if name == "integer" else 2.5
    step = Decimal(str(view.first("multipleOf", 1 if name == "integer" else 0)))
    for number in chain(quoted, named, [usual], middle, [0.5]):
        exact = round(Decimal(str(number)) / step) * step if step else Decimal(str(number))
        if exact or not number:
            yield int(exact) if exact == int(exact) else float(exact)
