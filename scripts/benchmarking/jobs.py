"""What is compared with what, and the targets. Each job yields its rows of the table."""

from dataclasses import dataclass
from pathlib import Path

from benchmarking import corpus, gate, hook, json_lines, returns, validators, workflow
from benchmarking.corpus import INVALID, VALID
from benchmarking.peers import Tools
from benchmarking.table import Memory, Ratio
from benchmarking.timing import Contender

AJV = "Ajv script"


@dataclass(frozen=True)
class Bench:
    tools: Tools
    folder: Path
    """Holds the corpus, and is the working folder."""
    batch_size: int


def cold_start(bench):
    for verdict in (VALID, INVALID):
        report = corpus.single(bench.folder, verdict)
        title, ajv = f"one {verdict} Markdown report", validators.ajv_script(bench.tools, report)
        yield Ratio(f"{title}, `validate`", validators.returnkit(bench.tools, report), AJV, ajv, at_most=0.5)
        yield Ratio(f"{title}, `hook`", hook.reviewing(bench.tools, report), AJV, ajv, at_most=0.5)


def idle_hook(bench):
    ours = hook.idle(bench.tools, bench.folder)
    command = [bench.tools.python, "-c", "import json"]
    python = Contender("Python", [command], bench.folder, hook.SILENT, hook.answer_in, is_short=True)
    yield Ratio("a hook event with nothing to check", ours, '`python -c "import json"`', python, at_most=1.5)
    ours = hook.idle_on_codex(bench.tools, bench.folder)
    yield Ratio("the same on Codex", ours, '`python -c "import json"`', python, at_most=1.5)


def markdown_batch(bench):
    reports = corpus.batch(bench.folder, "markdown", bench.batch_size)
    title, ajv = f"{bench.batch_size:,} Markdown reports", validators.ajv_script(bench.tools, reports)
    yield Ratio(title, validators.returnkit(bench.tools, reports), AJV, ajv, at_most=0.30)
    yield Ratio(f"{title}, `--jobs 1`", validators.returnkit(bench.tools, reports, "--jobs", "1"), AJV, ajv)


def yaml_batch(bench):
    reports = corpus.batch(bench.folder, "yaml", bench.batch_size)
    title, ours = f"{bench.batch_size:,} YAML reports", validators.returnkit(bench.tools, reports)
    native = validators.sourcemeta(bench.tools, reports)
    alone = validators.returnkit(bench.tools, reports, "--jobs", "1")
    yield Ratio(title, ours, "Sourcemeta", native, at_most=1)
    yield Ratio(f"{title}, `--jobs 1`", alone, "Sourcemeta", native)
    yield Ratio(title, ours, AJV, validators.ajv_script(bench.tools, reports))


def small_yaml_batch(bench):
    """On a whole batch, check-jsonschema would take longer than all the rest."""
    size = max(bench.batch_size // 10, 10)
    reports = corpus.batch(bench.folder, "yaml", size)
    ours, theirs = (
        validators.returnkit(bench.tools, reports),
        validators.check_jsonschema(bench.tools, reports),
    )
    yield Ratio(f"{size:,} YAML reports", ours, "check-jsonschema", theirs)


def registry_gate(bench):
    fixtures = bench.folder / "ajv-test"
    gate.expand_fixtures(bench.tools, fixtures)
    ours, ajv = gate.returnkit(bench.tools, fixtures), gate.ajv_test(bench.tools, fixtures)
    yield Ratio("`gate` on the built-in registry", ours, "one `ajv test` for each schema", ajv, at_most=1)


def scale(bench):
    """Time counts as linear if a report takes at most a tenth longer in a batch of ten times the size."""
    small, large = (
        validators.returnkit(bench.tools, corpus.batch(bench.folder, "markdown", size))
        for size in (bench.batch_size, 10 * bench.batch_size)
    )
    title, against = f"{10 * bench.batch_size:,} Markdown reports", f"itself on {bench.batch_size:,}"
    yield Ratio(f"{title}, ratio for each report", large, against, small, at_most=1.1, work=10)
    yield Memory(f"{title}, largest process", large, under_mib=150)


JOBS = {
    "cold": cold_start,
    "idle": idle_hook,
    "markdown": markdown_batch,
    "yaml": yaml_batch,
    "small-yaml": small_yaml_batch,
    "gate": registry_gate,
    "scale": scale,
    "jsonl": json_lines.speed,
    "jsonl-memory": json_lines.memory,
    "workflow": workflow.rows,
    "stats": returns.stats,
    "replay": returns.replay,
}
