"""How CPU time and memory grow with a registry's size, and how they compare with an older returnkit on real schemas.

Times are CPU seconds of the whole process and its workers, so a busy machine changes them little.
"""

import json
import os
import resource
import shutil
import signal
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

MOST_GROWTH = 12
MOST_MIB = 512
SLOW_SECONDS = 5
LEAST_SPEED_UP = 10

COMMANDS = {
    "gate": ["gate"],
    "coverage": ["coverage"],
    "coverage --write": ["coverage", "--write"],
    "diff": ["diff", "old", "schemas"],
    "publish": ["publish", "site"],
}

_DRAFT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
_FIELDS = [
    ({"type": "string", "maxLength": 80}, "text"),
    ({"type": "integer", "minimum": 0}, 3),
    ({"type": "boolean"}, True),
    ({"enum": ["on", "off", "auto"]}, "on"),
]


class CommandError(Exception):
    """A command could not do its work, so its time would mean nothing."""


class Project(NamedTuple):
    """Each schema by name, with its valid documents. `shared` is a file of definitions."""

    schemas: dict
    valid: dict
    shared: dict | None = None


def _object(properties, required=(), **more):
    return {"type": "object", "properties": properties, "required": list(required), **more}


def _one(schema, valid):
    return Project({"job": schema}, {"job": [valid]})


def _sharing(size, limit):
    shared = {
        "$defs": {f"kind{n}": _FIELDS[n % 4][0] for n in range(8)}
        | {"note": {"type": "string", "maxLength": limit}}
    }
    fields = {name: {"$ref": f"common.schema.json#/$defs/{name}"} for name in shared["$defs"]}
    names = [f"role{n}" for n in range(size)]
    schemas = {name: _object({"role": {"const": name}, **fields}, ["role"]) for name in names}
    valid = {name: [{"role": name, f"kind{n}": _FIELDS[n % 4][1]} for n in range(5)] for name in names}
    return Project(schemas, valid, shared)


def _note(limit):
    return {"note": {"type": "string", "maxLength": limit}}


def _properties(size, limit):
    fields = {f"field{n}": _FIELDS[n % 4][0] for n in range(size)}
    valid = {f"field{n}": _FIELDS[n % 4][1] for n in range(size)}
    return _one(_object(fields | _note(limit), ["field0"], additionalProperties=False), valid)


def _conditionals(size, limit):
    fields = {"status": {"enum": [f"s{n}" for n in range(size)]}} | {
        f"f{n}": {"type": "string"} for n in range(size)
    }
    rules = [
        {
            "if": _object({"status": {"const": f"s{n}"}}, ["status"]),
            "then": _object({f"f{n}": True}, [f"f{n}"]),
        }
        for n in range(size)
    ]
    return _one(_object(fields | _note(limit), ["status"], allOf=rules), {"status": "s0", "f0": "text"})


def _branches(size, limit):
    branches = [
        _object({"kind": {"const": f"k{n}"}, f"f{n}": _FIELDS[n % 4][0], **_note(limit)}, ["kind", f"f{n}"])
        for n in range(size)
    ]
    return _one({"type": "object", "oneOf": branches}, {"kind": "k0", "f0": "text"})


def _enum(size, limit):
    return _one(
        _object({"code": {"enum": [f"c{n}" for n in range(size)]}, **_note(limit)}, ["code"]), {"code": "c0"}
    )


def _links(size, limit):
    return _one(
        _object({f"link{n}": {"$ref": "#"} for n in range(size)} | _note(limit)), {"link0": {"note": "text"}}
    )


def _depth(size, limit):
    child = {"$ref": "#"}
    branches = [
        _object({"child": child, "kind": {"const": kind}, **_note(limit)}, ["kind"]) for kind in "abcd"
    ]
    valid = {"kind": "d"}
    for _ in range(size):
        valid = {"child": valid, "kind": "d"}
    return _one({"type": "object", "oneOf": branches}, valid)


class Axis(NamedTuple):
    title: str
    size: int
    """The smaller size. The larger is ten times this."""
    project: Callable[[int, int], Project]
    """Takes the size, and a bound that differs between the two versions that `diff` compares."""


AXES = {
    "schemas": Axis("schemas that share `$defs`", 50, _sharing),
    "properties": Axis("properties", 50, _properties),
    "conditionals": Axis("`if`/`then` rules on one status", 20, _conditionals),
    "branches": Axis("branches of a tagged `oneOf`", 10, _branches),
    "enum": Axis("enum values", 100, _enum),
    "links": Axis("links of a node to itself", 4, _links),
    "depth": Axis("a fixture's depth under a recursive `oneOf`", 5, _depth),
}


class Usage(NamedTuple):
    seconds: float
    mib: float
    was_stopped: bool

    def __str__(self):
        return f"{'>' if self.was_stopped else ''}{self.seconds:.2f} s"


