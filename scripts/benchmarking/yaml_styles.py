"""Writing a document as YAML, in the mix of styles that models use. A library's dump has only one."""

import json
import re
import textwrap

from benchmarking.phrases import COMMENTS

LONG = 90
_NEEDS_QUOTES = re.compile(r"^[^A-Za-z]|: | #|:$")
_NEEDS_QUOTES_IN_FLOW = re.compile(r"^[^A-Za-z]|[:#,\[\]{}]")


def dump(random, document):
    return "\n".join(_Writer(random).document(document)) + "\n"


class _Writer:
    """Has its habits, and keeps to them through one document."""

    def __init__(self, random):
        self.random = random
        self.quote = random.choices(['"', "'"], [4, 1])[0]
        self.quotes_prose = random.random() < 0.4
        self.list_indent = random.choices(["  ", ""], [5, 1])[0]
        self.flow_rate = random.choice([0, 0, 0.4, 0.9])
        self.comment_rate = random.choice([0, 0, 0, 0.1])
        self.spaces_out = random.random() < 0.25

    def chance(self, rate):
        return self.random.random() < rate

    def document(self, document):
        if self.chance(0.05):
            yield "---"
        if self.comment_rate:
            yield "# Return for probe.schema.json"
        for position, (key, value) in enumerate(document.items()):
            if self.spaces_out and position and isinstance(value, dict | list):
                yield ""
            yield from self.entry(key, value)

    def entry(self, key, value):
        if isinstance(value, str) and len(value) > LONG and self.chance(0.6):
            yield f"{key}: {self.random.choice(['>', '>', '>-', '|', '|-'])}"
            yield from (f"  {line}" for line in textwrap.wrap(value, 78, break_on_hyphens=False))
        elif not isinstance(value, dict | list):
            comment = f"  # {self.random.choice(COMMENTS)}" if self.chance(self.comment_rate) else ""
            yield f"{key}: {self.scalar(value)}{comment}"
        elif self.goes_on_one_line(value):
            yield f"{key}: {self.flow(value)}"
        else:
            yield f"{key}:"
            if isinstance(value, dict):
                yield from (f"  {line}" for line in self.mapping(value))
            else:
                yield from (self.list_indent + line for item in value for line in self.item(item))

    def mapping(self, value):
        return [line for key, member in value.items() for line in self.entry(key, member)]

    def item(self, value):
        if not isinstance(value, dict):
            return [f"- {self.scalar(value)}"]
        first, *rest = [self.flow(value)] if self.goes_on_one_line(value) else self.mapping(value)
        return [f"- {first}", *(f"  {line}" for line in rest)]

    def goes_on_one_line(self, value):
        return not value or (len(str(value)) < LONG and self.chance(self.flow_rate))

    def flow(self, value):
        if isinstance(value, dict):
            return "{" + ", ".join(f"{key}: {self.flow(member)}" for key, member in value.items()) + "}"
        if isinstance(value, list):
            return "[" + ", ".join(map(self.flow, value)) + "]"
        return self.scalar(value, _NEEDS_QUOTES_IN_FLOW)

    def scalar(self, value, needs_quotes=_NEEDS_QUOTES):
        if not isinstance(value, str):
            return json.dumps(value)
        if not needs_quotes.search(value) and not (self.quotes_prose and " " in value):
            return value
        return (
            json.dumps(value, ensure_ascii=False)
            if self.quote == '"'
            else "'" + value.replace("'", "''") + "'"
        )
