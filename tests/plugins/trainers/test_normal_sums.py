"""The short cuts of the damped loop change its way, and not its end."""

import numpy as np
import pytest

from ident_plugins.trainers.damped import minimise
from ident_plugins.trainers.objective import NormalSums


@pytest.mark.parametrize("weighted", [False, True])
def test_rough_sums_keep_the_exact_gradient_and_serve_other_errors(weighted):
    rng = np.random.default_rng(0)
    jacobian, errors, others = rng.normal(size=(300, 7)), *rng.normal(size=(2, 300))
    weights = rng.uniform(0.1, 1, 300) if weighted else np.ones(300)
    sums = NormalSums(7, rough=True, keep=True)
    for rows in (slice(0, 120), slice(120, 300)):
        block = np.array(jacobian[rows], order="F")
        sums.add(block, errors[rows], weights[rows] if weighted else None)
    curvature = jacobian.T @ (weights[:, None] * jacobian)
    assert sums.descent == pytest.approx((weights * errors) @ jacobian, abs=1e-12)
    assert np.tril(sums.curvature) == pytest.approx(np.tril(curvature), abs=1e-3)
    assert sums.descent_for(others) == pytest.approx((weights * others) @ jacobian, abs=1e-3)


class Valley:
    """Rosenbrock's, made narrower. Its minimum is at (1, 1)."""

    def residuals(self, parameters):
        a, b = parameters
        return np.array([100 * (a * a - b), 1 - a])

    def add_rows(self, sums, parameters, weights):
        block = np.array([[-200 * parameters[0], 100], [1, 0]], order="F")
        sums.add(block, self.residuals(parameters), weights)


def test_corrected_steps_follow_a_bent_valley_in_fewer_iterations():
    options = {"decay": np.zeros(2), "iterations": 500, "tolerance": 0.0, "per_parameter": False}
    plain, corrected = (
        minimise(Valley(), np.array([-1.2, 1.0]), loss_name="squared", bends=bends, **options)
        for bends in (False, True)
    )
    assert plain.parameters == pytest.approx([1, 1], abs=1e-8)
    assert corrected.parameters == pytest.approx([1, 1], abs=1e-8)
    assert corrected.iterations < 0.6 * plain.iterations
