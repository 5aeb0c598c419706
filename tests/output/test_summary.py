from support import write

from returnkit.output.summary import TopCounter


def summary(cli, values):
    write("s.json", {"properties": {"s": {"enum": ["ok"]}}})
    write("r.jsonl", "".join(f'{{"s": "{value}"}}\n' for value in values))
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


def test_a_counter_stays_small_and_keeps_a_common_key_that_comes_late():
    counter = TopCounter(5)
    early = [f"early {index % 5}" for index in range(500)]
    late = [key for index in range(2000) for key in ("late", str(index))]
    for key in early + late:
        counter.add(key, lambda: None)
    (key, tally), *others = counter.most_common(1000)
    assert key == "late"
    assert tally.count <= 2000 <= tally.count + tally.missed
    assert len(others) < 10
