"""The errors of a model's free runs on its own data."""

import numpy as np

from ident_engine.toolkit import (
    Array,
    Fit,
    IntArray,
    Lag,
    Mask,
    Predictor,
    available,
    free_run_errors,
    free_run_segments,
    stretches,
)

SERIES_HORIZON = 5
_LONGEST_ECHO = 60  # rows
_MOST_SCANNED, _STRETCH = 100_000, 400  # rows


def run_errors(fits: tuple[Fit, ...], allowed: Mask | None, horizon: int | None = None) -> Array:
    """The errors of free runs within `allowed`: (rows, targets), NaN elsewhere.

    With no input to drive it, a run only fades, so a series is run a few steps at a time.
    """
    data, predictors = fits[0].problem.data, [Predictor.of(fit) for fit in fits]
    horizon = horizon or (None if data.inputs else SERIES_HORIZON)
    return free_run_errors(data, predictors, free_run_segments(data, predictors, allowed, horizon))


def own_errors(fits: tuple[Fit, ...], horizon: int | None = None) -> Array:
    """Those errors on the rows that the fits were trained on. Runs go on through gaps."""
    problem = fits[0].problem
    own = np.zeros(len(problem.data), dtype=bool)
    own[problem.rows] = True
    if len(problem.rows) < len(own) and not problem.data.static:
        own |= ~available(problem.data, [Lag(problem.target), *Predictor.of(fits[0]).lags])
    return run_errors(fits, own, horizon)


def telling_rows(fits: tuple[Fit, ...], rows: IntArray, most: int) -> IntArray:
    """At most `most` of the rows, in stretches: half spread evenly, half where runs err the most.

    What a model has yet to learn is in the rare large swings, which an even sample would miss.
    """
    data = fits[0].problem.data
    if data.static or len(rows) <= most:
        return stretches(data, rows, most)
    even = stretches(data, rows, most // 2)
    others = np.setdiff1d(stretches(data, rows, _MOST_SCANNED), even)
    allowed = np.zeros(len(data), dtype=bool)
    allowed[others] = True
    errors = run_errors(fits, allowed)[others] / [fit.problem.scaling.y_scale for fit in fits]
    count = max(len(others) // _STRETCH, 1)
    sizes = [np.nansum(np.minimum(np.abs(e), 1.0) ** 2) for e in np.array_split(errors, count)]
    parts = np.array_split(others, count)
    worst = np.concatenate([parts[k] for k in np.argsort(sizes, kind="stable")[::-1]])
    return np.union1d(even, worst[: most - len(even)])


def echo(fits: tuple[Fit, ...], horizon: int) -> float:
    """How many rows of free runs are worth one independent row: (1 + r) / (1 - r), where r is the
    correlation of neighbouring errors."""
    most = min(horizon, _LONGEST_ECHO)
    errors = np.nan_to_num(own_errors(fits, horizon), posinf=0.0, neginf=0.0)
    errors /= np.abs(errors).max(axis=0) + 1e-300
    r = (errors[1:] * errors[:-1]).sum(axis=0) / ((errors**2).sum(axis=0) + 1e-300)
    return float(np.clip(((1 + r) / (1 - r)).mean(), 1, most))
