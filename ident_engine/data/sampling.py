"""Rows to work on where a record is too long to use whole."""

import numpy as np

from ident_engine.arrays import IntArray
from ident_engine.data.dataset import Dataset
from ident_engine.data.design import evenly


def stretches(data: Dataset, rows: IntArray, most: int, *, count: int = 8) -> IntArray:
    """At most `most` of the rows, spread over all of them.

    They come in `count` unbroken stretches, as runs and correlations need, unless `data` is static.
    """
    if len(rows) <= most or data.static:
        return evenly(rows, most)
    length = most // count
    starts = np.linspace(0, len(rows) - length, count).astype(np.int64)
    return np.asarray(rows[np.add.outer(starts, np.arange(length)).ravel()])
