"""A screen that sees non-linear dependence, over a lag range that widens with the evidence."""

import attrs
import numpy as np
from attrs.validators import ge

from ident_engine.toolkit import (
    Array,
    Context,
    Dataset,
    Family,
    Fit,
    Fitter,
    Problem,
    Regressor,
    RegressorGenerator,
    Study,
    bridged,
    cleaned_residuals,
    complete_rows,
    design_matrix,
    evenly,
    gradient,
    memory_of,
    names,
    part,
)
from ident_plugins.structure.sizing import ALLOWANCES, StructureStep

_FIRST_CANDIDATES = 240  # over all channels
_PRESENT = 0.2
_ROWS_EACH = 4
_BEYOND_CHANCE = 5.0  # standard deviations of a correlation


@attrs.frozen(kw_only=True)
class FindLags(StructureStep):
    """Lets the sparse family `screen_family` choose among all lags up to `first_reach`, and keeps
    the `most` that it leans on hardest. The range widens while a chosen lag is near its edge, or
    the residuals follow a lag beyond it or its square. Gaps are bridged for this step only.
    """

    generator: RegressorGenerator = part({"name": "lags", "reach": 1000}, carried=True)
    screen_family: Family = part({"name": "polynomial", "most_terms": 30})
    first_reach: int = attrs.field(default=12, validator=ge(1))
    most: int = attrs.field(default=30, validator=ge(1))

    def run_target(self, study: Study, target: str, context: Context) -> Study:
        settings = study.settings
        pool, fitter = _mostly_present(study, target), self.fitter(study, context)
        if not pool:
            return study.updated(target, pool=(), regressors=(), fit=None)
        data = bridged(study.data, study.data.channels)
        asked = [each for each in pool if _asked_for(each, study)]
        channels = len({lag.channel for each in pool for lag, _ in each.terms})
        reach = min(self.first_reach, max(_FIRST_CANDIDATES // channels, 3))
        while True:
            context.report(f"{target}, lags up to {reach}")
            inside = [each for each in pool if memory_of([each]) <= reach or each in asked]
            fit = self._screened(study, data, target, inside, fitter)
            weights = _reliance(fit)
            used = [inside[k] for k in np.argsort(-weights, kind="stable") if weights[k] > 0]
            outside = [each for each in pool if memory_of([each]) > reach and each not in asked]
            wanted = max(memory_of(used), _farthest_echo(fit, outside))
            if not outside or wanted < 0.8 * reach or len(used) > self.most // 2:
                break
            reach = max(2 * reach, wanted * 5 // 4 + 2)
        kept = tuple(dict.fromkeys([*settings.keep, *used[: self.most]]))
        while len(kept) > max(len(settings.keep), 1) and _starved(study.data, target, kept):
            kept = kept[:-1]
        searched = tuple(each for each in pool if memory_of([each]) <= 2 * reach or each in asked)
        table = [
            {"regressor": fit.problem.labels[k], "reliance": weights[k]}
            for k in map(inside.index, used)
        ]
        scope = "" if data.static else f", with lags up to {memory_of(inside)},"
        decision = f"of {len(inside)} candidates{scope} these may matter: {names(study, kept)}"
        study = study.updated(target, pool=searched, regressors=kept, fit=None)
        return study.noting(target, decision, table, topic="sensitivity")

    def _screened(
        self, study: Study, data: Dataset, target: str, inside: list[Regressor], fitter: Fitter
    ) -> Fit:
        state = study.states[target]
        rows = np.intersect1d(
            complete_rows(study.data, target, []), complete_rows(data, target, inside)
        )
        problem = Problem.build(
            data,
            target,
            inside,
            self.screen_family,
            offset=state.offset,
            rows=evenly(rows, ALLOWANCES[study.settings.effort].rows),
            loss=state.loss,
            sparse=True,
        )
        return fitter.cold(problem)


def _mostly_present(study: Study, target: str) -> list[Regressor]:
    """The candidates that were measured at a fair share of the target's rows. A channel that is
    logged every few rows has only some lags, and bridging would invent the others."""
    data, pool = study.data, study.states[target].pool or ()
    gappy = {name for name in data.channels if np.isnan(data.column(name)).mean() > _PRESENT}
    rows = evenly(complete_rows(data, target, []), 2000)
    return [
        each
        for each in pool
        if each in study.settings.keep
        or not gappy & {lag.channel for lag, _ in each.terms}
        or np.isfinite(design_matrix(data, [each], rows)).mean() > _PRESENT
    ]


def _starved(data: Dataset, target: str, regressors: tuple[Regressor, ...]) -> bool:
    """Whether gaps leave these regressors too few complete rows."""
    return len(complete_rows(data, target, regressors)) < _ROWS_EACH * (len(regressors) + 1)


def _asked_for(regressor: Regressor, study: Study) -> bool:
    settings = study.settings
    return regressor in settings.keep or regressor.terms[0][0].channel in settings.lags


def _reliance(fit: Fit) -> Array:
    """The root mean square of the scaled output's slope by each scaled regressor."""
    slopes = gradient(fit.problem.family, fit.net, fit.problem.x)
    return np.asarray(np.sqrt((slopes**2).mean(axis=0)))


def _farthest_echo(fit: Fit, outside: list[Regressor]) -> int:
    """The lag beyond the range that the residuals follow most, if by more than chance; else 0."""
    if not outside:
        return 0
    z = design_matrix(fit.problem.data, outside, fit.problem.rows)
    present = ~np.isnan(z)
    errors = cleaned_residuals(fit)
    counts = np.maximum(present.sum(axis=0), 1)
    scores = np.zeros(len(outside))
    for _ in range(2):  # the lag, then its square
        z = np.where(present, z - np.nansum(z, axis=0) / counts, 0.0)
        z /= np.abs(z).max(axis=0) + 1e-300
        likeness, z = errors @ z, z * z
        scores = np.maximum(scores, np.abs(likeness) / np.sqrt((errors**2 + 1e-10) @ z + 1e-300))
    return memory_of([outside[int(scores.argmax())]]) if scores.max() > _BEYOND_CHANCE else 0
