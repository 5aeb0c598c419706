import pytest
from support import write

from returnkit.hook.brief import read_brief


def brief_files(prompt):
    for name in (
        "work/cart.md",
        "work/brief.md",
        "reports/old.md",
        "README.md",
        "src/cart.py",
        "work/cart.yaml",
    ):
        write(name, "Return probe.schema.json.".encode("utf-16"))
    return read_brief(prompt, ["."]).files


@pytest.mark.parametrize(
    "prompt",
    [
        "Read work/cart.md and follow it.",
        "First read `work/cart.md`.",
        "Your brief is in work/cart.md.",
        "Brief: work/cart.md",
        "Start by reading work/cart.md.",
        "Do what work/cart.md says.",
        "work/cart.md has your instructions.",
        "## Required reading\n\n1. README.md\n2. work/cart.md",
        "Follow the instructions in @work/cart.md exactly.",
        "See work/cart.md for your task, and review src/cart.py.",
        "Read README.md, reports/old.md and work/cart.md.",
    ],
)
def test_a_file_that_the_agent_is_told_to_read_is_part_of_the_brief(prompt):
    assert brief_files(prompt) == ["work/cart.md"]


@pytest.mark.parametrize(
    "prompt",
    [
        "Review work/cart.md.",
        "Read the composer's brief work/brief.md, then judge its work.",
        "Read the previous report at work/cart.md.",
        "Read src/cart.py and work/cart.yaml.",
        "Read the code and write a brief to work/brief.md.",
        "Do not read work/brief.md.",
        "Read work/absent.md and follow it.",
    ],
)
def test_the_material_that_it_works_on_is_not(prompt):
    assert brief_files(prompt) == []


def test_citations_are_whole_names_from_the_prompt_and_its_files():
    write("brief.md", "See `schemas/b.schema.json`.")
    prompt = "Read brief.md. Use my-a.schema.json, not c.schema.jsonl or d.json."
    assert read_brief(prompt, ["."]).citations == ["my-a", "b"]
