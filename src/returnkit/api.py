"""The public face of the library."""

import os

from returnkit.problems import Result
from returnkit.reading.limits import MAX_SIZE
from returnkit.registry.catalog import Catalog
from returnkit.registry.locating import map_at
from returnkit.validation.checker import MAX_PROBLEMS, Checker, Options

StrPath = str | os.PathLike[str]


class Registry:
    """A set of role schemas to check reports against. Get one from `load` or `builtin`, and keep it.

    What is wrong with a report is in its `Result`. Only an unusable map or schema raises: `UnusableError`.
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
    ) -> "Registry":
        """Open the registry whose map is `path`, or lies in that folder."""
        return cls(Checker(Catalog(map_at(path)).usable(), Options(formats, max_size, max_problems)))

    @classmethod
    def builtin(
        cls, *, formats: bool = True, max_size: int = MAX_SIZE, max_problems: int = MAX_PROBLEMS
    ) -> "Registry":
        """Open the registry that ships with the package."""
        return cls(Checker(Catalog(None).usable(), Options(formats, max_size, max_problems)))

    def validate(self, text: str | bytes, schema: StrPath | None = None, *, source: str = "<text>") -> Result:
        """Check a report. `schema` is a name in the map or a schema file; without it, `handover.role` picks.

        `source` is what problems call the report.
        """
        if not isinstance(text, str | bytes):
            kind = type(text).__name__
            raise TypeError(
                f"text must be str or bytes, not {kind}; use validate_file for a path, json.dumps for a value"
            )
        return self._checker.check(text, source, _as_text(schema))

    def validate_file(self, path: StrPath, schema: StrPath | None = None) -> Result:
        """Check a file, which its extension marks as JSON, YAML or a report. An absent one is `missing`."""
        return self._checker.check_file(path, _as_text(schema))

    def __repr__(self) -> str:
        return f"<Registry: {self._checker.catalog.description}>"


def _as_text(schema: StrPath | None) -> str | None:
    if not isinstance(schema, str | os.PathLike | None):
        raise TypeError(
            f"schema must be a name in the map or the path of a file, not {type(schema).__name__}"
        )
    return None if schema is None else os.fspath(schema)
