"""Fits related structures with one trainer, starting each from what is already known."""

from collections.abc import Callable

import attrs
import numpy as np
from numpy.random import Generator

from ident_engine import limits
from ident_engine.arrays import Array
from ident_engine.capabilities import (
    ResizesInputs,
    ResizesUnits,
    SizesItself,
    has_units,
    is_linear_in_parameters,
    offers,
)
from ident_engine.contracts import Trainer
from ident_engine.data.design import evenly
from ident_engine.data.regressors import Regressor
from ident_engine.fitting.fit import Fit
from ident_engine.fitting.loss import robust_spread
from ident_engine.fitting.net import Net
from ident_engine.fitting.problem import Problem
from ident_engine.fitting.soundness import require_sound

DEFAULT_UNITS = 5
_START_ROWS = 20_000  # a start needs no more
_HEAT_ITERATIONS = 15  # restarts race for this long, and only the leader goes on
_MOST_COLD_STARTS = 8
_NEAR = 0.02  # in deviance per row, so about 2% of the SSE


@attrs.frozen
class Fitter:
    """A trainer and a source of randomness. With no trainer, starts are returned as they are.

    `iterations` caps each training, where the caller counts the work.
    """

    trainer: Trainer | None
    rng: Generator
    iterations: int | None = None

    def warm(self, problem: Problem, start: Net) -> Fit:
        """Train from `start`."""
        limits.require_within(
            len(start.parameters), limits.PARAMETERS, "Parameters", "Use fewer units or lags."
        )
        if self.trainer is None:
            return Fit(problem, start)
        return self.trainer.train(problem, start, self.iterations)

    def cold(self, problem: Problem, units: int | None = None) -> Fit:
        """Train from nothing: the best of the trainer's `restarts`, if it has that option."""
        limits.require_within(
            (units or 0) * len(problem.regressors), limits.PARAMETERS, "Weights", "Use fewer units."
        )
        problem = attrs.evolve(problem, loss=getattr(self.trainer, "loss", None) or problem.loss)
        if problem.loss == "squared":
            return self._best_start(problem, problem.y, units)
        # No start may see the outliers: first clip the target, then the first fit's errors.
        clipped = np.clip(problem.y, *np.quantile(problem.y, [0.05, 0.95]))
        if 1e-6 < clipped.std() < 0.5:  # so many outliers that they have set the scale
            center, scale = float(clipped.mean()), float(clipped.std())
            problem, clipped = problem.rescaled(center, scale), (clipped - center) / scale
        first = self._best_start(problem, clipped, units)
        second = self._best_start(problem, cleaned_target(first), units)
        return best_of(first, second) if first.net.units == second.net.units else second

    def _best_start(self, problem: Problem, y: Array, units: int | None) -> Fit:
        before = self.rng.bit_generator.state
        first = self._start(problem, y, units)
        require_sound(problem.family, first, problem.x)
        restarts = getattr(self.trainer, "restarts", 1)
        if restarts == 1 or not first.units or self.rng.bit_generator.state == before:
            return self.warm(problem, first)
        starts = [first, *(self._start(problem, y, units) for _ in range(restarts - 1))]
        heat = attrs.evolve(self, iterations=min(_HEAT_ITERATIONS, self.iterations or 1000))
        return self.warm(problem, best_of(*(heat.warm(problem, net) for net in starts)).net)

    def _start(self, problem: Problem, y: Array, units: int | None) -> Net:
        family, x = problem.family, problem.x
        if len(y) > _START_ROWS and not is_linear_in_parameters(family):
            sample = evenly(np.arange(len(y)), _START_ROWS)
            x, y = x[sample], y[sample]
        if units is None and offers(family, SizesItself):
            return family.sized_start(x, y, self.rng)
        units = DEFAULT_UNITS if units is None else units
        return family.start(x, y, units if has_units(family) and x.shape[1] else 0, self.rng)

    def without_input(self, fit: Fit, index: int) -> Fit:
        """The fit without one regressor, on the same rows."""
        family, problem = fit.problem.family, fit.problem.without(index)
        if offers(family, ResizesInputs) and problem.regressors:
            return self.warm(problem, family.drop_input(fit.net, fit.problem.x, index))
        return self._cold_like(fit, problem, lambda: _folded(fit, index).deviance / fit.rows)

    def with_input(self, fit: Fit, regressor: Regressor) -> Fit:
        """The fit with one more regressor, on those of its rows that have it."""
        family, problem = fit.problem.family, fit.problem.extended(regressor)
        if offers(family, ResizesInputs):
            return self.warm(problem, family.add_input(fit.net, problem.x))
        return self._cold_like(fit, problem, lambda: fit.deviance / fit.rows)

    def _cold_like(self, fit: Fit, problem: Problem, known: Callable[[], float]) -> Fit:
        units = None if offers(problem.family, SizesItself) else fit.net.units
        return self._cold_until(problem, units, known)

    def _cold_until(self, problem: Problem, units: int | None, known: Callable[[], float]) -> Fit:
        """Cold starts until one comes near a deviance per row that is `known` to be within reach.
        Otherwise a comparison with the related fit would measure the luck of one start."""
        before = self.rng.bit_generator.state
        best = self.cold(problem, units)
        if not best.net.units or self.trainer is None or self.rng.bit_generator.state == before:
            return best
        aim = (known() + _NEAR) * best.rows
        for _ in range(_MOST_COLD_STARTS - 1):
            if best.deviance <= aim:
                break
            best = best_of(best, self.cold(problem, units))
        return best

    def grown(self, fit: Fit) -> Fit:
        """The fit with one more unit, or the same fit where there can be no more."""
        problem, family = fit.problem, fit.problem.family
        if not has_units(family) or not problem.regressors:
            return fit
        if not offers(family, ResizesUnits):
            return self._cold_until(problem, fit.net.units + 1, lambda: fit.deviance / fit.rows)
        wider = family.add_unit(fit.net, problem.x, cleaned_residuals(fit), self.rng)
        return self.warm(problem, wider)

    def shrunk(self, fit: Fit) -> Fit:
        """The fit with one unit fewer."""
        family = fit.problem.family
        if offers(family, ResizesUnits):
            return self.warm(fit.problem, family.drop_unit(fit.net, fit.problem.x))
        return self.cold(fit.problem, fit.net.units - 1)

    def on_all_rows(self, fit: Fit) -> Fit:
        """The fit trained again on every row that its regressors allow."""
        problem = fit.problem.on_rows()
        return fit if len(problem.rows) == fit.rows else self.warm(problem, fit.net)


def _folded(fit: Fit, index: int) -> Fit:
    """The same net, with one input replaced by its regression on the others."""
    x = fit.problem.x.copy(order="F")
    x[:, index] = 1.0
    x[:, index] = x @ np.linalg.lstsq(x, fit.problem.x[:, index])[0]
    return fit.on(attrs.evolve(fit.problem, x=x))


def best_of(*fits: Fit) -> Fit:
    """The most likely of fits on the same rows."""
    return min(fits, key=lambda fit: fit.deviance)


def cleaned_target(fit: Fit) -> Array:
    """The scaled target; under a robust loss, with its outliers drawn in towards the fit."""
    if fit.problem.loss == "squared":
        return fit.problem.y
    bound = 3 * robust_spread(fit.residuals)
    return fit.problem.y - fit.residuals + np.clip(fit.residuals, -bound, bound)


def cleaned_residuals(fit: Fit) -> Array:
    """The residuals of `cleaned_target`."""
    return cleaned_target(fit) - (fit.problem.y - fit.residuals)
