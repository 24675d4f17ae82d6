"""Quantiles of the size of errors, kept at a few fixed levels."""

from statistics import NormalDist

import numpy as np

from ident_engine.arrays import Array

LEVELS = (0.2, 0.5, 0.68, 0.8, 0.9, 0.95, 0.975, 0.99, 0.995, 0.999)


def normal_quantile(level: float) -> float:
    """The size that a standard normal value stays below with probability `level`."""
    return -NormalDist().inv_cdf((1 - level) / 2)


def quantile_at(quantiles: tuple[float, ...], level: float) -> float:
    """From those at `LEVELS`: interpolated against the normal quantile, and in proportion to it
    past the last level."""
    known, wanted = np.array([normal_quantile(each) for each in LEVELS]), normal_quantile(level)
    size = np.interp(wanted, [0.0, *known], [0.0, *quantiles])
    return float(size * max(wanted / known[-1], 1.0))


def conformal_quantiles(sizes: Array, independent: float) -> tuple[float, ...]:
    """At `LEVELS`, for a new value, given so many independent ones: the conformal rank. A level
    that they are too few to show follows the normal tail from the largest."""
    levels, last = np.array(LEVELS), independent / (independent + 1)
    beyond = np.array([normal_quantile(level) for level in LEVELS]) / normal_quantile(last)
    quantiles = np.quantile(sizes, np.minimum(levels / last, 1.0)) * np.maximum(beyond, 1.0)
    return tuple(quantiles.tolist())
