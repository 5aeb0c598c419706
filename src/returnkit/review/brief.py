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
from returnkit.review.mentions import PATH, Mention, last_match, mentions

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
    path = path.replace("\\", os.sep)
    with suppress(ValueError):  # a user name that the system cannot look up, such as one with a NUL
        path = os.path.expanduser(path)
    candidates = [os.path.join(folder, path) for folder in folders]
    return next(filter(os.path.lexists, candidates), candidates[0])


def _brief_files(prompt: str) -> Iterator[str]:
    return (mention.path for mention in mentions(prompt) if _is_brief_file(mention))


def _is_brief_file(mention: Mention) -> bool:
    reading = last_match(_READ, mention.before)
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
    # Told merely to read it: prose may be the brief, but earlier work and the project's own pages are not.
    is_prose = name.lower().endswith((".md", ".markdown", ".txt"))
    return is_prose and not _INPUT_WORD.search(f"{label} {names}")
