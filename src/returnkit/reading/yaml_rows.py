"""The rows of simple YAML: each is a line with a key or a dash, and the value that starts on it."""

import re

from returnkit import lazy_re

QUOTED = r""" "[^"\\\n]*(?:\\["\\nt][^"\\\n]*)*" | '[^'\n]*(?:''[^'\n]*)*' """

# A comment such as "#42" may be meant as part of the value, and earns a warning from the full reader.
_END_OF_LINE = r"(?: \n | \ +\#(?:\ (?![0-9]).*)?\n | \ +\n )"
# A repeated group is slow even to enter, so this one and the next stand behind a look at the next character.
_EMPTY_LINES = r"(?: (?!\ *[\#\n]) | (?:\ *(?:\#.*)?\n)* )"
_REST_OF_PLAIN = r"[^\n:\#]* (?: (?=\n) | (?: (?: :(?=\S) | (?<!\ )\# ) [^\n:\#]* )* ) (?<!\ )"

ROW = lazy_re.compile(
    rf"""
    (?P<indent>\ *) (?!\ ) (?P<dash>-\ |) (?: (?P<key>\w[-./0-9A-Z_a-z\w]{{0,200}}) : (?=\s) |)
    (?:
        \ * (?P<plain> (?: [^-\ \n?:,\[\]{{}}\#&*!|>'"%@`] | -[0-9] ) {_REST_OF_PLAIN} ) {_END_OF_LINE}
      | \ * (?P<enclosed> {QUOTED} | [\[{{][^\n\#]*[\]}}] ) {_END_OF_LINE}
      | \ * (?P<block> [|>]-?\n (?P<margin>\ +)\S.*\n (?:(?P=margin).*\n|\ *\n)* )
      | {_END_OF_LINE}
    )
    {_EMPTY_LINES}
    | (?s:.+)
    """,
    re.VERBOSE,
)
"""Text that is no row matches too, to its end and with every group empty."""

_BEFORE_THE_ROWS = lazy_re.compile(rf"(?:---\n)?{_EMPTY_LINES}", re.VERBOSE)


def first_row(text: str) -> int:
    skipped = _BEFORE_THE_ROWS.match(text)
    return skipped.end() if skipped else 0
