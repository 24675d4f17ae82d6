"""What a model does: how much each input matters, its step responses and its static curves."""

from collections.abc import Mapping

import numpy as np

from ident_engine.analysis.linearization import linearize
from ident_engine.arrays import Array
from ident_engine.data.dataset import Dataset
from ident_engine.data.design import evenly
from ident_engine.errors import JobError
from ident_engine.model.columns import model_columns
from ident_engine.model.equilibrium import equilibrium
from ident_engine.model.model import Model
from ident_engine.model.trajectory import Trajectory

STEP_LEVELS = (0.15, 0.45, 0.75)  # shares of an input's range
STEP_SIZE = 0.1
_STEP_ROWS = 3000
_SAMPLE_ROWS = 4000
_RUN_ROWS = 20_000


def regressor_importance(model: Model, data: Dataset, target: str) -> dict[str, float]:
    """The RMS change of the one-step prediction when each regressor is held at its mean."""
    predictor = model.predictor(target)
    rows = evenly(np.arange(len(data)), _SAMPLE_ROWS)
    lagged = _measured(model, data).lagged(predictor.lags, rows)
    whole, changes = predictor.value(lagged), {}
    for column, lag in enumerate(predictor.lags):
        held = lagged.copy()
        held[:, column] = held[:, column].mean()
        changes[lag.label(model.static)] = float(
            np.mean((predictor.value(held) - whole) ** 2) ** 0.5
        )
    return changes


def input_importance(model: Model, data: Dataset) -> dict[str, Array]:
    """The RMS change of the free run when each input is held at its training mean: (targets,).

    It is taken over the start of the longest record, and is NaN where a run diverges.
    """
    start, stop = max(data.bounds, key=lambda bounds: bounds[1] - bounds[0])
    values = _measured(model, data).values[start:stop][: model.memory + _RUN_ROWS]
    whole, changes = _run(model, values), {}
    for column, name in enumerate(model.inputs, len(model.targets)):
        held = values.copy()
        held[:, column] = model.channels[name].mean
        changes[name] = np.sqrt(np.mean((_run(model, held) - whole) ** 2, axis=0))
    return changes


def step_responses(model: Model, name: str) -> Mapping[float, Array]:
    """The change of the targets, (samples, targets), after the input `name` rises by a tenth of
    its range from each of three levels. Other inputs are at their means.

    Each starts at the equilibrium, or from the targets' means where none is near the training
    range; the change is that from the run without the step. They end once all have settled.
    """
    channel, column = model.channels[name], list(model.channels).index(name)
    count, responses = len(model.targets), {}
    for level in channel.low + channel.span * np.array(STEP_LEVELS):
        point = np.array([each.mean for each in model.channels.values()])
        point[column] = level
        rest = _rest_in_reach(model, point[count:])
        point[:count] = point[:count] if np.isnan(rest).any() else rest
        values = np.tile(point, (model.memory + _STEP_ROWS, 1))
        before = _run(model, values)
        values[model.memory :, column] += STEP_SIZE * channel.span
        responses[float(level)] = _run(model, values) - before
    changes = np.nan_to_num(list(responses.values()))
    moving = np.abs(changes - changes[:, -1:]) > 0.01 * np.abs(changes).max(axis=1, keepdims=True)
    settled = np.flatnonzero(moving.any(axis=(0, 2))).max(initial=0)
    return {level: each[: int(1.3 * settled) + 5] for level, each in responses.items()}


def static_curve(model: Model, name: str, points: int = 41) -> tuple[Array, Array, Array]:
    """Levels of the input `name` over its range, with other inputs at their means; and the stable
    and the unstable equilibria there, (points, targets), NaN where there is none in reach."""
    channel = model.channels[name]
    levels = np.linspace(channel.low, channel.high, points)
    stable, unstable = np.full((2, points, len(model.targets)), np.nan)
    inputs = {each: model.channels[each].mean for each in model.inputs}
    for row, level in enumerate(levels):
        inputs[name] = level
        rest = _rest_in_reach(model, np.array(list(inputs.values())))
        if not np.isnan(rest).any():
            point = inputs | dict(zip(model.targets, rest, strict=True))
            (stable if linearize(model, point).stable else unstable)[row] = rest
    return levels, stable, unstable


def _measured(model: Model, data: Dataset) -> Trajectory:
    return Trajectory.of(data, tuple(model.channels), model_columns(model, data))


def _within(model: Model, targets: Array, spans: float) -> Array:
    """`targets`, with NaN where one is further from its mean than so many widths of its range."""
    means = np.array([model.channels[name].mean for name in model.targets])
    widths = np.array([model.channels[name].span for name in model.targets])
    return np.where(np.abs(targets - means) <= spans * widths, targets, np.nan)


def _run(model: Model, values: Array) -> Array:
    run = model.simulator.run(values, np.array([[model.memory, len(values)]]))
    return _within(model, run[model.memory :, : len(model.targets)], 1e3)


def _rest_in_reach(model: Model, inputs: Array) -> Array:
    try:
        return _within(model, equilibrium(model, inputs), 3.0)
    except JobError:
        return np.full(len(model.targets), np.nan)
