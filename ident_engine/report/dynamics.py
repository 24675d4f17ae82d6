"""Plots of what a model does by itself. Each returns a matplotlib figure."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ident_engine.analysis import behaviour
from ident_engine.analysis.linearization import Linearization
from ident_engine.errors import InputError
from ident_engine.model.model import Model
from ident_engine.report.canvas import (
    BLUE,
    RED,
    SERIES,
    Picture,
    label,
    panels,
    plain,
    series,
    with_unit,
)

_COLUMNS = 3


def step_responses(model: Model, inputs: Sequence[str] | None = None) -> Picture:
    """Each target's response to a step in each of `inputs` (by default all), at three levels."""
    figure, cells = _grid(model, inputs)
    time = with_unit("time", model.time_unit) if model.sample_time else "samples"
    for name, column in cells.items():
        responses = behaviour.step_responses(model, name)
        size = behaviour.STEP_SIZE * model.channels[name].span
        for row, (target, axes) in enumerate(zip(model.targets, column, strict=True)):
            for colour, (level, change) in zip(SERIES, responses.items(), strict=False):
                x = np.arange(len(change), dtype=np.float64) * (model.sample_time or 1.0)
                style = {"color": colour, "linewidth": 1.2, "label": f"from {level:.3g}"}
                series(axes, x, change[:, row], **style)
            label(axes, time, f"change of {target}", f"{name:.24} rises by {size:.3g}")
        column[0].legend(fontsize=8, frameon=False)
    return figure


def static_curves(model: Model, inputs: Sequence[str] | None = None) -> Picture:
    """Each target at rest against each of `inputs` (by default all), the others at their means."""
    figure, cells = _grid(model, inputs)
    for name, column in cells.items():
        levels, stable, unstable = behaviour.static_curve(model, name)
        for row, (target, axes) in enumerate(zip(model.targets, column, strict=True)):
            axes.plot(levels, stable[:, row], ".-", color=BLUE, linewidth=1.3, markersize=2)
            if not np.isnan(unstable).all():
                axes.plot(levels, unstable[:, row], ".--", color=RED, label="unstable")
                axes.legend(fontsize=8, frameon=False)
            none = np.isnan(stable).all() and np.isnan(unstable).all()
            across, up = (with_unit(each, model.channels[each].unit) for each in (name, target))
            label(axes, across, up, "no equilibrium near the data" if none else "")
    return figure


def bode(linear: Linearization) -> Picture:
    """Gain and phase up to the Nyquist frequency: a column per target, a line per input."""
    model = linear.model
    if model.static or not model.inputs:
        raise InputError("A Bode plot needs a dynamic model with an input.")
    slowest = float(np.abs(1 - linear.poles).min(initial=1.0))
    frequencies = np.geomspace(np.clip(slowest / 30, 1e-6, 1e-2), np.pi, 600) / linear.dt
    response = linear.response(frequencies)
    figure, grid = panels(2, len(model.targets), 5.0, sharex=True)
    unit = model.time_unit or ("unit of time" if model.sample_time else "sample")
    for row, (target, (gain, phase)) in enumerate(zip(model.targets, grid.T, strict=True)):
        linked = [k for k in range(len(model.inputs)) if np.abs(response[:, row, k]).any()]
        with np.errstate(divide="ignore"):
            lines = gain.semilogx(frequencies, 20 * np.log10(np.abs(response[:, row, linked])))
        phase.semilogx(
            frequencies, np.degrees(np.unwrap(np.angle(response[:, row, linked]), axis=0))
        )
        gain.legend(lines, [f"from {plain(model.inputs[k])}" for k in linked], fontsize=8)
        label(gain, "", "gain (dB)", target)
        label(phase, f"frequency (rad per {unit})", "phase (degrees)")
    return figure


def _grid(model: Model, inputs: Sequence[str] | None) -> tuple[Picture, dict[str, Any]]:
    """For each input, a column of axes with one per target."""
    names = [model.require_channel(name) for name in (model.inputs if inputs is None else inputs)]
    if not names or set(names) & set(model.targets):
        raise InputError(f"This plot needs inputs of the model, which has {list(model.inputs)}.")
    count, width = len(model.targets), min(len(names), _COLUMNS)
    rows = count * -(-len(names) // width)
    figure, grid = panels(rows, width, 2.4 * rows)
    columns = grid.reshape(-1, count, width).transpose(0, 2, 1).reshape(-1, count)
    for axes in columns[len(names) :].flat:
        axes.set_visible(False)
    return figure, dict(zip(names, columns, strict=False))
