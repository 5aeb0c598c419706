"""Decides which text is a subagent's return: its final message or a file.

A declared file is the return, and must have been written in this turn. Otherwise the return is whichever holds a
document that was meant as one. Whether a document is valid plays no part in the choice.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from returnkit.hook.brief import Brief, locate
from returnkit.hook.destination import as_pattern, is_template, may_be_other_work, ordered_paths, report_lines
from returnkit.hook.turn import Turn
from returnkit.problems import Problem, UnreadableError
from returnkit.reading.files import read_bytes
from returnkit.reading.report import other_blocks
from returnkit.schema.view import View
from returnkit.text import quote, series
from returnkit.validation.checker import Checker
from returnkit.values import equal

FINAL_MESSAGE = "<final message>"
_LONGEST_PATH = 300
_MOST_SHOWN = 5


class Declared(NamedTuple):
    """Where the report is declared to be. Both fields are empty if nothing declares it."""

    paths: Sequence[str] = ()
    """The paths and templates that the brief gives."""
    pattern: str | None = None
    """The `report` of the agent's contract."""
    may_be_other_work: bool = False
    """Whether the "report" in `paths` may be a product of the task. What the agent wrote there then decides."""

    @property
    def places(self) -> list[str]:
        return list(dict.fromkeys(filter(None, [self.pattern, *self.paths])))


class Choice(NamedTuple):
    """The return, or why there is none."""

    source: str | None
    """The file's name or `FINAL_MESSAGE`. None if that is ambiguous."""
    path: str | None = None
    missing: Problem | None = None
    ambiguity: str | None = None
    remarks: Sequence[str] = ()
    """Sentences that help to explain a failure."""


def declared_report(brief: Brief, contract_report: str | None) -> Declared:
    if lines := report_lines(brief.texts):
        return Declared(lines)
    paths = ordered_paths(brief.texts)
    return Declared(
        paths, contract_report, bool(paths) and not contract_report and may_be_other_work(brief.texts)
    )


