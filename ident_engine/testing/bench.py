"""What the checks share: small problems of known structure, and how a check fails."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ident_engine.data.dataset import Dataset
from ident_engine.data.regressors import Lag
from ident_engine.engine import Engine
from ident_engine.fitting.fit import Fit
from ident_engine.fitting.fitter import Fitter
from ident_engine.fitting.problem import Problem

ROWS = 200
TRUE_LAGS = (Lag("y", 1), Lag("u", 1))
USELESS_LAG = Lag("v", 1)


class ConformanceError(AssertionError):
    """A part breaks its contract."""


def require(condition: object, fault: str) -> None:
    """Fail with `fault` unless `condition` holds."""
    if not condition:
        raise ConformanceError(fault)


def require_close(found: ArrayLike, wanted: ArrayLike, fault: str, within: float = 1e-9) -> None:
    """Fail unless the shapes agree, and the values do to `within` of their size."""
    found, wanted = np.asarray(found, dtype=float), np.asarray(wanted, dtype=float)
    require(found.shape == wanted.shape, f"{fault}: the shape is {found.shape}, not {wanted.shape}")
    gap = np.abs(found - wanted).max(initial=0)
    require(gap <= within * (1 + np.abs(wanted).max(initial=0)), f"{fault}: off by {gap:.3g}")


def plant(seed: int = 0) -> Dataset:
    """y = 0.6 y(t-1) + u(t-1) + e, with e of sd 0.1, beside an input v that does nothing."""
    rng = np.random.default_rng(seed)
    u, v = rng.uniform(-1, 1, (2, ROWS))
    y = rng.normal(0, 0.1, ROWS)
    for t in range(1, ROWS):
        y[t] += 0.6 * y[t - 1] + u[t - 1]
    return Dataset.from_arrays({"u": u, "v": v, "y": y}, targets="y")


def linear_fitter(engine: Engine, seed: int = 0) -> Fitter:
    """Exact least squares."""
    trainer = engine.part("trainer", "ident-engine/least-squares")
    return Fitter(trainer, np.random.default_rng(seed))


def problem_of(
    engine: Engine, data: Dataset, lags: Sequence[Lag] = TRUE_LAGS, family: str = "linear"
) -> Problem:
    """The problem of the plant's output on `lags`, in a built-in family."""
    return Problem.build(data, "y", lags, engine.part("family", f"ident-engine/{family}"))


def nested_fits(engine: Engine, seed: int = 0) -> tuple[Fit, Fit, Fit]:
    """Linear fits on the same rows: without a true input, exact, and with a useless input."""
    problem = problem_of(engine, plant(seed), (*TRUE_LAGS, USELESS_LAG))
    fitter = linear_fitter(engine)
    lacking, exact, padded = (fitter.cold(problem.select(range(count))) for count in (1, 2, 3))
    return lacking, exact, padded
