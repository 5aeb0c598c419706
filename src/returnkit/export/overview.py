"""What a schema asks for, as an outline of fields, forms and rules. Prompts and the site's pages print it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any, Literal

from returnkit.export.bundle import Keywords, bundle, reopened
from returnkit.export.clauses import Clause, Subject, capitalized, condition, sentence
from returnkit.export.conditions import ClauseContext, ClauseWriter
from returnkit.export.losses import for_the_rest
from returnkit.export.named_types import NamedTypes, Remainder
from returnkit.schema import json_types
from returnkit.schema.keywords import ANNOTATIONS, ASSERTIONS, UNIONS, type_of
from returnkit.schema.node import Node
from returnkit.schema.schema import Schema
from returnkit.schema.view import Conditional, Selection, Union, View, find_discriminator
from returnkit.text import count, field_name, in_full, letters_of, printable
from returnkit.validation.engine import Engine
from returnkit.values import Steps, distinct
from returnkit.wording.describe import alternatives, describe_kind, one_of
from returnkit.wording.paths import ANY_FIELD, later_items_name, matching_fields_name, member_name
from returnkit.wording.rules import PLURAL_NOUNS, TYPE_NOUNS

_ANY_VALUE, _NOT_ALLOWED = "any value", "not allowed"
_MOST_IN_A_SENTENCE = 12  # subschemas
_LONGEST_DEFAULT = 60
_LISTS_VALUES = ANNOTATIONS | {"type", "enum", "const", "$ref", "allOf"}
_CONDITION = ANNOTATIONS | {"if", "then", "else"}
_PLURALS = {TYPE_NOUNS[name]: plural for name, plural in PLURAL_NOUNS.items()}


@dataclass(frozen=True, slots=True)
class OutlineEntry:
    """One line of an outline, with the lines below it."""

    role: Literal["field", "members", "form", "rule", "type"] = "type"
    """`members` is a group, such as the items of a list. A `form` is a branch of a union."""
    name: str = ""
    """Such as `id`, `each item` or `When kind is "edit"`. For a rule, its whole text."""
    path: str = ""
    """Such as `findings[].id`, from the document or from the named type that it is in."""
    is_required: bool = False
    kind: str = ""
    """Such as "a list of strings". Empty where an outer entry has said it all."""
    description: str = ""
    """The author's text as it stands: escape it for the medium."""
    entries: tuple["OutlineEntry", ...] = ()
    is_closed: bool = False
    """Whether the object may have only the fields in `entries`, and its tag."""
    type_names: tuple[str, ...] = ()
    """The named types that `kind` mentions."""

    @property
    def has_fields(self) -> bool:
        return any(entry.role == "field" for entry in self.entries)

    def walk(self) -> Iterator["OutlineEntry"]:
        yield self
        for entry in self.entries:
            yield from entry.walk()


@dataclass(frozen=True, slots=True)
class Overview:
    title: str
    """Empty if the schema has none."""
    description: str
    statuses: list[str]
    document: OutlineEntry
    """It has a name only if it is recursive. Its `kind` is empty for an object that its entries describe."""
    rules: list[OutlineEntry]
    """The document's own rules. Those of an inner value are among that value's entries."""
    types: list[OutlineEntry]
    """The shared and recursive parts, each described once."""


def overview(schema: Schema) -> Overview:
    """Outline a schema from its bundle, where all references are local. Raises `UnusableError` as `bundle` does."""
    bundled = reopened(bundle(schema), schema.name)
    document, types = _Outliner(bundled).run()
    rules = [entry for entry in document.entries if entry.role == "rule"]
    others = tuple(entry for entry in document.entries if entry.role != "rule")
    if document.kind == _NOT_ALLOWED:
        rules.append(OutlineEntry("rule", "No document is valid."))
    if schema.max_bytes is not None:
        size = count(schema.max_bytes, "byte")
        rules.append(OutlineEntry("rule", f"The document must be at most {size} as compact JSON."))
    is_obvious = document.kind == _NOT_ALLOWED or (document.kind == TYPE_NOUNS["object"] and others)
    return Overview(
        title=bundled.root.rules.get("title", ""),
        description=document.description,
        statuses=bundled.statuses,
        document=replace(document, kind="" if is_obvious else document.kind, description="", entries=others),
        rules=rules,
        types=types,
    )


