"""`Registry`, the Python API. Each method calls the function that the command of the same name calls.

All but validation is imported on first use, so a program that only validates does not pay for the rest.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

from returnkit.problems import Result
from returnkit.reading.limits import MAX_SIZE
from returnkit.registry.catalog import Catalog
from returnkit.registry.locating import map_at
from returnkit.validation.checker import MAX_PROBLEMS, Checker, Options

if TYPE_CHECKING:
    from returnkit.diff.replay import Replay
    from returnkit.export.strict.form import StrictForm
    from returnkit.results import (
        CoverageResult,
        DiffResult,
        ExtractResult,
        GateResult,
        LintResult,
        OnProgress,
    )

StrPath = str | os.PathLike[str]


class Registry:
    """A set of schemas to validate reports against. Get one from `load` or `builtin`, and keep it.

    What is wrong with a report is in the result, and nothing is printed. An unusable map or schema raises
    `UnusableError`, and a wrong argument `TypeError` or `ValueError`.

    Each schema is read once, when it is first used, so load the registry again to see your own edits.
    `lint`, `gate` and `coverage` always check the files as they are now.
    """

    def __init__(self, _checker: Checker) -> None:
        if not isinstance(_checker, Checker):
            raise TypeError("get a Registry from Registry.load(path) or Registry.builtin()")
        self._checker = _checker

    @classmethod
    def load(
        cls,
        path: StrPath,
        *,
        formats: bool = True,
        max_size: int = MAX_SIZE,
        max_problems: int = MAX_PROBLEMS,
    ) -> Registry:
        """Open a registry by its map, or by the folder that holds the map."""
        return cls(Checker(Catalog(map_at(path)).usable(), Options(formats, max_size, max_problems)))

    @classmethod
    def builtin(
        cls, *, formats: bool = True, max_size: int = MAX_SIZE, max_problems: int = MAX_PROBLEMS
    ) -> Registry:
        """Open the registry that ships with the package."""
        return cls(Checker(Catalog(None).usable(), Options(formats, max_size, max_problems)))

    @property
    def schemas(self) -> tuple[str, ...]:
        """The names of the schemas, in the map's order. As in `returnkit list`, the envelope is not one."""
        return tuple(self._checker.catalog.map.schemas)

    def validate(self, text: str | bytes, schema: StrPath | None = None, *, source: str = "<text>") -> Result:
        """Validate a report. `schema` is a name in the map or a schema file; without it, its role picks.

        `source` is the file name that problems show.
        """
        _require_text(text, "use validate_file for a path, validate_value for a parsed value")
        return self._checker.check(text, source, _optional_schema(schema))

    def validate_file(self, path: StrPath, schema: StrPath | None = None) -> Result:
        """Validate a file, as JSON or YAML if its extension says so. An absent file has the outcome `missing`."""
        return self._checker.check_file(path, _optional_schema(schema))

    def validate_value(
        self, value: object, schema: StrPath | None = None, *, source: str = "<value>"
    ) -> Result:
        """Validate a value that is already parsed. Problems have a pointer, but no line or column.

        Nothing is converted: a tuple, a set, NaN or a key that is not a string makes the value `unreadable`.
        """
        return self._checker.check_value(value, source, _optional_schema(schema))

    def extract(self, text: str | bytes, *, source: str = "<text>") -> ExtractResult:
        """Read the document in a report without validating it. If there is none, `problems` says why."""
        from returnkit.validation.extract import extract

        _require_text(text, "read a file first, as with Path.read_bytes")
        return extract(text, source, None, self._checker.options)

    def export(self, name: StrPath, form: str, *, status: str | None = None, exact: bool = False) -> Any:
        """Return a schema in a form of `returnkit export --as`: a JSON value, or text for a prompt.

        `name` is a name in the map or a schema file. `status` picks the status of the example.
        With `exact`, a form that would lose rules raises `UnusableError`, whose problems list them.
        """
        from returnkit.export.forms import export_schema

        exported = export_schema(self._checker, _schema(name), form, status=status, exact=exact)
        return json.loads(exported.text) if exported.is_json else exported.text

    def strict(self, name: StrPath, dialect: str) -> StrictForm:
        """Return a schema's strict form for "openai", "anthropic", "gemini" or "grammar".

        Send its `schema` to the provider, and give the answer to its `decode`. Making one takes time, so keep it.
        """
        from returnkit.export.strict.form import StrictForm

        return StrictForm(self._checker, self._checker.contract(_schema(name)), dialect)

    def lint(
        self,
        *schemas: StrPath,
        rules: Literal["ajv", "all"] = "all",
        ignore: Iterable[str] = (),
        fix: bool = False,
        strict: bool = False,
    ) -> LintResult:
        """Lint every schema in the map, or only the given names and files. A broken schema is a problem.

        `ignore` lists rule codes to skip. `fix` writes missing types and stubs into the files of those
        schemas. With `strict`, a warning fails too.
        """
        from returnkit.lint.run import lint_registry

        names = [_schema(schema) for schema in schemas]
        catalog = self._current().usable() if fix else self._current()
        try:
            return lint_registry(catalog, names, rules=rules, ignore=ignore, fix=fix, strict=strict)
        finally:
            if fix:
                self._checker = Checker(self._current(), self._checker.options)

    def gate(
        self,
        *,
        ignore: Iterable[str] = (),
        min_coverage: float | None = None,
        since: str | None = None,
        replay: StrPath | Iterable[StrPath] | None = None,
        strict: bool = False,
        matrix: bool = False,
    ) -> GateResult:
        """Check the map, the schemas, every fixture, and lint. A broken schema is a problem.

        `ignore` lists lint rules to skip. `min_coverage` is the percentage of rules that fixtures must test.
        `since` is a git ref: the version and the changelog must cover the changes since then.
        With it, `replay` is as in `diff`: only a major release may break one of those returns.
        With `strict`, a warning fails too. With `matrix`, every fixture is also run against every schema.
        """
        from returnkit.gate.run import gate_registry

        catalog = self._current()
        return gate_registry(
            catalog,
            ignore=ignore,
            min_coverage=min_coverage,
            since=since,
            replay=_replay(replay),
            strict=strict,
            matrix=matrix,
        )

    def coverage(
        self,
        *,
        write: bool = False,
        prune: bool = False,
        strict: bool = False,
        on_progress: OnProgress | None = None,
    ) -> CoverageResult:
        """Find the rules that no fixture tests. `write` adds a case for each to `<name>-cases.yaml`.

        `prune` first removes the generated cases that no longer apply. With `strict`, an untested rule fails.
        `on_progress(done, total, label)` is called for each rule, as it is measured and as its case is sought.
        """
        from returnkit.gate.coverage.run import measure_coverage

        catalog = self._current().usable()
        if write or prune:
            self._checker = Checker(catalog, self._checker.options)
        return measure_coverage(catalog, write=write, prune=prune, strict=strict, on_progress=on_progress)

    def diff(
        self, newer: Registry | StrPath, *, replay: StrPath | Iterable[StrPath] | None = None
    ) -> DiffResult:
        """List the changes from this registry to a newer one, given as a `Registry` or as a path for `load`.

        A `Registry` is not a snapshot of its files, so keep the two versions in different folders.
        `replay` is one or more paths of real returns. The result's `replay` says how many the changes break and fix.
        """
        from returnkit.diff.run import diff_registries

        if isinstance(newer, str | os.PathLike):
            newer = Registry.load(newer)
        if not isinstance(newer, Registry):
            raise TypeError(f"newer must be a Registry or the path of one, not {type(newer).__name__}")
        return diff_registries(self._checker.catalog, newer._checker.catalog, _replay(replay))

    def __repr__(self) -> str:
        return f"<Registry: {self._checker.catalog.description}>"

    def _current(self) -> Catalog:
        """The registry as it is on disk now."""
        catalog = self._checker.catalog
        return Catalog(None if catalog.is_builtin else catalog.path)


def checker_of(registry: Registry) -> Checker:
    """The checker behind a registry, for other parts of this package. It is not public."""
    return registry._checker


def _replay(paths: StrPath | Iterable[StrPath] | None) -> Replay | None:
    if paths is None:
        return None
    from returnkit.diff.replay import Replay

    if not isinstance(paths, str | os.PathLike | Iterable):
        raise TypeError(f"replay must be a path or a list of paths, not {type(paths).__name__}")
    if not (given := [paths] if isinstance(paths, str | os.PathLike) else list(paths)):
        raise ValueError("replay has no paths; pass None to replay nothing")
    return Replay([os.fspath(path) for path in given])


def _require_text(text: object, advice: str) -> None:
    if not isinstance(text, str | bytes):
        raise TypeError(f"text must be str or bytes, not {type(text).__name__}; {advice}")


def _schema(schema: StrPath) -> str:
    if not isinstance(schema, str | os.PathLike):
        kind = type(schema).__name__
        raise TypeError(f"schema must be a name in the map or the path of a file, not {kind}")
    return os.fspath(schema)


def _optional_schema(schema: StrPath | None) -> str | None:
    return None if schema is None else _schema(schema)
