import pytest
from support import fenced, read, refusal

from returnkit.reading.limits import MAX_DEPTH, MAX_DIGITS

NESTINGS = {
    "json": lambda depth: ("[" * depth + "]" * depth, "json"),
    "yaml flow": lambda depth: ("[" * depth + "]" * depth, "yaml"),
    "yaml block": lambda depth: ("- " * depth + "x", "yaml"),
    "yaml alias": lambda depth: (f"- &a [x]\n- {'[' * (depth - 2)}*a{']' * (depth - 2)}", "yaml"),
    "markdown quotes": lambda depth: (
        "".join(">" * depth + line for line in ("```yaml\n", "a: 1\n", "```")),
        None,
    ),
    "markdown lists": lambda depth: ("- " * depth + "x\n" + fenced("a: 1\n"), None),
}


@pytest.mark.parametrize("nest", NESTINGS.values(), ids=NESTINGS)
def test_nesting_is_read_up_to_the_limit_and_refused_past_it(nest):
    assert read(*nest(MAX_DEPTH)).value
    for depth in (MAX_DEPTH + 1, 200_000):
        assert f"depth limit of {MAX_DEPTH}" in refusal(*nest(depth)).message


@pytest.mark.parametrize("syntax", ["json", "yaml"])
@pytest.mark.parametrize("depth", [500, 200_000])
def test_brackets_that_only_open_are_past_the_limit(syntax, depth):
    assert refusal("[" * depth, syntax).code == "limit"


@pytest.mark.parametrize("syntax", ["json", "yaml"])
def test_numbers_have_a_limit_on_their_digits(syntax):
    assert read("9" * MAX_DIGITS, syntax).value == 10**MAX_DIGITS - 1
    for number in ("9" * (MAX_DIGITS + 1), "0." + "1" * 100_000):
        assert f"limit of {MAX_DIGITS} digits" in refusal(number, syntax).message


@pytest.mark.parametrize("template", ["[{0}, {0}, {0}, {0}]", "{{<<: [{0}, {0}], a: {0}, b: {0}}}"])
def test_aliases_cannot_multiply_without_bound(template):
    levels = "".join(f"k{n + 1}: &k{n + 1} {template.format(f'*k{n}')}\n" for n in range(40))
    assert "alias limit" in refusal("k0: &k0 {x: 1}\n" + levels, "yaml").message


def test_aliases_of_a_long_text_count_by_its_length():
    assert "alias limit" in refusal(f"a: &a {'x' * 2**20}\nb: [{'*a, ' * 17}]", "yaml").message
