from support import read

from returnkit.output.text import TextRenderer


def rendered(text, steps, **options):
    return TextRenderer(**options).problem(read(text).problem("code", "wrong\nmend it", steps))


def test_the_marker_sits_under_the_value_also_after_wide_characters():
    assert rendered("名前: value # c", ("名前",)).split("\n") == [
        "r:1:5: error: wrong",
        "  mend it",
        "    1 | 名前: value # c",
        "      |       ^^^^^",
    ]


def test_a_long_line_is_shown_around_the_place():
    *_, line, marker = rendered(f'{{"a": "{"x" * 999}", "b": 1, "c": "{"y" * 999}"}}', ("b",)).split("\n")
    assert len(line) < 200
    assert line[marker.index("^")] == "1"


def test_colour_is_only_added_on_request():
    assert "\x1b[1;31merror:" in rendered("a: 1", ("a",), colour=True)
    assert "\x1b" not in rendered("a: 1", ("a",))
