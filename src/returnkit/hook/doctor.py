"""The checks of `hook doctor`. It runs the installed commands as the host would, on a valid and an invalid return."""

import json
import os
import re
import shlex
import subprocess
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import suppress
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NamedTuple

from returnkit.export.example import example
from returnkit.hook.brief import Brief
from returnkit.hook.command import Handler, shell_arguments
from returnkit.hook.definitions import Definition, definitions
from returnkit.hook.dispatch import expected_schemas
from returnkit.hook.hosts.payloads import Rehearsal, text
from returnkit.hook.review import schema_files
from returnkit.hook.reviewer import Settings, describe
from returnkit.problems import UnusableError
from returnkit.reading.files import display_name
from returnkit.registry.agents import contract_of
from returnkit.registry.catalog import Catalog
from returnkit.registry.locating import find_map, upward
from returnkit.text import quote, series

if TYPE_CHECKING:
    from returnkit.hook.hosts import Host, Payload

_TIMEOUT_SECONDS = 120


class Finding(NamedTuple):
    level: str
    """One of ok, note, warning and error."""
    text: str
    fix: str = ""


class Agent(NamedTuple):
    name: str
    expected: str | None
    """What its returns are checked against when the prompt cites no schema. None if they go unchecked."""


class _CommandError(Exception):
    """An installed command failed, or answered that the hook cannot run."""


