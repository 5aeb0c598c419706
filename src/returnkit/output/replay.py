"""What a diff does to real returns, as text, as Markdown and as JSON. A diff with no replay gives nothing."""

from collections.abc import Callable, Iterator
from typing import Any

from returnkit.output.json_output import problem_objects
from returnkit.output.markdown import code_span, escaped
from returnkit.output.text import TextRenderer
from returnkit.problems import Problem, headline, position
from returnkit.results import DiffResult, ReplayCause, ReplayResult
from returnkit.text import count, cut, printable

_LONGEST_EXAMPLE = 300
_SKIPPED = "Not replayed, for example"
_COUNTS = (
    "total", "newly-invalid", "newly-valid", "still-valid", "still-invalid", "unreadable", "unmatched", "without-text"
)  # fmt: skip


def summary(diff: DiffResult) -> str:
    """A few sentences that account for every return."""
    return _summary(diff, lambda cause: printable(cause.message))


def markdown_summary(diff: DiffResult) -> str:
    return _summary(diff, lambda cause: _markdown_change(diff, cause, located=False))


def text_lines(diff: DiffResult, text: TextRenderer) -> Iterator[str]:
    for title, causes in _sections(diff):
        yield text.paint(f"{title}:", "strong")
        for cause in causes:
            yield f"  {_item(diff, cause)}"
            yield from (f"    {_example(problem)}" for problem in cause.examples)
    if diff.replay and diff.replay.replayed and diff.replay.skipped:  # with none replayed, the error has them
        yield text.paint(f"{_SKIPPED}:", "strong")
        yield from (f"  {_example(problem)}" for problem in diff.replay.skipped)


def markdown_blocks(diff: DiffResult) -> Iterator[str]:
    for title, causes in _sections(diff):
        lines = []
        for cause in causes:
            because = None if cause.change is None else _markdown_change(diff, cause, located=True)
            lines.append(f"- {_counted(cause, because)}")
            lines += (f"  - {code_span(_example(problem))}" for problem in cause.examples)
        yield from (f"### {title}", "\n".join(lines))
    if diff.replay and diff.replay.skipped:
        yield f"### {_SKIPPED}"
        yield "\n".join(f"- {code_span(_example(problem))}" for problem in diff.replay.skipped)


def breaks_in_brief(diff: DiffResult, most: int) -> Iterator[str]:
    """The lines of an error: how many returns break, and the `most` commonest causes with an example each."""
    if replay := diff.replay:
        yield f"this change {_breaks(replay)}"
        for cause in replay.breaks[:most]:
            yield from (f"- {_item(diff, cause)}", f"  {_example(cause.examples[0])}")
        if others := len(replay.breaks[most:]):
            yield f"- and {count(others, 'more cause')}, which returnkit diff --replay lists"


def json_fields(diff: DiffResult) -> dict[str, Any]:
    if (replay := diff.replay) is None:
        return {}
    counts = {name: getattr(replay, name.replace("-", "_")) for name in _COUNTS}
    causes = {
        name: [vars(cause) | {"examples": problem_objects(cause.examples)} for cause in own]
        for name, own in (("breaks", replay.breaks), ("fixes", replay.fixes))
    }
    return {"replay": {**counts, **causes, "skipped": problem_objects(replay.skipped)}}


def _summary(diff: DiffResult, words_for: Callable[[ReplayCause], str]) -> str:
    if (replay := diff.replay) is None:
        return ""
    sentences = []
    if replay.replayed:
        sentences.append(
            f"This change {_breaks(replay)}{_chiefly(replay.breaks, replay.newly_invalid, words_for)}."
        )
    if replay.newly_valid:
        sentences.append(
            f"It fixes {replay.newly_valid:,}{_chiefly(replay.fixes, replay.newly_valid, words_for)}."
        )
    if same := _numbered(
        (replay.still_valid, f"{replay.still_valid:,} still valid"),
        (replay.still_invalid, f"{replay.still_invalid:,} still invalid"),
    ):
        sentences.append(f"Unchanged: {same}.")
    log_line = "more log line" if replay.total else "log line"  # the total leaves them out
    if skipped := _numbered(
        (replay.unreadable, f"{replay.unreadable:,} unreadable"),
        (replay.unmatched, f"{replay.unmatched:,} with no schema"),
        (replay.without_text, f"{count(replay.without_text, log_line)} without text"),
    ):
        sentences.append(f"{'Not replayed' if replay.replayed else 'Nothing was replayed'}: {skipped}.")
    return " ".join(sentences) or "Nothing was replayed."


def _numbered(*parts: tuple[int, str]) -> str:
    return ", ".join(words for number, words in parts if number)


def _breaks(replay: ReplayResult) -> str:
    return f"breaks {replay.newly_invalid:,} of {count(replay.total, 'recent return')}"


def _chiefly(causes: tuple[ReplayCause, ...], whole: int, words_for: Callable[[ReplayCause], str]) -> str:
    """The commonest listed change behind `whole` returns, as the end of a sentence."""
    if (cause := next((own for own in causes if own.change is not None), None)) is None:
        return ""
    share = "all" if cause.count == whole else f"{cause.count:,}"
    return f", {'' if whole == 1 else f'{share} of them '}because {words_for(cause)}"


def _sections(diff: DiffResult) -> Iterator[tuple[str, tuple[ReplayCause, ...]]]:
    if replay := diff.replay:
        for title, whole, causes in (
            ("Returns that break", replay.newly_invalid, replay.breaks),
            ("Returns that are fixed, with what was wrong", replay.newly_valid, replay.fixes),
        ):
            overlap = ", some for several reasons" if sum(cause.count for cause in causes) > whole else ""
            if causes:
                yield f"{title} ({whole:,}{overlap})", causes


def _item(diff: DiffResult, cause: ReplayCause) -> str:
    return _counted(cause, None if cause.change is None else printable(diff.changes[cause.change].summary))


def _counted(cause: ReplayCause, because: str | None) -> str:
    return f"{cause.count:,} " + (f"because {because}" if because else "that no listed change explains")


def _markdown_change(diff: DiffResult, cause: ReplayCause, *, located: bool) -> str:
    """A change's message, with the field that it starts with as code."""
    assert cause.change is not None
    change = diff.changes[cause.change]
    words = change.summary if located else change.message
    if not change.subject or "`" in change.subject:
        return escaped(words)
    return f"`{printable(change.subject)}`{escaped(words.removeprefix(change.subject))}"


def _example(problem: Problem) -> str:
    return printable(f"{position(problem)}: {cut(headline(problem), _LONGEST_EXAMPLE)}")
