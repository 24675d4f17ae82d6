"""One way to model all targets, and how it is trained."""

from collections.abc import Sequence

import attrs
import numpy as np
from numpy.random import Generator

from ident_engine.toolkit import (
    Family,
    Fit,
    Fitter,
    IntArray,
    Lag,
    Merges,
    Penalised,
    Predictor,
    Problem,
    ResizesUnits,
    Trainer,
    TrainsJointly,
    is_linear_in_parameters,
    offers,
    part_name,
)
from ident_plugins.search.layouts import Layout, Past, Regressors
from ident_plugins.search.runs import echo
from ident_plugins.search.work import start_work, training_work

type Fits = tuple[Fit, ...]  # one per target


@attrs.frozen
class Candidate:
    """`units` is None for a family that sizes itself. `decay` multiplies the trainers' own.

    It is trained on at most `rows`, for `iterations` at each horizon up to `horizon` (or while
    that pays), `members` times over. If `as_selected`, each target has the family and the size
    that the structure steps gave it.
    """

    family: Family = attrs.field(eq=repr)
    layout: Layout
    units: int | None = None
    decay: float = 1.0
    members: int = 1
    rows: int = 4000
    iterations: int = 15
    horizon: int | None = None
    as_selected: bool = False

    @property
    def is_network(self) -> bool:
        """Whether its fit depends on its start."""
        return not is_linear_in_parameters(self.family)

    @property
    def starts_cold(self) -> bool:
        """Whether it is a plain recipe for a fit, and not a later stage of another's."""
        return not (self.as_selected or self.horizon)

    @property
    def can_average(self) -> bool:
        """Whether fits from several starts can become one model."""
        return self.is_network and offers(self.family, Merges)

    @property
    def can_decay(self) -> bool:
        """Whether `decay` has any effect."""
        return self.is_network and offers(self.family, Penalised)

    def __str__(self) -> str:
        degree = getattr(self.family, "degree", None)
        return part_name(self.family) + (f" (degree {degree})" if degree else "")


@attrs.frozen(kw_only=True, eq=False)
class Workshop:
    """Trains candidates: one step ahead with `trainer`, then on free runs with `refiner`."""

    past: Past
    selected: Fits
    trainer: Trainer
    refiner: TrainsJointly

    @property
    def targets(self) -> list[str]:
        """In the order of all fits."""
        return [fit.problem.target for fit in self.selected]

    def problems(self, candidate: Candidate, rows: IntArray) -> list[Problem]:
        """Each target's problem on those of `rows` that it can use."""
        problems = []
        for chosen in (fit.problem for fit in self.selected):
            regressors, offset = self.past.regressors(chosen.target, candidate.layout)
            family = chosen.family if candidate.as_selected else candidate.family
            problem = Problem.build(
                chosen.data,
                chosen.target,
                regressors,
                family,
                offset=offset,
                rows=rows,
                loss=chosen.loss,
            )
            problems.append(attrs.evolve(problem, decay=candidate.decay))
        return problems

    def regressors(self, candidate: Candidate) -> list[Regressors]:
        """Each target's regressors and offset."""
        return [self.past.regressors(target, candidate.layout) for target in self.targets]

    def size(self, candidate: Candidate) -> int:
        """About how many parameters one member will have."""
        counts = [len(regressors) for regressors, _ in self.regressors(candidate)]
        if candidate.units is None:
            return sum(min(10 * count, 60) for count in counts)
        return sum((candidate.units + 1) * (count + 2) for count in counts)

    def started(
        self, candidate: Candidate, problems: Sequence[Problem], rng: Generator
    ) -> tuple[Fits, float]:
        """The fits trained one step ahead from a cold start, and the work of that."""
        sizes = [
            fit.net.units if candidate.as_selected else candidate.units for fit in self.selected
        ]
        fitter = Fitter(self.trainer, rng, 2 * candidate.iterations)
        fits = tuple(map(fitter.cold, problems, sizes, strict=True))
        return fits, sum(training_work([fit]) + start_work(fit) for fit in fits)

    def continued(self, fits: Fits, horizon: int, iterations: int) -> tuple[Fits, float]:
        """The fits trained further at one horizon, and the work of that.

        The errors of a run are alike from row to row, and so are less evidence than their number
        suggests. Weight decay grows to match.
        """
        if horizon == 1:
            fits = tuple(self.trainer.train(fit.problem, fit.net, iterations) for fit in fits)
            return fits, sum(training_work([fit]) for fit in fits)
        factor = echo(fits, horizon) if any(fit.problem.decay > 1 for fit in fits) else 1.0
        starts = [decayed(fit, factor) for fit in fits]
        trained = self.refiner.train_jointly(starts, horizons=[horizon], iterations=iterations)
        return tuple(decayed(fit, 1 / factor) for fit in trained), training_work(trained)


def decayed(fit: Fit, factor: float) -> Fit:
    """The same net under that many times the weight decay."""
    return attrs.evolve(fit, problem=attrs.evolve(fit.problem, decay=fit.problem.decay * factor))


def size_of(fits: Fits) -> int:
    """The parameters of all targets."""
    return sum(len(fit.net.parameters) for fit in fits)


def lags_by_target(fits: Fits) -> frozenset[tuple[str, Lag]]:
    """The lagged channels that each target depends on."""
    return frozenset((each.target, lag) for each in map(Predictor.of, fits) for lag in each.lags)


def moved(fits: Fits, rows: IntArray) -> Fits:
    """The same nets on other rows."""
    return tuple(fit.on(fit.problem.on_rows(rows)) for fit in fits)


def widened(fits: Fits, units: int | None, rng: Generator) -> Fits:
    """The same functions with more units, which do next to nothing yet."""
    wider = []
    for fit in fits:
        family, net = fit.problem.family, fit.net
        while offers(family, ResizesUnits) and net.inputs and net.units < (units or 0):
            net = family.add_unit(
                net, fit.problem.x, 1e-4 * fit.residuals * rng.normal(size=fit.rows), rng
            )
        wider.append(attrs.evolve(fit, net=net))
    return tuple(wider)


def averaged(members: Sequence[Fits], errors: Sequence[float]) -> Fits:
    """The mean of the better members as one wider model, or the best where they cannot merge."""
    order = np.argsort(errors, kind="stable")[: len(members) - len(members) // 4]
    better: list[Fits] = [members[k] for k in order if errors[k] <= 2 * errors[order[0]]] or [
        members[0]
    ]
    family = better[0][0].problem.family
    if len(better) == 1 or not offers(family, Merges):
        return better[0]
    return tuple(
        attrs.evolve(fits[0], net=family.merge([fit.net for fit in fits]))
        for fits in zip(*better, strict=True)
    )
