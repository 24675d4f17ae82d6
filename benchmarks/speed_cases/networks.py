"""Networks, against SciPy and scikit-learn. SciPy is given this project's compiled Jacobians."""

import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

import numpy as np
from scipy.optimize import least_squares
from sklearn.neural_network import MLPRegressor

import ident_engine as ie
from ident_engine.plants import urbani_record
from ident_engine.toolkit import Array, Fit, Net, Problem
from speed_cases.timing import Row, Stopwatch, least_effort

LAGS = [ie.Lag("y", 1), ie.Lag("y", 2), ie.Lag("y", 3), ie.Lag("u", 1), ie.Lag("u", 2)]
NOISE = 0.1
STEPS = 30
FOLDS, TIMED_FOLDS = 50, 5

type Watcher = Callable[[float], None]  # is told each scaled SSE


class _OutOfTimeError(Exception):
    """Stops a peer that has fallen behind another."""


def _record(rows: int) -> ie.Dataset:
    return ie.Dataset.from_arrays(urbani_record(rows, NOISE, np.random.default_rng(0)), targets="y")


def _scipy(problem: Problem, start: Net, watch: Watcher, **options: object) -> None:
    def errors(parameters: Array) -> Array:
        values = problem.family.value(start.at(parameters), problem.x) - problem.y
        watch(values @ values)
        return values

    def jacobian(parameters: Array) -> Array:
        return problem.family.jacobian(start.at(parameters), problem.x)

    least_squares(errors, start.parameters, jacobian, **options)


def _lbfgs(problem: Problem, start: Net, watch: Watcher) -> None:
    """The same hidden units. With no direct links, it gets output weights of its own."""
    x, y, units = np.ascontiguousarray(problem.x), problem.y, start.units
    _, biases, hidden = np.split(start.parameters[1 + start.inputs :], [units, 2 * units])
    hidden = hidden.reshape(units, -1).T
    outputs = np.linalg.lstsq(np.column_stack([np.tanh(x @ hidden + biases), y**0]), y, 1e-3)[0]

    class Watched(MLPRegressor):
        def _init_coef(self, fan_in: int, fan_out: int, dtype: object) -> tuple[Array, Array]:
            return (
                (hidden.copy(), biases.copy())
                if fan_out > 1
                else (outputs[:-1, None], outputs[-1:])
            )

        def _loss_grad_lbfgs(self, *arguments: object) -> tuple[float, Array]:
            loss, gradient = super()._loss_grad_lbfgs(*arguments)
            watch(2 * len(y) * loss)
            return loss, gradient

    options = {"alpha": 0, "tol": 0, "max_iter": 10**6, "max_fun": 10**6}
    with warnings.catch_warnings(action="ignore"):
        Watched(hidden_layer_sizes=(units,), activation="tanh", solver="lbfgs", **options).fit(x, y)


def _trace(train: Callable[[Watcher], None], stopwatch: Stopwatch, limit: float) -> Array:
    """The time and the SSE at each of a peer's evaluations, for at most `limit` seconds."""
    began, seen = stopwatch.clock(), []

    def watch(sse: float) -> None:
        seen.append((stopwatch.clock() - began, sse))
        if seen[-1][0] > limit:
            raise _OutOfTimeError

    with suppress(_OutOfTimeError):
        train(watch)
    return np.array(seen)


def _time_to(target: float, trace: Array) -> float:
    return trace[trace[:, 1] <= target, 0].min(initial=math.inf)


def training(stopwatch: Stopwatch) -> Iterator[Row]:
    """From each of several starts, to 1% above the SSE that both we and SciPy reach in `STEPS`."""
    for rows, units, starts in ((1000, 10, 8), (20_000, 20, 1)):
        yield from _training(stopwatch, rows, units, starts)


def _training(stopwatch: Stopwatch, rows: int, units: int, starts: int) -> Iterator[Row]:
    engine = ie.Engine()
    problem = Problem.build(_record(rows), "y", LAGS, engine.part("family", "mlp"))
    trainer = engine.part("trainer", "levenberg-marquardt", tolerance=0, decay=0)
    scale = problem.scaling.y_scale**2
    ours = scipy = fastest = iterations = 0.0
    for seed in range(starts):
        start = problem.family.start(problem.x, problem.y, units, np.random.default_rng(seed))
        train = partial(trainer.train, problem, start)
        trf = _trace(partial(_scipy, problem, start, max_nfev=STEPS), stopwatch, math.inf)
        target = 1.01 * max(train(STEPS).sse / scale, trf[:, 1].min())
        count = least_effort(lambda count, train=train: train(count).sse / scale, target)
        ours, iterations = ours + stopwatch.seconds(partial(train, count)), iterations + count
        best = _time_to(target, trf)
        minpack = _trace(partial(_scipy, problem, start, method="lm", x_scale=1.0), stopwatch, best)
        best = min(best, _time_to(target, minpack))
        lbfgs = _trace(partial(_lbfgs, problem, start), stopwatch, best)
        scipy, fastest = scipy + best, fastest + min(best, _time_to(target, lbfgs))
    work = f"Train an MLP to one SSE, {rows:,} rows, {len(start.parameters)} parameters"
    syrk = stopwatch.syrk(len(problem.y), len(start.parameters))
    limit = syrk * iterations / starts
    yield Row(work, ours / starts, "`least_squares`", scipy / starts, 8, limit)
    yield Row(work, ours / starts, "the faster of that and L-BFGS", fastest / starts, 10, limit)
    yield Row(f"One iteration, {rows:,} rows", ours / iterations, "`syrk`", syrk, 1.3, at_most=True)


def cross_validation(stopwatch: Stopwatch) -> Iterator[Row]:
    """SciPy stops at our tolerance, and is timed on every tenth fold of the sizes that we try."""
    data, family = _record(1000), ie.Engine().part("family", "wavelet")
    step = f"choose-size:family=wavelet,most=6,test=v-fold,test.folds={FOLDS}"
    search = partial(ie.identify, data, steps=step, lags={"y": "1..2", "u": 1}, jobs=1)
    result = search()
    problem = result.study.states["y"].fit.problem
    sizes = [row["units"] for entry in result.trail if entry.topic == "size" for row in entry.table]
    rng, every = np.random.default_rng(0), np.arange(len(problem.y))
    parts = [problem.subset(every[every % FOLDS != fold]) for fold in range(TIMED_FOLDS)]
    starts = [family.start(problem.x, problem.y, units, rng) for units in sizes]
    ftol = ie.Engine().part("trainer", "levenberg-marquardt").tolerance / len(every)

    def cold(method: str) -> None:
        for start in starts:
            for part in parts:
                _scipy(part, start, bool, method=method, x_scale=1.0, ftol=ftol, max_nfev=200)

    assert result.study.states["y"].fit.sse < Fit(problem, starts[0]).sse
    theirs = stopwatch.fastest({method: partial(cold, method) for method in ("trf", "lm")})[1]
    work = f"Wavelet size by {FOLDS}-fold cross-validation, {len(sizes)} sizes"
    yield Row(
        work, stopwatch.seconds(search), "`least_squares`, cold", theirs * FOLDS / TIMED_FOLDS, 20
    )
