"""Figures that need no pyplot, and show themselves in a notebook."""

import io
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ident_engine.arrays import Array
from ident_engine.errors import InputError
from ident_engine.quiet import ignoring
from ident_engine.text import printable

BLUE, ORANGE, GREEN, RED, GREY, INK = "#1f6fb2", "#e08214", "#2e8b57", "#c0392b", "#8a929b", "#222"
SERIES = (BLUE, ORANGE, GREEN, RED, "#7b52ab", GREY)
_WIDTH = 9.6  # inches
_BINS = 700


class Picture(Figure):
    """A matplotlib figure."""

    def rendered(self, kind: str) -> bytes:
        """The file's content. SVG keeps text as text, so the viewer's fonts draw any script."""
        if kind not in ("png", "svg", "pdf"):
            raise InputError(f"Cannot write a plot as {kind!r}. Name it .png, .svg or .pdf.")
        content = io.BytesIO()
        settings = matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "ident-engine"})
        with settings, ignoring(message="Glyph .* missing"):
            metadata = (
                dict.fromkeys(["Date", "Creator", "Type", "Format"]) if kind == "svg" else None
            )
            self.savefig(content, format=kind, metadata=metadata)
        return content.getvalue()

    def _repr_svg_(self) -> str:
        return self.rendered("svg").decode()


def panels(rows: int, columns: int, height: float, **options: Any) -> tuple[Picture, Any]:
    """A figure as wide as the page, `height` inches high, and its axes: (rows, columns)."""
    figure = Picture(figsize=(_WIDTH, height), layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False, **options)
    for axes in grid.flat:
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(GREY)
        axes.tick_params(labelsize=8, color=GREY)
        axes.grid(color="#e9ecef", linewidth=0.6)
        axes.set_axisbelow(True)
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    return figure, grid


def label(axes: Any, x: str = "", y: str = "", title: str = "") -> None:
    """Name the axes and the panel."""
    axes.set_xlabel(plain(x), fontsize=9)
    axes.set_ylabel(plain(y), fontsize=9)
    axes.set_title(plain(title, 70), fontsize=9, loc="left")


def with_unit(name: str, unit: str) -> str:
    """`level (m)`, unless the name already has its unit."""
    return f"{name} ({unit})" if unit and unit not in name else name


def plain(text: str, most: int = 44) -> str:
    """A user's text as matplotlib must get it: short, on one line, and never as mathematics."""
    text = printable(text).replace("\n", " ")
    short = text if len(text) <= most else f"{text[: most - 11]}...{text[-8:]}"
    return short.replace("$", r"\$")


def envelope(x: Array, low: Array, high: Array) -> tuple[Array, Array, Array]:
    """The extremes within each of a few hundred bins: all that a page can show of a long series."""
    if len(x) <= 2 * _BINS:
        return x, low, high
    starts = np.arange(_BINS) * len(x) // _BINS
    return x[starts], np.fmin.reduceat(low, starts), np.fmax.reduceat(high, starts)


def series(axes: Any, x: Array, y: Array, **style: Any) -> None:
    """A line that keeps every peak of `y`, at a size that does not grow with it."""
    places, low, high = envelope(x, y, y)
    if len(places) < len(x):
        x, y = np.repeat(places, 2), np.column_stack([low, high]).ravel()
    axes.plot(x, y, **style)
