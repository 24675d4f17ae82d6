"""One wider network that is the average of networks on different regressors."""

from collections.abc import Sequence

import attrs
import numpy as np

from ident_engine.toolkit import Fit, Merges, Net, Predictor, Problem, Reframes, offers
from ident_plugins.search.candidate import Fits


def can_blend(fits: Fits) -> bool:
    """Whether these fits' family can be averaged across regressors."""
    return all(
        offers(f.problem.family, Reframes) and offers(f.problem.family, Merges) for f in fits
    )


def blended(models: Sequence[Fits]) -> Fits:
    """The mean of the models' one-step predictions, on all the lags that any of them uses."""
    return tuple(map(_blend, zip(*models, strict=True)))


def _blend(fits: Sequence[Fit]) -> Fit:
    first, predictors = fits[0].problem, [Predictor.of(fit) for fit in fits]
    lags = sorted({lag for each in predictors for lag in each.lags})
    problem = Problem.build(
        first.data, first.target, lags, first.family, rows=first.rows, loss=first.loss
    )
    assert offers(first.family, Merges)
    net = first.family.merge([on_lags(each, problem) for each in predictors])
    return attrs.evolve(fits[0], problem=problem, net=net)


def on_lags(predictor: Predictor, problem: Problem) -> Net:
    """The predictor as a net of the problem's scaled lags and scaled target."""
    assert offers(predictor.family, Reframes)
    scaling, (weights, constants) = problem.scaling, predictor.affine
    spread = np.zeros((len(problem.regressors), len(constants)))
    spread[[problem.regressors.index(lag) for lag in predictor.lags]] = weights
    affine = np.vstack([scaling.x_center @ spread + constants, scaling.x_scale[:, None] * spread])
    affine[0, -1] -= scaling.y_center
    scale = predictor.scaling.y_scale / scaling.y_scale
    return predictor.family.reframe(
        predictor.net, affine[:, :-1], scale, affine[:, -1] / scaling.y_scale
    )
