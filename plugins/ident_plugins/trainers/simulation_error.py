"""Training on the error of free runs, which noise on the measured output does not bias."""

from collections.abc import Sequence

import attrs
import numpy as np
from attrs.validators import deep_iterable, ge

from ident_engine.toolkit import Fit, LossName, Net, Problem, is_linear_in_parameters
from ident_plugins.trainers.damped import minimise
from ident_plugins.trainers.free_run import FreeRun
from ident_plugins.trainers.levenberg_marquardt import LevenbergMarquardt
from ident_plugins.trainers.objective import penalty_of


@attrs.frozen(kw_only=True)
class SimulationError:
    """Levenberg-Marquardt on free runs of each length in `horizons` in turn.

    A horizon of 1 is one-step training. `iterations` is per horizon; the other options are those
    of levenberg-marquardt.
    """

    horizons: tuple[int, ...] = attrs.field(
        default=(1, 10, 100, 1000), validator=deep_iterable(ge(1))
    )
    loss: LossName | None = None
    decay: float = attrs.field(default=0.01, validator=ge(0))
    iterations: int = attrs.field(default=400, validator=ge(0))
    tolerance: float = attrs.field(default=0.2, validator=ge(0))

    def train(self, problem: Problem, start: Net, iterations: int | None = None) -> Fit:
        return self.train_jointly([Fit(problem, start)], iterations=iterations)[0]

    def train_jointly(
        self,
        fits: Sequence[Fit],
        weights: Sequence[float] | None = None,
        *,
        horizons: Sequence[int] | None = None,
        iterations: int | None = None,
    ) -> tuple[Fit, ...]:
        """By default, each target's errors count relative to its standard deviation."""
        iterations = self.iterations if iterations is None else min(iterations, self.iterations)
        if weights is None:
            columns = [fit.problem.data.column(fit.problem.target) for fit in fits]
            weights = [1 / (float(np.nanstd(column)) or 1.0) for column in columns]
        problems = [attrs.evolve(fit.problem, loss=self.loss or fit.problem.loss) for fit in fits]
        fits = [fit.on(problem) for fit, problem in zip(fits, problems, strict=True)]
        for horizon in self.horizons if horizons is None else horizons:
            if horizon == 1 or not any(problem.memory for problem in problems):
                one_step = LevenbergMarquardt(decay=self.decay, iterations=iterations)
                fits = [one_step.train(fit.problem, fit.net) for fit in fits]
            else:
                fits = self._at_horizon(fits, weights, horizon, iterations)
        return tuple(fits)

    def _at_horizon(
        self, fits: Sequence[Fit], weights: Sequence[float], horizon: int, iterations: int
    ) -> Sequence[Fit]:
        objective = FreeRun(fits, weights, horizon)
        if not len(objective):
            return fits
        problems = [fit.problem for fit in fits]
        decays = [fit.problem.decay * penalty_of(fit.problem.family, fit.net) for fit in fits]
        solution = minimise(
            objective,
            objective.start,
            loss_name=next((p.loss for p in problems if p.loss != "squared"), "squared"),
            decay=self.decay * np.concatenate(decays),
            iterations=iterations,
            tolerance=self.tolerance,
            per_parameter=all(is_linear_in_parameters(problem.family) for problem in problems),
            bends=True,
        )
        ends = np.cumsum([len(fit.net.parameters) for fit in fits])
        return [
            Fit(fit.problem, fit.net.at(own), solution.status, solution.iterations, horizon)
            for fit, own in zip(fits, np.split(solution.parameters, ends[:-1]), strict=True)
        ]
