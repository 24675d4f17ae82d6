"""Checks of the parts that build models, from generators to whole procedures, and of exporters."""

from collections.abc import Callable
from typing import get_args

import numpy as np

from ident_engine.capabilities import ChecksFamily, offers
from ident_engine.contracts import Exporter, Ordering, RegressorGenerator, Step, Trainer
from ident_engine.data.regressors import Lag, lags_of
from ident_engine.engine import Engine
from ident_engine.fitting.fit import Fit, Status
from ident_engine.fitting.problem import Problem
from ident_engine.procedure.context import Context
from ident_engine.procedure.result import Result
from ident_engine.procedure.settings import Settings
from ident_engine.procedure.study import Study
from ident_engine.testing.bench import (
    TRUE_LAGS,
    USELESS_LAG,
    plant,
    problem_of,
    require,
    require_close,
)


def proposes_only_what_is_known(generator: RegressorGenerator, engine: Engine) -> None:
    """No candidate holds the target itself, or reaches past `max_lag`."""
    data = plant()
    found, again = (generator.candidates(data, "y", Settings(max_lag=2)) for _ in range(2))
    require(found.regressors, "there is no candidate")
    require(found == again, "the same data gives two sets of candidates")
    for lag in lags_of([*found.regressors, found.offset]):
        require(lag.channel in data.channels, f"the data has no channel for {lag}")
        require(lag != Lag("y"), "the target's present value leaks into the candidates")
        require(lag.lag <= 2, f"{lag} is past a max_lag of 2")


def _trainable_problem(trainer: Trainer, engine: Engine) -> Problem:
    problem = problem_of(engine, plant())
    try:
        if offers(trainer, ChecksFamily):
            trainer.check(problem.family)
    except ValueError:
        return problem_of(engine, plant(), family="mlp")
    return problem


def improves_a_start(trainer: Trainer, engine: Engine) -> None:
    """Repeatably, and without changing the start."""
    problem = _trainable_problem(trainer, engine)
    start = problem.family.start(problem.x, problem.y, 1, np.random.default_rng(0))
    start = start.at(start.parameters / 2)
    given = start.parameters.copy()
    fit = trainer.train(problem, start)
    require(isinstance(fit, Fit), "train must return a Fit")
    require(np.array_equal(start.parameters, given), "train changes its start")
    require(fit.status in get_args(Status.__value__), f"{fit.status!r} is not a status")
    require(fit.sse < Fit(problem, start).sse / 2, "it does not halve the error of a poor start")
    again = trainer.train(problem, start)
    require_close(again.net.parameters, fit.net.parameters, "two trainings differ", within=0)


def ranks_true_columns_first(ordering: Ordering, engine: Engine) -> None:
    """Each column at most once, within the limit, with the SSE that each count leaves."""
    rng = np.random.default_rng(0)
    columns = rng.normal(size=(100, 8))
    target = 3 * columns[:, 5] - 2 * columns[:, 2] + rng.normal(0, 0.1, 100)
    given = columns.copy(), target.copy()
    ranking = ordering.rank(*given, 4)
    require(
        all(map(np.array_equal, given, (columns, target), strict=True)),
        "rank changes its arguments",
    )
    order = ranking.order.tolist()
    require(len(set(order)) == len(order) <= 4, f"{order} repeats a column or passes the limit")
    require(set(order[:2]) == {2, 5}, f"{order} does not start with the true columns, 5 and 2")
    require(len(ranking.sse) == len(order) + 1, "sse needs a value for 0, 1, ... columns")
    require_close(ranking.sse[0], target @ target, "sse[0] is not the target's sum of squares")
    require((np.diff(ranking.sse) <= 0).all(), "the SSE rises with a column")


def _trained(engine: Engine, family: str = "mlp") -> Result:
    step = {"use": "ident-engine/train", "family": f"ident-engine/{family}", "units": 1}
    return engine.identify(plant(), steps=[step], max_lag=1, keep=[USELESS_LAG], effort="quick")


def _outcome(study: Study) -> tuple[object, ...]:
    state = study.states["y"]
    return state.regressors, state.fit and state.fit.net.parameters.tolist(), str(study.trail)


def makes_the_next_study(step: Step, engine: Engine) -> None:
    """Repeatably, leaving the given study as it was and sparing what the user wants kept."""
    study = _trained(engine).study
    before = _outcome(study)
    first, second = (step.run(study, Context(seeds=np.random.SeedSequence(0))) for _ in range(2))
    require(isinstance(first, Study), "run must return a Study")
    require(_outcome(study) == before, "run changes the study that it is given")
    require(_outcome(first) == _outcome(second), "two runs from the same seeds differ")
    require(first.trail.entries[: len(study.trail)] == study.trail.entries, "it rewrites the trail")
    state = first.states["y"]
    require(USELESS_LAG in lags_of(state.regressors), "it drops a regressor of settings.keep")


def identifies_a_plain_plant(identify: Callable[..., Result], engine: Engine) -> None:
    """The model has the true lags, and simulates new data."""
    model = identify(plant(), max_lag=1, effort="quick").model
    missing = {str(lag) for lag in TRUE_LAGS} - set(model.regressors())
    require(not missing, f"the model lacks {', '.join(sorted(missing))}")
    rmse = model.simulate(plant(1)).scores()["y"].rmse
    require(rmse < 0.25, f"the free run has an RMSE of {rmse:.3g}, where 0.125 is the noise")


def writes_the_model(exporter: Exporter, engine: Engine) -> None:
    """The same text for the same model, and other text for another."""
    linear, network = (_trained(engine, family).model for family in ("linear", "mlp"))
    text = exporter.export(linear)
    require(isinstance(text, str) and text, "export must return text")
    require(text == exporter.export(linear), "the same model gives two texts")
    require(text != exporter.export(network), "two models give the same text")
