"""JSON Lines against the same documents as files: the CPU time for each, and the memory of a long run."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from random import Random
from statistics import median

from benchmarking import documents, phrases
from benchmarking.corpus import INVALID, VALID
from benchmarking.table import Memory, Ratio
from benchmarking.timing import Contender

FORMATS = ("text", "json", "github", "junit")
_SUMMARY_SIZE = 1000


@dataclass(frozen=True)
class CpuRatio(Ratio):
    """Compares CPU time, workers included."""

    def seconds(self, runs):
        return median(run.cpu_seconds for run in runs)


@dataclass(frozen=True)
class MemoryRatio(Memory):
    """Also shows how the peak compares with that of a smaller run."""

    against: str
    smaller: Contender

    @property
    def contenders(self):
        return self.ours, self.smaller

    def cells(self, samples):
        title, peak, *_, target, is_met = super().cells(samples)
        ours, smaller = (max(run.peak_mib for run in samples[each]) for each in self.contenders)
        return title, peak, self.against, f"{smaller:.0f} MiB", f"{ours / smaller:.2f}", target, is_met


class RunOnce(Contender):
    """Every round reuses the first run. Peak memory hardly varies, and a run may take a minute."""

    def run(self):
        return self._first_run

    @cached_property
    def _first_run(self):
        figures, output = super().run()
        return figures, output[-_SUMMARY_SIZE:]


def speed(bench):
    size = bench.batch_size
    for verdict in (VALID, INVALID):
        texts = _texts(verdict, size)
        files = _validating(bench, _as_files(bench, verdict, texts), verdict, size)
        path = _write_records(bench, f"{verdict}-{size}.jsonl", texts)
        title = f"{size:,} {verdict} JSON Lines records, CPU time"
        yield CpuRatio(title, _validating(bench, path, verdict, size), "the same as files", files, at_most=1)


def memory(bench):
    """A hundred batches of short records in every format. No two have the same value, to strain the summary."""
    small, large = bench.batch_size, 100 * bench.batch_size
    bench.folder.mkdir(parents=True, exist_ok=True)
    for verdict, kind in ((VALID, "integer"), (INVALID, "string")):
        schema = bench.folder / f"id-{kind}.json"
        schema.write_text(json.dumps({"properties": {"id": {"type": kind}}}), encoding="utf-8")
        paths = {
            size: _write_records(bench, f"ids-{size}.jsonl", (f'{{"id": {n}}}\n' for n in range(size)))
            for size in (large, small)
        }
        for name in FORMATS:
            flags = ("--schema", schema.name, "--format", name)
            ours, smaller = (_validating(bench, paths[size], verdict, size, flags, RunOnce) for size in paths)
            title = f"{large:,} {verdict} JSON Lines records as `{name}`, largest process"
            yield MemoryRatio(title, ours, 150, f"itself on {small:,}", smaller)


def _texts(verdict, size):
    texts = []
    for number in range(size):
        random = Random(f"record {number}")
        document = documents.probe_return(random, phrases.Words(random))
        if verdict == INVALID:
            documents.spoil(random, document)
        texts.append(json.dumps(document) + "\n")
    return texts


def _as_files(bench, verdict, texts):
    folder = bench.folder / f"json-{verdict}-{len(texts)}"
    folder.mkdir(parents=True, exist_ok=True)
    for number, text in enumerate(texts):
        (folder / f"{number:06}.json").write_text(text, encoding="utf-8")
    return folder.name


def _write_records(bench, name, texts):
    with (bench.folder / name).open("w", encoding="utf-8") as file:
        file.writelines(texts)
    return name


def _validating(bench, path, verdict, size, flags=("--schema", "probe"), kind=Contender):
    arguments = ["validate", *flags, path]
    command = [bench.tools.returnkit, *arguments]
    return kind(" ".join(["returnkit", *arguments]), [command], bench.folder, {verdict: size}, _tally)


def _tally(output):
    """The number of each outcome, from the summary's last line."""
    last_line = output[-_SUMMARY_SIZE:].rstrip().rpartition("\n")[2]
    counts = re.findall(r"[:,] ([0-9,]+) ([a-z]+)", last_line) if last_line.startswith("Checked") else []
    return {outcome: int(number.replace(",", "")) for number, outcome in counts}
