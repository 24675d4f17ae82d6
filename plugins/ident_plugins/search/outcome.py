"""A trained candidate with its errors, and the score that ranks it."""

from functools import cached_property

import attrs
import numpy as np

from ident_engine.toolkit import Array, Lag, root_mean_square
from ident_plugins.search.candidate import Candidate, Fits, lags_by_target

_STRETCHES = 12
_CHUNKS = 16
_OVERFITTED = 1.25
_TRAINING_SHARE = 0.2
_CHANCE_LEAD = 2.0  # standard errors
_FREE_SIZE = 8  # parameters; models this small cost about the same
_NETWORK_CHARGE = 0.03
_AVERAGING_CREDIT = 0.06  # the final average has many more members than were judged


@attrs.frozen(kw_only=True, eq=False, slots=False)
class Outcome:
    """A candidate trained up to `horizon`: its fits on each fold, and their held-out errors.

    `errors` is (judged rows, targets) in standard deviations of each target, NaN where there is
    none. `training` is the like of `error` on the rows trained on, `fragility` the charge for
    exploding on other inputs, `size` the parameters of one member, `work` the cost of one member
    on one fold, and `spent` that of this whole outcome.
    """

    candidate: Candidate
    origin: Candidate  # whose cold start these fits descend from
    horizon: int
    fits: tuple[Fits, ...]
    errors: Array
    training: float
    fragility: float = 0.0
    size: int
    size_charge: float
    work: float
    spent: float
    parts: tuple[Outcome, ...] = ()  # of a blend

    @cached_property
    def lags(self) -> frozenset[tuple[str, Lag]]:
        """The lagged channels that each target depends on."""
        return lags_by_target(self.fits[0])

    @property
    def is_curved(self) -> bool:
        """Whether any target's model is more than linear."""
        return any(fit.net.units for fit in self.fits[0])

    @property
    def is_overfitted(self) -> bool:
        """Whether it does clearly worse on held-out rows than on its own."""
        return self.error > _OVERFITTED * self.training

    @cached_property
    def error(self) -> float:
        """The geometric mean over targets of the relative RMSE. Stretches are scored apart and
        then averaged, so that one hard stretch does not decide alone."""
        each = np.array([root_mean_square(e) for e in np.array_split(self.errors, _STRETCHES)])
        if np.isnan(each).all(axis=0).any():
            return np.inf
        return float(np.exp(np.log(np.nanmean(each, axis=0) + 1e-9).mean()))

    @cached_property
    def score(self) -> float:
        """The log error that ranks candidates.

        Held-out error overstates that of a flexible model refitted on all rows, so the training
        error has a small share, as in Efron's .632 estimator. Size has a charge, so that of two
        within noise the simpler wins, and a network a further one, as it extrapolates worse.
        """
        candidate, training = self.candidate, np.clip(self.training, self.error / 4, 10.0) + 1e-9
        share = 0.0 if self.fits[0][0].problem.data.static else _TRAINING_SHARE
        error = (1 - share) * np.log(self.error) + share * np.log(training)
        charge = (
            self.size_charge * np.log(self.size + _FREE_SIZE)
            + _NETWORK_CHARGE * candidate.is_network
        )
        charge += 0.005 * np.log(candidate.members)
        credit = _AVERAGING_CREDIT * (candidate.members > 1 and len(self.fits) > 1)
        return float(error + charge - credit + self.fragility)

    def is_as_good_but_simpler(self, other: Outcome) -> bool:
        """Whether it has fewer lags, a plainer kind of model, and no significantly larger error."""
        plain = not (self.is_curved and (self.candidate.is_network or other.candidate.is_network))
        return plain and len(self.lags) < len(other.lags) and other.lead_over(self) < _CHANCE_LEAD

    def lead_over(self, other: Outcome) -> float:
        """How many standard errors better than `other` this is, over stretches that both have."""
        both = ~np.isnan(self.errors + other.errors).any(axis=1)
        if both.sum() < _CHUNKS:
            return 0.0
        own, others = (
            np.log(
                [(chunk**2).mean(axis=0) + 1e-18 for chunk in np.array_split(errors[both], _CHUNKS)]
            )
            for errors in (self.errors, other.errors)
        )
        gains = (others - own).mean(axis=1)
        return float(gains.mean() / (gains.std(ddof=1) / _CHUNKS**0.5 + 1e-12))
