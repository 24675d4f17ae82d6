"""A net on a problem, with its loss and likelihood."""

from functools import cached_property
from typing import Literal

import attrs
import numpy as np

from ident_engine.arrays import Array
from ident_engine.capabilities import is_linear_in_parameters
from ident_engine.fitting.loss import Loss, fitted_loss
from ident_engine.fitting.net import Net, evaluate, jacobian
from ident_engine.fitting.problem import Problem
from ident_engine.numerics.least_squares import solve_factored, triangular_factor

type Status = Literal["converged", "iteration-limit", "diverged", "untrained"]


@attrs.frozen(eq=False, slots=False)
class Fit:
    """A trainer's result. Tests and criteria use `deviance`, which holds under any loss.

    `horizon` is the length of the free runs that it was trained on; 1 is one-step training.
    """

    problem: Problem
    net: Net
    status: Status = "untrained"
    iterations: int = 0
    horizon: int = 1

    @cached_property
    def residuals(self) -> Array:
        """The scaled one-step errors: (rows,)."""
        return self.problem.y - evaluate(self.problem.family, self.net, self.problem.x)

    @cached_property
    def loss(self) -> Loss:
        """The problem's loss, at the scale of these residuals."""
        return fitted_loss(self.problem.loss, self.residuals)

    @property
    def rows(self) -> int:
        """N, the number of rows."""
        return len(self.problem.y)

    @property
    def sse(self) -> float:
        """The sum of squared errors, in the data's units."""
        return float(self.residuals @ self.residuals) * self.problem.scaling.y_scale**2

    @property
    def deviance(self) -> float:
        """-2 log likelihood in the data's units, shifted to `N ln(SSE / N)` for squared loss."""
        shift = 2 * np.log(self.problem.scaling.y_scale) - np.log(2 * np.pi) - 1
        deviance = self.rows * float(self.loss.deviance + shift)
        return deviance if np.isfinite(deviance) else np.inf

    @cached_property
    def freedom(self) -> int:
        """M, the number of parameters; redundant ones of a linear-in-parameters net not counted."""
        if not is_linear_in_parameters(self.problem.family):
            return len(self.net.parameters)
        return solve_factored(self.linearised())[1]

    def jacobian(self, rows: slice = slice(None)) -> Array:
        """The derivatives of the scaled output by the parameters: (rows, parameters)."""
        return jacobian(self.problem.family, self.net, self.problem.x[rows])

    def linearised(self) -> Array:
        """The triangular factor of [Jacobian, residuals], its rows weighted as the loss asks."""
        root_weights = np.sqrt(self.loss.weights(self.residuals))

        def block_of(rows: slice) -> Array:
            block = np.vstack([self.jacobian(rows).T, self.residuals[rows]])
            block *= root_weights[rows]
            return block.T

        return triangular_factor(block_of, self.rows, len(self.net.parameters) + 1)

    def on(self, problem: Problem) -> Fit:
        """The same net on other rows of the same regressors, not trained again."""
        return attrs.evolve(self, problem=problem)
