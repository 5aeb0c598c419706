"""A valid document that shows a schema's shape and reads as if someone had written it.

`search.find` returns the smallest document that passes. This one has optional fields, an item in each list, and
values taken from the schema's examples, defaults, listed values, formats, descriptions and field names.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import chain, count, cycle, islice, takewhile
from string import ascii_lowercase, ascii_uppercase, digits
from typing import Any, NamedTuple

from returnkit.generate.builder import Builder
from returnkit.generate.candidates import candidates
from returnkit.generate.search import Accept, Fixed
from returnkit.generate.strings import strings_for
from returnkit.schema import json_types
from returnkit.schema.formats import FORMAT_EXAMPLES
from returnkit.schema.keywords import UNIONS, type_of
from returnkit.schema.node import Node
from returnkit.schema.patterns import PatternLimitError, matches
from returnkit.schema.view import Union, View
from returnkit.values import ABSENT, distinct, size_of

_ROOMS = (60, 24, 10, 4, 1, 0)
"""About how many values a document gets, from the first attempt to the last."""

_TERSE_ROOM = 4  # from here down, space is short, so prose is too
_MOST_STEPS = 3000
_DEEPEST = 24
_MOST_VARIANTS = 400
_CONTAINERS = frozenset({"object", "array"})
_EMPTY: tuple[Any, ...] = (None, "", [], {})


def believable(builder: Builder, accept: Accept, fixed: Sequence[Fixed] = ({},)) -> Any:
    """The fullest such document that the builder's schema and `accept` both take; or `ABSENT`.

    It has the fields of one of `fixed`, as with `search.find`. The same schema always gives the same document.
    """
    root = builder.schema.root_view
    for room in _ROOMS:
        for fields in fixed:
            with suppress(PatternLimitError, RecursionError, _OutOfStepsError):
                document = _Writer(builder, is_terse=room <= _TERSE_ROOM).value(root, _Slot(room, fields))
                if document is not ABSENT and accept(document):
                    return document
    return ABSENT


class _OutOfStepsError(Exception):
    pass


class _Slot(NamedTuple):
    """A place in the document that needs a value."""

    room: int
    """About how many values may go inside it. With none, it gets only what is required."""
    fixed: Fixed
    names: tuple[str, ...] = ()
    """The names of the fields on the way to it."""
    description: str = ""
    """For an item, the description of its list."""
    variant: int = 0
    """Which of several values to take, so that the items of a list differ."""
    trail: frozenset[Node | Union] = frozenset()
    """The subschemas and unions of the values around it. Meeting them again means that the schema is recursive."""
    depth: int = 0

    def field(self, name: str, room: int) -> "_Slot":
        fixed = {steps[1:]: value for steps, value in self.fixed.items() if steps[0] == name}
        return _Slot(room, fixed, (*self.names, name), "", self.variant, self.trail, self.depth + 1)

    def item(self, variant: int, room: int, description: str) -> "_Slot":
        return _Slot(room, {}, self.names, description, self.variant + variant, self.trail, self.depth + 1)


class _Writer:
    """Writes each value from the top down, and checks it as soon as it is whole."""

    def __init__(self, builder: Builder, *, is_terse: bool) -> None:
        self._builder = builder
        self._is_terse = is_terse
        self._steps = 0

    def value(self, view: View, slot: _Slot, chosen: frozenset[Union] = frozenset()) -> Any:
        """A value that `view` accepts, or `ABSENT`. The view has a branch of each union in `chosen` already."""
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise _OutOfStepsError
        if view.matches_nothing or slot.depth > _DEEPEST:
            return ABSENT
        if () in slot.fixed:
            return self._first(view, [slot.fixed[()]])
        if not slot.fixed and (stated := self._stated(view, slot)) is not ABSENT:
            return stated
        if union := next((union for union in view.unions if union not in chosen), None):
            return self._of_union(view, union, slot, chosen | {union})
        for name in _types_to_try(view, slot):
            if name == "object":
                value = self._object(view, slot, chosen)
            elif name == "array":
                value = self._list(view, _entered(view, slot))
            else:
                value = self._scalar(view, name, slot)
            if value is not ABSENT:
                return value
        return ABSENT

    def _accepts(self, view: View, value: Any) -> bool:
        return value is not ABSENT and all(self._builder.accepts(node, value) for node in view.starts)

    def _first(self, view: View, values: Iterable[Any], variant: int = 0) -> Any:
        """The first value that `view` accepts, or a later one for a later `variant`; or `ABSENT`."""
        accepted = list(islice((value for value in values if self._accepts(view, value)), variant + 1))
        return accepted[variant % len(accepted)] if accepted else ABSENT

    def _stated(self, view: View, slot: _Slot) -> Any:
        """A value that the schema itself gives: an example, a default or a listed value."""
        defaults = (value for value in view.all("default") if not isinstance(value, dict))
        given = [*chain.from_iterable(view.all("examples")), *defaults]
        given = [value for value in given if value not in _EMPTY]
        if view.values is not None:
            given += sorted(view.values, key=lambda value: value in _EMPTY)
        elif slot.variant >= len(given):
            return ABSENT
        return self._first(view, distinct(given), slot.variant)

    def _of_union(self, view: View, union: Union, slot: _Slot, chosen: frozenset[Union]) -> Any:
        if union in slot.trail:
            slot = slot._replace(room=0)
        slot = slot._replace(trail=slot.trail | {union})
        branches = [branch for branch in union.branches if _allows(branch, slot.fixed)]
        if slot.room:
            branches.sort(key=lambda branch: (branch.types == {"null"}, True in branch.all("deprecated")))
        else:
            branches.sort(key=_required_containers)
        fallback = ABSENT
        for branch in branches:
            value = self.value(view.plus(*branch.starts), slot, chosen)
            if value is not ABSENT and (value not in ([], {}) or (slot.depth and not slot.room)):
                return value
            fallback = value if fallback is ABSENT else fallback
        return fallback

    def _object(self, view: View, slot: _Slot, chosen: frozenset[Union]) -> Any:
        inner = _entered(view, slot)
        value = self._fields(view, inner)
        if value is ABSENT:
            return ABSENT
        applied, passed_over = self._outcomes(view, value)
        if new := [node for node in applied if node not in view.nodes]:
            narrowed = self.value(view.plus(*new), slot, chosen)
            if narrowed is not ABSENT:
                return narrowed
        needed = {*view.required, *(steps[0] for steps in slot.fixed)}
        # A field that only another case asks for, such as the reason for a failure, would mislead in this one.
        of_other_cases = {name for node in passed_over for name in view.schema.view(node).required} - needed
        value = {name: field for name, field in value.items() if name not in of_other_cases} or value
        if self._accepts(view, value):
            return value
        # Some fields exclude each other. Start from those that are needed, and add each other that fits.
        kept = {name: field for name, field in value.items() if name in needed}
        kept = self._builder.repair(view, kept, keep=[(), *slot.fixed])
        if not isinstance(kept, dict):
            return ABSENT
        for name, field in value.items():
            if self._accepts(view, more := {**kept, name: field}):
                kept = more
        return kept

    def _outcomes(self, view: View, value: dict[str, Any]) -> tuple[list[Node], list[Node]]:
        """The outcomes of the view's conditionals that apply to a value, and those that do not."""
        applied, passed_over = [], []
        for conditional in view.conditionals:
            test = conditional.test
            holds = test in value if isinstance(test, str) else self._builder.accepts(test, value)
            applied.append(conditional.then if holds else conditional.otherwise)
            passed_over.append(conditional.otherwise if holds else conditional.then)
        return list(filter(None, applied)), list(filter(None, passed_over))

    def _fields(self, view: View, slot: _Slot) -> Any:
        """An object with the needed fields and as many others as there is room for, or `ABSENT`."""
        needed = dict.fromkeys([*view.required, *(str(steps[0]) for steps in slot.fixed)])
        least = int(max(view.all("minProperties"), default=0))
        names = _names_to_show(view, needed, slot.room, least)
        for conditional in view.conditionals:
            if conditional.test in names:
                names += (name for name in conditional.requires if name not in names)
        value: dict[str, Any] = {}
        room, nested = slot.room - len(names), sum(_may_hold_members(view.member(name)) for name in names)
        for name in names:
            share = max(room // max(nested, 1), min(slot.room, 1))
            field = self.value(view.member(name), slot.field(name, share))
            if field is not ABSENT:
                value[name] = field
            elif name in needed:
                return ABSENT
            room -= size_of(field) - 1
            nested -= _may_hold_members(view.member(name))
        # An empty list or object shows nothing, so an optional one stays only if there is too little without it.
        filled = {name: field for name, field in value.items() if name in needed or field not in ([], {})}
        value = filled if len(filled) >= max(least, 1) else value
        is_map = not value and (not slot.depth or (slot.room and not view.fields))
        for name in islice(self._new_names(view, slot), _MOST_VARIANTS):
            if len(value) >= max(least, 1 if is_map else 0):
                break
            inner = slot.item(len(value), max(room, min(slot.room, 1)), "")
            member = view.member(name)
            member = member if member.nodes else member.plus(*view.children("unevaluatedProperties"))
            if name not in value and (field := self.value(member, inner)) is not ABSENT:
                value[name] = field if any(node.rules for node in member.nodes) else "value"
        return value

    def _new_names(self, view: View, slot: _Slot) -> Iterator[str]:
        """Names for the fields of a map, which the schema does not list."""
        naming = view.schema.view(*view.children("propertyNames"))
        words = _words(slot.names[-1]) if slot.names else []
        names = [*(naming.choices or ()), *(_MAP_KEYS[word] for word in words if word in _MAP_KEYS)]
        patterns = [*chain.from_iterable(view.all("patternProperties")), *naming.all("pattern")]
        for pattern in patterns:
            matching = chain(["example"], _like_pattern(pattern), _SPECIMENS)
            names += islice((name for name in matching if matches(pattern, name)), 1)
        names.append("key")
        if naming.nodes:
            names.append(self._scalar(naming, "string", slot))
        names = [name for name in names if isinstance(name, str)]
        for name in chain(names, *(islice(_variants(name), _MOST_VARIANTS // len(names)) for name in names)):
            if not view.member(name).is_forbidden and self._accepts(naming, name):
                yield name

    def _list(self, view: View, slot: _Slot) -> Any:
        wanted = [
            node.child("contains")
            for node in view.nodes
            if "contains" in node.rules
            for _ in range(min(int(node.rules.get("minContains", 1)), _MOST_STEPS))
        ]
        prefix = max(map(len, view.all("prefixItems")), default=0)
        least = int(max([len(wanted), *view.all("minItems")]))
        size = int(min([max(least, prefix, min(slot.room, 1)), *view.all("maxItems")]))
        room = max((slot.room - size) // max(size, 1), min(slot.room, 1))
        items: list[Any] = []
        for index in range(size):
            described = view.member(index).plus(*wanted[index : index + 1])
            variant = 0 if index < prefix and described.first("description") else index
            item = self.value(described, slot.item(variant, room, view.first("description", "")))
            if item is ABSENT:
                break
            items.append(item)
        return items if self._accepts(view, items) else self._builder.repair(view, items, keep=[()])

    def _scalar(self, view: View, name: str, slot: _Slot) -> Any:
        hints = _Hints(slot.names, view.first("description") or slot.description)
        if name == "null":
            return self._first(view, [None])
        if name == "boolean":
            is_true = _USUALLY_FALSE.isdisjoint(hints.words)
            return self._first(view, [is_true, not is_true], slot.variant)
        natural = _strings(view, hints, self._is_terse) if name == "string" else _numbers(view, hints, name)
        # The search's candidates come last: they are valid more often, but mean nothing.
        plain = (value for value in candidates(view) if type_of(value) in json_types.named(name))
        first = self._first(view, chain(natural, plain))
        if first is ABSENT or not slot.variant:
            return first
        others = _variants(first) if name == "string" else (first + step for step in count(1))
        return self._first(view, chain([first], islice(others, _MOST_VARIANTS)), slot.variant)


def _types_to_try(view: View, slot: _Slot) -> list[str]:
    """The declared types, or else those that the rules are about. Null comes last."""
    keywords = {keyword for node in view.nodes for keyword in node.rules}
    implied = [name for name, own in json_types.KEYWORDS_OF_TYPE.items() if not keywords.isdisjoint(own)]
    others = (
        ["string", "object"]
        if (slot.depth or "format" in keywords) and not slot.fixed
        else ["object", "string"]
    )
    names = view.declared_types or [*reversed(implied), *others, "number", "boolean", "array", "null"]
    return sorted(dict.fromkeys(names), key=lambda name: name == "null")


def _entered(view: View, slot: _Slot) -> _Slot:
    """The slot for what is inside a list or an object. A recursive one is shown once more, with no extras."""
    own = {node for node in view.nodes if not node.rules.keys().isdisjoint(("properties", "items"))}
    is_repeat = own and own <= slot.trail
    return slot._replace(room=0 if is_repeat else slot.room, trail=slot.trail | own)


def _allows(branch: View, fixed: Fixed) -> bool:
    listed = ((branch.at(steps).values, value) for steps, value in fixed.items())
    return all(values is None or value in values for values, value in listed)


def _may_hold_members(view: View) -> bool:
    return bool(view.fields or (view.types & _CONTAINERS and view.types != json_types.ANY))


def _required_containers(view: View) -> int:
    """How far a value is from being a leaf. Choosing the branch with the least ends a recursion."""
    inner = sum(_may_hold_members(view.member(name)) for name in view.required)
    return _may_hold_members(view) + bool(view.all(*UNIONS)) + inner


def _names_to_show(view: View, needed: dict[str, None], room: int, least: int) -> list[str]:
    """The needed fields, and the first optional ones, in the schema's order."""
    optional = [
        name
        for name, field in view.fields.items()
        if name not in needed and not field.matches_nothing and True not in field.all("deprecated")
    ]
    if not room:
        optional = [name for name in optional if not _may_hold_members(view.member(name))]
    elif len(needed) + len(optional) > room:
        room //= 2  # leave some for what is inside them
    # Such names as $schema and _meta are for programs, and say little about the shape.
    plain = [name for name in optional if not name.startswith(("$", "_"))]
    if len(needed) + len(plain) >= max(least, 1):
        optional = plain
    shown = {*needed, *optional[: max(max(room, least, 1) - len(needed), 0)]}
    return [name for name in dict.fromkeys([*view.fields, *needed]) if name in shown]


# What follows chooses strings and numbers. Each is only a candidate: the writer takes the first that is valid.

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
_SPECIMENS = (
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

_MAP_KEYS = _table({"env environment": "LOG_LEVEL", "header": "Accept", "file path": _PATHS[0]})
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
_USUALLY_FALSE = frozenset({"error", "failed", "deprecated", "disabled", "truncated", "skip", "blocked"})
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


class _Hints:
    """What the name and the description of a field suggest about its value."""

    def __init__(self, names: Sequence[str], description: str) -> None:
        self.words = _words(names[-1]) if names else []
        self.label = " ".join(_WORD.findall(names[-1])).lower() if names else ""
        self.outer_words = _words(names[-2]) if len(names) > 1 else []
        self.opening = re.split(r"(?<=[.!?])\s|\n", description.strip(), maxsplit=1)[0]
        """The first sentence of the description."""
        found = _QUOTED_EXAMPLE.findall(description)
        quoted = ("".join(marked) or bare.rstrip(".") for *marked, bare in found)
        self.quoted = [text for text in quoted if not _FRAGMENT.search(text)]


def _words(text: str) -> list[str]:
    """The words of a name such as `filesChanged` or `exit_code`, in lower case and in the singular."""
    words = (word.lower() for word in _WORD.findall(text))
    return [re.sub(r"(?<=..[^isua])s$", "", re.sub(r"(?<=...)ies$", "y", word)) for word in words]


def _strings(view: View, hints: _Hints, is_terse: bool) -> Iterator[str]:
    yield from hints.quoted
    # A draft that does not check a format still means it.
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
    yield from chain(_SPECIMENS, named)
    for pattern in patterns:
        yield from _like_pattern(pattern, least or None)


def _named_strings(hints: _Hints) -> Iterator[str]:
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
    opening = _words(hints.opening)[:_OPENING_WORDS]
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


def _like_pattern(pattern: str, length: int | None = None) -> Iterator[str]:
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


def _variants(text: str) -> Iterator[str]:
    """Other strings like `text`: first numbered, then with one character changed."""
    stem, ending = re.findall(r"(?s)(.*?)(\.[a-z]{0,4}|)$", text)[0]
    if not stem[-1:].isdigit():
        yield from (f"{stem}{' ' if ' ' in text else '-'}{number}{ending}" for number in range(2, 12))
    for index in reversed(range(len(text))):
        for alphabet in (digits, ascii_lowercase, ascii_uppercase):
            before, found, after = alphabet.partition(text[index])
            yield from (text[:index] + char + text[index + 1 :] for char in (after + before if found else ""))


def _numbers(view: View, hints: _Hints, name: str) -> Iterator[float]:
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
