"""The selected structure as the model to beat."""

from functools import cached_property

import attrs

from ident_engine.toolkit import Fitter
from ident_plugins.search.candidate import Candidate, Fits, lags_by_target
from ident_plugins.search.exploring import Explorer
from ident_plugins.search.layouts import Layout
from ident_plugins.search.outcome import Outcome
from ident_plugins.search.stability import explodes, stays_bounded
from ident_plugins.search.trust import (
    Trust,
    has_light_tails,
    is_exact,
    is_pure_noise,
    is_white,
    on_free_runs,
    shows_output_noise,
)

_FEWEST_ROWS = 60  # to hold any out
_FEW_LAGS, _MANY_LAGS = 6, 12  # per target; enough lags can whiten any noise
_EXACT_RUN = 1e-3
_SHORT_RUN = 10
_SOME_GAIN, _LARGE_GAIN = 0.85, 0.6  # what training on free runs leaves of their error
_OUTDONE = 0.85  # a linear model's training error, over its own
_CLEAR_LEAD = 2.5  # standard errors
_CLEAR_RATIO = 0.9  # of errors
_NEAR = 0.05  # in score
_REMAKE_DECAYS = (1.0, 18.0, 320.0)
_LOW_ORDERS = ((1, 1), (2, 1), (2, 2), (3, 3))
# How far, in log error, a rival must beat a trusted structure: with its lags, and with others.
_STATIC_HANDICAPS = (0.0, 0.02)
_CLEAR_HANDICAPS = (0.1, 0.25)
_DOUBTFUL_HANDICAPS = {Trust.FAIR: (0.2, 0.5), Trust.FIRM: (1.0, 2.0)}
_FLATTERY = {Trust.NONE: 1.01, Trust.FAIR: 0.5, Trust.FIRM: 0.0}  # the share of it that is charged


