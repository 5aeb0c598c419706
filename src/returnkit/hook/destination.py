"""Finds the file that a brief tells its agent to write the report to, by matching English phrases."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from returnkit import lazy_re
from returnkit.hook.brief import PATH, SCHEMA, Mention, has_extension, last_match, mentions, without_examples
from returnkit.reading.files import REPORT_EXTENSIONS


class Destination(NamedTuple):
    paths: tuple[str, ...] = ()
    """The candidate files. Empty if the return is the final message."""

    @property
    def is_ambiguous(self) -> bool:
        return len(self.paths) > 1 or any(map(_is_template, self.paths))


class _Claim(IntEnum):
    """How clearly a brief names a file as the report."""

    NONE = 0
    LIKELY = 1
    PLAIN = 2
    OWN = 3
    """The brief says "your report", as opposed to "the results" of something."""


_EXPLICIT = lazy_re.compile(
    r"^[ \t>*_#-]*(?:\d+[.)] +)?[*_]*report[*_]*[ \t]*:[*_]*[ \t]*(\S.*)$", re.I | re.M
)
_PLAIN_NOUN = "report|return|handover|hand-over|results?|verdict|answer|response|output"
_LIKELY_NOUN = (
    "findings|review|summary|assessment|evaluation|analysis|conclusions?|outcome"
    "|write-?up|json|yaml|deliverable"
)
_NOUN = lazy_re.compile(rf"\b(?:(?P<plain>{_PLAIN_NOUN})|{_LIKELY_NOUN})\b")
_NOT_THE_REPORT = lazy_re.compile(
    r"\b(?:tests?|coverage|console|command|build|debug|lint|bug|html|raw|draft|scratch|spill|logs?|details?|detailed"
    r"|its|their|previous|prior|earlier|last|old|existing|example|sample|template|input|copy|intermediate|each|any|api)\b"
)
_WRITE = (
    "write|save|put|store|record|emit|place|create|dump|leave|deliver|append|overwrite"
    "|produce|submit|persist|send|export"
)
# These are nouns too, so they count only where a command can start.
_WRITE_OR_NOUN = (
    r"(?:^|(?<=[,:*)-] )|(?<=\band )|(?<=\bthen )|(?<=\bplease )|(?<=\bmust ))"
    "(?:output|return|report|file)"
)
_VERB = lazy_re.compile(
    rf"(?<![\w-])(?:{_WRITE}|writing|saving)\b(?!-)|{_WRITE_OR_NOUN}\b(?!:| file| path| (?:should|must|is|goes))"
)
_BELONGS = lazy_re.compile(
    r"\b(?:(?:should|must|shall|is to|are to|needs? to|has to) "
    r"(?:go|live|end up|be(?: (?:written|saved|stored|placed|put))?)"
    r"|go(?:es)?|belongs?|is expected)\b"
)
_LABEL = lazy_re.compile(
    rf"(?:^|[-*,(] ?)(?:your |the )?(?:final )?(?:{_PLAIN_NOUN}|deliverable)"
    r"(?:(?:[ _-](?:file|path|location|destination))+(?: is:?| ?[:=])| ?(?:[:=]|->|→))$"
)
_LEADS_TO = lazy_re.compile(
    r"(?:\b(?P<word>to|into|in|at|as|under|inside|named|called)|->|→|[:(])"
    r"(?: (?:a|an|the|this|new|following|json|yaml|markdown|file|path|location|folder|directory|named|called))*[:,]?$"
)
_TOPIC = lazy_re.compile(
    r"\b(?:on|about|of|for|covering|describing|regarding|from|against|using|with|that|which)\b"
)
_ANOTHER_COMMAND = lazy_re.compile(
    r"\b(?:read|see|open|follow(?:ing)?|consult|load|check|use|look|inspect|refer|compare|run|fix)\b"
)
_NEGATION = lazy_re.compile(
    r"\b(?:not|never|don't|no need to|without|instead of|rather than|avoid)\b"
    r"(?! (?:forget|fail|omit))(?: \w+){0,2} ?$|\b(?:i|we)(?: will|'ll) $"
)
_IN_THE_MESSAGE = lazy_re.compile(
    rf"\b(?:{_PLAIN_NOUN}|json|yaml)\b[^.\n]{{0,60}}"
    r"\b(?:inline|(?:in|as) your (?:final |last )?(?:message|reply|response))"
    r"|\b(?:return|reply with) (?:only )?the (?:\w+ )?(?:yaml|json|handover)\b(?![^.\n]*\b(?:to|in|at|path)\b)",
    re.IGNORECASE,
)
_OTHER_WORK_NAME = lazy_re.compile(
    r"(?:^|[/_.-])(?:logs?|spills?|fixtures|test-results|bugs|status|state)[/_.-]", re.I
)
_AS_A_MODEL = lazy_re.compile(
    r"\b(?:style|format|shape|layout|structure|described|according|same|like|template)\b"
)
_HEADED_AS_REPORT = lazy_re.compile(rf"(?:your |final |the )*(?:{_PLAIN_NOUN}|deliverable)(?: \w+)?:$")
_REPORT_NAME = lazy_re.compile("report|result|return|handover|verdict", re.IGNORECASE)


def find_destination(texts: Sequence[str]) -> Destination:
    """Return where the report should be. `texts` are the prompt and then its brief files."""
    explicit = [list(_explicit_paths(text)) for text in texts]
    # A template is no path: it yields to a prompt that fills it in.
    for paths in explicit:
        if not all(map(_is_template, paths)):
            return Destination(_distinct(paths))
    # A prompt that asks for the final message overrules the files that it points to.
    heeded = texts[:1] if _IN_THE_MESSAGE.search(texts[0]) else texts
    claims = [pair for text in heeded for pair in _claims(text)]
    best = max((claim for claim, _ in claims), default=_Claim.NONE)
    if best < _Claim.PLAIN and any(explicit):
        return Destination(_distinct([path for paths in explicit for path in paths]))
    if not best or (best < _Claim.OWN and any(map(_IN_THE_MESSAGE.search, texts))):
        return Destination()
    named = [mention for claim, mention in claims if claim >= min(best, _Claim.PLAIN)]
    # Of several, the one that the schema is said to describe is the report.
    tied = list(filter(_is_alone_with_the_schema, named))
    return Destination(_distinct([mention.path for mention in tied or named]))


def _is_alone_with_the_schema(mention: Mention) -> bool:
    return SCHEMA in mention.after and PATH not in mention.before + mention.after


def _explicit_paths(text: str) -> Iterator[str]:
    for line in _EXPLICIT.finditer(without_examples(text)):
        rest = line[1].strip()
        first = next(mentions(rest), None)
        if first and not first.before and (has_extension(first.path) or not first.after):
            yield first.path
        elif (whole := next(mentions(f"`{rest}`"), None)) and whole.path == rest:
            yield rest  # a path with spaces needs no quotes on a line of its own


def _claims(text: str) -> Iterator[tuple[_Claim, Mention]]:
    claim = _Claim.NONE
    for mention in mentions(text):
        is_alternative = re.search(f"{PATH},? (?:or|and)(?: (?:to|in|as))?$", mention.before)
        claim = claim if is_alternative else _claim(mention)
        is_other_work = claim < _Claim.OWN and _OTHER_WORK_NAME.search(mention.path)
        if _may_hold_a_report(mention) and not is_other_work:
            yield claim, mention


def _may_hold_a_report(mention: Mention) -> bool:
    if has_extension(mention.path):
        return mention.path.lower().endswith((*REPORT_EXTENSIONS, ".out", ".report"))
    return mention.is_set_off or mention.path.endswith("/") or mention.before.endswith("to")


def _claim(mention: Mention) -> _Claim:
    words = mention.before
    is_labelled_path = re.fullmatch(r"(?:[-*] )?(?:path|file|destination|location):", words)
    if _LABEL.search(words) or (is_labelled_path and _HEADED_AS_REPORT.match(mention.lead_in)):
        return _Claim.PLAIN
    if re.match(r"[-:(\u2013\u2014]+ ?your (?:final )?(?:report|return)\b", mention.after):
        return _Claim.OWN
    lead = _LEADS_TO.search(words)
    verb, belongs = last_match(_VERB, words), last_match(_BELONGS, words)
    if belongs and lead and (verb is None or belongs.end() > verb.start()):
        subject = re.split(r",|\band\b", words[: belongs.start()])[-1]
        return _Claim.NONE if _NEGATION.search(subject) else _claim_of_noun(subject)
    if verb is None or _NEGATION.search(words[: verb.start()]):
        return _Claim.NONE
    thing = _thing_put_there(words, verb, lead)
    if thing is None:
        return _Claim.NONE
    if re.match(r"(?:it|this|that|them)\b(?: up| out| down)?(?: as .*)?$", thing):
        return _claim_of_pronoun(words[: verb.start()], mention.previous)
    return _claim_of_noun(thing) or _claim_of_context(thing, mention, has_lead=lead is not None)


def _thing_put_there(words: str, verb: re.Match[str], lead: re.Match[str] | None) -> str | None:
    """Return the verb's object, which may be empty. None if the path is not that object's destination."""
    between = words[verb.end() : lead.start() if lead else None]
    # In "write the tests to A and your report to B", B has its own object.
    thing: str = re.split(f"{PATH},? (?:and|but|then) |{PATH}, ", between)[-1].strip()
    preposition = lead["word"] if lead else None
    is_sent = preposition in ("to", "into")
    if verb[0] == "report" and (is_sent or (lead and thing == "back")):
        thing = "report " + thing
    if not is_sent and _ANOTHER_COMMAND.search(_TOPIC.split(thing)[0]):
        return None
    if _NEGATION.search(thing) or re.search(r"\b(?:as|like) \w+ed$", thing):
        return None  # "as described in A"
    if _AS_A_MODEL.search(thing) and (not is_sent or thing.endswith("according")):
        return None  # "in the same format as A"
    # What is set off by commas, or says whom it is for, is no topic that the path could belong to.
    thing = re.sub(rf", [^,]*,$| for [^ {PATH}]+$", "", thing)
    if _TOPIC.search(thing) and preposition not in ("to", "into", "as", "named", "called"):
        return None  # "a report on the bugs in A"
    return thing


def _claim_of_pronoun(earlier: str, previous_sentence: str) -> _Claim:
    is_in_this_sentence = _NOUN.search(earlier) or SCHEMA in earlier
    antecedent = earlier if is_in_this_sentence else f"{previous_sentence} {earlier}"
    if noun := last_match(_NOUN, antecedent):
        return _claim_of_noun(" ".join(antecedent[: noun.end()].split()[-2:]))
    return _Claim.PLAIN if SCHEMA in antecedent else _Claim.NONE


def _claim_of_context(thing: str, mention: Mention, has_lead: bool) -> _Claim:
    """Judge by the words after the path, or by the path itself, when the object is not called a report."""
    described = mention.after.partition(PATH)[0]
    is_vague = re.fullmatch(r"(?:(?:a|an|the|new|file|out|everything)\b ?)*", thing)
    if not is_vague:
        is_tied = re.match(rf",? ?(?:following|matching|conforming to|per|according to) {SCHEMA}", described)
        return _Claim.LIKELY if is_tied and has_lead and not _NOT_THE_REPORT.search(thing) else _Claim.NONE
    if SCHEMA in described:
        return _Claim.PLAIN
    if re.match(r"(?:with|containing|as) your", described):
        return _claim_of_noun(described.partition(" ")[2])
    return _Claim.LIKELY if _REPORT_NAME.search(mention.path) or (has_lead and not thing) else _Claim.NONE


def _claim_of_noun(phrase: str) -> _Claim:
    head = _TOPIC.split(phrase)[0]
    nouns = list(_NOUN.finditer(head))
    is_own = re.search(r"\byour\b", head) is not None
    unqualified = re.sub(r"\b(?:detailed|test|bug|coverage) (?=report|review)", "", head) if is_own else head
    if not nouns or _NOT_THE_REPORT.search(unqualified.replace("detailed report", "report")):
        return _Claim.NONE
    if not any(noun["plain"] for noun in nouns):
        return _Claim.LIKELY
    return _Claim.OWN if is_own else _Claim.PLAIN


def _distinct(paths: Sequence[str]) -> tuple[str, ...]:
    """Remove duplicates, and remove templates if there is also a real path."""
    distinct = tuple({path.removeprefix("./"): path for path in paths}.values())
    return tuple(path for path in distinct if not _is_template(path)) or distinct


def _is_template(path: str) -> bool:
    return path.endswith("/") or re.search("[<{*$]", path) is not None
