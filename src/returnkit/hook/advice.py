"""Warns, before a subagent starts, that its dispatch appears to break the dispatch contract.

The round and the number of items are read from the English of the description and the brief.
"""

import re
from collections.abc import Iterator, Sequence

from returnkit import lazy_re
from returnkit.hook.brief import Brief, Dispatch, without_examples
from returnkit.hook.dispatch import described_schema, expected_schemas, find_state_dir, mode_of
from returnkit.registry.agents import agent_role
from returnkit.registry.catalog import Catalog
from returnkit.registry.pipeline import DispatchContract, Work
from returnkit.text import printable, quote

_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth"]
_CARDINALS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
_NAME = r"[`\"']?[\w/][\w/-]*[`\"']?"
_SEPARATOR = r"(?:, (?:and )?|,| and | ?[+&] ?)"
_LIST = rf"{_NAME}(?:{_SEPARATOR}(?:the )?{_NAME}){{1,50}}"
_NOT_HANDED_OUT = lazy_re.compile(
    r"\b(?:not|never|don't|other|others|already|covered|ignore|skip|except|known|previous|earlier|report|headings?)\b"
)
_FILLER = frozenset(
    {"a", "an", "and", "are", "as", "at", "by", "for", "from", "id", "in", "is", "it"}
    | {"of", "on", "only", "or", "that", "the", "then", "to", "which", "with", "you", "your"}
)
_BULLET = r"[ \t]*(?:[-*]|\d+[.)]) "


def advise(catalog: Catalog, dispatch: Dispatch, brief: Brief, folders: Sequence[str]) -> list[str]:
    """Return a note if the dispatch appears to break the contract, and otherwise an empty list."""
    contract = catalog.map.dispatch
    if contract is None:
        return []
    texts = [dispatch.description, *brief.texts]
    work = _work_of(catalog, contract, dispatch, brief, texts)
    if work is None:
        return []
    violation = _marker_violation(contract, dispatch) or _too_many_items(catalog, work, dispatch)
    if violation is None:
        return []
    mode = mode_of(contract, work, find_state_dir(contract, folders))
    binds = mode.binds(round_number(work.name, texts))
    if binds is False:
        return []
    finding = (
        f"returnkit: the dispatch {quote(dispatch.description)} {violation}, but under the dispatch contract, "
        f"{mode.rule(work)}. The mode comes from {mode.origin}."
    )
    if binds is None:
        finding += f" It does not say which {work.name} this is; if it is a later one, ignore this note."
    closing = (
        "This is advice: the dispatch was not blocked, but a reviewer's audit would reject a return that covers "
        f"more than one {work.item}."
    )
    return [f"{printable(finding)}\n{printable(closing)}"]


def _work_of(
    catalog: Catalog,
    contract: DispatchContract,
    dispatch: Dispatch,
    brief: Brief,
    texts: Sequence[str],
) -> Work | None:
    """Return the kind of work, judged by the description's prefix, the expected schemas, or the round that is named."""
    described = described_schema(catalog, dispatch.description)
    schemas = [described] if described else expected_schemas(catalog, dispatch.agent_type, brief).schemas
    if schemas:
        return next(filter(None, map(contract.work_of, schemas)), None)
    possible = list(contract.work)
    if role := agent_role(catalog, dispatch.agent_type):
        possible = [work for work in possible if set(work.schemas) & set(catalog.map.roles[role])]
    words = " ".join(texts)
    numbered = [work for work in possible if round_number(work.name, texts)]
    named = [work for work in possible if re.search(rf"(?i)\b{re.escape(work.name)}\b", words)]
    return next(iter(numbered or named or possible), None)


def _marker_violation(contract: DispatchContract, dispatch: Dispatch) -> str | None:
    for marker in contract.markers:
        if marker.lower() in dispatch.description.lower():
            return f"is marked {marker}"
    return None


def _too_many_items(catalog: Catalog, work: Work, dispatch: Dispatch) -> str | None:
    if role := agent_role(catalog, dispatch.agent_type):
        is_covered = role in work.crowded_roles
    else:  # the map does not know this type, so go by the description
        is_covered = described_schema(catalog, dispatch.description) in work.schemas
    if work.crowded_at is None or not is_covered:
        return None
    named = items_named(work.item, dispatch.description, dispatch.prompt)
    return f"names {named} {work.item}s" if named >= work.crowded_at else None


