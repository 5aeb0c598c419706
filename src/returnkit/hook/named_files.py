"""Finds the files that a brief names and the agent wrote. No word of the brief is read, so any language works."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from returnkit import lazy_re
from returnkit.hook.brief import has_extension, locate
from returnkit.hook.destination import as_pattern, is_template
from returnkit.hook.turn import Turn
from returnkit.reading.files import REPORT_EXTENSIONS
from returnkit.registry.map import path_ends_with

_EXTENSIONS = (*REPORT_EXTENSIONS, ".out", ".report", ".log")
_ENDING = lazy_re.compile(rf"(?i)\.(?:{'|'.join(ending[1:] for ending in _EXTENSIONS)})(?![a-z0-9])")
_WORD = lazy_re.compile(r"(?:<[\w -]+>|\{[\w -]+\}|\[[\w -]+\](?!\()|[\w.~$*%{}/-])+")
# Scripts from Hebrew on may join words to a path with no space.
_JOINED_WORDS = lazy_re.compile(r"^[^\x00-\u058f]+(?=[\x00-.0-\u058f])|[^\x00-\u058f]+$")
_AFTER_A_FOLDER = lazy_re.compile(r"(?<=/)[^\x00-\u058f][^/]*$")
_TICKED_NAME = lazy_re.compile(r"`(\w[\w.-]{0,100})`")
_URL = lazy_re.compile(r"://[!-~]+")  # on Windows, looking for //host/file would use the network
_LONGEST_PATH = 300
_MOST_SPACES = 3


def written_files(texts: Sequence[str], turn: Turn) -> list[str]:
    """Return the files that `texts` name, by path, file name, folder or template, and that the agent wrote."""
    text = _URL.sub(" ", "\n".join(texts))
    named = [locate(path, turn.folders) for path in _existing_paths(text, turn.folders)]
    named += [path for path in turn.targets if os.path.basename(path) in text]
    for path in dict.fromkeys(_possible_paths(text)):
        if os.path.isdir(locate(path, turn.folders)):
            named += narrowed(files_like(path.rstrip("/") + "/", turn), turn, texts)
        elif not is_template(path):
            named.append(locate(path, turn.folders))
        elif "**" not in path:  # that is bold text, or a whole tree, which takes too long to search
            named += narrowed(files_like(path, turn), turn, texts)
    return only_written(filter(may_be_a_report, named), turn)


def files_like(template: str, turn: Turn) -> list[str]:
    """Return the files that fit a template or lie in a folder, and that the agent wrote."""
    pattern = as_pattern(template)
    # A placeholder may stand for several folders, which only the agent's own calls can show.
    own = [path for path in turn.targets if path_ends_with(path, pattern)]
    return only_written([*own, *files_matching(pattern, turn)], turn)


def files_matching(pattern: str, turn: Turn) -> list[str]:
    """Return the files that fit a glob pattern from the agent's working folder, whoever wrote them."""
    from glob import glob

    pattern, found = os.path.expanduser(pattern.replace("\\", "/")), []
    for folder in dict.fromkeys(turn.folders):
        with suppress(ValueError):  # a NUL in the pattern
            found += [os.path.join(folder, path) for path in glob(pattern, root_dir=folder, recursive=True)]
    return sorted(filter(os.path.isfile, found))


def only_written(paths: Iterable[str], turn: Turn) -> list[str]:
    """Return the paths that the agent is known to have written, each file once."""
    distinct = {os.path.realpath(path): path for path in paths if os.path.isfile(path)}
    return [path for path in distinct.values() if turn.wrote(path)]


def narrowed(paths: list[str], turn: Turn, texts: Sequence[str]) -> list[str]:
    """Keep the files whose names are in the agent's calls, or else in `texts`, if any are.

    Agents that run at the same time may each write a file that fits the same pattern.
    """
    in_texts = [path for path in paths if any(os.path.basename(path) in text for text in texts)]
    return list(filter(turn.names, paths)) or in_texts or paths


def may_be_a_report(path: str) -> bool:
    name = path.lower()
    return (name.endswith(_EXTENSIONS) or not has_extension(name)) and not name.endswith(".schema.json")


def _possible_paths(text: str) -> Iterator[str]:
    """Yield each word that may be a path, a folder or a template."""
    yield from _TICKED_NAME.findall(text)
    for word in (word.rstrip(".") for word in _WORD.findall(text)):
        if ("/" in word or "*." in word) and len(word) <= _LONGEST_PATH:
            paths = [word]
            if not word.isascii():
                paths += [_JOINED_WORDS.sub("", path) for path in (word, _AFTER_A_FOLDER.sub("", word))]
            yield from (path for path in paths if path.strip("./*"))


def _existing_paths(text: str, folders: Sequence[str]) -> Iterator[str]:
    """Yield, for each extension in a text, the longest path ending there that exists.

    Trying each start finds a path with spaces in it, and one in a script that puts none around it.
    """
    lines = (text[max(end.start() - _LONGEST_PATH, 0) : end.end()] for end in _ENDING.finditer(text))
    for line in dict.fromkeys(re.split(r'[\n`"]', line)[-1] for line in lines):
        words = " ".join(line.split(" ")[-_MOST_SPACES - 1 :])
        paths = (words[start:] for start in range(len(words)) if _may_start_a_path(words[:start]))
        if path := next((path for path in paths if os.path.isfile(locate(path, folders))), None):
            yield path


def _may_start_a_path(before: str) -> bool:
    last = before.removesuffix("-")[-1:]
    return not (last.isascii() and (last.isalnum() or (last and last in "/\\._")))
