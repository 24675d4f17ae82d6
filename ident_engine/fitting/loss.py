"""Losses, each with the likelihood that it stands for.

A loss rho(e) is e^2 near zero, and its density is proportional to exp(-rho(e) / 2d). The
dispersion d and a robust loss's width c are estimated by maximum likelihood.

    squared  e^2                              Gaussian
    huber    e^2 within c, 2c|e| - c^2 beyond  Gaussian centre, exponential tails
    cauchy   c^2 log(1 + e^2 / c^2)            Student's t, with 1 degree of freedom or more
"""

from typing import Literal

import attrs
import numpy as np
from scipy.special import erf, gammaln

from ident_engine.arrays import Array

type LossName = Literal["squared", "huber", "cauchy"]

# A variance below this share of the target's is rounding, and is no evidence for anything.
VARIANCE_FLOOR = 1e-10

_FREEDOMS = np.geomspace(1.0, 100.0, 120)  # of Student's t
_LOG_GAMMA_RATIOS = gammaln(_FREEDOMS / 2) - gammaln((_FREEDOMS + 1) / 2)
_WIDTHS = np.geomspace(0.3, 10.0, 7)  # in robust standard deviations
_KNEES = np.geomspace(0.02, 4.0, 160)  # Huber's width, in standard deviations of the centre


def robust_spread(values: Array) -> float:
    """The standard deviation that the median size of `values` implies."""
    return float(1.4826 * np.median(np.abs(values)))


@attrs.frozen
class Loss:
    """A loss with its scale set. `deviance` is -2 log likelihood per row at that scale."""

    name: LossName = "squared"
    width: float = np.inf
    dispersion: float = 1.0
    deviance: float = 0.0

    def values(self, residuals: Array) -> Array:
        """The loss at each row."""
        if self.name == "cauchy":
            return self.width**2 * np.log1p((residuals / self.width) ** 2)
        inner = np.clip(residuals, -self.width, self.width)
        return inner * (2 * residuals - inner)

    def total(self, residuals: Array) -> float:
        """The loss summed over the rows."""
        if self.name == "squared":
            return float(residuals @ residuals)
        return float(self.values(residuals).sum())

    def weights(self, residuals: Array) -> Array:
        """Row weights that give a sum of squares the same slope as this loss."""
        ratio = np.abs(residuals) / self.width
        return 1 / (1 + ratio**2) if self.name == "cauchy" else 1 / np.maximum(ratio, 1.0)


def fitted_loss(name: LossName, residuals: Array) -> Loss:
    """The loss called `name`, at the scale that makes the residuals most likely."""
    if name == "squared":
        variance = float(residuals @ residuals) / len(residuals) + VARIANCE_FLOOR
        return Loss(name, np.inf, variance, float(np.log(2 * np.pi * variance)) + 1)
    sizes = np.sqrt(residuals**2 + VARIANCE_FLOOR)
    spread = robust_spread(sizes)
    # The deviance is smooth in the log of the width: bracket its minimum, then take a parabola's.
    tried = [_most_likely_shape(Loss(name, spread * each), sizes) for each in _WIDTHS]
    deviances = [loss.deviance for loss in tried]
    best = int(np.argmin(deviances))
    if 0 < best < len(tried) - 1:
        before, here, after = deviances[best - 1 : best + 2]
        shift = (before - after) / (2 * (before - 2 * here + after) + 1e-300)
        width = tried[best].width * (_WIDTHS[1] / _WIDTHS[0]) ** shift
        tried.append(_most_likely_shape(Loss(name, width), sizes))
    return min(tried, key=lambda loss: loss.deviance)


def _most_likely_shape(loss: Loss, residuals: Array) -> Loss:
    """The best dispersion for a given width."""
    width = loss.width
    if loss.name == "cauchy":
        dispersions = width**2 / (_FREEDOMS + 1)
        log_areas = np.log(width * np.sqrt(np.pi)) + _LOG_GAMMA_RATIOS
    else:
        dispersions = (width / _KNEES) ** 2
        areas = np.sqrt(2 * np.pi) * erf(_KNEES / np.sqrt(2))
        log_areas = np.log(width / _KNEES * (areas + 2 / _KNEES * np.exp(-(_KNEES**2) / 2)))
    deviances = loss.total(residuals) / len(residuals) / dispersions + 2 * log_areas
    best = int(np.argmin(deviances))
    return Loss(loss.name, float(width), float(dispersions[best]), float(deviances[best]))