class _Outliner:
    def __init__(self, bundled: Schema) -> None:
        self._schema = bundled
        self._types = NamedTypes(bundled)
        self._writer = ClauseWriter(self._types)

    @cached_property
    def _engine(self) -> Engine:
        return Engine(self._schema, formats=True)

    def run(self) -> tuple[OutlineEntry, list[OutlineEntry]]:
        """The document and the named types."""
        whole = self._schema.root_view
        # pydantic writes a recursive model as a lone reference to its definition.
        root = next(
            (node for node in whole.nodes if node.rules.keys() - ANNOTATIONS != {"$ref"}), whole.nodes[0]
        )
        while True:
            name = self._types.name_document(root)
            document = self._definition(name, self._schema.view(root), "the document")
            types = [self._definition(name, view, "it") for name, view in self._types.to_define]
            if not self._types.found_repeats:
                return replace(
                    document, description=whole.first("description") or document.description
                ), types
            self._types.restart()

    def _definition(self, name: str, view: View, noun: str) -> OutlineEntry:
        return replace(self._outline(view, ClauseContext(Subject("", noun), self._schema.view())), name=name)

    def _outline(self, view: View, at: ClauseContext) -> OutlineEntry:
        """What a view adds to what is known of a value. The caller gives the entry its role and name."""
        if view.is_impossible:
            return OutlineEntry(path=at.subject.path, kind=_NOT_ALLOWED)
        own = self._types.split(view, at.depth)
        here = at._replace(known=at.known.plus(*view.starts))
        entry = self._listed_values(view, here) if own.values is not None else self._structure(own, here)
        if not entry.kind and not at.known.nodes and not entry.entries:
            entry = replace(entry, kind=_ANY_VALUE)
        texts = [*self._annotations(own), entry.description]
        return replace(entry, path=at.subject.path, description=" ".join(dict.fromkeys(filter(None, texts))))

    def _listed_values(self, view: View, at: ClauseContext) -> OutlineEntry:
        types = json_types.named(*at.known.declared_types or json_types.ANY)
        values = [value for value in view.values or () if type_of(value) in types]
        if any(node.rules.keys() - _LISTS_VALUES for node in view.nodes):
            accepts = self._engine.subschema_accepts
            values = [value for value in values if all(accepts(node, value) for node in view.starts)]
        return OutlineEntry(kind=one_of(values, full=True) if values else _NOT_ALLOWED)

    def _structure(self, own: Remainder, at: ClauseContext) -> OutlineEntry:
        """The kind of a value, its members, its forms and its rules."""
        entry = self._with_members(own, at)
        entries, local = list(entry.entries), at.local()
        for union in own.unions:
            if _fits_a_sentence(union, at.known):
                entries += _rules(self._writer.union(union, local), at)
                continue
            choice = self._choice(union, at)
            if _is_only_a_union(own):
                entry, entries = choice, list(choice.entries)
            elif choice.kind not in ("", _ANY_VALUE) or choice.entries:
                entries.append(_also("", choice, at))
        # Each outcome is read along with what is known, so hundreds of sibling conditions must not be part of that.
        always = tuple(node for node in at.known.nodes if node.rules.keys() - _CONDITION)
        outside = at._replace(known=Selection(self._schema, always))
        for conditional in own.conditionals:
            entries += self._conditional(conditional, outside)
        entries += _rules(self._writer.other_rules(own, local), at)
        return replace(entry, entries=tuple(entries))

    def _takes_null(self, view: View) -> bool:
        """Whether null passes, given that the types allow it.

        Null meets every rule about fields, so it fails a `not` of such a rule, or a `oneOf` of two.
        """
        if not view.all("oneOf", "not", "if"):
            return True
        return all(self._engine.subschema_accepts(node, None) for node in view.starts)

    def _with_members(self, own: Remainder, at: ClauseContext) -> OutlineEntry:
        """The kind of a value, with its fields and items."""
        types = at.known.declared_types or _implied_types(own)
        if "null" in types and len(types) > 1 and not self._takes_null(at.known):
            types = [name for name in types if name != "null"]
        may_be = json_types.named(*types) or json_types.ANY
        fields = list(self._fields(own, at)) if "object" in may_be else []
        items = list(self._items(own, at)) if "array" in may_be else []
        is_closed = "object" in may_be and False in own.all("additionalProperties")
        entry, nouns = OutlineEntry(entries=(*fields, *items), is_closed=is_closed), {}
        if len(items) == 1 and "object" not in may_be and (plural := _plural(items[0], own)):
            entry = replace(
                items[0], description=items[0].description and f"Each item: {items[0].description}"
            )
            nouns["array"] = f"a list of {plural}"
        has_traits = nouns or own.all(*ASSERTIONS - {"type"})
        kind = describe_kind(own, full=True, types=types, nouns=nouns)
        if own.named:
            kind = f"{own.named}, and {kind}" if has_traits else own.named
            kind += ", with these additions" if entry.entries and not nouns else ""
        elif not (has_traits or entry.entries or is_closed or own.declared_types):
            kind = ""
        return replace(entry, kind=kind, type_names=own.type_names + entry.type_names)

    def _fields(self, own: View, at: ClauseContext) -> Iterator[OutlineEntry]:
        required = set(at.known.required)
        limits = _unevaluated_limits(own)
        declared_first = [name for name in own.required if name in own.fields]
        for name in dict.fromkeys([*declared_first, *own.fields, *own.required]):
            # What was known before is in `at.known` too, so it may forbid a field that this part declares.
            whole, view = at.known.member(name), own.member(name)
            known = self._schema.view(*(node for node in whole.starts if node not in view.starts))
            entry = self._outline(
                whole if whole.is_forbidden else view, at.member(name)._replace(known=known)
            )
            entry = _with_title(entry, view, name)
            if not all(_is_spared(name, limit) for limit in limits):
                entry = OutlineEntry(path=entry.path, kind=_NOT_ALLOWED)
            is_required = name in required
            if entry.kind or entry.description or entry.entries or name in own.required:
                yield replace(entry, role="field", name=member_name("", name), is_required=is_required)
        path = at.subject.path
        for node in own.nodes:
            for pattern, child in node.rule_children("patternProperties").items():
                matching = at.inside(Subject(matching_fields_name(path, pattern)))
                yield self._members(
                    f"each field whose name matches /{printable(pattern)}/", [child], matching
                )
        others = own.children("additionalProperties")
        if others and not self._schema.view(*others).is_forbidden:
            has_named = own.fields or own.required or own.all("patternProperties")
            name = "each other field" if has_named else "each field"
            entry = self._members(name, others, at.inside(Subject(member_name(path, ANY_FIELD))))
            if entry.kind != _ANY_VALUE or entry.description:
                yield entry

    def _items(self, own: View, at: ClauseContext) -> Iterator[OutlineEntry]:
        known = own.prefix_length
        for index in range(known):
            item = at.inside(Subject(member_name(at.subject.path, index)))
            yield self._members(f"item [{index}]", own.member(index).starts, item)
        is_full = any(most <= known for most in own.all("maxItems"))
        if (items := own.children("items")) and not is_full:
            entry = self._members(
                "each later item" if known else "each item",
                items,
                at.inside(Subject(later_items_name(at.subject.path, known))),
            )
            if entry.kind != _ANY_VALUE or entry.description:
                yield entry

    def _members(self, name: str, nodes: Sequence[Node], at: ClauseContext) -> OutlineEntry:
        return replace(self._outline(self._schema.view(*nodes), at), role="members", name=name)

    def _choice(self, union: Union, at: ClauseContext) -> OutlineEntry:
        """A union as one line, such as "a string or null", if that is clear; or else with an entry for each form."""
        types = json_types.named(*at.known.declared_types or json_types.ANY)
        branches = [branch for branch in union.branches if branch.types & types and not branch.is_impossible]
        branches = [branch for branch in branches if branch.types != {"null"} or self._takes_null(at.known)]
        tag = find_discriminator(branches)
        forms = [self._form(branch, tag, at.deeper()) for branch in branches]
        is_exclusive = union.keyword == "oneOf" and not _are_disjoint(branches, tag)
        if not forms:
            return OutlineEntry(kind=_NOT_ALLOWED)
        if len(forms) == 1:
            return forms[0]
        if not tag and (merged := _merged(branches, forms)):
            return replace(merged, kind=f"{merged.kind} (only one of these)") if is_exclusive else merged
        kind = "exactly one of these forms, and no two at once" if is_exclusive else "one of these forms"
        if tag and all(_has(branch, tag, at.known) for branch in branches if "object" in branch.types):
            kind += f", chosen by {field_name(tag)} (required)"
        elif tag:
            kind += f", chosen by {field_name(tag)} (always include it)"
        return OutlineEntry(kind=kind, entries=tuple(forms))

    def _form(self, branch: View, tag: Steps | None, at: ClauseContext) -> OutlineEntry:
        entry = replace(self._outline(branch, at), role="form", name="", is_required=False)
        if tag and "object" in branch.types:
            name = f"When {field_name(tag)} is {one_of(branch.at(tag).values or (), full=True)}"
            tag_path = at.member(tag[0]).subject.path if len(tag) == 1 else None
            entries = (inner for inner in entry.entries if inner.description or inner.path != tag_path)
            kind = "" if entry.kind == TYPE_NOUNS["object"] else entry.kind
            return replace(entry, name=name, kind=kind, entries=tuple(entries))
        title = "" if entry.type_names and not entry.entries else " ".join(branch.first("title", "").split())
        return replace(entry, name=printable(title), kind=entry.kind or _ANY_VALUE)

    def _conditional(self, conditional: Conditional, at: ClauseContext) -> Iterator[OutlineEntry]:
        """A sentence for each outcome that is small, and an outline for each that describes fields of its own."""
        outcomes = [(conditional.then, False), (conditional.otherwise, True)]
        if all(node is None or _is_small(node) for node, _ in outcomes):
            yield from _rules(self._writer.conditional(conditional, at.local()), at)
            return
        test = self._writer.test(conditional, at.local())
        for node, is_else in outcomes:
            if node is None or (is_else and not test):
                continue
            view = self._schema.view(node)
            if _is_small(node) or view.is_impossible:
                yield from _rules(self._writer.outcome(test, view, at.local(), is_else=is_else), at)
            elif (entry := self._outline(view, at.deeper())).kind or entry.entries:
                yield _also(condition(test, is_else=is_else) if test else "", entry, at)

    def _annotations(self, own: Remainder) -> Iterator[str]:
        """The descriptions of a value and of the definition that it refers to, and what else a writer should know."""
        whole = own.whole
        start = next((node for node in whole.starts if self._schema.view(node).first("description")), None)
        said_elsewhere = self._types.descriptions(own.type_names)
        texts = self._schema.view(start).all("description") if start else []
        texts = texts[:2] if start and start.rules.keys() - ANNOTATIONS == {"$ref"} else texts[:1]
        yield from (_as_sentence(text) for text in texts if text not in said_elsewhere)
        if True in own.all("deprecated"):
            yield "Deprecated."
        if encoding := own.first("contentEncoding"):
            yield f"Encoded as {encoding}."
        if media_type := own.first("contentMediaType"):
            yield f"Holds {media_type}."
        default = own.first("default")
        is_constant = whole.values is not None and len(whole.values) == 1
        if (
            default not in (None, "", [], {})
            and not is_constant
            and len(in_full(default)) <= _LONGEST_DEFAULT
        ):
            yield f"Default: {in_full(default)}."


