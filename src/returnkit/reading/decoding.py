"""Bytes or a string become a `Source`."""

import codecs

from returnkit.phrases import byte_size
from returnkit.problems import Problem, UnreadableError
from returnkit.reading.limits import MAX_SIZE
from returnkit.reading.source import Source

CUT_IN_A_CHARACTER = "the text ends in the middle of a character; it was cut off"

_UTF32_MARKS = (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)
_UTF16_BY_MARK = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_CUT_REASONS = ("unexpected end of data", "truncated data")
_SAVE_AS_UTF8 = "save it as UTF-8"


def decode(content: bytes | str, name: str, max_size: int = MAX_SIZE, *, may_be_cut: bool = False) -> Source:
    """`may_be_cut` is for a report, whose document may be whole although the prose after it is not."""
    if isinstance(content, str):
        content = content[: max_size + 1].encode("utf-8", "surrogatepass")
    if len(content) > max_size:
        message = f"this is larger than the size limit of {byte_size(max_size)}"
        raise _whole_file_error(name, "limit", message)
    if content.startswith(_UTF32_MARKS):
        raise _whole_file_error(name, "encoding", f"this is UTF-32, which is not read; {_SAVE_AS_UTF8}")
    encoding = encoding_of(content)
    if encoding == "utf-8" and b"\0" in content[:8]:
        raise _whole_file_error(name, "encoding", _explain_nul(content))
    try:
        return Source(name, _normalise(content.decode(encoding)))
    except UnicodeDecodeError as error:
        if may_be_cut and error.reason in _CUT_REASONS:
            return Source(name, _normalise(content.decode(encoding, "replace")), is_cut=True)
        raise _undecodable(content, name, encoding, error) from None


def encoding_of(content: bytes) -> str:
    """The codec that decodes `content` with its byte-order mark kept, so that encoding gives it back."""
    return _UTF16_BY_MARK.get(content[:2], "utf-8")


def _normalise(text: str) -> str:
    text = text.lstrip("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _explain_nul(content: bytes) -> str:
    zeros = sorted((content[0:64:2].count(0), content[1:64:2].count(0)))
    if zeros[0] == 0 and zeros[1] > len(content[:64]) / 4:
        return f"this looks like UTF-16 without a byte-order mark; {_SAVE_AS_UTF8}"
    return "this is binary data, not text"


def _undecodable(content: bytes, name: str, encoding: str, error: UnicodeDecodeError) -> UnreadableError:
    if encoding == "utf-8" and b"\0" in content:
        return _whole_file_error(name, "encoding", _explain_nul(content))
    if error.reason in _CUT_REASONS:
        code, message = "truncated", CUT_IN_A_CHARACTER
    elif encoding == "utf-8":
        code = "encoding"
        message = (
            f"byte 0x{content[error.start]:02X} is not UTF-8; "
            f"if the file is in a legacy encoding such as Windows-1252, {_SAVE_AS_UTF8}"
        )
    else:
        code, message = "encoding", f"this is not well-formed UTF-16; {_SAVE_AS_UTF8}"
    readable = _normalise(content[: error.start].decode(encoding))
    return Source(name, readable + "\ufffd").block().error(code, message, len(readable))


def _whole_file_error(name: str, code: str, message: str) -> UnreadableError:
    return UnreadableError(Problem(code=code, file=name, line=1, column=1, message=message))
