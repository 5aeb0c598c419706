import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from support import read

from returnkit.yaml_writer import as_yaml, flow

LOOKALIKES = ["yes", "No", "1", "1e3", "~", "a: b", ".", "..", ".5", ".inf", "a #b", "é"]


@given(st.text(max_size=12) | st.text("a1_/$~.- ", max_size=6) | st.sampled_from(LOOKALIKES))
def test_any_text_is_read_back_as_that_text_by_both_yaml_versions(text):
    value = {"k": text, "list": [text, {text: text}], text + "x": 1}
    assert read(as_yaml(value), "yaml").value == value
    if text.isprintable():
        assert yaml.safe_load(as_yaml(value)) == value


@pytest.mark.parametrize("text", ["two words", "../fixtures", "/a~1b/0 required", "größe"])
def test_words_paths_and_pointers_need_no_quotes(text):
    assert flow([text]) == f"[{text}]"


def test_a_number_with_an_exponent_is_a_number_in_both_yaml_versions():
    text = as_yaml({"size": 1e20})
    assert yaml.safe_load(text) == read(text, "yaml").value == {"size": 1e20}
