"""Which part of a report is the document. Each case holds `pick: 1` there, and other numbers elsewhere."""

import pytest
from support import read, refusal

from returnkit.problems import UnreadableError
from returnkit.reading.report import read_document
from returnkit.reading.source import decode

RIGHT = "```yaml\npick: 1\n```\n"
WRONG = "```yaml\npick: 2\n```\n"

FOUND = {
    "whole JSON": '{"pick": 1}',
    "whole JSON with a fence in a string": '{"pick": 1, "x": "```yaml\\npick: 2\\n```"}',
    "first of two": RIGHT + WRONG,
    "after other labels": "```jsonl\n{}\n```\n```\npick: 2\n```\n```yaml-ish\npick: 2\n```\n" + RIGHT,
    "label in capitals, with a title": '~~~ YML title="x"\npick: 1\n~~~',
    "before broken prose": RIGHT + "```sh\nnever closed",
    "in a list": "1. a\n   - b\n\n     ```yaml\n     pick: 1\n     ```",
    "in a quote in a list": "- > ```yaml\n  > pick: 1\n  > ```",
    "in tags": f"<details><summary>x</summary>\n{RIGHT}</details>",
    "after an HTML comment": f"<!--\n{WRONG}-->\n{RIGHT}",
    "after an example in a longer fence": f"````text\n{WRONG}````\n{RIGHT}",
    "after indented code": "Like so:\n\n    ```yaml\n    pick: 2\n    ```\n\n" + RIGHT,
    "after front matter": "---\npick: 2\n---\n" + RIGHT,
    "longer fence around an inner one": "````yaml\nx: |\n  ```\n  y\n  ```\npick: 1\n````",
    "carelessly indented closer": "```yaml\npick: 1\nx: |\n  text\n  ```\nDone.",
    "markdown wrapper": f"````markdown\n# T\n{RIGHT}````\n",
    "markdown wrapper with the same marker": f"```md\n# T\n{RIGHT}```\n",
    "markdown example before the block": f"```markdown\n# T\n```\ntext\n{RIGHT}",
    "after reasoning": f"<think>\n{WRONG}</think>\n<THINKING>more</THINKING>{RIGHT}",
    "after reasoning with no opening tag": f"{WRONG}</think>\n{RIGHT}",
    "after reasoning that mentions its tag": f"<think>I end with </think> later.\n{WRONG}</think>\n{RIGHT}",
    "after reasoning that fences its tag": f"<think>\n```\n</think>\n```\n{WRONG}</think>\n{RIGHT}",
    "after reasoning with an open fence": f"<think>\n```\ndraft\n</think>\n{RIGHT}",
    "with a closing tag inside it": "```yaml\npick: 1\nx: |\n  </think>\n```",
    "whole YAML with a closing tag in a scalar": "pick: 1\nx: |\n  </think>\n",
    "whole YAML with a fence in a scalar": "pick: 1\nx: |\n  ```yaml\n  pick: 2\n  ```\n",
    "whole YAML with a fence in a list's scalar": "pick: 1\nx:\n- >-\n  ```json\n  {}\n  ```\n",
    "front matter": "---\npick: 1\n---\n# Title\nNote: prose\n\n```\npick: 2\n```",
    "unlabelled fence": "Run:\n```\nmake\n```\n```\n- a list\n```\n```\npick: 1\n```",
    "bare object": 'Note: a\nNote: b\n{name} is a blank, like {"pick": 2}.\n{\n"pick": 1, "x":\n{}\n}\nBye.',
    "after two rounds of reasoning": f"a\n</think>\n{WRONG}</think>\n{RIGHT}",
    "before a stray closing tag": f"<think>a</think>\n{RIGHT}</think>\n",
    "before an afterthought": f"<think>a</think>\n{RIGHT}<think>\nb\n</think>\nDone.",
    "before a mention of the tag": f"<think>\n```\nx\n</think>\n{RIGHT}A stray </think> tag.",
    "after a tag that code follows": f"<think>a</think>`ok`\n{RIGHT}",
    "before a led-in fence": "```yaml\npick: 1\nx: |\n  y\n```\nOutput:\n```\ntotal: 2\n```",
    "JSON under a heading": '# Report\n{"pick": 1}',
    "bare object before prose": '{"pick": 1}\nThat is all.',
}

