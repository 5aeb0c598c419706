"""What a subagent was told: its prompt, and the brief files that the prompt sends it to."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from returnkit import lazy_re
from returnkit.problems import UnreadableError
from returnkit.reading.decoding import decode
from returnkit.reading.files import read_bytes
from returnkit.review.mentions import PATH, Mention, mentions

_MOST_FILES = 20
_CITATION = lazy_re.compile(r"(?<![\w.-])_{0,2}(\w[\w.-]{0,200})\.schema\.json(?![^\W_])")
_BRIEF_WORD = lazy_re.compile(
    r"(?<![a-z])(?:brief(?:ing)?|instruction|task|assignment|prompt|dispatch|direction)s?(?![a-z])", re.I
)
_INPUT_WORD = lazy_re.compile(
    r"(?<![a-z])(?:report|result|return|output|input|log|finding|data|readme|changelog|contributing|license)s?(?![a-z])",
    re.I,
)
_READ = lazy_re.compile(
    r"\b(?:read(?:ing)?|see|open|load|consult|refer to|start with|begin with|look at|"
    r"(follow|do what|do as|per|carry out|execute))\b"
)
_OTHER_VERB = lazy_re.compile(
    r"\b(?:write|save|edit|update|create|review|fix|rewrite|delete|append|put|summari[sz]e)\b"
)
_NEGATION = lazy_re.compile(r"\b(?:not|never|don't|no need to) $")
_HOLDS_THE_BRIEF = lazy_re.compile(
    r"(?:has|holds|contains|is|gives) (?:your|the) (?:\w+ )?(?:brief|instructions|task)"
)
_THEN_OBEY = lazy_re.compile(
    r"(?:first,? )?(?:,|and|then|for|it|which)\b.{0,40}\b(?:follow|do what|do as|carry|brief|instructions|task)"
)


class Dispatch(NamedTuple):
    """One request for a subagent, in no host's terms."""

    description: str
    prompt: str
    agent_type: str
    folder: str
    """The working folder that the prompt's paths start from."""
    parent: str | None = None
    """The subagent that made the request. None for the main conversation."""
    id: str = ""
    """The host's name for the request, where it gives one."""


class Brief(NamedTuple):
    texts: list[str]
    """The prompt, then the content of each of `files`."""
    files: list[str]

    @property
    def citations(self) -> list[str]:
        """The `<name>` of each `<name>.schema.json`, whether or not a registry knows it."""
        return list(dict.fromkeys(name for text in self.texts for name in _CITATION.findall(text)))


def read_brief(prompt: str, folders: Sequence[str]) -> Brief:
    """A brief file is looked for in each of `folders`. One that cannot be read tells the agent nothing either."""
    brief = Brief([prompt], [])
    for path in islice(dict.fromkeys(_brief_files(prompt)), _MOST_FILES):
        with suppress(UnreadableError):
            content = read_bytes(locate(path, folders), path)
            brief.texts.append(decode(content, path).text)
            brief.files.append(path)
    return brief


def locate(path: str, folders: Sequence[str]) -> str:
    """A path from a brief, made absolute: from the first of `folders` where it exists, else from the first."""
    candidates = [os.path.join(folder, os.path.expanduser(path.replace("\\", os.sep))) for folder in folders]
    return next(filter(os.path.lexists, candidates), candidates[0])


def _brief_files(prompt: str) -> Iterator[str]:
    return (mention.path for mention in mentions(prompt) if _is_brief_file(mention))


def _is_brief_file(mention: Mention) -> bool:
    reading = max(_READ.finditer(mention.before), key=re.Match.end, default=None)
    words = mention.before[reading.end() if reading else 0 :]
    if _OTHER_VERB.search(words) or (reading and _NEGATION.search(mention.before[: reading.start()])):
        return False
    label, name = words.rpartition(PATH)[2], os.path.basename(mention.path)
    if re.search(r"(?:\w's|\bits|\btheir) (?:\w+ )?(?:brief|instructions|task)", label):
        return False  # another agent's
    is_named_a_brief = (
        _BRIEF_WORD.search(f"{name} {os.path.basename(os.path.dirname(mention.path))}") is not None
    )
    if _BRIEF_WORD.search(label) and (
        label.rstrip(":").endswith(("in", "at", "is", "s", "brief")) or reading
    ):
        return not _INPUT_WORD.search(_BRIEF_WORD.split(label)[-1])
    if reading is None:
        return bool(
            _HOLDS_THE_BRIEF.match(mention.after) or (is_named_a_brief and not _INPUT_WORD.search(label))
        )
    if reading[1] or _THEN_OBEY.match(mention.after) or is_named_a_brief:
        return True
    # Told merely to read it: prose may be the brief, but earlier work and the project's own pages are not.
    is_input = _INPUT_WORD.search(f"{label} {name} {os.path.basename(os.path.dirname(mention.path))}")
    return name.lower().endswith((".md", ".markdown", ".txt")) and not is_input
