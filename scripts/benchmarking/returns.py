"""`stats` against `validate` on the same returns: the time, and the memory however varied they are."""

import json
import re
from random import Random

from benchmarking import documents, phrases
from benchmarking.corpus import INVALID, VALID
from benchmarking.table import Memory, Ratio
from benchmarking.timing import Contender

_DIFFERENT_RETURNS = 2000
_NEW_KEYS = 10
_SUMMARY_SIZE = 1000


def stats(bench):
    size = 10 * bench.batch_size
    for kind, texts in (("ordinary", _ordinary(size)), ("many-keys", _many_keys(size))):
        for form, path in _written(bench, f"returns-{kind}-{size}", texts).items():
            title = f"`stats` on {size:,} {kind} returns as {form}"
            ours = _contender(bench, "stats", path, size, _first_line)
            validate = _contender(bench, "validate", path, size, _last_line)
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


def _contender(bench, name, path, size, read_verdicts):
    arguments = [name, "--schema", "probe", path]
    invalid = len(range(0, size, 10))
    expected = {VALID: size - invalid, INVALID: invalid}
    command = [bench.tools.returnkit, *arguments]
    return Contender(" ".join(["returnkit", *arguments]), [command], bench.folder, expected, read_verdicts)


def _first_line(output):
    return _outcomes_in(output.partition("\n")[0])


def _last_line(output):
    return _outcomes_in(output[-_SUMMARY_SIZE:].rstrip().rpartition("\n")[2])


def _outcomes_in(summary):
    counts = re.findall(r"[:,] ([0-9,]+) ([a-z]+)", summary)
    return {outcome: int(number.replace(",", "")) for number, outcome in counts}
