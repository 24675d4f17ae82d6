"""Calibrates the intervals of free runs and of k-step predictions.

Every estimate of a free run's error on new data is flattered in some way, so the widest stands.
"""

import attrs
import numpy as np

from ident_engine.analysis.budget import STRETCHES, affordable_rows
from ident_engine.analysis.training_runs import TrainingRuns
from ident_engine.arrays import Array, IntArray
from ident_engine.data.design import evenly
from ident_engine.data.sampling import stretches
from ident_engine.fitting.loss import VARIANCE_FLOOR, robust_spread
from ident_engine.model.leverage import Leverage
from ident_engine.model.quantiles import LEVELS, conformal_quantiles
from ident_engine.model.uncertainty import (
    Blend,
    FreeRunSpread,
    Uncertainty,
    filtered,
)
from ident_engine.simulation.predictor import Predictor

_FIRST = Blend(horizon=1, one_step=1.0, free_run=0.0)
_EXPONENTS = (0.0, 0.25, 0.5, 0.75, 1.0)
_SETTLING = 6  # time constants
_LONGEST_POLE = 0.98
_FEWEST_ROWS = 20


def free_run_spread(
    runs: TrainingRuns, column: int, known: Uncertainty, held_out: Array | None
) -> FreeRunSpread:
    """The free-run part of one target's uncertainty, given its one-step part."""
    predictor, errors = runs.model.predictors[column], runs.errors[:, column]
    floor = VARIANCE_FLOOR**0.5 * predictor.scaling.y_scale
    rows = np.flatnonzero(np.isfinite(errors))
    rows = stretches(runs.data, rows, affordable_rows(predictor), count=STRETCHES)
    if not len(rows):  # coupled targets that were never measured together
        return FreeRunSpread(
            pole=0.0, exponent=1.0, coherence=1.0, quantiles=known.quantiles, blends=(_FIRST,)
        )
    pole = _pole(errors[rows], floor)
    coherence = _coherence(runs, predictor, known.leverage, rows[:4000], pole)
    along = (*known.along(predictor, runs.path, rows), rows)
    shapes = [
        FreeRunSpread(pole=pole, exponent=exponent, coherence=coherence)
        for exponent in (_EXPONENTS if known.noise.curves else (1.0,))
    ]
    sizes = np.hypot(errors[rows], floor)
    spread = min(shapes, key=lambda shape: _misfit(sizes, shape.parts(*along)[0]))
    noise, share = spread.parts(*along)
    scale = _Scale(rows=rows, noise=noise, floor=floor, bound=runs.bounds[column], pole=pole)
    own, widest = _own_and_widest(runs, column, held_out, scale, share)
    drifts = _drifts(runs, predictor, evenly(rows, 200))
    # An integral's short runs are not flattered as its long run is, so they are not widened.
    widening = float(np.median(widest / own)) if drifts else 1.0
    blends = _blends(runs, column, floor, drifts, widening)
    return attrs.evolve(spread, quantiles=tuple(widest.tolist()), blends=blends, drifts=drifts)


def _misfit(sizes: Array, noise: Array) -> float:
    """How badly errors of these `sizes` follow a multiple of `noise`."""
    typical = np.mean(np.sqrt(sizes / noise)) ** 2
    return float(np.log(typical) + np.mean(np.log(noise)))


@attrs.frozen(kw_only=True, eq=False)
class _Scale:
    """Measures errors at `rows` against the `noise` there. Below `floor` they are rounding, and
    past `bound` their run has escaped; `pole` is the correlation of neighbours."""

    rows: IntArray
    noise: Array
    floor: float
    bound: float
    pole: float

    def quantiles(self, errors: Array | None, factor: Array | float) -> Array:
        """Of errors (..., rows of the data); zero if they are too few, or a run escaped."""
        if errors is None or (np.abs(errors) > self.bound).any():
            return np.zeros(len(LEVELS))
        sizes = np.hypot(errors[..., self.rows], self.floor) * factor / self.noise
        sizes = sizes[~np.isnan(sizes)]
        if len(sizes) < min(_FEWEST_ROWS, len(self.rows)):
            return np.zeros(len(LEVELS))
        independent = max(len(sizes) * (1 - self.pole**2) / (1 + self.pole**2), 30.0)
        return np.array(conformal_quantiles(sizes, independent))


