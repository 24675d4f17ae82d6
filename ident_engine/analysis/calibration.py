"""Calibrates a model's intervals on its training data. `model.uncertainty` has the formulas.

Nothing is trained again: the Jacobian tells how the fit would move without each block of rows,
which gives the errors of a cross-validation to first order.
"""

from collections.abc import Sequence

import attrs
import numpy as np

from ident_engine.analysis.budget import affordable_rows
from ident_engine.analysis.free_run_calibration import free_run_spread
from ident_engine.analysis.training_runs import TrainingRuns
from ident_engine.arrays import Array, IntArray
from ident_engine.data.design import evenly
from ident_engine.data.regressors import Lag
from ident_engine.fitting.fit import Fit
from ident_engine.fitting.loss import VARIANCE_FLOOR, robust_spread
from ident_engine.model.columns import model_columns
from ident_engine.model.leverage import Leverage
from ident_engine.model.model import Model
from ident_engine.model.noise import Noise, Variable
from ident_engine.model.quantiles import conformal_quantiles
from ident_engine.model.trajectory import Trajectory
from ident_engine.model.uncertainty import (
    Uncertainty,
    variables_at,
)
from ident_engine.simulation.predictor import Predictor

_MOST_VARIABLES = 40
_BLOCK_ROWS = 40  # neighbouring rows share a model's errors, so they are left out together
_TRUST = 0.97  # keeps a block that alone decides a parameter from moving the fit without bound


def calibrated(
    model: Model, fits: Sequence[Fit], training: Array, held_out: Sequence[Array | None]
) -> dict[str, Uncertainty]:
    """Each target's uncertainty, from its fit and its free-run errors at every row of the data:
    `training` is (rows, targets), and `held_out` has (rows,) or None for each target."""
    data = fits[0].problem.data
    values = model_columns(model, data)
    measured = Trajectory.of(data, tuple(model.channels), values)
    found, shifts = {}, np.zeros_like(training)
    for predictor, fit, shift in zip(model.predictors, fits, shifts.T, strict=True):
        found[predictor.target], rows, moves = _one_step(model, predictor, fit, measured)
        if fit.horizon == 1:  # only then did it minimise these errors
            shift[rows] = moves
    if not model.fed_back:
        return found
    runs = TrainingRuns.of(model, data, values, training, shifts)
    return {
        name: attrs.evolve(each, free_run=free_run_spread(runs, column, each, held_out[column]))
        for column, (name, each) in enumerate(found.items())
    }


def _one_step(
    model: Model, predictor: Predictor, fit: Fit, path: Trajectory
) -> tuple[Uncertainty, IntArray, Array]:
    """Also the rows used, and how far each one's prediction would move without its block."""
    sample = evenly(np.arange(fit.rows), affordable_rows(predictor))
    x, residuals, rows = fit.problem.x[sample], fit.residuals[sample], fit.problem.rows[sample]
    weights, scale = fit.loss.weights(residuals), predictor.scaling.y_scale
    variance = robust_spread(residuals) ** 2 + VARIANCE_FLOOR
    leverage, fine = Leverage.fitted(predictor, x, weights * fit.rows / len(rows), variance)
    alone = model.static or len(rows) < fit.rows
    length = 1 if alone else int(np.clip(len(rows) // 20, 1, _BLOCK_ROWS))
    errors, growth = _left_out(fine.directions(predictor, x), residuals, weights, length)
    leverages = growth * np.sum(leverage.directions(predictor, x) ** 2, axis=1)
    sizes = scale * np.sqrt((errors**2 + VARIANCE_FLOOR) / (1 + leverages))
    variables = variables_at(_candidates(model, predictor), predictor, path, rows, leverages)
    noise = Noise.fitted(sizes, variables)
    optimism = 1 + 2 * sum(len(curve.knots) for curve in noise.curves) / len(rows)
    quantiles = conformal_quantiles(optimism * sizes / noise.size(variables, len(rows)), len(rows))
    uncertainty = Uncertainty(leverage=leverage, noise=noise, quantiles=quantiles)
    return uncertainty, rows, scale * (residuals - errors)


def _left_out(
    directions: Array, residuals: Array, weights: Array, length: int
) -> tuple[Array, Array]:
    """Each row's error, inv(I - H W) e, and the factor by which its leverage grows, when its block
    of `length` rows is left out. H is the block's part of the hat matrix."""
    count, spare = len(residuals), -len(residuals) % length
    blocks = np.pad(directions, ((0, spare), (0, 0))).reshape(-1, length, directions.shape[1])
    e, w = (np.pad(each, (0, spare)).reshape(-1, 1, length) for each in (residuals, weights))
    hats = blocks @ blocks.mT
    inverses = np.linalg.inv(np.eye(length) - _TRUST * hats * w)
    before, after = (np.einsum("bii->bi", each) + 1e-300 for each in (hats, inverses @ hats))
    return (inverses @ e.mT).ravel()[:count], (after / before).ravel()[:count]


def _candidates(model: Model, predictor: Predictor) -> list[Variable]:
    reactive = model.facts[predictor.target].reactive
    present = [Lag(name) for name in model.inputs if name not in reactive]
    lags = sorted({*predictor.lags, *present}, key=lambda lag: (lag.lag, lag.channel))
    return [
        Variable("prediction"),
        Variable("leverage"),
        *([Variable("change")] if Lag(predictor.target, 1) in lags else []),
        *(Variable("lag", lag.channel, lag.lag) for lag in lags[:_MOST_VARIABLES]),
    ]
