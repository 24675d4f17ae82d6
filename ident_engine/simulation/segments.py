"""Free runs over stretches of measured data, as training and judging need them."""

from collections.abc import Sequence

import numpy as np

from ident_engine.arrays import Array, IntArray, Mask
from ident_engine.data.dataset import Dataset
from ident_engine.data.design import available
from ident_engine.data.regressors import Lag
from ident_engine.simulation.predictor import Predictor
from ident_engine.simulation.simulator import Simulator


def runs_of(mask: Mask) -> IntArray:
    """The start and stop of each stretch of True: (count, 2)."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def rows_of(segments: IntArray) -> IntArray:
    """Every row of the segments, in order."""
    lengths = segments[:, 1] - segments[:, 0]
    before = np.cumsum(lengths) - lengths
    rows: IntArray = np.repeat(segments[:, 0] - before, lengths) + np.arange(lengths.sum())
    return rows


def free_run_segments(
    data: Dataset,
    predictors: Sequence[Predictor],
    allowed: Mask | None = None,
    horizon: int | None = None,
) -> IntArray:
    """Segments of about `horizon` rows at most, within the `allowed` rows: (count, 2).

    Each starts where all history was measured, and ends before a gap in an input.
    """
    lags = [lag for predictor in predictors for lag in predictor.lags]
    targets = {predictor.target for predictor in predictors}
    driven = available(data, [lag for lag in lags if lag.channel not in targets])
    driven &= data.position >= max([lag.lag for lag in lags], default=0)
    if allowed is not None:
        driven &= allowed
    edges = []
    for start, stop in runs_of(driven):
        pieces = -(-(stop - start) // (horizon or stop))
        cuts = start + np.arange(pieces + 1) * (stop - start) // pieces
        edges.append(np.column_stack([cuts[:-1], cuts[1:]]))
    segments = np.concatenate([np.empty((0, 2), dtype=np.int64), *edges])
    fed_back = {lag for lag in lags if lag.channel in targets}
    history = {Lag(lag.channel, k) for lag in fed_back for k in range(1, lag.lag + 1)}
    starts = np.append(np.flatnonzero(available(data, history) & driven), len(data))
    segments[:, 0] = starts[np.searchsorted(starts, segments[:, 0])]
    return segments[segments[:, 0] < segments[:, 1]]


def free_run_errors(data: Dataset, predictors: Sequence[Predictor], segments: IntArray) -> Array:
    """Measured minus simulated, over all rows of `data`: (rows, targets).

    NaN outside the segments and where a target has a gap; infinite where the run diverged.
    """
    simulator = Simulator(predictors, data.channels)
    rows = rows_of(segments)
    simulated = simulator.run(data.values, segments)[rows][:, simulator.columns]
    simulated[~(np.abs(simulated) < 1e152)] = np.inf
    errors = np.full((len(data), len(predictors)), np.nan)
    errors[rows] = data.values[rows][:, simulator.columns] - simulated
    return errors


def root_mean_square(errors: Array) -> Array:
    """The RMS of each column over the rows that have a value; NaN where none has."""
    known = ~np.isnan(errors)
    squares = (np.where(known, errors, 0.0) ** 2).sum(axis=0)
    return np.asarray(np.sqrt(squares / np.where(known.any(axis=0), known.sum(axis=0), np.nan)))
