"""Files as they were at a git ref, laid out in a temporary folder."""

import os
import subprocess
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote

from returnkit.problems import Problem, UnusableError
from returnkit.registry.catalog import Catalog, lone_schema
from returnkit.schema.folder import DATA_SUFFIXES, SchemaFolder
from returnkit.schema.node import Node
from returnkit.schema.schema import Schema
from returnkit.text import printable, quote

_LINK = b"120000"
# A partial clone would otherwise download what it lacks.
_GIT_SETTINGS = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_LITERAL_PATHSPECS": "1"}
# As when git enters a submodule, settings from its command line stay in force.
_KEPT_VARIABLES = ("GIT_CONFIG_PARAMETERS", "GIT_CONFIG_COUNT")


class _FolderAtRef(SchemaFolder):
    """A lone schema's folder. A file outside it is taken from git when a reference leads there."""

    def __init__(self, path: str, extract: Callable[[str], None]) -> None:
        super().__init__(path, is_open=True)
        self._extract = extract

    def resource(self, node: Node, address: str) -> Node | None:
        if node.file.path and address and ":" not in address:
            self._extract(os.path.normpath(os.path.join(os.path.dirname(node.file.path), unquote(address))))
        return super().resource(node, address)


class Snapshot:
    """One commit of the repository around `near`. Raises `UnusableError`."""

    def __init__(self, ref: str, near: str, folder: str) -> None:
        self._ref, self._folder = ref, os.path.realpath(folder)
        start = os.path.abspath(near)
        while not os.path.isdir(start):
            start = os.path.dirname(start)
        self._environment = os.environ | _GIT_SETTINGS
        self.top = self._find_top(start)
        commit = None
        if not ref.startswith("-"):  # git would take it for an option
            commit = self._git(self.top, "rev-parse", "--verify", "--quiet", f"{ref}^{{commit}}")
        if commit is None:
            raise self._error(self._explain_absent_ref())
        self._commit = commit.decode().strip()

    def catalog(self, map_path: str) -> Catalog | None:
        """The registry whose map is at `map_path` today, moved or not. None if it did not exist then."""
        if (path := self.file(map_path)) is None:
            map_path = self._before_move(map_path)
            path = self.file(map_path)
        if path is None:
            return None
        listed = Catalog(path).map.entries.values()
        self._extract(self._relative(os.path.join(os.path.dirname(map_path), entry.file)) for entry in listed)
        return Catalog(path).usable()

    def file(self, path: str) -> str | None:
        """The old copy of a file, with the data files beside and below it. None if it was not there."""
        relative = self._relative(path)
        self._extract([os.path.dirname(relative) or "."])
        copy = os.path.join(self._folder, relative)
        return copy if os.path.isfile(copy) else None

    def schema(self, path: str, map_path: str | None) -> Schema:
        """The old copy of a schema file that `file` found. If a registry held it, references resolve as there."""
        copy = os.path.join(self._folder, self._relative(path))
        with suppress(UnusableError):
            if map_path and (catalog := self.catalog(map_path)) and (schema := catalog.schema_at(copy)):
                return schema
        return lone_schema(copy, _FolderAtRef(os.path.dirname(copy), self._extract_copy))

    def relocated(self, problem: Problem) -> Problem:
        """A problem in an old copy, under the name that git knows it by."""
        path = os.path.abspath(problem.file)
        if not path.startswith(os.path.join(self._folder, "")):
            return problem
        return problem._replace(file=f"{self._ref}:{os.path.relpath(path, self._folder)}")

    def _find_top(self, start: str) -> str:
        """The top folder of the repository around `start`. Sets the environment in which git finds it.

        A git hook inherits variables such as GIT_DIR, with which git takes any working folder for the top.
        """
        local = os.fsdecode(self._git(start, "rev-parse", "--local-env-vars") or b"").split()
        for name in set(local).difference(_KEPT_VARIABLES):
            self._environment.pop(name, None)
        if git_dir := os.environ.get("GIT_DIR"):
            tree = os.path.realpath(os.environ.get("GIT_WORK_TREE") or os.curdir)
            is_inside = Path(os.path.realpath(start)).is_relative_to(tree)
            # A repository that is kept apart from its files can be found only through these variables.
            if is_inside and (
                "GIT_WORK_TREE" in os.environ or self._git(start, "rev-parse", "--git-dir") is None
            ):
                self._environment |= {"GIT_DIR": os.path.abspath(git_dir), "GIT_WORK_TREE": tree}
        run = self._run(start, "rev-parse", "--show-toplevel")
        if run.returncode:
            said = (printable(line.strip()) for line in os.fsdecode(run.stderr).splitlines() if line.strip())
            headline = (
                f"this is no file or folder, and git cannot look it up as a ref from {quote(start, 300)}"
            )
            raise self._error("\n".join([headline, *(f"git: {line}" for line in said)]))
        return os.fsdecode(run.stdout).rstrip("\r\n")

    def _before_move(self, path: str) -> str:
        """A file's path before it was moved. Git may not see an edited map as moved, so its neighbours count too."""
        moves, relative = self._moves(), self._relative(path)
        folder, name = os.path.split(relative)
        old_folders = [os.path.dirname(old) for new, old in moves.items() if os.path.dirname(new) == folder]
        for candidate in (moves.get(relative, relative), *(os.path.join(old, name) for old in old_folders)):
            former = os.path.join(self.top, candidate)
            # A map that is still in its old place is another registry.
            if not os.path.exists(former) and self.file(former):
                return former
        return path

    def _moves(self) -> dict[str, str]:
        """The old path of each file that has moved since, by its new one."""
        output = self._git(
            self.top, "diff", "--name-status", "-z", "-M", "--diff-filter=R", self._commit, "--"
        )
        fields = os.fsdecode(output or b"").split("\0")
        return dict(zip(fields[2::3], fields[1::3], strict=True))

    def _relative(self, path: str) -> str:
        folder, name = os.path.split(os.path.abspath(path))
        return os.path.relpath(os.path.join(os.path.realpath(folder), name), self.top).replace(os.sep, "/")

    def _extract_copy(self, copy: str) -> None:
        if not os.path.lexists(copy):
            self._extract([os.path.relpath(copy, self._folder).replace(os.sep, "/")])

    def _extract(self, paths: Iterable[str]) -> None:
        for name, mode, blob in self._data_files(paths):
            copy = os.path.normpath(os.path.join(self._folder, name))
            if os.path.lexists(copy):
                continue
            # A link becomes a copy of what it led to, so that nothing leads out of the folder.
            request = f"{self._commit}:{name}".encode(errors="surrogateescape") if mode == _LINK else blob
            if (content := self._content(request)) is not None:
                os.makedirs(os.path.dirname(copy), exist_ok=True)
                with open(copy, "wb") as stream:
                    stream.write(content)
            elif mode != _LINK:
                raise self._error(f"git does not have the content of {quote(name, 300)} here; fetch it first")

    def _data_files(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes, bytes]]:
        """The name, mode and object of each data file at or below `paths`."""
        inside = [path for path in paths if not path.startswith("../")]
        if not inside:
            return
        listing = self._git(self.top, "ls-tree", "-r", "-z", self._commit, "--", *inside) or b""
        for entry in filter(None, listing.split(b"\0")):
            details, _, raw_name = entry.partition(b"\t")
            mode, kind, blob = details.split()
            name = os.fsdecode(raw_name)
            if kind == b"blob" and name.lower().endswith(DATA_SUFFIXES) and ".." not in name.split("/"):
                yield name, mode, blob

    def _content(self, request: bytes) -> bytes | None:
        output = self._git(self.top, "cat-file", "--batch", "--follow-symlinks", given=request) or b""
        header, _, content = output.partition(b"\n")
        return content.removesuffix(b"\n") if b" blob " in header else None

    def _explain_absent_ref(self) -> str:
        if not self._ref:
            return "the git ref is empty; if it comes from a variable, that one is not set"
        if ".." in self._ref.replace("../", ""):
            return "this is a range; name one ref"
        if self._ref.lower().endswith(DATA_SUFFIXES):
            return "there is no such file"
        where = quote(self.top, 300)
        if outer := self._git(self.top, "rev-parse", "--show-superproject-working-tree"):
            return (
                f"there is no such file, folder or git ref in the submodule {where}\n"
                f"it has its own refs; to get its commit at a ref of {quote(os.fsdecode(outer).strip(), 300)}, "
                "run git rev-parse REF:PATH-OF-SUBMODULE there"
            )
        if self._git(self.top, "rev-parse", "--is-shallow-repository") != b"true\n":
            return (
                f"there is no such file, folder or git ref in the repository {where}\n"
                "if it is on a remote, run git fetch --tags first"
            )
        remotes = os.fsdecode(self._git(self.top, "remote") or b"").split()
        remote, _, branch = self._ref.partition("/")
        if remote in remotes and branch.replace("/", "").replace("-", "").replace(".", "").isalnum():
            command = f"git fetch --depth=1 {remote} {branch}:refs/remotes/{self._ref}"
        else:
            command = "git fetch --unshallow --tags"
        return (
            f"this clone is shallow, and lacks that ref\nfetch it with: {printable(command)}\n"
            "in GitHub Actions, give actions/checkout fetch-depth: 0"
        )

    def _git(self, folder: str, *arguments: str, given: bytes = b"") -> bytes | None:
        """The output of a git command, or None if it fails."""
        run = self._run(folder, *arguments, given=given)
        return run.stdout if run.returncode == 0 else None

    def _run(self, folder: str, *arguments: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        try:
            return subprocess.run(
                ["git", *arguments], cwd=folder, input=given, capture_output=True, env=self._environment
            )
        except (OSError, ValueError) as error:
            message = f"this is no file or folder, and git cannot be run to look it up: {error}"
            raise self._error(message) from None

    def _error(self, message: str) -> UnusableError:
        return UnusableError([Problem(code="git", file=self._ref or quote(""), message=message)])


@contextmanager
def snapshot(ref: str, near: str) -> Iterator[Snapshot]:
    with TemporaryDirectory() as folder:
        taken = Snapshot(ref, near, folder)
        try:
            yield taken
        except UnusableError as error:
            raise UnusableError(map(taken.relocated, error.problems)) from None
