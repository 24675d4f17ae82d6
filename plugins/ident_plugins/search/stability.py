"""Whether a model stays bounded: on its training inputs, and on others like them."""

import numpy as np

from ident_engine.toolkit import (
    Array,
    Dataset,
    Predictor,
    Simulator,
    bridged,
    free_run_errors,
    free_run_segments,
    is_linear_in_parameters,
)
from ident_plugins.search.candidate import Fits

_ESCAPED = 5.0  # ranges of the target
_EXPLODED = 1000.0  # an integrator may drift far on other inputs, but not this far
_STRESS_ROWS = 6000
_LOUDER = 1.1
_MUCH_LOUDER = 2.5


def stays_bounded(fits: Fits) -> bool:
    """Whether a free run on the training inputs keeps near the targets' ranges throughout."""
    data, predictors = fits[0].problem.data, [Predictor.of(fit) for fit in fits]
    whole = bridged(data, data.inputs)
    errors = free_run_errors(whole, predictors, free_run_segments(whole, predictors))
    return not (np.abs(errors) > _ESCAPED * _spans(data.values, data)).any()


def stress_values(data: Dataset) -> Array:
    """The liveliest part of the data, then its inputs a little louder: backwards, and slower.

    New data is never just like the old, and a model that explodes here is of no use on it.
    """
    values = bridged(data, data.channels).values
    values = np.where(np.isnan(values), np.nanmean(data.values, axis=0), values)
    parts = np.array_split(values, -(-len(values) // _STRESS_ROWS))
    values = max(parts, key=lambda part: _spans(part, data).prod())
    louder = values.mean(axis=0) + _LOUDER * (values - values.mean(axis=0))
    return np.vstack([values, louder[::-1], np.repeat(louder, 2, axis=0)])


def explodes(fits: Fits, stress: Array, *, gently: bool = False) -> bool:
    """Whether a free run on `stress_values` leaves all bounds.

    Unless `gently`, a network also gets them much louder: once its units saturate, its linear
    part must be stable.
    """
    data = fits[0].problem.data
    simulator = Simulator([Predictor.of(fit) for fit in fits], data.channels)
    if data.static or simulator.memory >= len(stress):
        return False
    if not gently and not all(is_linear_in_parameters(fit.problem.family) for fit in fits):
        middle, half = stress.mean(axis=0), stress[: len(stress) // 2]
        stress = np.vstack([stress, middle + _MUCH_LOUDER * (half - middle)])
    run = simulator.run(stress, np.array([[simulator.memory, len(stress)]]))
    moved = np.abs(run[:, simulator.columns] - stress[0, simulator.columns])
    return not (moved <= _EXPLODED * _spans(stress, data)).all()


def _spans(values: Array, data: Dataset) -> Array:
    targets = values[:, [data.channels.index(name) for name in data.targets]]
    low, high = np.nanmin(targets, axis=0), np.nanmax(targets, axis=0)
    return np.asarray(high - low + 1e-9 * np.abs(high) + 1e-300)
