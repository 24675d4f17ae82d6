"""The search's result, in the study and its trail."""

import attrs
import numpy as np

from ident_engine.toolkit import (
    Array,
    Cell,
    Fit,
    HeldOut,
    Study,
    Trims,
    has_units,
    lags_of,
    offers,
    root_mean_square,
)
from ident_plugins.search.candidate import Fits
from ident_plugins.search.exploring import Explorer
from ident_plugins.search.outcome import Outcome
from ident_plugins.search.runs import SERIES_HORIZON

_SHOWN = 10


def told_standing(study: Study, explorer: Explorer, fits: Fits) -> Study:
    """The study with the selected structure as its result."""
    for fit in fits:
        study = study.with_fit(fit)
    if not explorer.outcomes:
        return study
    judge = explorer.judge
    own = judge.held_out([fits] * len(judge.folds))
    study = _beside_linear(study, explorer, fits, own, "this model's training error")
    decision = f"the selected structure stands: no rival is clearly better on {_basis(study)}"
    return _with_table(study, explorer, decision, None)


def told_winner(
    study: Study, explorer: Explorer, winner: Outcome, fits: Fits, output_noise: bool
) -> Study:
    """The study with the winner's final fits and its held-out errors."""
    judge, best = explorer.judge, winner.candidate
    one_step, free_run = judge.held_out(winner.fits, 1), judge.held_out(winner.fits)
    runs_free = study.data.inputs and not study.data.static
    for place, fit in enumerate(fits):
        held_out = HeldOut(
            one_step=one_step[:, place], free_run=free_run[:, place] if runs_free else None
        )
        study = study.with_fit(_trimmed(fit, study), held_out)
    study = _beside_linear(study, explorer, fits, free_run, "this model's")
    count = len(explorer.ranked())
    decision = f"of {count} candidates, {best} on {best.layout} is best on {_basis(study)}"
    if output_noise:
        decision += "; the noise is on the measured output, so extra lags would only filter it"
    if best.units and fits[0].net.units > best.units:
        decision += "; the model is an average of several such fits"
    return _with_table(study, explorer, decision, winner)


def _trimmed(fit: Fit, study: Study) -> Fit:
    """The fit without the regressors that its net does not use, unless one must be kept."""
    if not offers(fit.problem.family, Trims):
        return fit
    net, used = fit.problem.family.trim(fit.net)
    problem = fit.problem.select(used)
    whole = set(study.settings.keep) <= set(lags_of([*problem.regressors, problem.offset]))
    return attrs.evolve(fit, problem=problem, net=net) if whole else fit


def _basis(study: Study) -> str:
    if study.data.static:
        return "held-out rows"
    return "held-out " + ("free runs" if study.data.inputs else f"{SERIES_HORIZON}-step forecasts")


def _best_linear(explorer: Explorer) -> Outcome | None:
    linear = (
        o for o in explorer.ranked() if not any(has_units(f.problem.family) for f in o.fits[0])
    )
    return next(linear, None)


def _beside_linear(
    study: Study, explorer: Explorer, fits: Fits, errors: Array, whose: str
) -> Study:
    if (linear := _best_linear(explorer)) is None:
        return study
    theirs = root_mean_square(explorer.judge.held_out(linear.fits))
    for fit, own, other in zip(fits, root_mean_square(errors), theirs, strict=True):
        if has_units(fit.problem.family) and 0 < own < np.inf and np.isfinite(other):
            study = study.remarking(
                fit.problem.target,
                f"On {_basis(study)} the best linear model tried has an RMSE of {other:.4g}, "
                f"{other / own:.3g} times {whose}.",
            )
    return study


def _with_table(study: Study, explorer: Explorer, decision: str, winner: Outcome | None) -> Study:
    shown = dict.fromkeys([winner, *explorer.ranked()[:_SHOWN], _best_linear(explorer)])
    spread = float(np.exp(np.log(explorer.judge.spreads).mean()))
    table = [_row(each, spread, chosen=each is winner) for each in shown if each]
    return study.noting(", ".join(study.states), decision, table, topic="models")


def _row(outcome: Outcome, spread: float, *, chosen: bool) -> dict[str, Cell]:
    candidate = outcome.candidate
    return {
        "family": str(candidate),
        "regressors": str(candidate.layout),
        "lags": len(outcome.lags),
        "units": candidate.units,
        "parameters": outcome.size,
        "decay": candidate.decay if candidate.can_decay else None,
        "averaged": candidate.members,
        **({} if outcome.fits[0][0].problem.data.static else {"horizon": outcome.horizon}),
        "training": outcome.training * spread,
        "RMSE": outcome.error * spread,
        "model": "chosen" if chosen else "",
    }
