"""Finds the report file that a brief declares: on a `Report:` line, or in an order about the agent's report.

Only orders that leave no doubt count. A brief that says it any other way, or in another language, declares
nothing, and `returns` goes by what the agent wrote.
"""

import os
import re
from collections.abc import Iterator, Sequence

from returnkit import lazy_re
from returnkit.hook.brief import PATH, SCHEMA, Mention, has_extension, mentions, without_examples

_PLACEHOLDER = lazy_re.compile(
    r"<[^<>]*>|\$?\{+[^{}]*\}+|\$\w+|\[[^][/]+\](?=[^/]*$)|%[sd]"
    r"|(?<![A-Za-z])(?:[A-Z]+_)*(?:ID|NAME|SLUG|DATE|TIMESTAMP|DIR)(?![A-Za-z])"
)
_DIGITS = lazy_re.compile(r"(?<![A-Za-z])(?:([A-Z])\1+)+(?![A-Za-z])")
"""A placeholder for a date or a number, such as YYYYMMDD or NNN."""

_REPORT_LINE = lazy_re.compile(
    r"^[ \t>*_#-]*(?:\d+[.)] +)?[*_]*report[*_]*[ \t]*:[*_]*[ \t]*(\S.*)$", re.I | re.M
)
_SPEAKS_OF_A_REPORT = lazy_re.compile(r"(?i)report|handover|your\s+(?:\S+\s+){0,2}return")

# The patterns below are matched against the part of a sentence that comes before a path.
_WRITE = "(?:write|save|put|store|record|place|leave|create|output|append|deliver|submit|emit)"
_ADJECTIVES = (
    rf"(?:(?:final|full|complete|whole|short|brief|detailed|structured|json|yaml|markdown|{SCHEMA}) )*"
)
_ITS_REPORT = rf"(?:your (?:\S+ ){{0,2}}(?:report|return|handover)|(?:the )?{_ADJECTIVES}(?:report|handover))"
_ASIDE = rf"(?:,[^,{PATH}]*,| \([^)]*\)| file| as (?:json|yaml|markdown))?"
_ANY_TOPIC_THEN_TO = r" (?:on|about|for|of) (?:(?!\b(?:and|then|according)\b)[^,])* (?:in)?to"
_THE_FILE = r"(?: (?:a|the|this|new|following|file|path|named|called))*:?$"
_ORDER = lazy_re.compile(
    r"(?:^(?:[-*+] |\d+\) )?|[,:] )(?:(?:and|then|please|now|also|finally|always|you (?:must|should)"
    r"|(?:remember|be sure|make sure|do not forget|don't forget) to) )*"
    rf"{_WRITE} {_ITS_REPORT}{_ASIDE}"
    rf"(?: (?:to|into|in|at|as|under)|{_ANY_TOPIC_THEN_TO}){_THE_FILE}"
)
_STATEMENT = lazy_re.compile(
    rf"(?:[-*+] )?{_ITS_REPORT}(?:(?:[ _-](?:file|path))? ?[:=]$| (?:goes|belongs|(?:must|should) "
    rf"(?:go|be (?:written|saved))) (?:to|into|in|at|as){_THE_FILE})"
)
# After "and", only "your report" counts: in "run the linter and save the report to X", it is the linter's.
_AND = lazy_re.compile(rf"(?<!,) and (?:then )?{_WRITE} (?=your )|(?<= to {PATH}),? and (?=your )")
_NOT_BINDING = lazy_re.compile(
    r"\b(?:if|unless|otherwise|either|else|optional(?:ly)?|may|can|will|would|never|not(?! forget| to)|i|we"
    r"|(?:writes|saves|reads|collects|takes)|e\.g|for (?:example|instance))\b|'ll\b|n't\b(?! forget)|^>|\""
)
_CONDITION = lazy_re.compile(r"\b(?:if|unless|only when|or (?:else|reply|return|give|in your))\b")
_IN_A_FOLDER = lazy_re.compile(
    rf",? ?\(?(?:in|inside|under) (?:the )?(?:{PATH}|(?:\S+ )?(?:folder|directory)\b)"
)
_ALTERNATIVE = lazy_re.compile(rf"{PATH},? or(?: (?:to|in|as))?$")
_THE_MESSAGE = r"\b(?:inline|(?:in|as) (?:your|the) (?:final |last )?(?:message|reply|response))"
_IN_THE_MESSAGE = lazy_re.compile(
    rf"(?i)\b(?:report|return|handover|json|yaml)\b[^.\n]{{0,60}}{_THE_MESSAGE}"
)


