"""Comparisons with expected results, written independently of the code under test."""

from support import ROOT


def same_json(left, right):
    """Return whether two JSON values are equal. Unlike with `==`, true is not 1."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same_json(left[key], right[key]) for key in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same_json, left, right))
    return left == right and isinstance(left, bool) == isinstance(right, bool)


def manual():
    """Return the text of all the manual's pages."""
    return "\n".join(page.read_text(encoding="utf-8") for page in sorted((ROOT / "docs").glob("*.md")))


def assert_manual_quotes(figures, total):
    """Print a table row for each title and count, and assert that the manual has them all."""
    rows = [f"| {title} | {count:,} of {total:,} |" for title, count in figures.items()]
    print(*rows, sep="\n")
    assert total > 0
    lines = manual().splitlines()
    missing = [row for row in rows if row not in lines]
    assert not missing, f"no page in docs/ has these rows: {missing}"
