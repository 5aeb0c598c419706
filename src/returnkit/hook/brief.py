"""Reads a subagent's brief, which is its prompt, the files that the prompt tells it to follow, and its definition.

`mentions` finds the paths in a text, each with the words around it, from which its purpose is judged.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from returnkit import lazy_re
from returnkit.problems import UnreadableError
from returnkit.reading.files import read_bytes
from returnkit.reading.source import decode
from returnkit.registry.citations import find_citations

PATH = "\ue000"
"""The placeholder for another path in the text around a mention."""
SCHEMA = "\ue001"
"""The placeholder for the path of a schema file."""
BRIEFING_START = "returnkit will validate your return."
"""How the text starts that an agent with a contract is given. Some hosts can only add it to the prompt."""

_PART = r"(?:[\w.~$*@+%\\/-]|<[\w -]+>|\{+[\w -]+\}+|(?<=\b[A-Za-z]):(?=[\\/])|(?<=\d):(?=\d))"
_CANDIDATE = lazy_re.compile(
    rf"\w+://\S+|\[[^\]\n]{{0,200}}\]\((?P<linked>[^)\s]+)\)|`(?P<ticked>[^`\n]+)`"
    rf"""|(?<!\w)["'\u201c\u2018](?P<quoted>[^"'\u201d\u2019\n]+)["'\u201d\u2019](?!\w)|(?P<bare>{_PART}+)"""
)
_EXTENSION = lazy_re.compile(r"[^./\\\s]\.[A-Za-z][A-Za-z0-9]{1,7}$")
_SENTENCE_WORD = lazy_re.compile(r"(?i)(?:^| )(?:to|in|at|as|see|read|use|write|save|run|cat|the|-+\w+) ")
_DATA_FENCE = lazy_re.compile(
    r"^[ \t]*(`{3,}|~{3,})[ \t]*(?:json|ya?ml)\b.*?(?:^[ \t]*\1|\Z)", re.I | re.M | re.S
)
_OTHER_FENCE_LINE = lazy_re.compile(r"^[ \t]*(?:`{3,}|~{3,})\w*[ \t]*$", re.MULTILINE)
# A line that ends in a colon runs on into the next; a wrapped line does too, unless a new item starts.
_RUN_ON = lazy_re.compile(rf":\s+(?:[-*] +)?(?=[{PATH}{SCHEMA}])")
_SENTENCE_END = lazy_re.compile(
    rf"(?<!e\.g)(?<!i\.e)[.!?;](?=\s|\Z)|\n[ \t]*(?=\n|[-*+#>|]|\d+[.)] |[A-Z][a-z]+\b)|(?<=[{PATH}{SCHEMA}])\n(?=\S+:)"
)
_HEADING = lazy_re.compile(r"^#+ +(.*?):?[ \t]*$", re.MULTILINE)
_TAG_AROUND = lazy_re.compile(r"<([\w-]+)>\s*([^<>\n]+?)\s*</\1>")
_TABLE_ROW = lazy_re.compile(r"^\|([^|\n]+)\|([^|\n]+)\|", re.MULTILINE)
_LEAD_IN = lazy_re.compile(f"[^{PATH}]*:(?= ?{PATH}|$)")
_ITEM_MARKER = lazy_re.compile(r"(?:[-*+]|\d+[.)])?")
_CONTEXT = 400


# For recognising brief files.
_MAX_FILES = 20
_BRIEF_WORD = lazy_re.compile(
    r"(?<![a-z])(?:brief(?:ing)?|instruction|task|assignment|prompt|dispatch|direction)s?(?![a-z])", re.I
)
_INPUT_WORD = lazy_re.compile(
    r"(?<![a-z])(?:report|result|return|output|input|log|finding|data|readme|changelog|contributing|license)s?(?![a-z])",
    re.I,
)
_READ = lazy_re.compile(
    r"\b(?:read(?:ing)?|see|open|load|consult|refer to|start with|begin with|look at|"
    r"(?P<obey>follow|do what|do as|per|carry out|execute))\b"
)
_OTHER_VERB = lazy_re.compile(
    r"\b(?:write|save|edit|update|create|review|fix|rewrite|delete|append|put|summari[sz]e)\b"
)
_NEGATION = lazy_re.compile(r"\b(?:not|never|don't|no need to) $")
_HOLDS_THE_BRIEF = lazy_re.compile(
    r"(?:has|holds|contains|is|gives) (?:your|the) (?:\w+ )?(?:brief|instructions|task)"
)
_ANOTHER_AGENTS = lazy_re.compile(r"(?:\w's|\bits|\btheir) (?:\w+ )?(?:brief|instructions|task)")
_THEN_OBEY = lazy_re.compile(
    r"(?:first,? )?(?:,|and|then|for|it|which)\b.{0,40}\b(?:follow|do what|do as|carry|brief|instructions|task)"
)


class Dispatch(NamedTuple):
    """One request to start a subagent, in the same form for every host."""

    description: str
    prompt: str
    agent_type: str
    folder: str
    """The working folder, which the prompt's paths are relative to."""
    parent: str | None = None
    """The subagent that made the request. None for the main conversation."""
    id: str = ""
    """The host's id for the request, if it has one."""
    is_hidden: bool = False
    """Whether the host keeps the prompt from hooks."""


