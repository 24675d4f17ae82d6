"""Levenberg-Marquardt on the one-step error."""

import attrs
from attrs.validators import ge

from ident_engine.toolkit import Fit, LossName, Net, Problem, is_linear_in_parameters
from ident_plugins.trainers.damped import minimise
from ident_plugins.trainers.objective import OneStep, penalty_of

_MANY = 100  # parameters; from here on, correcting a step saves more iterations than it costs


@attrs.frozen(kw_only=True)
class LevenbergMarquardt:
    """Damped Gauss-Newton steps on normal equations.

    `decay` is the weight decay in units of the noise variance: a prior variance of 1 / decay on
    each scaled weight. Training ends when an iteration gains less than `tolerance` in
    -2 log likelihood. A cold start takes the best of `restarts`. With no `loss`, the study's
    applies, which is squared unless a step has found outliers.
    """

    loss: LossName | None = None
    decay: float = attrs.field(default=0.01, validator=ge(0))
    iterations: int = attrs.field(default=200, validator=ge(0))
    tolerance: float = attrs.field(default=0.05, validator=ge(0))
    restarts: int = attrs.field(default=3, validator=ge(1))

    def train(self, problem: Problem, start: Net, iterations: int | None = None) -> Fit:
        problem = attrs.evolve(problem, loss=self.loss or problem.loss)
        solution = minimise(
            OneStep(problem, start),
            start.parameters,
            loss_name=problem.loss,
            decay=self.decay * problem.decay * penalty_of(problem.family, start),
            iterations=self.iterations if iterations is None else min(iterations, self.iterations),
            tolerance=self.tolerance,
            per_parameter=is_linear_in_parameters(problem.family) or not start.units,
            bends=len(start.parameters) > _MANY,
        )
        return Fit(problem, start.at(solution.parameters), solution.status, solution.iterations)