def report_lines(texts: Sequence[str]) -> list[str]:
    """Return the paths on the `Report:` lines of the first text that has any. A template yields to a real path."""
    lines = [_distinct(list(_line_paths(text))) for text in texts]
    filled_in = (paths for paths in lines if not all(map(is_template, paths)))
    return next(filled_in, None) or next(filter(None, lines), [])


def ordered_paths(texts: Sequence[str]) -> list[str]:
    """Return the paths that the agent is ordered to write its report to, from the first text that gives an order."""
    for text in texts:
        if _SPEAKS_OF_A_REPORT.search(text) and (paths := _distinct(list(_ordered_paths(text)))):
            return paths
        if len(texts) > 1 and _IN_THE_MESSAGE.search(text):  # the prompt overrules the files behind it
            break
    return []


def may_be_other_work(texts: Sequence[str]) -> bool:
    """Return whether the orders say "the report", never "your report", and the final message is asked for too."""
    if not any(re.search(_THE_MESSAGE, text) for text in texts):
        return False
    orders = (mention for text in texts for mention in mentions(text) if _is_ordered(mention))
    return not any(re.search(r"\byour\b", order.before) for order in orders)


def is_template(path: str) -> bool:
    """Return whether a path stands for several, as a folder does, or `out/<name>.md`."""
    if path.endswith("/") or any(char in path for char in "<{*$"):
        return True
    # The folders of an absolute path are real, even if one looks like a placeholder, as in /home/JJ.
    part = os.path.basename(path) if os.path.isabs(path) else path
    is_plain = re.fullmatch(r"[a-z0-9./_-]*", part)  # the usual case, which spares compiling the patterns
    return not is_plain and bool(_PLACEHOLDER.search(part) or _DIGITS.search(part))


def as_pattern(template: str) -> str:
    """Return the glob pattern for the files that a template stands for."""
    pattern = _PLACEHOLDER.sub("*", template).replace("[", "[[]") + ("*" if template.endswith("/") else "")
    # The letter is allowed too, since a real name may look like such a placeholder.
    return _DIGITS.sub(lambda digits: f"[0-9{digits[0][0]}]*", pattern)


def _line_paths(text: str) -> Iterator[str]:
    for rest in map(str.strip, _REPORT_LINE.findall(without_examples(text))):
        if re.fullmatch(r"[\w./-]+\.(?:md|json|ya?ml)", rest) and not rest.endswith(".schema.json"):
            yield rest  # the usual case, which spares compiling the patterns of `mentions`
            continue
        first = next(mentions(rest), None)
        if first and not first.before and (has_extension(first.path) or not first.after):
            yield first.path
        elif (whole := next(mentions(f"`{rest}`"), None)) and whole.path == rest:
            yield rest  # a path with spaces needs no quotes on a line of its own


def _ordered_paths(text: str) -> Iterator[str]:
    is_ordered = False
    for mention in mentions(text):
        if not _ALTERNATIVE.search(mention.before):
            is_ordered = _is_ordered(mention)
        if is_ordered:
            yield mention.path


def _is_ordered(mention: Mention) -> bool:
    words = mention.before
    if not (has_extension(mention.path) or mention.is_set_off or words.endswith(("to", "under"))):
        return False  # "as JSON/YAML"
    if "/" not in mention.path and _IN_A_FOLDER.match(mention.after):
        return False  # only the file's name, not its path
    clauses = _AND.sub(", write ", words) if " and " in words else words
    if not (_ORDER.search(clauses) or _STATEMENT.fullmatch(words)):
        return False
    return not (_NOT_BINDING.search(words) or _CONDITION.search(mention.after))


def _distinct(paths: Sequence[str]) -> list[str]:
    """Remove duplicates, and remove templates if there is also a real path."""
    distinct = list({path.removeprefix("./"): path for path in paths}.values())
    return [path for path in distinct if not is_template(path)] or distinct
