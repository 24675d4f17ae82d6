"""The winner, trained on all the data."""

from collections.abc import Callable
from functools import partial
from operator import call

import attrs
import numpy as np
from numpy.random import Generator

from ident_engine.toolkit import Context, limits, stretches
from ident_plugins.search.blending import blended
from ident_plugins.search.candidate import Candidate, Fits, moved, size_of
from ident_plugins.search.judging import Judge, Trained
from ident_plugins.search.outcome import Outcome
from ident_plugins.search.work import iteration_work

_MOST_MEMBERS = 32
_FEWEST_ITERATIONS = 6
_LONGER = 6  # times the winner's horizon
_OUTLYING = 2.0  # times the usual error of the parts of a blend

type Training = Callable[[Judge], Trained]


def finals(winner: Outcome, judge: Judge, allowance: float, context: Context) -> list[Fits]:
    """Final fits of the winner, the preferred first, for about `allowance` of work."""
    if winner.candidate.as_selected:  # the structure steps trained it best
        fits = judge.workshop.selected
        for horizon in (each for each in judge.plan.horizons if each <= winner.horizon):
            fits = _trained_on(fits, horizon, allowance / 4, judge).fits
        return [fits]
    parts = winner.parts or (winner,)
    trainings = [_trainings(part, judge, allowance, len(parts), context) for part in parts]
    tasks = [(training, judge) for each in trainings for training in each]
    members = context.map(call, tasks, "training on all rows")
    done = iter(members)
    groups = [[next(done) for _ in each] for each in trainings]
    means = sorted(map(_mean, parts, groups, [judge] * len(parts), strict=True), key=_merit)
    if winner.parts:
        most = _OUTLYING * means[len(means) // 2].error
        blend = judge.assessed(blended([each.fits for each in means if each.error <= most]))
        means.insert(int(blend.error > most), blend)
    return [*(each.fits for each in (*means, *sorted(members, key=_merit))), *parts[0].fits]


def _merit(trained: Trained) -> float:
    return float(trained.error * size_of(trained.fits) ** 0.02)


def _mean(part: Outcome, members: list[Trained], judge: Judge) -> Trained:
    """One model from a part's members. Where they are one fit trained on in two ways, or cannot be
    averaged, it is the best."""
    alike = part.candidate.members == 1 and len(part.fits) == 1
    return (
        min(members, key=_merit)
        if alike or not part.candidate.can_average
        else judge.merged(members)
    )


def _trainings(
    part: Outcome, judge: Judge, allowance: float, parts: int, context: Context
) -> list[Training]:
    """An average gets new members. Otherwise each fold's fits are trained on."""
    candidate, allowance = attrs.evolve(part.candidate, horizon=part.horizon), allowance / parts
    if candidate.members > 1:
        affordable = max(int(allowance / (1.3 * part.work)), 2)
        most = min(_MOST_MEMBERS, limits.PARAMETERS // 4 // part.size) // parts
        return [
            partial(_anew, candidate, context.rng()) for _ in range(max(min(affordable, most), 1))
        ]
    starts = [(fits, part.horizon) for fits in part.fits]
    if len(starts) == parts == 1 and part.horizon > 1 and not judge.plan.feedback:
        starts.append((part.fits[0], _LONGER * part.horizon))  # against drift on a long record
    trainings: list[Training] = [
        partial(_trained_on, *start, allowance / len(starts)) for start in starts
    ]
    if candidate.units is None and len(part.fits) > 1:  # its terms are chosen again too
        trainings.insert(0, partial(_anew, candidate, context.rng()))
    return trainings


def _anew(candidate: Candidate, rng: Generator, judge: Judge) -> Trained:
    """One member from a cold start."""
    candidate = attrs.evolve(candidate, rows=2 * candidate.rows)
    problems = judge.problems(candidate, np.arange(len(judge.plan.data)))
    *_, last = judge.stages(candidate, problems, rng)
    return last


def _trained_on(fits: Fits, horizon: int, allowance: float, judge: Judge) -> Trained:
    """Fits trained further on all rows, or on as many as a few iterations allow."""
    data = judge.plan.data
    each = iteration_work(size_of(fits), len(data), len(fits), free_run=horizon > 1)
    affordable = int(len(data) * allowance / (each * _FEWEST_ITERATIONS))
    rows = stretches(data, np.arange(len(data)), max(affordable, 2 * fits[0].rows))
    iterations = max(int(allowance / each) - 3, _FEWEST_ITERATIONS)
    return judge.assessed(*judge.workshop.continued(moved(fits, rows), horizon, iterations))
