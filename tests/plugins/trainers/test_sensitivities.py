"""The normal equations of free runs, against finite differences of their errors."""

import numpy as np
import pytest

import ident_engine as ie
from ident_engine.fitting.net import central_differences
from ident_engine.toolkit import Fit, Problem
from ident_plugins.trainers.free_run import FreeRun
from ident_plugins.trainers.objective import NormalSums


@pytest.mark.parametrize(("targets", "reach"), [("y", 0), ("y", 1), ("y", 6), ("yz", 3)])
def test_any_number_of_feedback_links_and_targets(targets, reach):
    rng, family = np.random.default_rng(0), ie.Engine().part("family", "mlp")
    data = ie.Dataset.from_arrays({c: rng.normal(size=203) for c in "uyz"}, targets=list(targets))
    lags = [ie.Lag("u", 1), *(ie.Lag(c, 1 + k) for c in targets for k in range(reach))]
    problems = [Problem.build(data, target, lags, family) for target in targets]
    fits = [Fit(each, family.start(each.x, each.y, 2, rng)) for each in problems]
    runs = FreeRun(fits, [1.0, 0.5][: len(fits)], 40)
    slopes = -central_differences(runs.residuals, runs.start, len(runs))
    errors = runs.residuals(runs.start)
    sums = NormalSums(len(runs.start))
    runs.add_rows(sums, runs.start, None)
    curvature, descent = sums.curvature, sums.descent
    np.testing.assert_allclose(np.tril(curvature), np.tril(slopes.T @ slopes), atol=1e-5)
    np.testing.assert_allclose(descent, errors @ slopes, atol=1e-6)