def _rules(clauses: Iterable[Clause], at: ClauseContext) -> Iterator[OutlineEntry]:
    return (OutlineEntry("rule", sentence(clause), at.subject.path) for clause in clauses)


def _also(opening: str, entry: OutlineEntry, at: ClauseContext) -> OutlineEntry:
    """A rule that an outline applies to the value as well. `opening` is its condition, if it has one."""
    if entry.kind in ("", _ANY_VALUE, TYPE_NOUNS["object"]) and entry.entries:
        text = "these also apply"
    else:
        text = f"{at.local().subject} must also be {entry.kind}"
    name = capitalized(f"{opening} {text}".lstrip()) + (":" if entry.entries else ".")
    return replace(entry, role="rule", name=name, kind="", path=at.subject.path)


def _as_sentence(text: str) -> str:
    text = text.strip()
    return f"{text}." if text[-1:].isalnum() and "://" not in text.rpartition(" ")[2] else text


def _with_title(entry: OutlineEntry, view: View, name: str) -> OutlineEntry:
    """Use a field's title if it has no description, unless the title only repeats its name."""
    title = view.starts[0].rules.get("title", "") if view.starts else ""
    is_informative = " " in title and letters_of(title) != letters_of(name)
    if not is_informative or view.first("description"):
        return entry
    return replace(entry, description=f"{_as_sentence(title)} {entry.description}".rstrip())