def _own_and_widest(
    runs: TrainingRuns, column: int, held_out: Array | None, scale: _Scale, share: Array
) -> tuple[Array, Array]:
    """The quantiles of the training run, and the widest of all estimates. `share` is what the
    parameters' errors add to the variance at each row."""
    errors, noise_alone = runs.errors[:, column], 1 / np.sqrt(1 + share)
    own = scale.quantiles(np.clip(errors, -scale.bound, scale.bound), noise_alone)
    left_out = scale.quantiles(runs.left_out[:, column], noise_alone)
    redrawn = scale.quantiles(runs.redrawn[..., column], 1.0)
    unseen = scale.quantiles(held_out, noise_alone)
    if unseen.any():
        # Held-out runs come from fits on fewer rows, so they are blended as in the .632 rule.
        corrected = 0.632 * unseen + 0.368 * own
    else:
        # What the parameters' errors add on new data, training has taken out of its own run.
        corrected = scale.quantiles(errors, np.sqrt(1 + np.minimum(share, 1.0)))
    return own, np.stack([own, corrected, left_out, redrawn]).max(axis=0)


def _coherence(
    runs: TrainingRuns, predictor: Predictor, leverage: Leverage, rows: IntArray, pole: float
) -> float:
    """How much more a run amplifies the parameters' errors, which persist, than the noise."""
    x = predictor.inputs(runs.path.lagged(predictor.lags, rows))
    directions = leverage.directions(predictor, x)
    directions /= np.linalg.norm(directions, axis=1, keepdims=True) + 1e-300
    amplified = float(np.sum(filtered(directions, pole, rows) ** 2))
    return max((1 - pole**2) * amplified / len(rows), 1.0)


def _drifts(runs: TrainingRuns, predictor: Predictor, rows: IntArray) -> bool:
    """Whether the runs are too short to tell the target from an integral. With a(k) its mean
    slope by its own lag k, its time constant is about sum(k a) / (1 - sum(a))."""
    x = predictor.inputs(runs.path.lagged(predictor.lags, rows))
    own = np.array([lag.lag * (lag.channel == predictor.target) for lag in predictor.lags])
    slopes = predictor.slopes(x).mean(axis=0) * (own > 0)
    return bool((1 - slopes.sum()) * runs.length < _SETTLING * (own @ slopes))


def _blends(
    runs: TrainingRuns, column: int, floor: float, drifts: bool, widening: float
) -> tuple[Blend, ...]:
    """Where each horizon's errors lie between the one-step and the free-run errors."""
    ratios = {}  # to the free-run errors at the same rows
    for horizon, (rows, errors) in runs.ahead.items():
        pairs = np.abs([errors[:, column], runs.errors[rows, column]])
        pairs = pairs[:, ~np.isnan(pairs).any(axis=0)]
        if pairs.size:
            pairs = np.minimum(pairs, 1e100) + floor
            ahead, free = np.minimum(pairs.T, np.quantile(pairs, 0.97, axis=1)).mean(axis=0)
            ratios[horizon] = float(ahead / free)
    first = ratios.pop(1, 1.0)
    blends = [_FIRST]
    for horizon, ratio in ratios.items():
        share = float(np.clip((ratio - first) / (1 - first or 1.0), 0.0, 1.0))
        scale = ratio / ((1 - share) * first + share)
        a, b = scale * (1 - share), scale * share / widening
        blends.append(Blend(horizon=horizon, one_step=a, free_run=b))
    last = blends[-1].horizon
    reached = ratios.get(last, first)
    settled = max(runs.length // 2, 2 * last) if drifts or reached < 0.7 else 2 * last
    # Training pins both ends of an integral's run, so its shorter runs are the better guide.
    scale = max(reached * (1.5 * settled / last) ** 0.5 / widening, 1.0) if drifts else 1.0
    return (*blends, Blend(horizon=settled, one_step=0.0, free_run=scale))


def _pole(errors: Array, floor: float) -> float:
    """The correlation of neighbouring errors, with outliers drawn in."""
    bound = 4 * robust_spread(errors) + floor
    errors = np.clip(errors, -bound, bound)
    correlation = errors[1:] @ errors[:-1] / (errors @ errors + floor**2)
    return float(np.clip(correlation, 0.0, _LONGEST_POLE))
