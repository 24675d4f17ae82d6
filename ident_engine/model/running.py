"""Free runs and k-step predictions of a model on new data."""

from typing import TYPE_CHECKING

import attrs
import numpy as np

from ident_engine.arrays import Array
from ident_engine.data.dataset import Dataset
from ident_engine.errors import InputError
from ident_engine.model.columns import model_columns
from ident_engine.model.divergence import bounds_of, require_bounded
from ident_engine.model.extrapolation import Extrapolation
from ident_engine.model.free_run import doubt_from_gaps, free_run
from ident_engine.model.outputs import Outputs
from ident_engine.model.quantiles import normal_quantile
from ident_engine.model.trajectory import Trajectory

if TYPE_CHECKING:
    from ident_engine.model.model import Model

_FORGOTTEN = 400  # steps, after which no interval still depends on how its run started


def simulate(model: Model, data: Dataset, warmup: int | None, level: float | None) -> Outputs:
    """See `Model.simulate`."""
    if warmup is not None and warmup < 0:
        raise InputError(f"The warm-up cannot be negative, as {warmup} is.")
    if model.static:
        return predict(model, data, 1, level)
    _require_level(model, level)
    values, count = model_columns(model, data), len(model.targets)
    simulated, doubt = np.full((len(data), count), np.nan), np.zeros((len(data), count))
    steps = np.empty(len(data))
    notes: list[str] = []
    for record, (start, stop) in zip(data.records, data.bounds, strict=True):
        rows = slice(start, stop)
        run = free_run(model, values[rows], warmup, record.name)
        simulated[start + run.first : stop] = run.values[run.first :, :count]
        # A run from the equilibrium knows nothing of the plant's state, like a long run.
        steps[rows] = np.arange(stop - start) - run.first + (_FORGOTTEN if run.at_rest else 1)
        if level is not None:
            deviations = normal_quantile(level)
            doubt[rows] = doubt_from_gaps(model, values[rows], warmup, deviations, simulated[rows])
        values[rows] = run.values
        notes += run.notes
    outputs = _outputs(model, data, simulated, values, steps, level, notes)
    if outputs.reach is None:
        return outputs
    return attrs.evolve(outputs, reach=np.hypot(outputs.reach, doubt))


def predict(model: Model, data: Dataset, horizon: int, level: float | None) -> Outputs:
    """See `Model.predict`."""
    require_horizon(horizon)
    _require_level(model, level)
    values, count = model_columns(model, data), len(model.targets)
    for name in model.fed_back:
        data.resolve(name)  # an error if its past was not measured
    horizon = min(horizon, len(data) + 1) if model.fed_back else 1
    predicted = np.full((len(data), count), np.nan)
    last_rows = np.flatnonzero(data.position >= model.memory + horizon - 1)
    segments = np.column_stack([last_rows - horizon + 1, last_rows + 1])
    predicted[last_rows] = model.simulator.run(values, segments)[last_rows, :count]
    for record, (start, stop) in zip(data.records, data.bounds, strict=True):
        bounds = bounds_of(model, values[start:stop]) if horizon > 1 else np.finfo(float).max
        require_bounded(model, np.abs(predicted[start:stop]) > bounds, record.name)
    notes = [] if len(last_rows) else [f"A prediction needs {model.memory + horizon} rows."]
    if horizon > 1 or not model.fed_back:  # nothing may depend on later measurements
        values[:, :count] = predicted
    return _outputs(model, data, predicted, values, np.full(len(data), horizon), level, notes)


def require_horizon(horizon: int) -> None:
    """Refuse a horizon that is no step ahead."""
    if horizon < 1:
        raise InputError(f"The horizon must be at least 1, not {horizon}.")


def _require_level(model: Model, level: float | None) -> None:
    if level is None:
        return
    if not 0 < level < 1:
        raise InputError(f"An interval's level lies between 0 and 1, such as 0.95, not {level:g}.")
    if set(model.targets) - set(model.uncertainty):
        raise InputError("This model holds no calibration for intervals. Fit it again.")


def _outputs(
    model: Model,
    data: Dataset,
    predicted: Array,
    course: Array,
    steps: np.ndarray,
    level: float | None,
    notes: list[str],
) -> Outputs:
    """`course` has the channels as the run saw them, and `steps` how far ahead each row is."""
    outside = Extrapolation.of(model.channels, course)
    if outside.rows:
        notes.append(str(outside))
    reach = None
    if level is not None:
        path = Trajectory.of(data, tuple(model.channels), course)
        reach = np.full(predicted.shape, np.nan)
        for column, predictor in enumerate(model.predictors):
            rows = np.flatnonzero(~np.isnan(predicted[:, column]))
            uncertainty = model.uncertainty[predictor.target]
            with np.errstate(over="ignore", invalid="ignore"):
                reach[rows, column] = uncertainty.reach(predictor, path, rows, steps[rows], level)
    return Outputs(
        data=data,
        targets=model.targets,
        values=predicted,
        reach=reach,
        level=level,
        extrapolation=outside,
        notes=tuple(notes),
    )
