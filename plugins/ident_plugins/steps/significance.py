"""Whether an input matters, from a fit's refits on the splits of a resampling scheme."""

from collections.abc import Sequence
from typing import Self

import attrs
import numpy as np
from scipy.special import stdtr

from ident_engine.toolkit import (
    VARIANCE_FLOOR,
    Array,
    Context,
    Fit,
    Fitter,
    Net,
    Problem,
    Sensitivity,
    Split,
    evaluate,
    refitted,
    row_losses,
)

_FEWEST_BATCHES = 20


@attrs.frozen(eq=False)
class Resampled:
    """A fit, its refit on each split, and `values` (splits, sensitivities, regressors)."""

    fit: Fit
    splits: Sequence[Split]
    refits: Sequence[Fit]
    values: Array

    @classmethod
    def of(
        cls,
        fit: Fit,
        splits: Sequence[Split],
        sensitivities: Sequence[Sensitivity],
        fitter: Fitter,
        context: Context,
    ) -> Self:
        """The refits that predict start afresh. Those that are measured, each on its own training
        rows, start from the fit: their spread is to show the rows' effect, not the optimiser's."""
        tasks = [(fitter, fit.problem, fit.net, split, sensitivities) for split in splits]
        values = np.array(context.map(_measured_refit, tasks, "resampling"))
        return cls(fit, splits, refitted(fit, splits, fitter), values)

    def losses(self) -> list[Array]:
        """Each refit's loss at every row."""
        return [row_losses(self.fit, f.residuals, f.problem.scaling.y_scale) for f in self.refits]

    def held_out_losses(self, problem: Problem, judge: Fit) -> Array:
        """Each tested row's mean loss, by `judge`'s scale, under the refits that never saw it."""
        places = np.concatenate([split.test for split in self.splits])
        errors = [
            (
                refit.problem.y[split.test]
                - evaluate(problem.family, refit.net, problem.x[split.test])
            )
            * refit.problem.scaling.y_scale
            for refit, split in zip(self.refits, self.splits, strict=True)
        ]
        losses = row_losses(judge, np.concatenate(errors), y_scale=1.0)
        counts = np.bincount(places)
        return np.bincount(places, losses)[counts > 0] / counts[counts > 0]

    def spread_p_values(self) -> Array:
        """Two-sided p-values that each measure is 0: (sensitivities, regressors).

        Training sets of n of the N rows overlap, so their measures agree too well. The jackknife
        corrects the variance by `n / (N - n)`. Bootstrap samples, where n is N, need nothing.
        """
        used = np.mean([len(split.train) for split in self.splits])
        inflation = used / (self.fit.rows - used) if used < self.fit.rows else 1.0
        errors = self.values.std(axis=0) * np.sqrt(inflation) + np.finfo(np.float64).tiny
        with np.errstate(over="ignore"):
            ratios = np.abs(self.values.mean(axis=0)) / errors
        return np.asarray(2 * stdtr(len(self.splits) - 1, -ratios))


def rise_p_value(rises: Array, problem: Problem) -> float:
    """The one-sided p-value that the mean of `rises`, the changes in loss at held-out rows, is 0.

    Neighbouring lagged rows are not independent, so they count as batches.
    """
    length = max(min(2 * problem.memory + 1, len(rises) // _FEWEST_BATCHES), 1)
    if len(rises) < 2:
        return 0.0  # nothing can be shown, so nothing goes
    batches = rises[: len(rises) // length * length].reshape(-1, length).mean(axis=1)
    rounding = VARIANCE_FLOOR * problem.scaling.y_scale**2
    error = batches.std(ddof=1) / np.sqrt(len(batches)) + rounding
    return float(stdtr(len(batches) - 1, -batches.mean() / error))


def _measured_refit(
    fitter: Fitter, problem: Problem, start: Net, split: Split, sensitivities: Sequence[Sensitivity]
) -> list[list[float]]:
    refit = fitter.warm(problem.subset(split.train), start)
    inputs = range(len(problem.regressors))
    return [[each.measure(refit, index) for index in inputs] for each in sensitivities]
