"""Users' text in Markdown, where it must stay text."""

import re

from returnkit.text import printable


def escaped(text: str) -> str:
    """Escape Markdown, and keep a mention, an issue number or a bare URL from becoming a link."""
    return re.sub(r"[\\`*_\[\]<>&|~$#@!]|^[-+]|(?<=^\d)[.)](?= )|:(?=//)", r"\\\g<0>", printable(text))


def code_span(text: str) -> str:
    """Inline code, padded so that it may start or end with a backtick."""
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{ticks} {printable(text)} {ticks}"
