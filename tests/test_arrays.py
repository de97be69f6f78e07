from itertools import chain, pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nerbench.arrays import bounds_of, numbered, select_runs

RUNS = st.lists(st.lists(st.integers(0, 99), max_size=5), min_size=1, max_size=8)


@given(RUNS, st.data())
def test_selected_runs_are_those_of_plain_lists(runs, data):
    chosen = data.draw(st.lists(st.integers(0, len(runs) - 1), max_size=10))
    joined = np.array([*chain(*runs)], dtype=np.int64)
    indices, bounds = select_runs(bounds_of(map(len, runs)), np.array(chosen, dtype=np.int64))
    found = [joined[indices][start:end].tolist() for start, end in pairwise(bounds)]
    assert found == [runs[number] for number in chosen]


@given(st.lists(st.text("ab", max_size=2)))
def test_items_are_numbered_in_order_of_appearance(items):
    distinct, numbers = numbered(items)
    assert distinct == sorted(set(items), key=items.index)
    assert [distinct[number] for number in numbers] == items
