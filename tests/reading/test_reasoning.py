"""A draft inside reasoning is never the document."""

import pytest
from support import read, refusal

RIGHT = '```json\n{"pick": 1}\n```\n'
DRAFT = '\nPerhaps:\n```json\n{"pick": 2}\n```\n'

NAMES = ["reasoning", "thought", "Thinking", "ANALYSIS", "scratchpad", "inner_monologue", "seed:think"]
NAMES += ["reason", "rationale"]
PAIRS = [
    *((f"<{name}>", f"</{name}>") for name in NAMES),
    ('<reasoning effort="high"\n  step=1>', "</Reasoning>"),
    ("<response>\n<thought_process>", "</thought_process>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|channel|>analysis<|message|>", "<|end|>"),
    ("<|channel>thought", "<channel|>"),
    ('<details type="reasoning" done="true">', "</details>"),
]


@pytest.mark.parametrize(("opening", "closing"), [*PAIRS, ("Thinking...", "...done thinking.")])
def test_leading_reasoning_is_skipped(opening, closing):
    block = f"{opening}{DRAFT}No.{closing}\n"
    for text in (block + RIGHT, f"{block}<think>{DRAFT}</think>\n{block}{RIGHT}", block + "pick: 1"):
        document = read(text)
        assert (document.value, document.warnings()) == ({"pick": 1}, [])
    assert "empty after its reasoning" in refusal(block).message


@pytest.mark.parametrize("opening", [opening for opening, _ in PAIRS])
def test_reasoning_that_never_closes_holds_no_answer(opening):
    assert refusal(opening + DRAFT).code == "truncated"


@pytest.mark.parametrize(
    "text",
    [
        f"<result>\n{RIGHT}</result>",
        f"<reasoning>{DRAFT}</reasoning>\n<answer>\n{RIGHT}</answer>",
        f"<analysis_result>\n{RIGHT}</analysis_result>",
        f"<analysis />\n{RIGHT}",
        f"Thinking...\n{RIGHT}",
        f"Let me see.\n<reasoning>{DRAFT}</reasoning>\n{RIGHT}",
        f"{DRAFT}</reasoning>\n{RIGHT}",
        f"{RIGHT}<analysis>\nWhy.\n</analysis>\n",
        f"{RIGHT}<analysis>\nWhy.\n</analysis>\n{DRAFT}",
        "pick: 1\nx: |\n  <analysis>\n  </analysis>\n  ```json\n  {}\n  ```\n",
        f"<|channel|>analysis<|message|>{DRAFT}<|end|>"
        '<|start|>assistant<|channel|>final<|message|>{"pick": 1}<|return|>',
        f"<|START_THINKING|>{DRAFT}<|END_THINKING|><|START_RESPONSE|>pick: 1<|END_RESPONSE|>\n",
    ],
)
def test_the_answer_is_found_beside_other_tags(text):
    document = read(text)
    assert (document.value["pick"], document.warnings()) == (1, [])


def test_a_document_inside_later_reasoning_gets_a_warning():
    [warning] = read(f"# Report\n<analysis>{DRAFT}</analysis>\n").warnings()
    assert (warning.code, warning.line) == ("reasoning-tag", 2)


def test_any_number_of_closing_tags_is_skipped():
    assert read("x\n" + "</analysis>\n" * 50_000 + RIGHT).value == {"pick": 1}
