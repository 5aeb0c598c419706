"""`stats` and `diff --replay` against `validate`: the time, and the memory however varied the returns are."""

import json
import re
import shutil
from pathlib import Path
from random import Random

from benchmarking import documents, phrases
from benchmarking.corpus import INVALID, VALID
from benchmarking.table import Memory, Ratio
from benchmarking.timing import Contender

_SCHEMAS = Path(__file__).parents[2] / "schemas"
_DIFFERENT_RETURNS = 2000
_NEW_KEYS = 10
_SUMMARY_SIZE = 1000


def stats(bench):
    return _rows(bench, "`stats`", lambda path, size: _contender(bench, ["stats"], path, size, _first_line))


def replay(bench):
    """The changes break every valid return, and about half of them in two ways."""
    for side in ("old", "new"):
        shutil.copytree(_SCHEMAS, bench.folder / f"replay-{side}", dirs_exist_ok=True)
    edited = bench.folder / "replay-new/probe.schema.json"
    schema = json.loads(edited.read_bytes())
    schema["required"].append("owner")
    schema["properties"]["tests-added"]["maximum"] = 3
    edited.write_text(json.dumps(schema), encoding="utf-8")
    command = ["diff", "replay-old", "replay-new"]
    return _rows(
        bench, "`diff --replay`", lambda path, size: _contender(bench, command, path, size, _replayed)
    )


def _rows(bench, name, contender_for):
    size = 10 * bench.batch_size
    for kind, texts in (("ordinary", _ordinary(size)), ("many-keys", _many_keys(size))):
        for form, path in _written(bench, f"returns-{kind}-{size}", texts).items():
            title = f"{name} on {size:,} {kind} returns as {form}"
            ours = contender_for(path, size)
            validate = _contender(bench, ["validate"], path, size, _last_line)
            yield Ratio(title, ours, "`validate`", validate, at_most=2)
            yield Memory(f"{title}, largest process", ours, under_mib=150)


def _documents(size):
    """One in ten is invalid. They repeat, because making each anew would take longer than the runs."""
    different = []
    for number in range(min(size, _DIFFERENT_RETURNS)):
        random = Random(f"return {number}")
        different.append(documents.probe_return(random, phrases.Words(random)))
        if number % 10 == 0:
            documents.spoil(random, different[-1])
    return (different[number % len(different)] for number in range(size))


def _ordinary(size):
    return map(json.dumps, _documents(size))


def _many_keys(size):
    """Each has keys that no other has, one of them long. Each invalid one has a status of its own."""
    for number, document in enumerate(_documents(size)):
        extra = {f"key-{number}-{index}": number for index in range(_NEW_KEYS - 1)}
        extra[f"{number}-{'long' * 60}"] = number
        if number % 10 == 0:
            extra["handover"] = document.get("handover", {}) | {"status": f"status-{number}"}
        yield json.dumps(document | extra)


def _written(bench, name, texts):
    """Write the returns both ways, and return the path for each."""
    (bench.folder / name).mkdir(parents=True, exist_ok=True)
    with (bench.folder / f"{name}.jsonl").open("w", encoding="utf-8") as records:
        for number, text in enumerate(texts):
            records.write(text + "\n")
            (bench.folder / name / f"{number:06}.json").write_text(text, encoding="utf-8")
    return {"files": name, "JSON Lines": f"{name}.jsonl"}


def _contender(bench, start, path, size, read_verdicts):
    arguments = [*start, "--schema", "probe", *(["--replay"] if start[0] == "diff" else []), path]
    invalid = len(range(0, size, 10))
    expected = {VALID: size - invalid, INVALID: invalid}
    command = [bench.tools.returnkit, *arguments]
    return Contender(" ".join(["returnkit", *arguments]), [command], bench.folder, expected, read_verdicts)


def _first_line(output):
    return _outcomes_in(output.partition("\n")[0])


def _last_line(output):
    return _outcomes_in(output[-_SUMMARY_SIZE:].rstrip().rpartition("\n")[2])


def _replayed(output):
    """The verdicts before the changes, which break all that were valid."""
    found = re.search(r"breaks ([0-9,]+) of .* ([0-9,]+) still invalid", output)
    numbers = (int(number.replace(",", "")) for number in found.groups()) if found else ()
    return dict(zip((VALID, INVALID), numbers, strict=False))


def _outcomes_in(summary):
    counts = re.findall(r"[:,] ([0-9,]+) ([a-z]+)", summary)
    return {outcome: int(number.replace(",", "")) for number, outcome in counts}
