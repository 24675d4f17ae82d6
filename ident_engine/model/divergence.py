"""When a run counts as diverged."""

from typing import TYPE_CHECKING

import numpy as np

from ident_engine.arrays import Array, Mask
from ident_engine.errors import DivergenceError

if TYPE_CHECKING:
    from ident_engine.model.model import Model

_DIVERGED = 1e6


def bounds_of(model: Model, history: Array) -> Array:
    """The size that each target may reach: (targets,). It lies far beyond both its training range
    and the `history` (rows, channels) that the run was given."""
    sizes = np.array([model.channels[name].size for name in model.targets])
    reached = np.fmax.reduce(np.abs(history[:, : len(sizes)]), initial=0.0)
    return np.asarray(_DIVERGED * (sizes + reached))


def require_bounded(model: Model, escaped: Mask, name: str) -> None:
    """Raise for the first of the `escaped` (rows, targets) samples of the record `name`."""
    if escaped.any():
        sample, column = (int(index[0]) for index in np.nonzero(escaped))
        raise DivergenceError(
            f"The run of {model.targets[column]!r} diverged at sample {sample} of {name} "
            "(counted from 0). Check that its start and its inputs lie in the training range, "
            "which `show` prints.",
            sample,
        )
