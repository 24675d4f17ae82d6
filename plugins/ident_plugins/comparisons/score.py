"""A score test that is robust to uneven noise (Wooldridge 1990)."""

from typing import ClassVar

import attrs
import numpy as np
from scipy.special import chdtrc

from ident_engine.toolkit import (
    VARIANCE_FLOOR,
    Array,
    Fit,
    Trial,
    Verdict,
    evenly,
    gradient,
    gram_of,
)
from ident_plugins.comparisons.level import level_field

_ROWS = 20_000
_PARTNERS = 6  # kept inputs with which a candidate may interact
_BATCH_ENTRIES = 300_000
_SMALLEST_P = 1e-300


@attrs.frozen(kw_only=True)
class Score:
    """Asks whether the smaller fit's residuals e still depend on what the larger one adds.

    With r the added directions less all that the smaller fit can do itself, the statistic is
    `(r'e)' inv(r' diag(e^2) r) (r'e)`, which is chi-square. Lack of fit at a few rows cannot
    raise it far. `level` is divided by the number of alternatives. It reports -log10 p.
    """

    name: ClassVar[str] = "score"
    level: float = level_field()

    def compare(self, larger: Fit, smaller: Fit, trial: Trial) -> Verdict:
        regressors = larger.problem.regressors
        extra = [k for k, each in enumerate(regressors) if each not in smaller.problem.regressors]
        if extra:
            smallest = float(self.scan(smaller, larger.problem.x[:, extra]).min())
            p_value = min(len(extra) * smallest, 1)
        else:
            p_value = _more_units(smaller)
        level = self.level / trial.alternatives
        return Verdict(
            keep_larger=bool(p_value < level),
            statistic=float(-np.log10(max(p_value, _SMALLEST_P))) + 0.0,  # never -0.0
            threshold=float(-np.log10(level)),
            p_value=p_value,
        )

    def scan(self, fit: Fit, columns: Array) -> Array:
        """A candidate z adds z, z^2, z^3, and z times each kept input and the fit's slope by it.

        Half of the level goes to z alone, a quarter to the others singly, a quarter to all at once.
        """
        null = _Null(fit)
        z = _standardised(columns[null.rows], null.x)
        slopes = gradient(fit.problem.family, fit.net, null.x)
        partners = np.argsort(-np.abs(slopes).mean(axis=0), kind="stable")[:_PARTNERS]
        bends = np.argsort(-slopes.std(axis=0), kind="stable")[: _PARTNERS // 2]
        bends = bends[slopes[:, bends].std(axis=0) > 1e-6]
        factors = np.vstack([np.ones(len(z)), null.x.T[partners], slopes.T[bends]])
        batch = max(_BATCH_ENTRIES // factors.size, 1)
        p_values = []
        for first in range(0, z.shape[1], batch):
            some = z.T[first : first + batch, None, :]
            bounded = np.clip(some, -3, 3)
            squares = bounded * bounded
            singles, joint = null.p_values(np.hstack([some * factors, squares, squares * bounded]))
            others = singles[:, 1:].min(axis=1) * (singles.shape[1] - 1)
            p_values.append(np.minimum(2 * singles[:, 0], 4 * np.minimum(others, joint)))
        return np.concatenate([np.empty(0), *p_values]).clip(max=1.0)


class _Null:
    """The smaller fit: its residuals, and the span of its Jacobian."""

    def __init__(self, fit: Fit) -> None:
        self.rows = evenly(np.arange(fit.rows), _ROWS)
        self._roots = np.sqrt(fit.loss.weights(fit.residuals[self.rows]))
        fit = fit.on(fit.problem.subset(self.rows))
        self.x = fit.problem.x
        self._basis = _orthonormal(fit.jacobian() * self._roots[:, None])
        errors = fit.residuals * self._roots
        self._errors = errors - self._basis @ (errors @ self._basis)
        leverages = np.einsum("ij,ij->i", self._basis, self._basis)
        self._spreads = np.sqrt(self._errors**2 / np.maximum(1 - leverages, 0.05) + VARIANCE_FLOOR)

    def p_values(self, directions: Array) -> tuple[Array, Array]:
        """For (groups, directions, rows): each direction's p-value, and each group's."""
        flat = directions.reshape(-1, directions.shape[2])
        flat *= self._roots
        sizes = np.einsum("ij,ij->i", flat, flat)
        flat -= (flat @ self._basis) @ self._basis.T
        flat[np.einsum("ij,ij->i", flat, flat) <= 1e-14 * sizes] = 0.0
        scores = (flat @ self._errors).reshape(directions.shape[:2])
        flat *= self._spreads
        own = flat.reshape(directions.shape)
        covariances = own @ own.transpose(0, 2, 1)
        scales = np.sqrt(np.einsum("gii->gi", covariances)) + 1e-150
        scores /= scales
        variances, axes = np.linalg.eigh(covariances / scales[:, :, None] / scales[:, None, :])
        real = variances > 1e-8
        along = np.einsum("gi,gij->gj", scores, axes)
        joint = (along**2 / np.where(real, variances, np.inf)).sum(axis=1)
        return chdtrc(1, scores**2), chdtrc(np.maximum(real.sum(axis=1), 1), joint)


def _orthonormal(columns: Array) -> Array:
    """A basis of the columns' span, less directions that are lost in rounding."""
    for _ in range(2):
        columns = columns / (np.linalg.norm(columns, axis=0) + 1e-150)
        sizes, axes = np.linalg.eigh(gram_of([columns], columns.shape[1]))
        real = sizes > 1e-13 * sizes[-1]
        columns = columns @ (axes[:, real] / np.sqrt(sizes[real]))
    return columns


def _standardised(columns: Array, x: Array) -> Array:
    """Columns with mean 0 and variance 1, each gap filled by a regression on the kept inputs."""
    gaps = np.isnan(columns)
    counts = np.maximum(len(columns) - gaps.sum(axis=0), 1)
    z = np.where(gaps, 0.0, columns - np.nansum(columns, axis=0) / counts)
    z /= np.sqrt(np.einsum("ij,ij->j", z, z) / counts) + 1e-150
    if gaps.any():
        basis = _orthonormal(np.column_stack([np.ones(len(x)), x]))
        for _ in range(3):
            np.copyto(z, basis @ (basis.T @ z), where=gaps)
    return np.asfortranarray(z)


def _more_units(fit: Fit) -> float:
    """The p-value for curvature that the fit lacks: low powers and products of its inputs.

    A further unit's own derivatives will not do, as they were trained on these residuals.
    """
    null = _Null(fit)
    x = np.clip(null.x.T[: 2 * _PARTNERS], -3, 3)
    if not len(x):
        return 1.0
    pairs = [x[i] * x[j] for i in range(len(x)) for j in range(i + 1)]
    powers = [x**power for power in (1, 3, 4, 5)]
    singles, joint = null.p_values(np.vstack([*pairs, *powers])[None])
    return float(min(2 * singles.min() * singles.size, 2 * joint[0], 1.0))
