"""Training a candidate on folds, and judging it by free runs on their held-out blocks."""

from collections.abc import Iterator, Sequence

import attrs
import numpy as np
from numpy.random import Generator

from ident_engine.errors import DataError
from ident_engine.toolkit import (
    Array,
    IntArray,
    Mask,
    Predictor,
    Problem,
    root_mean_square,
    stretches,
)
from ident_plugins.search.blending import blended, on_lags
from ident_plugins.search.candidate import (
    Candidate,
    Fits,
    Workshop,
    averaged,
    decayed,
    moved,
    size_of,
    widened,
)
from ident_plugins.search.folds import Fold
from ident_plugins.search.layouts import Layout
from ident_plugins.search.outcome import Outcome
from ident_plugins.search.plan import Plan
from ident_plugins.search.runs import own_errors, run_errors, telling_rows
from ident_plugins.search.stability import explodes, stays_bounded
from ident_plugins.search.work import run_work

_SETBACK = 3.0  # a stage whose runs are this much worse is no start for the next
_HOPELESS = 2.0  # times the error to beat
_LONGEST_USUAL = 400  # horizon
_FRAGILE = 0.3  # in log error, beside the share of the folds that explode
_FRAGILE_WHEN_LOUD = 0.15
_SMALL_ERROR = 0.04  # of the targets' spread


def optimism(fits: Fits) -> Array:
    """How much larger each fit's RMSE is on new rows than on its own: sqrt((N + M) / (N - M))."""
    shares = np.array([min(len(fit.net.parameters) / fit.rows, 0.9) for fit in fits])
    return np.asarray(np.sqrt((1 + shares) / (1 - shares)))


@attrs.frozen
class Trained:
    """One member's fits, their relative free-run error on their own rows, and what they cost."""

    fits: Fits
    error: float
    work: float = 0.0