def _unevaluated_limits(view: View) -> list[Keywords]:
    """For each `"unevaluatedProperties": false`, the fields that it may allow. It cannot see a sibling's fields."""
    closed = (node for node in view.nodes if node.rules.get("unevaluatedProperties") is False)
    limits = (
        for_the_rest(view.schema, node, "unevaluatedProperties", False, is_loose=True) for node in closed
    )
    return list(filter(None, limits))


def _is_spared(name: str, limit: Keywords) -> bool:
    return name in limit.get("properties", ()) or "patternProperties" in limit


def _implied_types(view: View) -> list[str]:
    """The types that a view with no `type` is evidently about. A value of such a type is the safe one to write."""
    implied = {
        "object": ("properties", "required", "patternProperties", "additionalProperties"),
        "array": ("items", "prefixItems"),
    }
    return [name for name, keywords in implied.items() if view.all(*keywords)]


def _plural(item: OutlineEntry, holder: View) -> str | None:
    """What follows "a list of", if the items are simple enough to be described on their list's line."""
    if holder.all("prefixItems", "contains", "not", "if", *UNIONS):
        return None
    is_named = len(item.type_names) == 1 and item.kind == f"type {item.type_names[0]}"
    return item.kind if is_named else _PLURALS.get(item.kind)


def _is_only_a_union(own: Remainder) -> bool:
    others = {keyword for node in own.nodes for keyword in node.rules} - ANNOTATIONS
    return len(own.unions) == 1 and not own.named and others <= {*UNIONS, "type", "$ref", "allOf"}


