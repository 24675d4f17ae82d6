"""Plots of a model against data. Each returns a matplotlib figure."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from ident_engine.analysis.behaviour import input_importance, regressor_importance
from ident_engine.analysis.residuals import Check
from ident_engine.arrays import Array
from ident_engine.data.dataset import Dataset
from ident_engine.data.design import evenly
from ident_engine.model.model import Model
from ident_engine.model.outputs import Outputs
from ident_engine.report.canvas import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    RED,
    Picture,
    envelope,
    label,
    panels,
    plain,
    series,
    with_unit,
)

_CLOSE_UP = 400  # rows
_MOST_BARS = 14
_MOST_DOTS = 1000
_BAND = {"color": ORANGE, "alpha": 0.22, "linewidth": 0}
_STATUS_COLOURS = {"pass": GREEN, "fail": RED, "excused": ORANGE}


def outputs(run: Outputs, target: str) -> Picture:
    """The model's output and interval against the measurements, with the error below, and for a
    long record a close-up of its middle. For static data, one against the other."""
    data = run.data
    measured = data.column(target) if data.find(target) else np.full(len(data), np.nan)
    name = with_unit(target, data.units.get(target, ""))
    if data.static and not np.isnan(measured).all():
        return _scatter(run, target, name)
    long = len(data) > 6 * _CLOSE_UP
    heights = [2.4, 0.9, 1.8][: 2 + long]
    figure, grid = panels(len(heights), 1, sum(heights) + 0.6, height_ratios=heights)
    x = np.arange(len(data), dtype=np.float64) * (data.sample_time or 1.0)
    axis = with_unit("time from the start", data.time_unit) if data.sample_time else "sample"
    middle = slice(len(data) // 2, len(data) // 2 + _CLOSE_UP)
    for axes, rows in zip(grid[::2, 0], (slice(None), middle), strict=False):
        _draw_run(axes, run, target, x, measured, rows)
        label(axes, axis if rows is middle else "", name, "close-up" if rows is middle else "")
    _draw_errors(grid[1, 0], run, target, x, measured)
    label(grid[1, 0], axis, "error")
    grid[1, 0].sharex(grid[0, 0])
    for start, _ in data.bounds[1:40]:
        grid[0, 0].axvline(x[start], color=GREY, linestyle=":", linewidth=0.8)
    for axes in grid.flat:
        axes.margins(x=0)
    grid[0, 0].legend(ncols=3, fontsize=8, frameon=False, loc="lower right", bbox_to_anchor=(1, 1))
    return figure


def _draw_run(axes: Any, run: Outputs, target: str, x: Array, measured: Array, rows: slice) -> None:
    series(axes, x[rows], measured[rows], color=INK, linewidth=1.5, label="measured")
    series(axes, x[rows], run[target][rows], color=ORANGE, linewidth=0.8, label="model")
    if run.level:
        limits = axes.get_ylim()
        band = envelope(x[rows], *(end[rows] for end in run.interval(target)))
        axes.fill_between(*band, label=f"{100 * run.level:g}% interval", **_BAND)
        axes.set_ylim(limits)


def _draw_errors(axes: Any, run: Outputs, target: str, x: Array, measured: Array) -> None:
    series(axes, x, measured - run[target], color=BLUE, linewidth=0.7)
    if run.level:
        limits, reach = axes.get_ylim(), run.interval(target)[1] - run[target]
        axes.fill_between(*envelope(x, -reach, reach), **_BAND)
        typical = 1.4 * float(np.median(reach[~np.isnan(reach)])) if run.scores() else 0.0
        axes.set_ylim(min(limits[0], -typical), max(limits[1], typical))


def _scatter(run: Outputs, target: str, name: str) -> Picture:
    figure, ((left, right),) = panels(1, 2, 3.6)
    rows = evenly(np.arange(len(run)), _MOST_DOTS)
    measured, predicted = run.data.column(target)[rows], run[target][rows]
    left.plot(predicted, measured, ".", color=BLUE, markersize=3)
    left.plot(predicted, predicted, color=GREY, linewidth=0.8)
    label(left, "predicted", name, "measured against predicted")
    if run.level:
        reach = run.interval(target)[1][rows] - predicted
        right.vlines(predicted, -reach, reach, color=ORANGE, alpha=0.15)
    right.plot(predicted, measured - predicted, ".", color=BLUE, markersize=3)
    label(right, "predicted", "error", "errors" + (", over their intervals" if run.level else ""))
    return figure


def checks(found: Sequence[Check]) -> Picture:
    """Each residual check's worst correlation, lag by lag, in its band."""
    shown = [(check, check.worst) for check in found if check.worst]
    figure, grid = panels(1, max(len(shown), 1), 2.1)
    for axes, (check, worst) in zip(grid.flat, shown, strict=False):
        edges = np.append(worst.lags - 0.5, worst.lags[-1] + 0.5)
        axes.stairs(worst.band, edges, baseline=-worst.band, fill=True, color="#dfe6ec")
        axes.vlines(worst.lags, 0, worst.values, color=_STATUS_COLOURS[check.status])
        axes.xaxis.set_major_locator(MaxNLocator(3, integer=True, min_n_ticks=1))
        axes.use_sticky_edges = False
        axis = f"lag of {plain(worst.input, 16)}" if worst.input else "lag"
        label(axes, title=f"{check.name}: {check.status}")
        axes.set_xlabel(axis, fontsize=9)
    return figure


def importance(model: Model, data: Dataset, target: str | None = None) -> Picture:
    """How much the output changes, as an RMS, when an input or a regressor is held at its mean."""
    target = model.predictor(target).target
    groups = {"each regressor, in a prediction": regressor_importance(model, data, target)}
    if not model.static and len(model.inputs) > 1:
        column = model.targets.index(target)
        inputs = {name: float(each[column]) for name, each in input_importance(model, data).items()}
        groups = {"each input, in a free run": inputs, **groups}
    bars = min(max(map(len, groups.values())), _MOST_BARS)
    figure, grid = panels(1, len(groups), 0.9 + 0.22 * max(bars, 1))
    for axes, (title, sizes) in zip(grid.flat, groups.items(), strict=True):
        names = sorted(sizes, key=lambda name: -np.nan_to_num(sizes[name]))[:_MOST_BARS]
        axes.barh(range(len(names)), [sizes[name] for name in names], color=BLUE, height=0.65)
        axes.set_yticks(range(len(names)), [plain(name, 28) for name in names])
        axes.set_ylim(max(bars, 1) - 0.5, -0.5)
        more = f" (the largest {len(names)} of {len(sizes)})" if len(names) < len(sizes) else ""
        label(axes, f"RMS change of {target}", "", title + more)
    return figure
