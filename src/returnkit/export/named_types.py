"""Names for the subschemas that an overview would otherwise describe more than once.

Describing each of them once keeps an overview's size and cost in proportion to its bundle, even where definitions
are shared or recursive.
"""

import re
from collections.abc import Iterable
from itertools import pairwise

from returnkit.schema.keywords import ANNOTATIONS, HOLD_SUBSCHEMAS, UNIONS
from returnkit.schema.node import Node
from returnkit.schema.schema import Schema
from returnkit.schema.view import Selection, View
from returnkit.text import series, unused_name
from returnkit.values import canonical

_DEEPEST = 8
"""A value that is nested deeper gets a name too, so that indentation and paths stay short."""

_LONGEST_REPEATED = 160
"""A subschema whose JSON is longer than this is worth a name, even if it has no fields."""

_MOST_TAGS_IN_A_NAME = 2
_NESTING = HOLD_SUBSCHEMAS - {"allOf"}


class Remainder(Selection):
    """What is left to say of a value after naming its types."""

    def __init__(self, whole: View, nodes: tuple[Node, ...], type_names: tuple[str, ...]) -> None:
        super().__init__(whole.schema, nodes)
        self.whole = whole
        self.type_names = type_names

    @property
    def named(self) -> str:
        """Such as "type Finding". Empty if no named type applies."""
        return series(f"type {name}" for name in self.type_names) if self.type_names else ""


class NamedTypes:
    """Finds and names the subschemas that a description uses more than once.

    Write the description, and while `found_repeats` is true, call `restart` and write it again. Equal subschemas
    count as one, since generators such as zod copy a shared schema to each place that uses it.
    """

    def __init__(self, bundled: Schema) -> None:
        self._schema = bundled
        self._targets = set(filter(None, map(bundled.target, bundled.nodes)))
        self._target_texts = set(map(_without_annotations, self._targets))
        self._keys: dict[Node, str | None] = {}
        self._repeated: set[str] = set()
        self._new_repeats: set[str] = set()
        self.restart()

    def restart(self) -> None:
        self._repeated |= self._new_repeats
        self._new_repeats = set()
        self._seen: set[str] = set()
        self._names: dict[str | View, str] = {}
        self._defined: dict[str, View] = {}
        self._taken: set[str] = set()
        self.to_define: list[tuple[str, View]] = []
        """Each name in use, with what it stands for. Defining one may add others."""

    @property
    def found_repeats(self) -> bool:
        return bool(self._new_repeats)

    def name_document(self, root: Node) -> str:
        """The name by which a recursive document refers to itself, or empty. Call it first: it is not defined again."""
        key = self._key(root)
        if key not in self._repeated:
            return ""
        self._names[key] = unused_name(self._name_for(root), self._taken)
        self._defined[self._names[key]] = self._schema.view(root)
        return self._names[key]

    def split(self, view: View, depth: int) -> Remainder:
        """Name the repeated parts of a view. Call it once for each time that the view is described.

        At depth 0, the view is a type or the document being defined, so it is not replaced with its own name.
        """
        if depth > _DEEPEST and view.all(*_NESTING):
            return Remainder(view, (), (self._name(view, view),))
        own, names = [], []
        covered: set[Node] = set()
        for node in view.nodes:
            if node in covered:
                continue
            key = self._key(node)
            if key is None or not self._is_repeated(key, is_definition=not depth and node in view.starts):
                own.append(node)
                continue
            named = self._schema.view(node)
            covered.update(named.nodes)
            names.append(self._name(key, named) if key in self._repeated else "")
        return Remainder(view, tuple(own), tuple(dict.fromkeys(names)))

    def descriptions(self, names: Iterable[str]) -> list[str]:
        """The descriptions that the definitions of these types give."""
        views = (self._defined[name] for name in names if name in self._defined)
        return [text for view in views for text in view.all("description")]

    def _is_repeated(self, key: str, *, is_definition: bool) -> bool:
        if key in self._seen and key not in self._repeated:
            self._new_repeats.add(key)
        self._seen.add(key)
        return not is_definition and (key in self._repeated or key in self._new_repeats)

    def _name(self, key: str | View, view: View) -> str:
        if key not in self._names:
            defined = (node for node in view.nodes if node in self._targets)
            self._names[key] = unused_name(self._name_for(next(defined, view.starts[0])), self._taken)
            self._defined[self._names[key]] = view
            self.to_define.append((self._names[key], view))
        return self._names[key]

    def _name_for(self, node: Node) -> str:
        """A name in Pascal case, from a subschema's definition, or else its title, format, tag or field."""
        places = [str(step) for holder, step in pairwise(node.steps) if holder in ("properties", "$defs")]
        label = None
        if node.steps[:-1] != ("$defs",):
            label = node.rules.get("title") or node.rules.get("format") or self._tag_of(node)
        return cap_words(label or (places or ["document"])[-1]) or "Definition"

    def _tag_of(self, node: Node) -> str:
        """The first values of the tag that picks this branch of a union. Empty for any other subschema."""
        if len(node.steps) < 2 or node.steps[-2] not in UNIONS:
            return ""
        for union in self._schema.unions_of(self._schema.root.child(*node.steps[:-2])):
            if union.keyword == node.steps[-2] and (tag := union.discriminator):
                values = self._schema.view(node).at(tag).values or []
                return " or ".join(value for value in values[:_MOST_TAGS_IN_A_NAME] if isinstance(value, str))
        return ""

    def _key(self, node: Node) -> str | None:
        """Text that is the same for subschemas that can share a name. None for one that is better repeated."""
        if node not in self._keys:
            self._keys[node] = self._new_key(node)
        return self._keys[node]

    def _new_key(self, node: Node) -> str | None:
        text = _without_annotations(node)
        # A bundle has a second copy of a subschema that is both used in place and referred to.
        is_target = text in self._target_texts
        # Every cycle, and every tree that doubles at each level, passes through a target with subschemas.
        if len(text) > _LONGEST_REPEATED or (is_target and not HOLD_SUBSCHEMAS.isdisjoint(node.rules)):
            return text
        described = canonical(node.rules)
        return described if node in self._targets and len(described) > _LONGEST_REPEATED else None


def cap_words(text: str) -> str:
    """A name such as `next-action` as `NextAction`. Empty if it has no letter or digit."""
    return "".join(word[0].upper() + word[1:] for word in re.findall(r"[^\W_]+", text))


def _without_annotations(node: Node) -> str:
    return canonical({keyword: value for keyword, value in node.rules.items() if keyword not in ANNOTATIONS})