REFUSED = {
    "nothing": ("", 1, "empty"),
    "only reasoning": ("<think>hm</think>\n", 2, "empty after its reasoning"),
    "prose": ("All done. Summary: fine: really.\n", 1, "found no JSON or YAML document"),
    "broken first fence": ('```json\n{"a": 1,}\n```\n' + RIGHT, 2, "trailing comma"),
    "empty fence": ("```json\n```\n" + RIGHT, 2, "empty"),
    "open fence": ("x\n```yaml\npick: 1\n", 2, "never closes"),
    "open unlabelled fence": ("x\n```\npick: 1\n", 2, "never closes"),
    "open fence around a bare object": ('```js\n{"pick": 1}\n', 1, "never closes"),
    "open wrapper": ("````markdown\n" + RIGHT, 1, "never closes"),
    "open reasoning": ("<think>\n" + RIGHT, 1, "never closes"),
    "fence that leaves its list item": ("- x\n  ```yaml\npick: 1\n  ```\n", 3, "leaves the list item"),
    "closed early": ("```yaml\nx: |\n  ```sh\n  ```\npick: 1\n```", 4, "longer one"),
    "closed early by an inner opener": ("```yaml\nx: |\n  ```\n  y\n  ```\npick: 1\n```", 3, "longer one"),
    "unlabelled and closed early": ("```\nx: |\n  ```\n  ```\n  ```json\n  {}\n  ```\n```", 3, "longer one"),
    "closer on the last line": ('```json\n{"pick": 1}```', 2, "closing fence needs its own line"),
    "opener after prose": ("Here. ```yaml\npick: 1\n```", 1, "opening fence needs its own line"),
    "all on one line": ('So ```json {"pick": 1} ```', 1, "opening fence needs its own line"),
    "content on the opener": ("```yaml pick: 1\nx: 2\n```", 1, "its own line"),
    "indented fence": ("Text.\n\n    ```yaml\n    pick: 1\n    ```", 3, "four or more spaces"),
    "other label": ("See.\n```yamlx\npick: 1\n```", 2, 'labelled "yamlx"'),
    "fence in a scalar of broken YAML": (
        'a: b: c\nx: |\n  ```json\n  {"pick": 2}\n  ```',
        1,
        'contains ": "',
    ),
    "braces are never YAML": ("{pick: 1}", 1, "key in double quotes"),
    "two objects": ('a\n{"pick": 1}\n{"pick": 2}', 3, "line 2 and another here"),
    "object in a broken one": ('So {"all": [\n{"pick": 2},\n{"pi', 1, "found no JSON"),
    "object in a list": ('See [\n{"pick": 2}\n]', 1, "found no JSON"),
    "broken bare object": ('Here.\n{"pick": 1,}\n', 2, "trailing comma"),
    "broken front matter": ("---\npick: a: b\n---\n# Title", 2, 'contains ": "'),
    "duplicate in an unlabelled fence": ("x\n```\na: 1\na: 2\n```\n```\npick: 2\n```", 4, "duplicate"),
    "one brace too many": ('{"pick": {"a": 1}}, "b": 2}', 1, "one closing bracket too many"),
    "broken JSON under a heading": ('# Report\n{"pick": None}', 2, "None is Python"),
    "glued closer before another fence": ("```yaml\npick: ok```\n\n# Log\n```\nx\n```", 2, "its own line"),
    "prose after the closer": ("```yaml\npick: 1\n``` Done.", 3, "its own line"),
    "unindented inner fence": ("```yaml\nx: |\n  Ran\n```\nmake\n```\npick: 1\n```", 4, "longer one"),
    "inner fence in a plain value": ("```yaml\nx: Ran\n  ```\n  make\n  ```\npick: 1\n```", 3, "longer one"),
    "object in a comment": ('x\n<!--\n{"pick": 2}\n-->', 1, "found no JSON"),
    "object in an open list": ('[1,\n{"pick": 2}', 2, "cut off"),
    "broken list": ('[{"pick": 2},]', 1, "trailing comma"),
    "list with a repeated key": ('[{"a": 1,\n"a": 2}]', 2, "duplicate"),
    "prose that starts with a list": ("[1, 2] are the sources.", 1, "found no JSON"),
    "prose in brackets": ("[done]", 1, "found no JSON"),
    "YAML amid prose": ("Here it is.\n\npick:\n  a: 1\n", 3, "prose surrounds it"),
    "colour codes in bare YAML": ("pick: 1\nx: \x1b[31m", 2, "control character"),
    "invisible character before the fence": ("\u200b```yaml\npick: 1\n```", 1, "invisible"),
    "no-break space after a key": ("a: 1\nb:\u00a02\nc: 3", 2, "no-break space"),
    "second document with other keys": ("---\npick: 1\n---\nmore: 2\n", 3, "second YAML document"),
    "two documents": ("---\npick: 1\n---\npick: 2\n", 3, "second YAML document"),
}


