"""Held-out blocks of the training data."""

import attrs
import numpy as np

from ident_engine.toolkit import Dataset, IntArray, Mask, stretches

FOLDS = 4
_MOST_JUDGED = 24_000
_SHUFFLED = (0, 1, 2, 3, 1, 0, 3, 2, 0, 2, 1, 3)  # in step with no period of the input
_SHORTEST_BLOCK = 40


@attrs.frozen(eq=False)
class Fold:
    """The rows to train on and those to judge on."""

    train: IntArray
    test: Mask


def folds_of(data: Dataset, count: int, rng: np.random.Generator) -> list[Fold]:
    """`count` of four folds. Dynamic data is cut into contiguous blocks; static at random."""
    rows = np.arange(len(data))
    if data.static:
        labels = rng.permutation(len(data)) % FOLDS
    elif count == FOLDS:
        order = _SHUFFLED if len(data) >= len(_SHUFFLED) * _SHORTEST_BLOCK else _SHUFFLED[:FOLDS]
        labels = np.array(order)[rows * len(order) // len(data)]
    else:  # a lone fold must sample the whole record
        blocks = FOLDS * int(np.clip(len(data) // 12_000, 2, 8))
        labels = rows * blocks // len(data) % FOLDS
    folds = []
    for label in (2, 0, 3, 1)[:count]:
        test = np.zeros(len(data), dtype=bool)
        test[stretches(data, rows[labels == label], _MOST_JUDGED)] = True
        folds.append(Fold(rows[labels != label], test))
    return folds
