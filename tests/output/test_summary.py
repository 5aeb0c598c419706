import json

from support import write


def summary(cli, values):
    return summary_of(cli, {"enum": ["ok"]}, map(str, values))


def summary_of(cli, schema, values):
    write("s.json", {"properties": {"s": schema}})
    write("r.jsonl", "".join(json.dumps({"s": value}) + "\n" for value in values))
    return cli("validate", "r.jsonl", "--schema", "s.json").out.partition("first example:\n")[2].splitlines()


def test_the_commonest_values_are_shown_with_their_counts(cli):
    first, second, *_ = summary(cli, ["rare", *["common"] * 3])
    assert first == '  4 reports  s is "common" (3) or "rare" (1)'
    assert second.startswith('             for example, s is "rare"; ')
    assert summary(cli, ["same"] * 2)[0].startswith('  2 reports  s is "same"; ')


def test_a_count_that_may_be_too_low_says_so(cli):
    first = summary(cli, [*range(100), *["late"] * 50])[0]
    assert first.startswith('  150 reports  s is "late" (at least 50), ')
    assert first.endswith(" or another value")


def test_a_value_of_the_wrong_type_is_named_by_its_type_if_it_holds_others(cli):
    first = summary_of(cli, {"type": "string"}, [{"a": 1}, [1], [2, 3], 4])[0]
    assert first == "  4 reports  s is a list (2), an object (1) or 4 (1)"


def test_values_in_a_list_are_not_put_down_to_the_first_example_s_index(cli):
    first = summary_of(cli, {"items": {"const": 0}}, [[0, 1], [2], [2]])[0]
    assert first == "  3 reports  s[*] is 2 (2) or 1 (1)"


def test_one_value_at_several_indexes_is_not_put_down_to_the_first(cli):
    first = summary_of(cli, {"items": {"const": 0}}, [[0, 1], [1]])[0]
    assert first == "  2 reports  s[*] is 1; it must be 0 (r.jsonl:1)"


def test_messages_that_differ_are_counted_apart_where_there_is_no_value(cli):
    schema = {"if": {"properties": {"a": {"type": "integer"}}}, "then": {"required": ["b"]}}
    assert summary_of(cli, schema, [{"a": 1}, {"a": 2}, {"a": 2}])[:3] == [
        "  3 reports  s.b is missing (r.jsonl:1)",
        "             2: s.b is missing; it is required because s.a is 2",
        "             1: s.b is missing; it is required because s.a is 1",
    ]