class Brief(NamedTuple):
    texts: list[str]
    """The prompt, then the content of each of `files`."""
    files: list[str]
    has_definition: bool = False
    """Whether the last of `files` is the agent's own definition."""

    @property
    def citations(self) -> list[str]:
        """The `<name>` of each `<name>.schema.json`, whether or not a registry knows it."""
        return citations_in(self.texts)

    def with_definition(self, name: str, text: str) -> "Brief":
        return Brief([*self.texts, text], [*self.files, name], has_definition=True)


class Mention(NamedTuple):
    """A path in a text, with the words around it."""

    path: str
    before: str
    """The part of the sentence before the path, in lower case."""
    after: str
    is_set_off: bool
    """Whether the path is in quotes or backticks."""


def read_brief(prompt: str, folders: Sequence[str]) -> Brief:
    """Read the brief files that a prompt names, looking in each of `folders`.

    An unreadable file is skipped, since the agent could not read it either.
    """
    brief = Brief([prompt], [])
    for path in islice(dict.fromkeys(_brief_files(prompt)), _MAX_FILES):
        with suppress(UnreadableError):
            content = read_bytes(locate(path, folders), path)
            brief.texts.append(decode(content, path).text)
            brief.files.append(path)
    return brief


def citations_in(texts: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(citation[1] for text in texts for citation in find_citations(text)))


def without_briefing(prompt: str) -> str:
    return prompt.partition(f"\n\n{BRIEFING_START}")[0]


def first_line(prompt: str) -> str:
    """Return the start of a prompt, to stand for the description on a host that has none."""
    return prompt.strip().partition("\n")[0][:200]


def locate(path: str, folders: Sequence[str]) -> str:
    """Resolve a path from a brief against the first of `folders` where it exists, or else against the first."""
    path = path.replace("\\", os.sep)
    with suppress(ValueError):  # a user name that the system cannot look up, such as one with a NUL
        path = os.path.expanduser(path)
    candidates = [os.path.join(folder, path) for folder in folders]
    return next(filter(os.path.lexists, candidates), candidates[0])


def without_examples(text: str) -> str:
    """Remove the JSON and YAML fences, because a sample return in a brief is not an instruction."""
    return _DATA_FENCE.sub("\n", text) if "```" in text or "~~~" in text else text


def mentions(text: str) -> Iterator[Mention]:
    """Yield each path, other than those of schema files."""
    masked, paths = _masked(_as_prose(text))
    found, previous, lead_in = iter(paths), "", ""
    for sentence in _SENTENCE_END.split(masked):
        sentence = " ".join(sentence.lower().replace("\u2019", "'").split())
        for mark in re.finditer(PATH, sentence):
            path, is_set_off = next(found)
            at = mark.start()
            before = sentence[max(at - _CONTEXT, 0) : at].strip()
            after = sentence[at + 1 : at + _CONTEXT].strip()
            # The number of an item ends in a full stop, so it is split off as a sentence.
            is_item = bool(before or previous.isdigit()) and _ITEM_MARKER.fullmatch(before) is not None
            yield Mention(path, lead_in if is_item else before, after, is_set_off)
        opening = _LEAD_IN.match(sentence)
        if opening and not sentence.startswith(("-", "*")):
            lead_in = opening[0][-_CONTEXT:]
        previous = sentence[-_CONTEXT:] or previous


