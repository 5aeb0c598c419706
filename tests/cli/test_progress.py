import io
import re
import subprocess
import sys

import pytest

from returnkit.cli.progress import Progress

ERASE = "\r\x1b[K"


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(autouse=True)
def _capable_terminal(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "100")


def drawn(label, stream):
    with Progress(stream) as progress:
        progress.show(1, 2, label)
    return stream.getvalue()


def test_a_label_stays_text():
    shown = drawn("[bold]a[/x] :smile: \x1b[2J", Terminal())
    assert shown.endswith(f" 1/2 [bold]a[/x] :smile: \\u001b[2J\r{ERASE}")


@pytest.mark.parametrize("columns", [5, 14, 30, 100])
def test_the_line_never_wraps(monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    line = re.sub(r"\x1b\[[0-9;]*[mK]|\r", "", drawn("reports", Terminal()))
    assert "1/2" in line
    assert len(line) < columns
    assert "\n" not in line


def test_nothing_is_drawn_off_a_terminal_or_on_a_dumb_one(monkeypatch):
    assert drawn("reports", io.StringIO()) == ""
    monkeypatch.setenv("TERM", "dumb")
    assert drawn("reports", Terminal()) == ""


def test_rich_is_not_imported_off_a_terminal(project):
    code = "import sys; from returnkit.cli import main; main(['coverage']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split()
    assert "returnkit.cli.progress" in loaded
    assert "rich" not in loaded