def measure(program, arguments, folder, cap):
    """Run a command, and stop it once one of its processes has used `cap` seconds of CPU."""
    limit = partial(resource.setrlimit, resource.RLIMIT_CPU, (cap, cap))
    with (folder / "output.txt").open("w+", encoding="utf-8") as output:
        command = [program, *arguments]
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output, preexec_fn=limit)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        seconds = usage.ru_utime + usage.ru_stime
        was_stopped = process.returncode in (-signal.SIGKILL, -signal.SIGXCPU)
        output.seek(0)
        if not was_stopped and (process.returncode not in (0, 1) or "Traceback" in output.read()):
            output.seek(0)
            raise CommandError(f"{' '.join(arguments)} in {folder.name}: {output.read()[-300:]}")
    return Usage(seconds, usage.ru_maxrss / 1024, was_stopped)


def _write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, indent=1), encoding="utf-8")


def _write_registry(folder, schemas, shared=None):
    listed = {name: {"file": f"{name}.schema.json"} for name in schemas}
    _write_json(
        folder / "registry.yaml",
        {"format": 1, "version": "1.0.0", "fixtures": "../fixtures", "schemas": listed},
    )
    for name, schema in (schemas | ({"common": shared} if shared else {})).items():
        _write_json(folder / f"{name}.schema.json", _DRAFT | schema)


def write_project(folder, axis, size):
    shutil.rmtree(folder, ignore_errors=True)
    old, new = axis.project(size, 200), axis.project(size, 100)
    _write_registry(folder / "old", old.schemas, old.shared)
    _write_registry(folder / "schemas", new.schemas, new.shared)
    for name, documents in new.valid.items():
        for number, document in enumerate(documents):
            _write_json(folder / f"fixtures/{name}-valid-{number}.json", document)
        (folder / f"fixtures/{name}-invalid.yaml").write_text("# expect: / type\n[]\n", encoding="utf-8")


def growth_rows(program, folder, axes, commands, cap, *, is_check=False):
    """The table's rows. A check runs each command once, on a very small project."""
    yield "what grows", "sizes", "command", "small", "large", "ratio", "peak", "met"
    for name in axes:
        axis = AXES[name]
        sizes = (2,) if is_check else (axis.size, axis.size * 10)
        for command in commands:
            runs = []
            for size in sizes:
                write_project(folder / name, axis, size)
                runs.append(measure(program, COMMANDS[command], folder / name, cap))
            small, large = runs[0], runs[-1]
            ratio = large.seconds / small.seconds
            is_met = ratio <= MOST_GROWTH and large.mib < MOST_MIB and not large.was_stopped
            cells = f"`{command}`", str(small), str(large), f"{ratio:.1f}", f"{large.mib:.0f} MiB"
            yield axis.title, " / ".join(map(str, sizes)), *cells, "yes" if is_met else "**no**"


def _write_real_project(folder, source):
    """`source` has `schema.json` with folders `valid` and `invalid`, or else `old.json` and `new.json`."""
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "fixtures").mkdir(parents=True)
    for file, registry in (("schema.json", "schemas"), ("new.json", "schemas"), ("old.json", "old")):
        if (source / file).exists():
            _write_registry(folder / registry, {"real": json.loads((source / file).read_bytes())})
    for file in source.glob("*valid/*"):
        shutil.copyfile(file, folder / f"fixtures/real-{file.parent.name}-{file.name}")


def comparison_rows(program, older, suite, folder, commands, cap):
    """A row for each command and real schema on which the older program is slow. A stopped run is a lower bound."""
    yield "input", "command", "older", "now", "times as fast", "peak", "met"
    for source in sorted(
        path.parent for name in ("schema.json", "new.json") for path in Path(suite).rglob(name)
    ):
        for command in commands:
            if (command == "diff") != (source / "old.json").exists():
                continue
            _write_real_project(folder / "real", source)
            try:
                before = measure(older, COMMANDS[command], folder / "real", cap)
            except CommandError:
                yield source.name, f"`{command}`", "refuses it", "", "", "", ""
                continue
            if before.seconds > SLOW_SECONDS:
                _write_real_project(folder / "real", source)
                now = measure(program, COMMANDS[command], folder / "real", cap)
                ratio = before.seconds / now.seconds
                is_met = ratio >= LEAST_SPEED_UP and now.mib < MOST_MIB
                verdict = "yes" if is_met else "unknown" if before.was_stopped else "**no**"
                speed_up = f"{'>' if before.was_stopped else ''}{ratio:.1f}"
                yield (
                    source.name,
                    f"`{command}`",
                    str(before),
                    str(now),
                    speed_up,
                    f"{now.mib:.0f} MiB",
                    verdict,
                )


def print_table(rows):
    """Print Markdown row by row, since a full run takes minutes."""
    for number, cells in enumerate(rows):
        print(f"| {' | '.join(cells)} |", flush=True)
        if not number:
            print("|" + " --- |" * len(cells))
