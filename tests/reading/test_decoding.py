import codecs

import pytest
from support import fenced, read, refusal

REPORT = fenced("größe: |\n  one\n  two\nlast: 😀\n")


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
def test_encoding_and_line_endings_change_neither_value_nor_place(mark, encoding, ending):
    document = read(mark + REPORT.replace("\n", ending).encode(encoding))
    problem = document.problem("any", "", ("last",))
    assert document.value == {"größe": "one\ntwo\n", "last": "😀"}
    assert (problem.line, problem.column) == (7, 7)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (REPORT.encode("utf-16-le"), "UTF-16 without a byte-order mark"),
        (REPORT.encode("utf-16-be"), "UTF-16 without a byte-order mark"),
        (REPORT.encode("utf-32"), "UTF-32"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary"),
        (b"a long line of text\0\1\2", "binary"),
        ("a: é".encode()[:-1], "middle of a character"),
        (codecs.BOM_UTF16_LE + b"a\0\0\xdcb\0", "well-formed UTF-16"),
        ("a: \ud800", "not UTF-8"),
    ],
)
def test_other_bytes_are_refused_with_their_cause(content, cause):
    assert cause in refusal(content).message


def test_a_legacy_encoding_is_refused_at_the_first_such_byte():
    problem = refusal("a: b\r\nsize: Größe\r\n".encode("cp1252"))
    assert (problem.line, problem.column, problem.code) == (2, 9, "encoding")
