"""From the last study to the model that the user gets."""

from collections.abc import Mapping

import attrs
import numpy as np

from ident_engine.analysis.calibration import calibrated
from ident_engine.arrays import Array
from ident_engine.data.design import complete_rows
from ident_engine.data.regressors import Lag, lags_of
from ident_engine.errors import JobError, RecipeError
from ident_engine.fitting.fit import Fit
from ident_engine.fitting.soundness import require_sound
from ident_engine.model.baseline import Baseline
from ident_engine.model.facts import Channel, TargetFacts
from ident_engine.model.model import Model
from ident_engine.procedure.study import Study
from ident_engine.registry.builder import specification_of
from ident_engine.registry.registry import Registry
from ident_engine.simulation.predictor import Predictor
from ident_engine.simulation.segments import free_run_errors, free_run_segments, root_mean_square


def model_of(study: Study, registry: Registry, provenance: Mapping[str, str]) -> Model:
    """The study's fits as one model, with their errors, their intervals and the trail."""
    data = study.data
    fits = [_final_fit(study, target) for target in study.states]
    predictors = tuple(map(Predictor.of, fits))
    free_run = free_run_errors(data, predictors, free_run_segments(data, predictors))
    facts = {
        predictor.target: _facts(study, fit, predictor, errors, registry)
        for fit, predictor, errors in zip(fits, predictors, free_run.T, strict=True)
    }
    used = {lag.channel for predictor in predictors for lag in predictor.lags}
    channels = {
        name: Channel.of(data.column(name), data.units.get(name, ""))
        for name in (*data.targets, *(name for name in data.inputs if name in used))
    }
    model = Model(
        predictors=predictors,
        channels=channels,
        facts=facts,
        static=data.static,
        sample_time=data.sample_time,
        trail=study.trail,
        provenance=provenance,
        time_unit=data.time_unit,
        unused_inputs=tuple(name for name in data.inputs if name not in used),
        registry=registry,
    )
    held_out = [each.held_out.free_run if each.held_out else None for each in study.states.values()]
    return attrs.evolve(model, uncertainty=calibrated(model, fits, free_run, held_out))


def _facts(
    study: Study, fit: Fit, predictor: Predictor, free_run: Array, registry: Registry
) -> TargetFacts:
    state = study.states[predictor.target]
    errors = {
        "one-step, training": fit.residuals * fit.problem.scaling.y_scale,
        "one-step, held-out": state.held_out.one_step if state.held_out else None,
        "free-run, training": None if study.data.static else free_run,
        "free-run, held-out": state.held_out.free_run if state.held_out else None,
    }
    return TargetFacts(
        family=specification_of(fit.problem.family, registry),
        loss=fit.problem.loss,
        rows=fit.rows,
        rmse={name: _rmse(each) for name, each in errors.items() if each is not None},
        remarks=(*state.remarks, *_lost_rows(fit)),
        horizon=int(fit.horizon),
        reactive=_reactive(study, predictor.target),
        baseline=Baseline.fitted(predictor, fit.problem),
    )


def _reactive(study: Study, target: str) -> tuple[str, ...]:
    """The inputs whose present value was not on offer, though the user did not rule it out."""
    offered = lags_of(study.states[target].pool or ())
    lagged = {lag.channel for lag in offered} - set(study.settings.lags)
    return tuple(name for name in study.data.inputs if name in lagged and Lag(name) not in offered)


def _final_fit(study: Study, target: str) -> Fit:
    fit = study.states[target].fit
    if fit is None:
        raise RecipeError("The procedure ends with no trained model. Add a 'train' step.")
    if not np.isfinite(fit.net.parameters).all() or not np.isfinite(fit.deviance):
        raise JobError(f"The training of {target!r} diverged. Try another trainer or options.")
    require_sound(fit.problem.family, fit.net, fit.problem.x)  # a start's zeros may have hidden it
    return fit


def _rmse(errors: Array) -> float | None:
    value = float(root_mean_square(errors))
    return value if np.isfinite(value) else None


def _lost_rows(fit: Fit) -> list[str]:
    problem = fit.problem
    possible = np.count_nonzero(problem.data.position >= problem.memory)
    needed = [*problem.regressors, problem.offset]
    lost = possible - len(complete_rows(problem.data, problem.target, needed))
    return [f"Gaps cost {lost:,} of {possible:,} rows."] if lost else []