@attrs.frozen(slots=False, eq=False)
class Incumbent:
    """The fits of the structure steps, and how far they are trusted against the explorer's rivals.

    Its cached properties run or train models.
    """

    fits: Fits
    explorer: Explorer

    @property
    def candidate(self) -> Candidate:
        """Its structure, to be trained like any other."""
        family, plan = self.fits[0].problem.family, self.explorer.judge.plan
        alike = all(repr(fit.problem.family) == repr(family) for fit in self.fits)
        units = max(fit.net.units for fit in self.fits) if alike else None
        return Candidate(family, Layout("selected"), units, rows=plan.rows, as_selected=True)

    @cached_property
    def outcome(self) -> Outcome:
        """Its errors, to be set beside the rivals' held-out ones."""
        if self._static:  # here a fit has seen the very errors that judge it
            self.explorer.try_new([self.candidate], 0.0)
            if held_out := [each for each in self.explorer.outcomes if each.candidate.as_selected]:
                return held_out[0]
        return self.explorer.judge.as_it_stands(self.candidate, self.fits)

    @cached_property
    def finished(self) -> Fits:
        """The fits, trained on all rows. Correlated errors bias one-step training, so then it is on
        free runs; but in a network they are more often a lack of fit, which runs would learn."""
        judge = self.explorer.judge
        fitter = Fitter(judge.workshop.trainer, self.explorer.context.rng(), 20)
        fits = tuple(fitter.warm(fit.problem.on_rows(), fit.net) for fit in self.fits)
        unbiased = all(is_exact(fit) or is_white(fit, clearly=True) for fit in self.fits)
        open_loop = judge.plan.data.inputs and not judge.plan.feedback
        refines = open_loop and not unbiased and not self.candidate.is_network
        return on_free_runs(judge, fits) if refines else fits

    def stands_at_once(self) -> bool:
        """Whether no search is called for: neither training on free runs nor a few quick rivals
        do clearly better, and no few rows hold the errors."""
        exact = all(map(is_exact, self.fits)) and self._runs_exactly
        if exact or len(self.explorer.judge.judged) < _FEWEST_ROWS:
            return stays_bounded(self.finished)
        if self._static and self._curved:
            return False
        if not self._static and (self._own_trust < Trust.FIRM or self._left < _LARGE_GAIN):
            return False
        quick = [*self.lower_orders(), *self.explorer.moves.openings()[: 3 if self._static else 1]]
        own, rivals = self.outcome, self.explorer.try_new(quick, float("inf"))
        if any(_leads_clearly(rival, own, 0.95) for rival in rivals) or self.filters_noise():
            return False
        return self.is_steady() if self._curved else stays_bounded(self.finished)

    def lower_orders(self) -> list[Candidate]:
        """Its own family with fewer lags, unless it is curved and has earned no trust."""
        if self._static or (self._curved and not self._own_trust):
            return []
        lags = len(self.outcome.lags) // len(self.fits)
        layouts = [Layout("lags", *each) for each in _LOW_ORDERS if sum(each) < lags]
        low = [self.explorer.moves.of(self.candidate.family, layout) for layout in layouts]
        return [attrs.evolve(each, members=1, decay=1.0) for each in low]

    def remakes(self) -> list[Candidate]:
        """Other networks on its lags, if it is trusted and only its own fit is unsteady."""
        own = self.candidate
        if not (own.is_network and own.units and self._own_trust) or self.is_steady():
            return []
        decays = _REMAKE_DECAYS if own.can_decay else (1.0,)
        return [
            attrs.evolve(own, units=units, decay=decay, as_selected=False)
            for units in (own.units, own.units * 3 // 2 + 1)
            for decay in decays
        ]

    def outruns(self, by: float) -> bool:
        """Whether it is trusted, and ahead of every rival by that much in log error."""
        if not (trust := self._trust()):
            return False
        others = (each for each in self.explorer.ranked() if each is not self.outcome)
        least = self._handicapped(self.outcome, trust) + by
        return all(self._handicapped(each, trust) >= least for each in others) and self.is_steady()

    def rivals(self) -> list[Outcome]:
        """All outcomes, its own too, the best first once their handicaps are counted."""
        trust, outcomes = self._trust(), (*self.explorer.ranked(), self.outcome)
        scores = {each: self._handicapped(each, trust) for each in outcomes}
        best, *rest = sorted(scores, key=scores.__getitem__)
        near = (each for each in rest if scores[each] < scores[best] + _NEAR)
        simpler = (each for each in near if each.is_as_good_but_simpler(best))
        first = min(simpler, key=lambda each: len(each.lags), default=best)
        return list(dict.fromkeys([first, best, *rest]))

    def filters_noise(self) -> bool:
        """Whether its extra lags only filter noise on the measured output."""
        explorer = self.explorer
        return not self._static and shows_output_noise(
            explorer.judge, self.outcome, explorer.ranked()
        )

    def is_steady(self) -> bool:
        """Whether it stays bounded on the training inputs and on others like them."""
        fits = self.finished
        return stays_bounded(fits) and not explodes(fits, self.explorer.judge.stress, gently=True)

    def is_steady_enough(self) -> bool:
        """Whether it is steady, or else bounded on the training inputs while its best rival fails
        as often on others. Then the plant itself may be unstable there, as a pendulum is."""
        others = [each for each in self.rivals() if each is not self.outcome]
        none_steadier = bool(others) and others[0].fragility >= max(self.outcome.fragility, 1)
        return stays_bounded(self.finished) if none_steadier else self.is_steady()

    @property
    def _static(self) -> bool:
        return self.fits[0].problem.data.static

    @property
    def _curved(self) -> bool:
        return any(fit.net.units for fit in self.fits)

    @cached_property
    def _runs_exactly(self) -> bool:
        return self.explorer.judge.training_error(self.fits) < _EXACT_RUN

    @cached_property
    def _left(self) -> float:
        """The share of the free-run error that training on free runs leaves. Under the plant's own
        law that is nearly all, since the rest is its noise."""
        judge = self.explorer.judge
        return judge.training_error(on_free_runs(judge, self.fits)) / judge.training_error(
            self.fits
        )

    @cached_property
    def _own_trust(self) -> Trust:
        """The trust that its own errors earn it."""
        fits = self.fits
        if self._static:
            return Trust.FAIR
        oversampled = any(map(is_exact, fits)) and not self._runs_exactly  # a step shows too little
        lags = len(lags_by_target(fits)) / len(fits)
        if oversampled or lags > _MANY_LAGS:
            return Trust.NONE
        pure, few = all(map(is_pure_noise, fits)), lags <= _FEW_LAGS
        if pure and few:  # a lightly damped plant runs poorly under its own law
            return Trust.FIRM
        if all(map(is_white, fits)) and self._left >= _SOME_GAIN:
            return Trust.FIRM if pure else Trust.FAIR
        close = few and all(map(has_light_tails, fits)) and self._left >= _LARGE_GAIN
        return Trust.FAIR if close else Trust.NONE

    def _trust(self) -> Trust:
        """What is left of that trust, now that rivals have been tried."""
        if not self._own_trust or self.filters_noise():
            return Trust.NONE
        if self._own_trust is Trust.FAIR and (self._is_outdone() or self._wants_long_runs()):
            return Trust.NONE
        return self._own_trust

    def _is_outdone(self) -> bool:
        """A curved law that simulates its own data worse than a straight one is not the plant's."""
        least = _OUTDONE * self.outcome.training
        straight = (each for each in self.explorer.outcomes if not each.is_curved)
        return self._curved and any(each.training < least for each in straight)

    def _wants_long_runs(self) -> bool:
        """If its own lags do best when trained on long runs, the noise is not in the equation."""
        own = self.outcome
        best = self._best_on_its_lags()
        return best.horizon > _SHORT_RUN and best.error < _CLEAR_RATIO * own.error

    def _best_on_its_lags(self) -> Outcome:
        own = self.outcome
        return next((each for each in self.explorer.ranked() if each.lags == own.lags), own)

    def _handicapped(self, rival: Outcome, trust: Trust) -> float:
        own = self.outcome
        if rival is own:  # it has seen all rows, so it is judged by its like that has not
            flattery = max(self._best_on_its_lags().score - own.score, 0.0)
            return own.score + _FLATTERY[trust] * flattery
        if not trust:
            return rival.score
        if self._static:
            same, other = _STATIC_HANDICAPS
        elif _leads_clearly(rival, own, _CLEAR_RATIO):
            same, other = _CLEAR_HANDICAPS
        else:
            same, other = _DOUBTFUL_HANDICAPS[trust]
        alike = rival.lags == own.lags and rival.is_curved >= own.is_curved
        as_steady = rival.fragility < 1 or own.fragility >= 1
        return rival.score + (same if alike and as_steady else other)


def _leads_clearly(rival: Outcome, own: Outcome, ratio: float) -> bool:
    return rival.error < ratio * own.error and rival.lead_over(own) > _CLEAR_LEAD