class Doctor:
    """Checks one host in one project. `install` is the command line that would install the hook there."""

    def __init__(self, host: "Host", project: str, install: str) -> None:
        self._host = host
        self._project = os.path.abspath(project)
        if host.PROJECT_VARIABLE is None:  # such a host searches upward for the project
            self._project = host.project_folder({"cwd": self._project})
        self._install = install
        self._errors: list[Finding] = []
        self.files = self._read_files(self._project)
        """The handlers in each of the project's settings files that runs the hook."""
        self._handlers = [handler for handlers in self.files.values() for handler in handlers]

    @property
    def is_in_use(self) -> bool:
        """Whether the hook is installed here or in a folder above, or a settings file is too broken to say."""
        return bool(self.files or self._errors or self._installed_above())

    @property
    def flags(self) -> list[str]:
        return (self._handlers[0].flags or []) if self._handlers else []

    def findings(self, settings: Settings, flag_error: str | None) -> Iterator[Finding]:
        """Run every check. `settings` and `flag_error` come from parsing `flags`."""
        yield from self._errors
        if not self.files:
            yield from () if self._errors else [self._not_installed()]
            return
        yield from self._settings_findings()
        yield from self._host.diagnose(self._project)
        if flag_error:
            yield Finding("error", f"the installed command is wrong: {flag_error}", self._run_install)
            return
        yield from self._log_findings(settings)
        try:
            catalog = self._catalog(settings)
            yield Finding("ok", f"it uses {catalog.description}")
            yield from self._rehearse(catalog)
        except UnusableError as error:
            yield Finding("error", f"the registry cannot be used: {describe(error)}", 'run "returnkit gate"')
        except _CommandError as error:
            fix = f"install returnkit in this project's environment, then {self._run_install}"
            yield Finding("error", f"the installed command cannot run: {error}", fix)

    def agents(self, settings: Settings) -> list[Agent]:
        """Return each agent type that is defined or has a contract. Empty if the registry cannot be used."""
        try:
            catalog = self._catalog(settings)
        except UnusableError:
            return []
        found: dict[str, Definition | None] = {}
        for definition in definitions(self._host.agent_folders(self._project, self._project)):
            found.setdefault(definition.name, definition)
        for name in [*catalog.map.contracts, *self._host.BUILT_IN_AGENTS]:
            found.setdefault(name, None)
        return [Agent(name, self._expected(catalog, name, found[name])) for name in sorted(found)]

    def _expected(self, catalog: Catalog, name: str, definition: Definition | None) -> str | None:
        brief = Brief([""], [])
        if definition:
            brief = brief.with_definition(definition.path, definition.text)
        schemas, is_cited, report = expected_schemas(catalog, name, brief)
        if not schemas:
            return None
        origin = f"cited in {display_name(definition.path)}" if definition and is_cited else "by its contract"
        place = f", in {report}" if report else ""
        is_unknown = not definition and name not in self._host.BUILT_IN_AGENTS and contract_of(catalog, name)
        caveat = "; no definition of this agent was found" if is_unknown else ""
        return f"{schema_files(schemas, 'or')}{place} ({origin}{caveat})"

    @property
    def _run_install(self) -> str:
        flags = f", with the flags that you want (it has {shlex.join(self.flags)})" if self.flags else ""
        return f'run "{self._install}"{flags}'

    def _catalog(self, settings: Settings) -> Catalog:
        return Catalog(find_map(settings.registry, self._project, relative_to=self._project)).usable()

    def _read_files(self, folder: str) -> dict[str, list[Handler]]:
        files = {}
        for name in self._host.SETTINGS_FILES.values():
            path = os.path.join(folder, name)
            try:
                if handlers := self._host.setup(path).handlers():
                    files[path] = handlers
            except UnusableError as error:
                if folder == self._project:
                    fix = f'correct that file, then run "{self._install}"'
                    self._errors.append(
                        Finding("error", f"the settings cannot be read: {describe(error)}", fix)
                    )
        return files

    def _installed_above(self) -> str | None:
        above = (folder for folder in list(upward(self._project))[1:] if folder != os.path.expanduser("~"))
        return next(filter(self._read_files, above), None)

    def _not_installed(self) -> Finding:
        if above := self._installed_above():
            cause = f"the hook is installed in {above}, not here. {self._host.WHERE_TO_START}"
            return Finding("error", cause, f"run this command in {above}, or {self._run_install} here")
        return Finding("error", "the hook is not installed in this project", self._run_install)

    def _settings_findings(self) -> Iterator[Finding]:
        names = series(map(display_name, self.files))
        yield Finding("ok", f"the hook is installed in {names}")
        yield Finding("note", self._host.WHERE_TO_START)
        if len({handler.command for handler in self._handlers}) > 1 and len(self.files) > 1:
            yield Finding(
                "warning", "both files have it, so it may run twice", "uninstall it from one of them"
            )
        if any(handler.is_ours and not handler.is_current for handler in self._handlers):
            cause = "the command is from an earlier release: it is silent if its program is missing, as in a worktree"
            yield Finding("warning", cause, self._run_install)
        if absent := [event for event in self._host.EVENTS if all(h.event != event for h in self._handlers)]:
            yield Finding("error", f"the hook does not run at {series(absent)}", self._run_install)

    def _log_findings(self, settings: Settings) -> Iterator[Finding]:
        if settings.log is not None:
            path = os.path.join(self._project, settings.log)
            existing = next(filter(os.path.exists, upward(path)))
            is_of_its_kind = os.path.isdir(existing) != (existing == os.path.abspath(path))
            if not (is_of_its_kind and os.access(existing, os.W_OK)):
                fix = f'make it a writable file, or run "{self._install}" with another --log'
                yield Finding("error", f"the log {display_name(path)} cannot be written", fix)

    def _rehearse(self, catalog: Catalog) -> Iterator[Finding]:
        if not catalog.map.schemas:
            yield Finding("error", "the registry lists no schema", 'run "returnkit add NAME"')
            return
        name, document = _first_example(catalog)
        label = f"doctor-{os.urandom(4).hex()}"
        prompt = f"{label}\nReturn what {schema_files([name])} describes."
        notes = self._play(label, prompt, f"```json\n{json.dumps(document)}\n```")
        if notes:
            cause = f"a valid return got a note: {quote(notes[0], 600)}"
            yield Finding("error", cause, f"correct what it names, or {self._run_install}")
            return
        yield Finding("ok", f"a valid return passed {schema_files([name])} in silence")
        if any(label in note for note in self._play(label, prompt, "This is not a document.")):
            yield Finding("ok", "an invalid return reached the orchestrator with a note")
        else:
            fix = f"remove any matcher or wrapper of your own that skips the hook, then {self._run_install}"
            yield Finding("error", "an invalid return got no note, so the hook is not checking anything", fix)

    def _play(self, label: str, prompt: str, message: str) -> list[str]:
        """Send the events of one dispatch to the installed commands, and return the orchestrator's notes."""
        session, notes = f"returnkit-doctor-{os.urandom(8).hex()}", []
        with TemporaryDirectory() as scratch:
            # These returns are made up, so they must stay out of the project's log.
            handlers = [handler.with_log(os.path.join(scratch, "log.jsonl")) for handler in self._handlers]
            for payload in self._host.rehearse(
                Rehearsal(session, self._project, scratch, label, prompt, message)
            ):
                for handler in handlers:
                    if _matches(handler, payload):
                        answer = self._run(handler, payload)
                        notes.append(text(answer.get("hookSpecificOutput"), "additionalContext"))
        return list(filter(None, notes))

    def _run(self, handler: Handler, payload: "Payload") -> dict[str, Any]:
        variable = self._host.PROJECT_VARIABLE
        if handler.args is None:
            arguments = shell_arguments(handler.shell, handler.command)
        else:
            arguments = [
                word.replace(f"${{{variable}}}", self._project) for word in (handler.command, *handler.args)
            ]
        try:
            done = subprocess.run(
                arguments,
                input=json.dumps(payload),
                cwd=self._project,
                env=_environment() | ({variable: self._project} if variable else {}),
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_TIMEOUT_SECONDS,
            )
        except OSError as error:
            raise _CommandError(describe(error)) from None
        except subprocess.TimeoutExpired:
            raise _CommandError(f"it did not end within {_TIMEOUT_SECONDS} seconds") from None
        answer = None
        with suppress(ValueError):
            answer = json.loads(done.stdout)
        warning, last_error = text(answer, "systemMessage"), done.stderr.strip().rpartition("\n")[2]
        is_not_found = (
            handler.is_ours and last_error and not handler.is_current
        )  # its "|| true" hides the exit code
        if done.returncode or warning or is_not_found:
            raise _CommandError(quote(last_error or warning or f"exit code {done.returncode}", 600))
        return answer if isinstance(answer, dict) else {}


def _first_example(catalog: Catalog) -> tuple[str, Any]:
    """Return the first schema for which a valid document can be made, and that document."""
    *others, last = catalog.map.schemas
    for name in others:
        with suppress(UnusableError):
            return name, example(catalog, catalog.schema(name))
    return last, example(catalog, catalog.schema(last))


def _matches(handler: Handler, payload: "Payload") -> bool:
    subject = text(payload, "tool_name") or text(payload, "agent_type")
    if handler.event != payload["hook_event_name"]:
        return False
    with suppress(re.error):
        return not subject or handler.matcher == "*" or re.search(handler.matcher, subject) is not None
    return False


def _environment() -> dict[str, str]:
    """Return the environment without an active virtual environment on PATH, since the host may have none."""
    folders: Sequence[str] = os.get_exec_path()
    if sys.prefix != sys.base_prefix:
        folders = [folder for folder in folders if os.path.normpath(folder) != sysconfig.get_path("scripts")]
    return {**os.environ, "PATH": os.pathsep.join(folders)}
