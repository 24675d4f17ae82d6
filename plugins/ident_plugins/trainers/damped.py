"""The one Levenberg-Marquardt loop, for any objective and loss."""

import math
from collections import deque
from typing import NamedTuple

import attrs
import numpy as np
from scipy.linalg.lapack import dposv, dpotrs

from ident_engine.toolkit import Array, Loss, LossName, Status, fitted_loss
from ident_plugins.trainers.objective import NormalSums, Objective

_WINDOW = 4  # iterations over which progress is judged
_RESCALE_EVERY = 4  # iterations between estimates of a robust loss's scale
_MOST_DAMPING = 1e8
_ROUGH = 1e-6  # damping above this hides the rounding of single precision
_CORRECTIONS = 2
_AS_PROMISED = 0.9


@attrs.frozen(eq=False)
class Solution:
    """Where a minimisation ended."""

    parameters: Array
    status: Status
    iterations: int


class _Point(NamedTuple):
    parameters: Array
    residuals: Array
    cost: float


def minimise(
    objective: Objective,
    start: Array,
    *,
    loss_name: LossName,
    decay: Array,
    iterations: int,
    tolerance: float,
    per_parameter: bool,
    bends: bool = False,
) -> Solution:
    """Minimise `loss / dispersion + sum(decay * parameters^2)`, the posterior's deviance.

    It has converged when an iteration gains less than `tolerance` of that, on average. Damping
    follows Nielsen (1999), in proportion to each parameter's own curvature if `per_parameter`.
    If the path `bends`, a step that gains less than it promised is corrected with the same factor.
    """

    def point_at(parameters: Array) -> _Point:
        residuals = objective.residuals(parameters)
        return _Point(parameters, residuals, _cost(loss, ridge, parameters, residuals))

    def corrected(trial: _Point) -> _Point:
        """Geodesic acceleration (Transtrum and Sethna 2012), from the errors that a step left."""
        for _ in range(_CORRECTIONS):
            if cost - trial.cost > _AS_PROMISED * promised:
                break
            if (pull := sums.descent_for(trial.residuals)) is None:
                break
            pull -= ridge * trial.parameters + damping * metric * (trial.parameters - parameters)
            change = dpotrs(factor, pull, lower=1)[0]
            if not change @ change < step @ step:
                break
            if not (better := point_at(trial.parameters + change)).cost < trial.cost:
                return point_at(trial.parameters) if trial.cost < cost else trial
            trial = better
        return trial

    with np.errstate(all="ignore"):
        parameters, residuals = start, objective.residuals(start)
        if not np.isfinite(residuals @ residuals):
            return Solution(start, "diverged", 0)
        damping = 1e-9 if per_parameter else 1e-4
        gains: deque[float] = deque(maxlen=_WINDOW)
        for iteration in range(iterations):
            if loss_name == "squared" or iteration % _RESCALE_EVERY == 0:
                loss = fitted_loss(loss_name, residuals)
                ridge = loss.dispersion * decay
                cost = _cost(loss, ridge, parameters, residuals)
            sums = NormalSums(len(start), rough=not per_parameter and damping > _ROUGH, keep=bends)
            weights = None if loss_name == "squared" else loss.weights(residuals)
            objective.add_rows(sums, parameters, weights)
            curvature, descent = sums.curvature, sums.descent - ridge * parameters
            diagonal = curvature.diagonal() + ridge
            trace = float(diagonal.sum())
            if not math.isfinite(trace):
                return Solution(parameters, "diverged", iteration)
            metric = diagonal + 1e-12 * diagonal.max() if per_parameter else trace / len(start)
            growth = 2.0
            while True:
                curvature.flat[:: len(start) + 1] = diagonal + damping * metric
                factor, step, failed = dposv(curvature, descent, lower=1)
                if not failed:
                    promised = float(np.dot(step, descent + damping * metric * step))
                    if promised <= 1e-15 * cost:
                        return Solution(parameters, "converged", iteration)
                    trial = corrected(point_at(parameters + step))
                    if (gain := cost - trial.cost) > 0:
                        break
                damping, growth = damping * growth, growth * 2
                if damping > _MOST_DAMPING:
                    return Solution(parameters, "converged", iteration)
            parameters, residuals, cost = trial
            damping = max(damping * max(0.2, 1 - (2 * min(gain / promised, 1) - 1) ** 3), 1e-15)
            gains.append(gain / loss.dispersion)
            settled = len(gains) == _WINDOW or per_parameter
            if settled and sum(gains) < tolerance * len(gains):
                return Solution(parameters, "converged", iteration + 1)
    return Solution(parameters, "iteration-limit", iterations)


def _cost(loss: Loss, ridge: Array, parameters: Array, residuals: Array) -> float:
    return loss.total(residuals) + float(np.dot(ridge, parameters * parameters))
