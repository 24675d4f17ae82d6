"""Runs of a model on its training data, whose errors calibrate its free-run intervals."""

from typing import Self

import attrs
import numpy as np

from ident_engine.analysis.budget import MOST_ROWS, WORK
from ident_engine.arrays import Array, IntArray
from ident_engine.data.dataset import Dataset
from ident_engine.data.design import available, evenly
from ident_engine.data.regressors import Combination, Lag
from ident_engine.model.model import Model
from ident_engine.model.trajectory import Trajectory
from ident_engine.simulation.segments import free_run_errors, free_run_segments, rows_of
from ident_engine.simulation.simulator import Simulator

_HORIZONS = (2, 4, 8, 16, 48, 200)
_SHORT_RECORD = 6000  # a longer run has enough independent errors of its own
_DRAWS = 4
_ESCAPED = 100.0  # times the target's range: such a run tells nothing about usual errors


@attrs.frozen(kw_only=True, eq=False)
class TrainingRuns:
    """The free runs on `data`, with their `path` and their typical `length`.

    `errors` (rows, targets) are their own, `left_out` those under cross-validation, and `redrawn`
    (draws, rows, targets) those that other noise of the same size would cause. `ahead` has, for
    each horizon, some rows and the k-step errors there. A run with an error past `bounds`
    (targets,) has escaped.
    """

    model: Model
    data: Dataset
    path: Trajectory
    length: int
    bounds: Array
    errors: Array
    left_out: Array
    redrawn: Array
    ahead: dict[int, tuple[IntArray, Array]]

    @classmethod
    def of(cls, model: Model, data: Dataset, values: Array, errors: Array, shifts: Array) -> Self:
        """`values` has the model's channels; `shifts` is how cross-validation moves each step."""
        bounds = _ESCAPED * np.array([model.channels[name].span for name in model.targets])
        segments = free_run_segments(data, model.predictors)
        if (np.abs(errors) > bounds).any():
            segments, errors = _bounded_runs(model, data, bounds)
        lengths = np.diff(segments)[:, 0]
        length = int(lengths @ lengths / max(lengths.sum(), 1))
        simulated = values.copy()
        simulated[:, : len(bounds)] -= np.nan_to_num(errors)
        covered = np.flatnonzero(~np.isnan(errors).all(axis=1))
        horizons = (1, *(k for k in _HORIZONS if 4 * k <= length))
        ahead = {k: _errors_ahead(model, data, values, covered, k) for k in horizons}
        left_out, redrawn = errors, np.empty((0, *errors.shape))
        if len(data) <= _SHORT_RECORD and shifts.any():
            left_out = _shifted_errors(model, values, segments, shifts)
            redrawn = errors - _redrawn_errors(model, values, segments, *ahead[1])
        return cls(
            model=model,
            data=data,
            path=Trajectory.of(data, tuple(model.channels), simulated),
            length=length,
            bounds=bounds,
            errors=errors,
            left_out=left_out,
            redrawn=redrawn,
            ahead=ahead,
        )


def _errors_ahead(
    model: Model, data: Dataset, values: Array, rows: IntArray, horizon: int
) -> tuple[IntArray, Array]:
    """An affordable number of the `rows`, and the errors `horizon` steps ahead at them."""
    can_start = available(data, [lag for each in model.predictors for lag in each.lags])
    rows = rows[data.position[rows] >= horizon - 1]
    affordable = int(np.clip(WORK // (horizon * len(model.simulator.parameters)), 60, 2000))
    rows = evenly(rows[can_start[rows - horizon + 1]], affordable if horizon > 1 else _SHORT_RECORD)
    run = model.simulator.run(values, np.column_stack([rows - horizon + 1, rows + 1]))
    return rows, (values[rows] - run[rows])[:, : len(model.targets)]


def _shifted_errors(model: Model, values: Array, segments: IntArray, shifts: Array) -> Array:
    """The errors of runs in which `shifts` (rows, targets) is added to each step's outputs."""
    # The shifts enter as further channels, with names longer than any other.
    names = ["".join(model.channels) + "'" * (k + 1) for k in range(len(model.targets))]
    predictors = [
        attrs.evolve(
            each,
            offset=Combination((*(each.offset.terms if each.offset else ()), (Lag(name), 1.0))),
        )
        for each, name in zip(model.predictors, names, strict=True)
    ]
    run = Simulator(predictors, [*model.channels, *names]).run(
        np.hstack([values, shifts]), segments
    )
    errors, rows = np.full(shifts.shape, np.nan), rows_of(segments)
    errors[rows] = values[rows, : len(names)] - run[rows, : len(names)]
    return errors


def _redrawn_errors(
    model: Model, values: Array, segments: IntArray, rows: IntArray, residuals: Array
) -> Array:
    """The errors of runs driven by the one-step `residuals` at `rows`, with random signs: (draws,
    rows, targets). No draws where neighbouring residuals cancel, as with noise on the output."""
    noise = np.zeros((len(values), len(model.targets)))
    noise[rows] = np.nan_to_num(residuals, posinf=0.0, neginf=0.0)
    signs = np.sign(noise)
    cancel = (np.sum(signs[1:] * signs[:-1], axis=0) < -0.06 * len(rows)).any()
    flips = np.random.default_rng(0).choice([-1.0, 1.0], (0 if cancel else _DRAWS, len(noise), 1))
    runs = [_shifted_errors(model, values, segments, noise * each) for each in flips]
    return np.reshape(runs, (-1, *noise.shape))


def _bounded_runs(model: Model, data: Dataset, bounds: Array) -> tuple[IntArray, Array]:
    """For a model that diverges: shorter runs, of which most do not, and the errors of those."""
    for horizon in (256, 16, 1):
        segments = free_run_segments(data, model.predictors, horizon=horizon)
        segments = segments[evenly(np.arange(len(segments)), MOST_ROWS // horizon)]
        errors = free_run_errors(data, model.predictors, segments)
        escapes = np.append(0, np.cumsum((np.abs(errors) > bounds).any(axis=1)))
        escaped = escapes[segments[:, 1]] > escapes[segments[:, 0]]
        if escaped.mean() < 0.5:
            break
    errors[rows_of(segments[escaped])] = np.nan
    return segments[~escaped], errors