@attrs.frozen(kw_only=True, eq=False)
class Judge:
    """Runs candidates on `folds`. Errors are divided by `spreads` and held within `ceilings`, so
    that a run that diverges ranks last and stops nothing."""

    plan: Plan
    workshop: Workshop
    folds: Sequence[Fold]
    judged: Mask
    spreads: Array
    stress: Array
    ceilings: Array

    def tried(self, candidate: Candidate, to_beat: float, rng: Generator) -> list[Outcome]:
        """The candidate's outcome at each horizon, for as long as it may come near the error
        `to_beat`; none if rows are too few."""
        try:
            problems = [self.problems(candidate, fold.train) for fold in self.folds]
        except DataError:
            return []
        if any(3 * len(each.regressors) > len(each.y) for fold in problems for each in fold):
            return []
        runs = [
            [self.stages(candidate, fold, rng) for _ in range(candidate.members)]
            for fold in problems
        ]
        outcomes: list[Outcome] = []
        for horizon in self.horizons_of(candidate):
            members = [[next(run) for run in fold] for fold in runs]
            before = outcomes[-1].work if outcomes else 0.0
            outcomes.append(self._outcome(candidate, horizon, members, before))
            if not candidate.horizon and _has_run_its_course(outcomes, to_beat):
                break
        return outcomes

    def problems(self, candidate: Candidate, rows: IntArray) -> list[Problem]:
        """Each target's problem, on as many of `rows` as the candidate takes."""
        return self.workshop.problems(candidate, stretches(self.plan.data, rows, candidate.rows))

    def horizons_of(self, candidate: Candidate) -> list[int]:
        """Those that the candidate is trained at, in turn."""
        return [each for each in self.plan.horizons if each <= (candidate.horizon or each)]

    def stages(
        self, candidate: Candidate, problems: Sequence[Problem], rng: Generator
    ) -> Iterator[Trained]:
        """One member after each of its horizons."""
        if candidate.as_selected and self.plan.deepens:  # with so many rows, it has learnt none
            fits = moved(self.workshop.selected, problems[0].rows)
            start = self.assessed(*self.workshop.continued(fits, 1, candidate.iterations))
        else:
            start = self.assessed(*self.workshop.started(candidate, problems, rng))
        yield start
        for horizon in self.horizons_of(candidate)[1:]:
            latest = self.assessed(
                *self.workshop.continued(start.fits, horizon, candidate.iterations)
            )
            yield latest
            start = start if latest.error > _SETBACK * start.error else latest

    def continued(self, parent: Outcome, candidate: Candidate, rng: Generator) -> list[Outcome]:
        """The parent's fits trained on, with the candidate's units, rows and iterations."""
        members, horizon = [], candidate.horizon or parent.horizon
        for fold, fits in zip(self.folds, parent.fits, strict=True):
            rows = telling_rows(fits, fold.train, candidate.rows)
            start = widened(
                self._carried(fits, parent.candidate, candidate, rows), candidate.units, rng
            )
            trained = self.workshop.continued(start, horizon, candidate.iterations)
            members.append([self.assessed(*trained)])
        outcome = self._outcome(candidate, horizon, members, parent.work)
        return [attrs.evolve(outcome, origin=parent.origin)]

    def _carried(self, fits: Fits, old: Candidate, new: Candidate, rows: IntArray) -> Fits:
        """The same functions on other rows and, if the layout is new, on its further lags."""
        if new.layout == old.layout:
            return tuple(decayed(fit, new.decay / old.decay) for fit in moved(fits, rows))
        return tuple(
            attrs.evolve(fit, problem=problem, net=on_lags(Predictor.of(fit), problem))
            for fit, problem in zip(fits, self.workshop.problems(new, rows), strict=True)
        )

    def blend(self, parts: Sequence[Outcome]) -> list[Outcome]:
        """The average of several outcomes' networks, which needs no training; none if too few
        rows have the lags of them all."""
        try:
            blends = [blended(each) for each in zip(*(part.fits for part in parts), strict=True)]
        except DataError:
            return []
        candidate = attrs.evolve(
            parts[0].candidate,
            layout=Layout("blend", len(parts)),
            members=sum(part.candidate.members for part in parts),
        )
        horizon = max(part.horizon for part in parts)
        outcome = self._outcome(candidate, horizon, [[self.assessed(each)] for each in blends])
        size = round(np.mean([part.size for part in parts]))
        return [attrs.evolve(outcome, size=size, parts=tuple(parts))]

    def as_it_stands(self, candidate: Candidate, fits: Fits) -> Outcome:
        """Fits that saw all rows one step ahead, judged with Akaike's correction for that.

        They were not trained on free runs, so those flatter them little more.
        """
        outcome = self._outcome(candidate, 1, [[self.assessed(fits)]] * len(self.folds))
        fragility = (1 + _FRAGILE) * explodes(fits, self.stress, gently=True)
        return attrs.evolve(outcome, errors=outcome.errors * optimism(fits), fragility=fragility)

    def _outcome(
        self, candidate: Candidate, horizon: int, members: list[list[Trained]], before: float = 0.0
    ) -> Outcome:
        """`members` has those of each fold, and `before` is what one had cost until this stage."""
        merged = [self.merged(fold) for fold in members]
        fits = tuple(each.fits for each in merged)
        works = [each.work for fold in members for each in fold]
        rows = int(self.judged.sum()) // len(fits) + 2 * len(self.stress)
        errors = self.held_out(fits)[self.judged] / self.spreads
        outcome = Outcome(
            candidate=candidate,
            origin=candidate,
            horizon=horizon,
            fits=fits,
            errors=np.clip(errors, -self.ceilings, self.ceilings),
            training=float(np.mean([each.error for each in merged])),
            size=size_of(members[0][0].fits),
            size_charge=self.plan.size_charge,
            work=before + float(np.mean(works)),
            spent=sum(works) + 2 * sum(run_work(size_of(f), rows // 2, len(errors)) for f in fits),
        )
        return attrs.evolve(outcome, fragility=self._fragility(outcome))

    def _fragility(self, outcome: Outcome) -> float:
        """The charge for exploding under stress. It is small if that takes much louder inputs and
        the record is rich enough to have shown their range."""
        if not (failed := [each for each in outcome.fits if explodes(each, self.stress)]):
            return 0.0
        generalises = outcome.error < _SMALL_ERROR or not outcome.is_overfitted
        rich = self.plan.long or (self.plan.deepens and generalises)
        if rich and not any(explodes(each, self.stress, gently=True) for each in failed):
            return _FRAGILE_WHEN_LOUD
        return _FRAGILE + len(failed) / len(outcome.fits)

    def is_as_steady(self, fits: Fits, outcome: Outcome) -> bool:
        """Whether final fits stay bounded, and pass the stress test that their outcome passed."""
        gently = self.plan.long or outcome.fragility > 0
        passes = outcome.fragility >= 1 or not explodes(fits, self.stress, gently=gently)
        return passes and stays_bounded(fits)

    def assessed(self, fits: Fits, work: float = 0.0) -> Trained:
        """The fits with their training error."""
        work += run_work(size_of(fits), fits[0].rows, len(self.judged))
        return Trained(fits, self.training_error(fits), work)

    def merged(self, members: Sequence[Trained]) -> Trained:
        """The average of the better members, unless it runs clearly worse than they do."""
        if len(members) == 1:
            return members[0]
        errors = [each.error for each in members]
        mean = self.assessed(averaged([each.fits for each in members], errors))
        return mean if mean.error <= 1.5 * np.median(errors) else members[int(np.argmin(errors))]

    def training_error(self, fits: Fits) -> float:
        """The relative free-run error on the fits' own rows: a geometric mean over targets."""
        errors = np.clip(own_errors(fits) / self.spreads, -self.ceilings, self.ceilings)
        error = float(np.exp(np.log(root_mean_square(errors) + 1e-9).mean()))
        return error if np.isfinite(error) else np.inf

    def held_out(self, fits: Sequence[Fits], horizon: int | None = None) -> Array:
        """Each fold's errors on its own held-out rows: (rows of the data, targets)."""
        errors = np.full((len(self.judged), len(self.spreads)), np.nan)
        for fold, each in zip(self.folds, fits, strict=True):
            errors[fold.test] = run_errors(each, fold.test, horizon)[fold.test]
        return errors


def _has_run_its_course(outcomes: Sequence[Outcome], to_beat: float) -> bool:
    """Whether the last horizon gained too little for a longer one to be worth its work."""
    if len(outcomes) < 3:
        return False
    earlier, last = min(each.error for each in outcomes[:-1]), outcomes[-1]
    gain = earlier / last.error
    if last.horizon >= _LONGEST_USUAL:
        return gain < 1.15
    return min(earlier, last.error) > _HOPELESS * to_beat * max(gain, 1.0)