def _last_match(pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
    return max(pattern.finditer(text), key=re.Match.end, default=None)


def has_extension(path: str) -> bool:
    return _EXTENSION.search(path) is not None


def _as_prose(text: str) -> str:
    text = _OTHER_FENCE_LINE.sub("", without_examples(text)).replace(PATH, "").replace(SCHEMA, "")
    # Headings, tags and table rows label what follows them, as a colon does.
    text = _HEADING.sub(r"\n\1:", text)
    text = _TAG_AROUND.sub(r"\n\n\1: \2\n\n", text)
    return _TABLE_ROW.sub(r"\1: \2.", text)


def _masked(text: str) -> tuple[str, list[tuple[str, bool]]]:
    """Replace paths with placeholders. Also return each path behind a `PATH`, and whether it was quoted."""
    paths: list[tuple[str, bool]] = []

    def mask(match: re.Match[str]) -> str:
        inner = match["linked"] or match["ticked"] or match["quoted"]
        written = (inner or match["bare"] or "").strip()
        path = written.rstrip(".*").lstrip("@*") if match["bare"] else written.lstrip("@")
        if not _is_path(path):
            if match["quoted"]:  # the quotes show that these words are not addressed to the agent
                return f'"{_CANDIDATE.sub(mask, inner)}"'
            return _CANDIDATE.sub(mask, inner) if match["ticked"] else match[0]
        full_stop = "." if match["bare"] and written.rstrip("*").endswith(".") else ""
        if path.lower().endswith(".schema.json"):
            return SCHEMA + full_stop
        paths.append((path, inner is not None))
        return PATH + full_stop

    masked = _CANDIDATE.sub(mask, text).replace("**", "")
    return _RUN_ON.sub(": ", masked), paths


def _is_path(text: str) -> bool:
    if len(text) > 1000 or "://" in text:
        return False
    if " " in text:  # a path with spaces, or a quoted sentence that ends in one?
        first, *others = text.split()
        is_one_path = len(others) < 4 and not _SENTENCE_WORD.search(text) and not has_extension(first)
        return is_one_path and has_extension(text) and not text.endswith(".schema.json")
    return has_extension(text) or ("/" in text and text != "/" and not text.isupper())


def _brief_files(prompt: str) -> Iterator[str]:
    return (mention.path for mention in mentions(prompt) if _is_brief_file(mention))


def _is_brief_file(mention: Mention) -> bool:
    reading = _last_match(_READ, mention.before)
    if reading and _NEGATION.search(mention.before[: reading.start()]):
        return False
    words = mention.before[reading.end() :] if reading else mention.before
    label = words.rpartition(PATH)[2]
    if _OTHER_VERB.search(words) or _ANOTHER_AGENTS.search(label):
        return False
    leads_to_the_path = label.rstrip(":").endswith(("in", "at", "is", "s", "brief"))
    if _BRIEF_WORD.search(label) and (leads_to_the_path or reading):
        return not _INPUT_WORD.search(_BRIEF_WORD.split(label)[-1])
    folder, name = os.path.split(mention.path)
    names = f"{name} {os.path.basename(folder)}"
    is_named_a_brief = _BRIEF_WORD.search(names) is not None
    if reading is None:
        is_said_to_hold_it = _HOLDS_THE_BRIEF.match(mention.after) is not None
        return is_said_to_hold_it or (is_named_a_brief and not _INPUT_WORD.search(label))
    if reading["obey"] or _THEN_OBEY.match(mention.after) or is_named_a_brief:
        return True
    # The prompt only says to read it. A text file may be the brief, unless it is earlier work or a README.
    is_prose = name.lower().endswith((".md", ".markdown", ".txt"))
    return is_prose and not _INPUT_WORD.search(f"{label} {names}")