@pytest.mark.parametrize("text", FOUND.values(), ids=FOUND)
def test_the_document_is_found_at_its_place(text):
    document = read(text)
    problem = document.problem("any", "", ("pick",))
    assert document.value["pick"] == 1
    assert text.split("\n")[problem.line - 1][problem.column - 1] == "1"


@pytest.mark.parametrize(("text", "line", "cause"), REFUSED.values(), ids=REFUSED)
def test_a_report_without_one_says_why(text, line, cause):
    problem = refusal(text)
    assert cause in problem.message
    assert problem.line == line


@pytest.mark.parametrize("syntax", ["json", "yaml"])
def test_a_data_file_may_sit_wholly_inside_one_fence(syntax):
    assert read(RIGHT, syntax).value == {"pick": 1}
    assert "fence" in refusal(RIGHT + "Done.", syntax).message


def test_a_broken_object_beside_the_one_that_is_read_is_pointed_out():
    [warning] = read('Draft.\n{"pick": 1}\nFinal.\n{"pick": ').warnings()
    assert (warning.code, warning.line) == ("other-block", 4)


@pytest.mark.parametrize(
    ("text", "code", "line"),
    [
        ("```\npick: a: b\n```\nFor example:\n\n```\npick: 2\n```", "other-block", 2),
        ('---\npick: a: b\n---\n{"pick": 2}', "other-block", 2),
        (f"{WRONG}Right.</think>\n{RIGHT}", "reasoning-tag", 4),
        (f"Okay.\n<think>\n{WRONG}But wait", "reasoning-tag", 2),
    ],
)
def test_a_sign_that_the_writer_meant_another_block_is_warned_about(text, code, line):
    assert [(warning.code, warning.line) for warning in read(text).warnings()] == [(code, line)]


def test_bytes_cut_inside_a_character_matter_only_if_the_document_runs_up_to_them():
    def read_cut(text):
        return read_document(decode(f"{text}😀".encode()[:-1], "r", may_be_cut=True))

    assert read_cut(RIGHT + "Bye ").value == {"pick": 1}
    with pytest.raises(UnreadableError, match="middle of a character"):
        read_cut("pick: ")


@pytest.mark.parametrize("form", ["{}", "\n {}\n", "<think>[2]</think>{}", "```\n{}\n```\n"])
@pytest.mark.parametrize(("text", "value"), [("[]", []), ('[\n{"pick": 1}\n]', [{"pick": 1}])])
def test_a_text_that_is_wholly_a_json_list_is_the_document(form, text, value):
    assert read(form.format(text)).value == value


@pytest.mark.parametrize("prose", ["[1] See.", "[x](y)", "[NaN]", "[1, 2]", '[{"a": 1, "a": 2}]', "[" * 200])
def test_prose_may_start_with_a_bracket(prose):
    assert read(f"{prose}\n\n{RIGHT}").value == {"pick": 1}
