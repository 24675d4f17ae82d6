"""Plots of the tables in a trail."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ident_engine.arrays import Array
from ident_engine.procedure.trail import Entry
from ident_engine.report.canvas import BLUE, RED, Picture, label, panels, plain

_MOST_PANELS = 6
_MOST_NAMES = 14


def selection(entries: Iterable[Entry]) -> Picture | None:
    """Each ordering, and each step's last screening and comparison of sizes or of models, among
    the entries of a trail; None if there is none."""
    latest = {_subject(each): each for each in entries if len(each.table) > 1 and _measure(each)}
    shown = list(latest.values())[-_MOST_PANELS:]
    if not shown:
        return None
    columns = len(shown) if len(shown) <= 3 else -(-len(shown) // 2)
    rows = -(-len(shown) // columns)
    figure, grid = panels(rows, columns, 2.7 * rows)
    for axes, entry in zip(grid.flat, shown, strict=False):
        _draw(axes, entry)
    for axes in grid.flat[len(shown) :]:
        axes.set_visible(False)
    return figure


def _subject(entry: Entry) -> tuple[str, str, str]:
    """Of the entries on one subject, only the last is plotted."""
    return entry.step, entry.target, entry.decision if entry.topic == "ordering" else entry.topic


def _measure(entry: Entry) -> str | None:
    """The heading of the column to plot: an error, or for a screening its first number."""
    numeric = [name for name in entry.columns if np.isfinite(_numbers(entry, name)).any()]
    if entry.topic in ("ordering", "size", "models"):
        numeric = [name for name in numeric if name.endswith(("SSE", "RMSE"))]
    elif entry.topic != "sensitivity":
        return None
    return numeric[0] if numeric else None


def _numbers(entry: Entry, column: str) -> Array:
    cells = (row.get(column) for row in entry.table)
    return np.array([cell if isinstance(cell, float | int) else np.nan for cell in cells], float)


def _draw(axes: Any, entry: Entry) -> None:
    measure = str(_measure(entry))
    y, x = _numbers(entry, measure), np.arange(len(entry.table), dtype=np.float64)
    names = [plain(str(row.get(entry.columns[0], "")), 18) for row in entry.table]
    chosen = [bool({"chosen", "accepted"} & set(row.values())) for row in entry.table]
    across = {"size": "units", "models": "parameters"}.get(entry.topic, "")
    if across in entry.columns:
        x = _numbers(entry, across)
        axes.locator_params(axis="x", integer=True)
    else:
        across = "regressors, in the order of adding" if entry.topic == "ordering" else ""
        every = -(-len(names) // _MOST_NAMES)
        axes.set_xticks(x[::every], names[::every], rotation=45, ha="right", rotation_mode="anchor")
    if across == "parameters":
        for name in dict.fromkeys(names):
            places = np.flatnonzero(np.array(names) == name)
            best = places[np.argsort(y[places])[0]]
            axes.annotate(name, (x[best], y[best]), (6, 4), textcoords="offset points", fontsize=8)
        axes.margins(0.18)
    line = "o-" if entry.topic in ("size", "ordering") else "o"
    axes.plot(x, y, line, color=BLUE, markersize=3.5, linewidth=1)
    axes.plot(x[chosen], y[chosen], "o", color=RED, markersize=9, fillstyle="none")
    if np.nanmax(y) > 20 * np.nanmin(y) > 0:
        axes.set_yscale("log")
    label(axes, across, measure, f"step '{entry.step}'")
