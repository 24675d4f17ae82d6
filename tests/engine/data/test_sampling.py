import attrs
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ident_engine.toolkit import stretches


@given(total=st.integers(0, 3000), most=st.integers(20, 1000), count=st.integers(2, 20))
def test_stretches_are_few_unbroken_and_reach_both_ends(arx, total, most, count):
    rows = np.arange(total)
    taken = stretches(arx, rows, most, count=count)
    if total <= most:
        np.testing.assert_array_equal(taken, rows)
    else:
        assert most - count < len(taken) <= most
        assert (taken[0], taken[-1]) == (0, total - 1)
        assert (np.diff(taken) > 0).all()
        assert np.count_nonzero(np.diff(taken) > 1) < count


def test_static_rows_are_taken_singly(arx):
    taken = stretches(attrs.evolve(arx, static=True), np.arange(1000), 100)
    np.testing.assert_array_equal(taken // 10, np.arange(100))
