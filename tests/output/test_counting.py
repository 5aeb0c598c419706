from collections import Counter
from random import Random

import pytest

from returnkit.output.counting import TopCounter


def test_a_counter_stays_small_and_keeps_a_common_key_that_comes_late():
    counter = TopCounter(5)
    early = [f"early {index % 5}" for index in range(500)]
    late = [key for index in range(2000) for key in ("late", str(index))]
    for key in early + late:
        counter.add(key)
    first, *others = counter.most_common()
    assert first.key == "late"
    assert first.number <= 2000 <= first.number + first.missed
    assert len(others) < 10


@pytest.mark.parametrize("seed", range(20))
def test_merged_counts_are_within_the_error_that_they_state(seed):
    random, whole, truth = Random(seed), TopCounter(8), Counter()
    for _ in range(30):
        part = TopCounter(8)
        for _ in range(random.randrange(4)):
            keys = [str(int(random.paretovariate(0.4))) for _ in range(random.randrange(30))]
            counts, missed = Counter(keys), random.randrange(2) if seed % 2 else 0
            part.update({key: number for key, number in counts.items() if number > missed}, missed)
            part.details.update(dict.fromkeys(part.counts))
            truth.update(keys)
        whole.merge(part)
    assert whole.error > 0
    assert seed % 2 or whole.error <= truth.total() / 8
    assert whole.details.keys() == whole.counts.keys()
    for key, number, missed in whole.most_common():
        assert number <= truth[key] <= number + missed <= number + whole.error
    assert all(number <= whole.error for key, number in truth.items() if key not in whole.counts)