def round_number(word: str, texts: Sequence[str]) -> int | None:
    """Return the number in "pass 2", "cycle-2" or "the second pass", from the first of `texts` that has one."""
    word = re.escape(word)
    forms = (
        rf"\b{word}[*`\"]* ?[:=][ *`\"]*(\d{{1,6}})\b",
        rf"\b(?:this is|you are (?:on|in)|now (?:on|in)) (?:\w+ )?{word}[ #-]{{0,2}}(\d{{1,6}})\b",
        rf"(?<!/)\b{word}[ _#-]{{0,2}}(\d{{1,6}}|{'|'.join(_CARDINALS)})\b(?! times|/|%)"
        rf"|\b({'|'.join(_ORDINALS)})(?: \w+)? {word}\b",
    )
    for text in texts:
        for form in forms:
            for match in re.finditer(form, text, re.IGNORECASE):
                # "after pass 1" and "the results of pass 1" speak of another round.
                lead = text[max(match.start() - 20, 0) : match.start()].lower()
                if not re.search(r"\b(?:after|from|since|unlike|than|results? of)(?: the)? $", lead):
                    return _number(match[match.lastindex or 1].lower())
    return None


def items_named(noun: str, description: str, prompt: str) -> int:
    """Estimate how many items, such as sections or journeys, a dispatch assigns."""
    noun = re.escape(noun.lower())
    lists = re.findall(_LIST, description.lower())
    counts = [len(_names(found)) for found in lists if "," in found or "+" in found]
    singles: set[str] = set()
    for sentence in _sentences(f"{description}\n{without_examples(prompt)}".lower(), noun):
        if _NOT_HANDED_OUT.search(re.split(f"{noun}s?", sentence)[0]):
            continue
        counts += _counts(sentence, noun)
        singles.update(_named_singly(sentence, noun))
    return max([*counts, len(singles - _FILLER)])


def _counts(sentence: str, noun: str) -> Iterator[int]:
    """Yield the length of each list of items in a sentence, and each count that it states."""
    after_the_noun = rf"\b{noun}s\b(?:[^:.\n]{{0,30}}:|\(s\):)? ?[\[(]?({_LIST})"
    before_the_noun = rf"(?<![\w/-])({_LIST}) {noun}s\b"
    for pattern in (after_the_noun, before_the_noun):
        yield from (len(_names(listed)) for listed in re.findall(pattern, sentence))
    labelled_phrases = rf"(?:[\w ]{{0,20}} )?{noun}s: ((?:[\w /-]{{1,30}}, ){{2,50}}[\w /-]{{1,30}})"
    if labelled := re.fullmatch(labelled_phrases, sentence):
        yield labelled[1].count(",") + 1
    stated = rf"\b(?:all|these|following|explore|cover|map) (\d{{1,3}}|{'|'.join(_CARDINALS)}) {noun}s\b"
    yield from map(_number, re.findall(stated, sentence))


def _named_singly(sentence: str, noun: str) -> Iterator[str]:
    """Yield the name in "section cart" or "the cart section"."""
    for name in re.findall(rf"(?<!-)\b{noun}(?: \d+)?:? ({_NAME})(?=[,:(]| and| \(| ?$)", sentence):
        yield name.strip("`\"'")
    yield from re.findall(rf"\bthe (\w[\w-]*) {noun}\b", sentence)


def _sentences(text: str, noun: str) -> Iterator[str]:
    """Split text into sentences. A bulleted list of items and its lead-in become one sentence."""

    def as_one_line(match: re.Match[str]) -> str:
        names = re.findall(rf"(?m)^{_BULLET} *\**({_NAME})", match["bullets"])
        return f"{match['lead'].rstrip(':')}: {', '.join(names)}\n"

    lead = rf"\b{noun}s\b(?:[^\n]{{0,40}}:|(?=\**\s*\n))"
    text = re.sub(rf"(?P<lead>{lead})\**\s*\n(?P<bullets>(?:{_BULLET}.*\n?)+)", as_one_line, text)
    return (sentence[:2000].strip() for sentence in re.split(r"[.;!?](?=\s|\Z)|\n", text))


def _names(listed: str) -> set[str]:
    return {name.removeprefix("the ").strip("`\"'") for name in re.split(_SEPARATOR, listed)} - _FILLER


def _number(written: str) -> int:
    if written.isdecimal():
        return int(written)
    words = _ORDINALS if written in _ORDINALS else _CARDINALS
    return words.index(written) + 1
