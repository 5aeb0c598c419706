import pytest
from support import write

from returnkit.hook.advice import advise
from returnkit.hook.brief import Brief, Dispatch
from returnkit.registry.catalog import Catalog

CATALOG = Catalog(None)


def notes(description, prompt="", agent_type="general-purpose", catalog=CATALOG):
    return advise(catalog, Dispatch(description, prompt, agent_type, "."), Brief([prompt], []), ["."])


@pytest.mark.parametrize(
    ("description", "prompt", "is_noted"),
    [
        ("[group] composer-j-a", "This is pass 1.", True),
        ("composer-j-a [P3-batch]", "pass: 1", True),
        ("[group] j-a, j-b", "The first coverage pass.", True),
        ("[group] composer-j-a", "Pass 2. Read the results of pass 1.", False),
        ("[group] composer-j-a", "After pass 1, do the second pass.", False),
        ("[group] reviewer-j-a", "Pass 3, cycle 1.", False),
        ("[group] phase4-cycle-2-shop", "", False),
        ("composer-j-a", "Pass 1. Never use [group].", False),
        ("[group] workflow-reviewer-pass1", "", False),
    ],
)
def test_a_marked_dispatch_is_noted_in_the_first_round_of_standard_mode(description, prompt, is_noted):
    assert bool(notes(description, prompt)) == is_noted


def test_a_round_that_cannot_be_told_is_noted_with_that_doubt():
    [note] = notes("[group] composer-j-a")
    assert "does not say which pass" in note


def test_depth_mode_binds_every_round_and_is_named_with_its_origin():
    write("tests/e2e/docs/onboarding-status.json", {"runMode": "depth"})
    [note] = notes("[group] composer-j-a", "Pass 4.")
    assert "every pass needs one agent per journey" in note
    assert "runMode in tests/e2e/docs/onboarding-status.json" in note


@pytest.mark.parametrize(
    "prompt",
    [
        "Explore the sections cart, checkout and account.",
        "Sections: `cart`, `checkout`, `account`",
        "Explore the cart, checkout, and account sections.",
        "Explore these sections:\n\n- cart: the basket\n- checkout\n- account\n\nThen stop.",
        "Explore all three sections.",
        "Explore section cart, section checkout and section account.",
        "Map the cart section. Map the checkout section. Map the account section.",
    ],
)
def test_an_inspector_with_three_sections_is_noted(prompt):
    [note] = notes("phase4-cycle-1-shop", prompt, "acme:inspector")
    assert "names 3 sections" in note
    assert notes("phase4-cycle-2-shop", prompt, "inspector") == []
    assert notes("phase4-cycle-1-shop", prompt, "author") == []


@pytest.mark.parametrize(
    "prompt",
    [
        "Explore the sections cart and checkout.",
        "Explore the cart section: its routes, flows and states. Follow section-agent.schema.json.",
        "Explore cart. Other agents have the sections checkout, account and search.",
        "Explore cart. Give your report the sections Summary, Routes and Flows.",
    ],
)
def test_one_with_fewer_is_not(prompt):
    assert notes("phase4-cycle-1-cart", prompt, "inspector") == []


def test_a_map_without_a_contract_gives_no_advice(project):
    assert notes("[group] scout-1", "Pass 1.", catalog=Catalog("schemas/registry.yaml")) == []
