"""Telling true outliers from lack of fit."""

import attrs
import numpy as np
from scipy.special import ndtr

from ident_engine.toolkit import (
    VARIANCE_FLOOR,
    Array,
    Context,
    Dataset,
    Fit,
    IntArray,
    LossName,
    Mask,
    Step,
    Study,
    counted,
    fitted_loss,
    robust_spread,
    run_on,
)
from ident_plugins.structure.sizing import StructureStep, fit_of

_FAR = 4.5  # robust standard deviations
_HEAVY = 25.0  # the gain in -2 log likelihood that makes tails heavy
_WORTHWHILE = 0.12  # of that gain per row; below it, least squares is nearly as efficient
_RELATED = 1e-3  # the p-value below which outliers belong to the regressors
_NEIGHBOURS = 10


@attrs.frozen(kw_only=True)
class CheckOutliers(StructureStep):
    """Switches to `robust_loss`, and runs the steps `then`, if the residuals have true outliers.

    Those are isolated and unrelated to the regressors. Lack of fit is not: it comes in runs, at
    step edges, or where other rows with like regressors fit badly too.
    """

    robust_loss: LossName = "cauchy"
    then: tuple[Step, ...] = ()

    def run_target(self, study: Study, target: str, context: Context) -> Study:
        fit = fit_of(study, target, "check-outliers")
        gain = fit.loss.deviance - fitted_loss(self.robust_loss, fit.residuals).deviance
        if fit.problem.loss != "squared" or gain < max(_HEAVY / fit.rows, _WORTHWHILE):
            return study
        problem = attrs.evolve(fit.problem, loss=self.robust_loss)
        robust = self.fitter(study, context).warm(problem, fit.net)
        sizes, whole = _sizes(robust), _on_all_rows(robust)
        far = _sizes(whole) > _FAR
        onset_rows = whole.problem.rows[_onsets(whole, far)]
        onsets = np.isin(robust.problem.rows, onset_rows)
        if not onsets.any():
            return study
        count, clustered = int(onsets.sum()), _clustering(whole, far)
        p_value = _relatedness(robust, sizes, onset_rows)
        table = [
            {
                "far rows": count,
                "largest / sd": sizes.max(),
                "in runs": clustered,
                "p of no relation": p_value,
            }
        ]
        if p_value < _RELATED or clustered > 0.5:
            decision = (
                "the large errors follow the regressors or come in runs: lack of fit, not outliers"
            )
            return study.noting(target, decision, table)
        study = study.noting(
            target, "the large errors are isolated and unrelated to the regressors", table
        )
        study = study.with_fit(robust).remarking(
            target,
            f"The data has outliers ({counted(count, 'row')} of {fit.rows:,}), so the fit uses "
            f"the robust {self.robust_loss} loss.",
        )
        return self._without_sensor_faults(
            run_on(study, target, self.then, context), target, context
        )

    def _without_sensor_faults(self, study: Study, target: str, context: Context) -> Study:
        """The study with gaps for the outliers, if the plant does not follow them."""
        fit = _on_all_rows(fit_of(study, target, "check-outliers"))
        far = _sizes(fit) > _FAR
        if not self.then or study.data.static or not _look_like_sensor_faults(fit, far):
            return study
        rows = fit.problem.rows[_onsets(fit, far)]
        study = attrs.evolve(study, data=_replaced(study.data, target, rows, np.nan))
        remark = "The plant does not follow them, so they are the sensor's and count as gaps."
        return run_on(study.remarking(target, remark), target, self.then, context)


def _on_all_rows(fit: Fit) -> Fit:
    """A fit may have scattered rows, and runs and echoes show only in consecutive ones."""
    return fit.on(fit.problem.on_rows())


def _sizes(fit: Fit) -> Array:
    """Each residual's size, in robust standard deviations."""
    return np.asarray(np.abs(fit.residuals) / (robust_spread(fit.residuals) + VARIANCE_FLOOR**0.5))


def _look_like_sensor_faults(fit: Fit, far: Mask) -> bool:
    """Whether the rows after most outliers fit well once each is replaced by its prediction. After
    a real disturbance they would not, since the plant has followed it."""
    problem, onsets = fit.problem, _onsets(fit, far)
    rows = problem.rows[onsets]
    if not len(rows):
        return False
    errors = fit.residuals[onsets] * problem.scaling.y_scale
    predicted = problem.data.column(problem.target)[rows] - errors
    mended = attrs.evolve(problem, data=_replaced(problem.data, problem.target, rows, predicted))
    still_far = problem.rows[_sizes(fit.on(mended.on_rows())) > _FAR]
    later = np.add.outer(rows, np.arange(1, _echo(fit) + 1))
    return bool(np.isin(later, still_far).any(axis=1).mean() < 0.3)


def _replaced(data: Dataset, target: str, rows: IntArray, by: Array | float) -> Dataset:
    """The data with other values of the target at `rows`."""
    values = data.values.copy()
    values[rows, data.channels.index(target)] = by
    records = (
        attrs.evolve(record, values=values[start:stop])
        for record, (start, stop) in zip(data.records, data.bounds, strict=True)
    )
    return attrs.evolve(data, records=tuple(records))


def _echo(fit: Fit) -> int:
    """For how many rows a bad sample of the target stays among the regressors."""
    lags = [lag for each in fit.problem.regressors for lag, _ in each.terms]
    return max([lag.lag for lag in lags if lag.channel == fit.problem.target], default=0)


def _onsets(fit: Fit, far: Mask) -> Mask:
    """The far rows that are not the echo of an earlier one."""
    rows = fit.problem.rows[far]
    onsets = far.copy()
    onsets[far] = np.diff(rows, prepend=-(2**40)) > _echo(fit)
    return onsets


def _clustering(fit: Fit, far: Mask) -> float:
    """The share of far rows that an echo does not explain and that closely follow another."""
    rows, echo = fit.problem.rows[far], _echo(fit)
    if fit.problem.data.static or not len(rows):
        return 0.0
    return float(np.isin(rows - echo - 1, rows).mean())


def _relatedness(fit: Fit, sizes: Array, onset_rows: IntArray) -> float:
    """The p-value that far rows are like any others, by their neighbours' errors and their
    distance from those neighbours in regressor space."""
    from scipy.spatial import KDTree

    x, onsets = fit.problem.x, np.isin(fit.problem.rows, onset_rows)
    if not x.shape[1] or len(x) <= _NEIGHBOURS:
        return 1.0
    own = np.abs(np.diff(x, axis=0, prepend=x[:1])).sum(axis=1)
    distances, nearest = KDTree(x).query(x, k=_NEIGHBOURS + 1)
    around = np.minimum(sizes, _FAR)[nearest[:, 1:]].mean(axis=1)
    features = [around, distances[:, -1], *([] if fit.problem.data.static else [own])]
    calm = ~np.isin(fit.problem.rows, np.add.outer(onset_rows, np.arange(1, _echo(fit) + 1)))
    calm |= onsets
    scores = [_rank_sum(feature[calm], onsets[calm]) for feature in features]
    return min(float(ndtr(-max(scores))) * len(scores), 1.0)


def _rank_sum(feature: Array, chosen: Mask) -> float:
    """Wilcoxon's statistic, standardised, for the chosen rows having the larger feature."""
    ordered = np.sort(feature)
    ranks = (np.searchsorted(ordered, feature) + np.searchsorted(ordered, feature, "right")) / 2
    variance = ranks.var() / chosen.sum() * (1 - chosen.mean())
    return float((ranks[chosen].mean() - ranks.mean()) / np.sqrt(variance + 1e-12))
