"""Prediction intervals, from what the model file holds. `analysis.calibration` makes it.

With s the noise's size and h the leverage at a row, an interval reaches this far to each side:

    one step   q(level) s sqrt(1 + h)
    free run   Q(level) mean(s^2)^(exponent / 2) sqrt(1 + coherence mean(h))
    k steps    a(k) times the first + b(k) times the second

The means look back along the run as far as its errors remember.
"""

from collections.abc import Collection, Iterable

import attrs
import numpy as np
from scipy.linalg.lapack import dtbtrs

from ident_engine.arrays import Array, IntArray
from ident_engine.data.regressors import Lag
from ident_engine.model.leverage import WIDTH, Leverage
from ident_engine.model.noise import Noise, Variable
from ident_engine.model.quantiles import LEVELS, quantile_at
from ident_engine.model.trajectory import Trajectory
from ident_engine.numerics.blocks import row_blocks
from ident_engine.simulation.predictor import Predictor


@attrs.frozen(kw_only=True)
class Blend:
    """a(k) and b(k) at one horizon k."""

    horizon: int
    one_step: float
    free_run: float


@attrs.frozen(kw_only=True)
class FreeRunSpread:
    """`pole` is the correlation of neighbouring errors. If `drifts`, the target integrates: past
    the last horizon of `blends` they grow like a random walk whose trend is uncertain."""

    pole: float
    exponent: float
    coherence: float
    quantiles: tuple[float, ...] = ()
    blends: tuple[Blend, ...] = ()
    drifts: bool = False

    def parts(self, sizes: Array, leverages: Array, rows: IntArray) -> tuple[Array, Array]:
        """The noise's factor, and the share that the parameters' errors add to the variance."""
        noise = running_mean(sizes**2, self.pole**2, rows) ** (self.exponent / 2)
        return noise, self.coherence * running_mean(leverages, self.pole, rows)


@attrs.frozen(kw_only=True)
class Uncertainty:
    """One target's. Quantiles are at `LEVELS`; `free_run` is None where nothing is fed back."""

    leverage: Leverage
    noise: Noise
    quantiles: tuple[float, ...]
    free_run: FreeRunSpread | None = None

    def suits(self, predictor: Predictor, channels: Collection[str]) -> bool:
        """Whether all its sizes and names agree with the model's, as read from a file."""
        width, spread = min(len(predictor.net.parameters), WIDTH), self.free_run
        curves = all(
            len(curve.knots) == len(curve.values) > 0
            and curve.variable.lag >= 0
            and (curve.variable.kind != "lag" or curve.variable.channel in channels)
            for curve in self.noise.curves
        )
        runs = spread is None or (
            len(spread.quantiles) == len(LEVELS)
            and min((blend.horizon for blend in spread.blends), default=0) == 1
            and 0 <= spread.pole < 1 <= spread.coherence
        )
        sizes = len(self.leverage.root), len(self.quantiles)
        return curves and runs and sizes == (width * (width + 1) // 2, len(LEVELS))

    def along(self, predictor: Predictor, path: Trajectory, rows: IntArray) -> tuple[Array, Array]:
        """The noise's size and the leverage at `rows` of `path`."""
        sizes, leverages = np.empty(len(rows)), np.empty(len(rows))
        wanted = [curve.variable for curve in self.noise.curves]
        for block in row_blocks(len(rows), max(len(predictor.lags), WIDTH) // 4):
            x = predictor.inputs(path.lagged(predictor.lags, rows[block]))
            directions = self.leverage.directions(predictor, x)
            leverages[block] = np.einsum("ij,ij->i", directions, directions)
            values = variables_at(wanted, predictor, path, rows[block], leverages[block])
            sizes[block] = self.noise.size(values, len(x))
        return sizes, leverages

    def reach(
        self, predictor: Predictor, path: Trajectory, rows: IntArray, steps: Array, level: float
    ) -> Array:
        """Half the interval's width at `rows`, which are `steps` ahead of the last measurement."""
        sizes, leverages = self.along(predictor, path, rows)
        one_step = quantile_at(self.quantiles, level) * sizes * np.sqrt(1 + leverages)
        spread = self.free_run
        if spread is None or (steps == 1).all():
            return one_step
        noise, share = spread.parts(sizes, leverages, rows)
        free_run = quantile_at(spread.quantiles, level) * noise * np.sqrt(1 + share)
        horizons, a, b = np.array([attrs.astuple(blend) for blend in spread.blends]).T
        if spread.drifts:
            beyond = np.maximum(steps / horizons[-1], 1.0)
            free_run *= np.sqrt(beyond * (2 + beyond) / 3)
        a, b = (np.interp(np.sqrt(steps), np.sqrt(horizons), each) for each in (a, b))
        return np.asarray(a * one_step + b * free_run)


def variables_at(
    wanted: Iterable[Variable],
    predictor: Predictor,
    path: Trajectory,
    rows: IntArray,
    leverages: Array,
) -> dict[Variable, Array]:
    """The values of the noise's variables at `rows`."""

    def value(variable: Variable) -> Array:
        if variable.kind == "leverage":
            return np.log(leverages + 1e-12)
        if variable.kind == "lag":
            return path.lagged([Lag(variable.channel, variable.lag)], rows)[:, 0]
        prediction = predictor.value(path.lagged(predictor.lags, rows))
        if variable.kind == "prediction":
            return prediction
        return np.abs(prediction - value(Variable("lag", predictor.target, 1)))

    return {variable: value(variable) for variable in wanted}


def filtered(values: Array, pole: float, rows: IntArray) -> Array:
    """out(t) = values(t) + pole out(t-1), down (rows, columns), afresh wherever `rows` jumps."""
    band = np.ones((2, len(rows)), order="F")
    band[1, :-1] = -pole * (np.diff(rows) == 1)
    return np.asarray(dtbtrs(band, values, uplo="L", diag="U")[0])


def running_mean(values: Array, pole: float, rows: IntArray) -> Array:
    """The mean of the values so far, each weighted by `pole` to the power of its age."""
    sums = filtered(np.column_stack([values, np.ones(len(values))]), pole, rows)
    return sums[:, 0] / sums[:, 1]
