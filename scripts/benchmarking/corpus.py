"""The reports on disk. A report depends only on its number, so a small batch is the start of a larger one."""

import hashlib
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from random import Random

from benchmarking import documents, markdown, phrases, yaml_styles
from benchmarking.peers import stamped

VALID, INVALID = "valid", "invalid"


@dataclass(frozen=True)
class Reports:
    folder: Path
    path: str
    """A file or a folder, relative to `folder`."""
    verdicts: dict[str, str]
    """What each file was written to get."""


def batch(folder, kind, size):
    """A folder of `markdown` or `yaml` reports. It is reused unless the generator has changed."""
    extension, text_of = {"markdown": ("md", _markdown), "yaml": ("yaml", _yaml)}[kind]
    path = f"{kind}-{size}"
    files = [f"{path}/{number:06}.{extension}" for number in range(size)]
    with stamped(folder / f"{path}.stamp", _generator_digest()) as is_stale:
        if is_stale or not (folder / path).exists():
            (folder / path).mkdir(exist_ok=True)
            for number, file in enumerate(files):
                (folder / file).write_text(text_of(number), encoding="utf-8")
    return Reports(folder, path, {file: _verdict(number) for number, file in enumerate(files)})


def single(folder, verdict):
    """The first Markdown report with that verdict that is of the commonest kind: a readable YAML block."""
    texts = (_markdown(number, may_slip=False) for number in count() if _verdict(number) == verdict)
    path = f"{verdict}.md"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / path).write_text(next(text for text in texts if "```yaml" in text), encoding="utf-8")
    return Reports(folder, path, {path: verdict})


def _verdict(number):
    """Exactly one in each ten is invalid."""
    ten, place = divmod(number, 10)
    return INVALID if place == Random(ten).randrange(10) else VALID


def _document(number):
    """The document, its text as YAML, and the source of chance for the rest of the report."""
    random = Random(f"report {number}")
    words = phrases.Words(random)
    document = documents.probe_return(random, words)
    if _verdict(number) == INVALID:
        documents.spoil(random, document)
    return document, yaml_styles.dump(random, document), random, words


def _yaml(number):
    return _document(number)[1]


def _markdown(number, may_slip=True):
    """Only Markdown has slips of syntax, as Sourcemeta stops at the first file that it cannot parse."""
    document, as_yaml, random, words = _document(number)
    has_slip = _verdict(number) == INVALID and random.random() < 0.15 and may_slip
    return markdown.report(random, words, document, as_yaml, has_slip)


def _generator_digest():
    sources = [__file__, *(module.__file__ for module in (documents, markdown, phrases, yaml_styles))]
    return hashlib.sha256(b"".join(Path(source).read_bytes() for source in sources)).hexdigest()
