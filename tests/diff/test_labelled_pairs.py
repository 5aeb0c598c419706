"""Runs `diff` on the model-labelled pairs of schemas in `data/compat`."""

import json

from support import ROOT, write

PAIRS = json.loads((ROOT / "tests/data/compat/pairs.json").read_bytes())
MAX_UNPROVEN_SHARE = 0.03


def test_no_answer_or_bump_is_wrong_and_few_are_unproven(cli):
    wrong, unproven = [], []
    for pair in PAIRS:
        old, new = (write(f"{side}/pair.json", json.dumps(pair[side])) for side in ("old", "new"))
        run = cli("diff", old, new, "--format", "json")
        assert run.status == 0, f"{pair['name']}\n{run.out}{run.err}"
        diff = json.loads(run.out)
        for key in ("narrows", "widens", "bump"):
            if diff[key] is None:
                unproven.append(f"{pair['name']}: {key}")
            elif diff[key] != pair[key]:
                wrong.append(f"{pair['name']}: {key} is {diff[key]}: {diff['changes']}")

    questions = 2 * len(PAIRS)
    print(f"{len(PAIRS)} pairs: {len(wrong)} wrong answers or bumps, {len(unproven)} of {questions} unproven")
    assert PAIRS
    assert wrong == []
    assert len(unproven) <= MAX_UNPROVEN_SHARE * questions, unproven