def _is_small(node: Node) -> bool:
    """Whether a sentence can say all that a subschema does, without losing the description of a field."""
    nodes = list(islice(node.walk(), _MOST_IN_A_SENTENCE + 1))
    is_described = any("description" in inner.rules for inner in nodes[1:])
    return (
        len(nodes) <= _MOST_IN_A_SENTENCE and not is_described and all("$ref" not in n.rules for n in nodes)
    )


def _fits_a_sentence(union: Union, known: View) -> bool:
    """Whether a union only combines fields that are listed already, as in "either a or b is present"."""
    only_combines = all(
        _is_small(node)
        and not branch.first("description")
        and (branch.required or branch.fields or branch.all("not"))
        and branch.fields.keys() <= known.fields.keys()
        for node, branch in zip(union.nodes, union.branches, strict=True)
    )
    return only_combines and not union.discriminator


def _has_no_repeats(lists: Sequence[Sequence[Any]]) -> bool:
    return len(distinct(value for values in lists for value in values)) == sum(map(len, lists))


def _has(branch: View, steps: Steps, known: View) -> bool:
    """Whether the field at `steps` is required, with every object on the way to it."""
    return all(
        step in branch.at(steps[:index]).required or step in known.at(steps[:index]).required
        for index, step in enumerate(steps)
    )


def _are_disjoint(branches: Sequence[View], tag: Steps | None) -> bool:
    """Whether no value can match two branches, going by their tags, their listed values and their types."""
    untagged = [branch for branch in branches if not (tag and "object" in branch.types)]
    listed = [branch.values for branch in untagged if branch.values is not None]
    types = Counter(name for branch in untagged if branch.values is None for name in branch.types)
    types.update({type_of(value) for values in listed for value in values})
    return _has_no_repeats(listed) and all(number == 1 for number in types.values())


def _merged(branches: Sequence[View], forms: Sequence[OutlineEntry]) -> OutlineEntry | None:
    """The forms as one entry, such as "an object, or null". None if it would be unclear which a detail is about."""
    detailed = [form for form in forms if form.entries or form.description or form.is_closed]
    if len(detailed) > 1:
        return None
    others = [branch for branch, form in zip(branches, forms, strict=True) if form not in detailed]
    are_null = all(branch.types == {"null"} for branch in others)
    if not are_null and any(form.name and not form.entries for form in forms):
        return None
    if detailed and not are_null:
        holds_members = any(branch.types & {"object", "array"} for branch in others)
        if holds_members or detailed[0].description or any(e.role == "form" for e in detailed[0].entries):
            return None
    kind = alternatives(form.kind for form in forms)
    type_names = tuple(name for form in forms for name in form.type_names)
    return replace(detailed[0] if detailed else OutlineEntry(), kind=kind, type_names=type_names)
