"""The Markdown around a document: headings, prose, lists, tables and other code."""

import json

from benchmarking import phrases


def report(random, words, document, as_yaml, has_slip):
    """`has_slip` breaks the syntax of the block, in the way that is commonest for its language."""

    def sometimes(rate, sentences):
        return [words.one(sentences)] if random.random() < rate else []

    parts = [
        *sometimes(0.75, phrases.TITLES),
        " ".join(sometimes(0.5, phrases.OPENINGS) + words.some(phrases.OBSERVATIONS, 2, 3)),
        words.one(phrases.HEADINGS),
        _scenarios(random, words),
        *sometimes(0.3, phrases.SNIPPETS),
        *sometimes(0.7, phrases.LEAD_INS),
        _json_block(random, document, has_slip) if random.random() < 0.3 else _yaml_block(as_yaml, has_slip),
        *sometimes(0.7, phrases.CLOSINGS),
        *sometimes(0.15, phrases.SNIPPETS),
    ]
    return "\n\n".join(parts) + "\n"


def _json_block(random, document, has_slip):
    text = json.dumps(document, indent=random.choices([2, 4, None], [8, 1, 1])[0], ensure_ascii=False)
    if has_slip:
        text = text.removesuffix("}").rstrip() + ",\n}"
    return f"```json\n{text}\n```"


def _yaml_block(text, has_slip):
    if has_slip:
        text += "caveat: Not covered: the email step.\n"
    return f"```yaml\n{text}```"


def _scenarios(random, words):
    names = words.some(phrases.SCENARIOS, 3, 6)
    layout = random.choices([_bullets, _steps, _table], [5, 3, 2])[0]
    return "\n".join(layout(random, words, names))


def _bullets(random, words, names):
    for name in names:
        if random.random() < 0.2:
            yield f"- **{name}**"
            yield f"  - {words.one(phrases.OBSERVATIONS)}"
        else:
            yield f"- {name}"


def _steps(_random, words, names):
    for number, name in enumerate(names, 1):
        yield f"{number}. {name} (`{words['topic']}.spec.ts:{words['number']}`)"


def _table(random, _words, names):
    yield "| Scenario | Runs | Done |"
    yield "|---|---|---|"
    for name in names:
        yield f"| {name} | {random.randint(1, 5)} | {random.choice(['✅', '✅', '⚠️ partly'])} |"