class Chooser:
    """Chooses the return of one turn. `schemas` are those that may apply to it."""

    def __init__(self, checker: Checker, schemas: Sequence[str], turn: Turn, message: str) -> None:
        self._checker = checker
        self._schemas = schemas
        self._turn = turn
        self._message = message

    def choose(self, declared: Declared, texts: Sequence[str], *, is_brief_hidden: bool) -> Choice:
        """`texts` are those of the brief. If the host hides the prompt, any file that the agent wrote may count."""
        if declared.may_be_other_work and self._is_meant(None):
            files = self._declared_files(declared, texts)
            if files and not any(map(self._is_meant, files)):
                declared = Declared()
        places = declared.places
        if len(places) == 1 and not is_template(places[0]) and not re.search("[?[]", declared.pattern or ""):
            return self._declared_file(places[0])
        from returnkit.hook.named_files import written_files  # a declared path does not need this module

        if files := self._declared_files(declared, texts):
            return self._one_of(list(filter(self._is_meant, files)) or files)
        if declared.pattern:
            return self._none_like(declared.pattern, declared.pattern)
        if places and not all(map(is_template, places)):
            return self._unsettled(places)
        named = [*texts, self._message, *self._turn.targets] if is_brief_hidden else texts
        files = written_files(named, self._turn)
        meant: list[str | None] = [*filter(self._is_meant, files)]
        if places and meant:  # only a template, which the brief may have filled in with other words
            return self._one_of(meant)
        if places:
            return (
                self._unsettled(places) if places[1:] else self._none_like(places[0], as_pattern(places[0]))
            )
        if meant:
            return self._one_of([*meant, *filter(self._is_meant, [None])])
        return Choice(FINAL_MESSAGE, remarks=list(self._remarks_on_files(files, named)))

    def content(self, path: str | None) -> bytes | str:
        """Return a file's content, or the final message for None. Raises `UnreadableError`."""
        return self._message if path is None else read_bytes(path, self._name(path))

    def is_message_valid(self) -> bool:
        return any(self._checker.check(self._message, FINAL_MESSAGE, name).ok for name in self._schemas)

    def _declared_file(self, name: str) -> Choice:
        turn = self._turn
        places = [locate(name, [folder]) for folder in dict.fromkeys(turn.folders)]
        if path := next((path for path in places if turn.wrote(path) is not False), None):
            return Choice(name, path)
        path = locate(name, turn.folders)
        if os.path.isdir(path) and (files := self._declared_files(Declared([f"{name}/"]), [])):
            return self._one_of(list(filter(self._is_meant, files)) or files)
        if os.path.lexists(path) and not os.path.isfile(path):
            return Choice(name, path)  # reading it says what it is
        if not os.path.isfile(path):
            code, cause = "missing", f"is missing: it does not exist, seen from {self._folder}"
        elif turn.is_older(path):
            code, cause = "stale", "is stale: it is older than this turn, so this agent did not write it"
        else:
            code, cause = (
                "stale",
                "is not this agent's: it exists, but this agent did not write it in this turn",
            )
        problem = Problem(code=code, file=name, message=f"the declared report file {cause}")
        return Choice(name, missing=problem, remarks=list(self._refusals(places)))

    def _declared_files(self, declared: Declared, texts: Sequence[str]) -> list[str]:
        from returnkit.hook.named_files import files_like, files_matching, narrowed, only_written

        turn, clues = self._turn, [*texts, self._message]
        matching = files_matching(declared.pattern, turn) if declared.pattern else []
        files = narrowed([path for path in matching if turn.wrote(path) is not False], turn, clues)
        for path in declared.paths:
            if is_template(path):
                files += narrowed(files_like(path, turn), turn, clues)
            else:
                files += only_written([locate(path, turn.folders)], turn)
        return list({os.path.realpath(path): path for path in files}.values())

    def _none_like(self, place: str, pattern: str) -> Choice:
        """Say that the agent wrote no file for a declared `place`, which the glob `pattern` stands for."""
        from returnkit.hook.named_files import files_matching
        from returnkit.registry.map import path_ends_with

        message = f"the declared report file is missing: no file fits this pattern, seen from {self._folder}"
        problem = Problem(code="missing", file=place, message=message)
        if others := files_matching(pattern, self._turn):
            names = _quoted([self._name(path) for path in others], "or")
            message = f"the declared report file is stale: this agent did not write {names} in this turn"
            problem = Problem(code="stale", file=place, message=message)
        attempts = [path for path in self._turn.targets if path_ends_with(path, pattern)]
        return Choice(place, missing=problem, remarks=list(self._refusals(attempts)))

    def _unsettled(self, places: Sequence[str]) -> Choice:
        ambiguity = (
            f"its brief is ambiguous about which file is the report: {_quoted(places, 'or')}, and the agent "
            'wrote no such file in this turn. Give it a line "Report: PATH".'
        )
        refused = [path for path in self._turn.targets if self._turn.refusal(path)]
        return Choice(None, ambiguity=ambiguity, remarks=list(self._refusals(refused)))

    def _one_of(self, paths: Sequence[str | None]) -> Choice:
        """Choose the first, unless their documents differ."""
        first, *others = paths
        if all(self._hold_the_same(first, other) for other in others):
            return Choice(self._name(first), first)
        names = _quoted([self._name(path) for path in paths], "and")
        advice = 'Give its brief a line "Report: PATH", or have it give only one.'
        return Choice(None, ambiguity=f"it is ambiguous which is its return: {names} differ. {advice}")

    def _hold_the_same(self, one: str | None, other: str | None) -> bool:
        try:
            return equal(
                *(self._checker.read(self.content(path), self._name(path)).value for path in (one, other))
            )
        except UnreadableError:
            return False

    def _is_meant(self, path: str | None) -> bool:
        """Return whether a file, or the message for None, holds something meant as a return, even if broken."""
        views = [self._checker.contract(name).schema.root_view.with_branches() for name in self._schemas]
        content: bytes | str = ""
        try:
            content = self.content(path)
            document = self._checker.read(content, self._name(path))
        except UnreadableError as error:
            text = content if isinstance(content, str) else content.decode(errors="replace")
            return any(_has_a_field(text, view, error.problem.code != "no-document") for view in views)
        values = [document.value, *(other.value for _, other in other_blocks(document.block.source))]
        return any(_resembles(value, view) for value in values for view in views)

    def _remarks_on_files(self, written: Sequence[str], texts: Sequence[str]) -> Iterator[str]:
        """Say why no file was taken for the return, in case the message fails."""
        if written:
            names = _quoted([self._name(path) for path in written], "and")
            yield f"The agent also wrote {names}, with nothing in it that looks like a return."
        named = (path for path in self._turn.targets if any(os.path.basename(path) in text for text in texts))
        yield from self._refusals([path for path in named if path not in written])

    def _refusals(self, paths: Sequence[str]) -> Iterator[str]:
        for path in paths[:_MOST_SHOWN]:
            if error := self._turn.refusal(path):
                name = quote(self._name(path), _LONGEST_PATH)
                yield f"The agent's write to {name} was refused or failed: {quote(error, 200)}"

    def _name(self, path: str | None) -> str:
        if path is None:
            return FINAL_MESSAGE
        with suppress(ValueError):  # on another drive
            if not (relative := os.path.relpath(path, self._turn.folders[0])).startswith(os.pardir):
                return relative.replace(os.sep, "/")
        return os.path.normpath(path)

    @property
    def _folder(self) -> str:
        return quote(self._turn.folders[0], _LONGEST_PATH)


def _resembles(value: Any, view: View) -> bool:
    """Return whether a value has one of the schema's required fields, or is made mostly of fields that it knows."""
    if isinstance(value, list):
        items = view.member(0).with_branches() if "array" in (view.declared_types or ()) else view
        return any(_resembles(item, items) for item in value) if value and items.fields else items is not view
    if not isinstance(value, dict):
        return False
    if not view.fields and not view.required:
        items = view.member(0).with_branches()  # a list was due, and this may be its only item
        return _resembles(value, items) if items.fields else view.declared_types != ["array"]
    # A writer who forgets the envelope puts its fields at the top.
    known = {*view.fields, *(inner for name in view.required for inner in view.member(name).fields)}
    shared = len(known.intersection(value))
    is_mostly_known = shared >= (2 if view.required else 1) and 2 * shared >= len(value)
    return is_mostly_known or any(name in value for name in view.required)


def _has_a_field(text: str, view: View, is_broken_data: bool) -> bool:
    """Return whether text that cannot be parsed has one of the schema's fields as a key."""
    items = view.member(0).with_branches()
    names = view.required or tuple(view.fields) or items.required or tuple(items.fields)
    if not names:
        return is_broken_data
    key = "|".join(map(re.escape, names))
    return (
        re.search(rf"""(?m)^[ \t>-]*["']?(?:{key})["']?:|[{{,]\s*["']?(?:{key})["']\s*:""", text) is not None
    )


def _quoted(names: Sequence[str], conjunction: str) -> str:
    shown = ["the final message" if name == FINAL_MESSAGE else quote(name, 200) for name in names]
    more = [f"{len(shown) - _MOST_SHOWN} more"] if len(shown) > _MOST_SHOWN else []
    return series([*shown[:_MOST_SHOWN], *more], conjunction)
