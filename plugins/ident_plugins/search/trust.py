"""Whether the selected structure is the plant's own, so that a search could only blur it."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np
from scipy.special import chdtrc

from ident_engine.toolkit import VARIANCE_FLOOR, Array, Fit, cleaned_residuals, regress
from ident_plugins.search.candidate import Fits
from ident_plugins.search.judging import Judge, optimism
from ident_plugins.search.outcome import Outcome

_WHITE_LAGS = 10
_WHITE_LEVEL = 1e-4
_PURE_LEVEL = 5e-3
_NOISE_ORDER = 3
_KURTOSIS = 4.0
# In twice the log likelihood: what a lag must gain, and what runs lose by their noisy first rows.
_LAG_PRICE, _START_UP = 4.0, 5.0


class Trust(IntEnum):
    """How far a structure is believed to be the plant's own."""

    NONE = 0
    FAIR = 1  # its errors are white or have light tails, and training on free runs gains little
    FIRM = 2  # its errors are pure noise


def is_exact(fit: Fit) -> bool:
    """Whether the one-step errors are no more than rounding."""
    return bool(fit.residuals.var() < VARIANCE_FLOOR)


def is_white(fit: Fit, *, clearly: bool = False) -> bool:
    """Whether the one-step errors are uncorrelated."""
    return _whiteness(fit, cleaned_residuals(fit)) > (_PURE_LEVEL if clearly else _WHITE_LEVEL)


def is_pure_noise(fit: Fit) -> bool:
    """Whether the errors are clearly white, with light tails and sizes that come in no runs."""
    if fit.problem.loss != "squared" or not has_light_tails(fit):
        return False
    sizes = np.abs(fit.residuals)
    return is_white(fit, clearly=True) and _whiteness(fit, sizes - sizes.mean()) > _PURE_LEVEL


def _whiteness(fit: Fit, values: Array) -> float:
    """The p-value of a portmanteau test that allows uneven noise, for one value per row of the
    fit. Only pairs of rows that the fit has are used."""
    series = np.zeros(len(fit.problem.data))
    series[fit.problem.rows] = values
    lags = range(1, min(_WHITE_LAGS + 1, len(series)))
    products = [series[lag:] * series[:-lag] for lag in lags]
    statistic = sum(each.sum() ** 2 / (each @ each + 1e-300) for each in products)
    return float(chdtrc(len(products), statistic))


def has_light_tails(fit: Fit) -> bool:
    """Whether no few rows hold the errors, as they do where a model fits badly."""
    squares = fit.residuals**2
    return bool(np.mean(squares**2) < _KURTOSIS * (squares.mean() + VARIANCE_FLOOR) ** 2)


def on_free_runs(judge: Judge, fits: Fits) -> Fits:
    """The fits trained on at each of the usual horizons."""
    for horizon in judge.plan.horizons[1:4]:
        fits, _ = judge.workshop.continued(fits, horizon, 15)
    return fits


def shows_output_noise(judge: Judge, selected: Outcome, rivals: Sequence[Outcome]) -> bool:
    """Whether a rival with fewer lags, and noise added to its output, is as likely as the selected
    model with noise in its equation. Then the extra lags only filter measurement noise."""
    one_step = judge.held_out(selected.fits, 1)[judge.judged] / judge.spreads
    one_step = np.clip(one_step * optimism(selected.fits[0]), -judge.ceilings, judge.ceilings)
    for rival in rivals:
        saved = len(selected.lags) - len(rival.lags)
        if saved <= 0 or rival.error > 1.05 * selected.error:
            continue
        filtered = np.column_stack([_innovations(column) for column in rival.errors.T])
        both = ~np.isnan(filtered + one_step).any(axis=1)
        if both.sum() > 20:
            squares = [(each[both] ** 2).mean(axis=0) + 1e-18 for each in (filtered, one_step)]
            if both.sum() * np.log(squares[0] / squares[1]).sum() < _START_UP + _LAG_PRICE * saved:
                return True
    return False


def _innovations(errors: Array) -> Array:
    """What a short autoregression leaves of the errors; NaN where it lacks their past."""
    padded = np.append(np.full(_NOISE_ORDER, np.nan), errors)
    past = np.lib.stride_tricks.sliding_window_view(padded[:-1], _NOISE_ORDER)
    known = ~np.isnan(past.sum(axis=1) + errors)
    if known.sum() <= 2 * _NOISE_ORDER:
        return errors
    return np.asarray(errors - past @ regress(past[known], errors[known])[1:])
