"""The free run of one record: how it starts, and how it gets over gaps in the inputs."""

from typing import TYPE_CHECKING

import attrs
import numpy as np

from ident_engine.arrays import Array
from ident_engine.errors import DataError, JobError
from ident_engine.model.divergence import bounds_of, require_bounded
from ident_engine.model.equilibrium import equilibrium
from ident_engine.model.trajectory import hold_over_gaps
from ident_engine.text import counted

if TYPE_CHECKING:
    from ident_engine.model.model import Model


@attrs.frozen(kw_only=True, eq=False)
class FreeRun:
    """`values` (rows, channels) has simulated targets from the row `first` on. `at_rest` says
    that it started from the equilibrium."""

    values: Array
    first: int
    at_rest: bool
    notes: tuple[str, ...]


def free_run(model: Model, measured: Array, warmup: int | None, name: str = "") -> FreeRun:
    """The run of the record `name`, whose `measured` values are (rows, the model's channels)."""
    count, first = len(model.targets), _rows_of_history(model, measured, warmup)
    values = measured.copy()
    values[first:, :count] = np.nan
    notes = _hold_inputs(model, values, name)
    for history in values[:first, :count].T:
        hold_over_gaps(history)
    unknown = np.flatnonzero(np.isnan(values[:first, :count]).all(axis=0))
    padding = max(model.memory - first, 0)
    values = np.vstack([np.repeat(values[:1], padding, axis=0), values])
    at_rest = any(model.targets[column] in model.fed_back for column in unknown)
    if at_rest:
        values[: first + padding, unknown] = equilibrium(model, values[0, count:])[unknown]
        notes.append(f"{name}: with no measured target, the run starts from the equilibrium.")
    elif padding:
        notes.append(
            f"{name}: the model needs {counted(model.memory, 'row')} of history and has {first}, "
            "so earlier history is held at the first row."
        )
    if first >= len(measured):
        notes.append(f"{name}: the warm-up takes all {counted(len(measured), 'row')}.")
    run = model.simulator.run(values, np.array([[first + padding, len(values)]]))[padding:]
    escaped = ~(np.abs(run[:, :count]) <= bounds_of(model, run[:first]))
    escaped[:first] = False
    require_bounded(model, escaped, name)
    return FreeRun(values=run, first=first, at_rest=at_rest, notes=tuple(notes))


def _rows_of_history(model: Model, measured: Array, warmup: int | None) -> int:
    """The first row to simulate: the warm-up, cut short where the measured targets end."""
    wanted = min(model.memory if warmup is None else warmup, len(measured))
    if not model.fed_back:
        return wanted
    known = np.flatnonzero(~np.isnan(measured[:wanted, : len(model.targets)]).all(axis=1))
    return int(known[-1]) + 1 if len(known) else 0


def _hold_inputs(model: Model, values: Array, name: str) -> list[str]:
    """Fill the inputs' gaps in `values`, and give a note on each input that had any."""
    notes = []
    for column, channel in enumerate(model.inputs, start=len(model.targets)):
        if np.isnan(values[:, column]).all():
            raise DataError(f"{name} has no value of the input {channel!r}.")
        if gaps := hold_over_gaps(values[:, column]):
            notes.append(f"{name}: {channel} is held over {counted(gaps, 'missing sample')}.")
    return notes


def doubt_from_gaps(
    model: Model, measured: Array, warmup: int | None, deviations: float, simulated: Array
) -> Array:
    """How far a record's run, `simulated`, moves if each held input had in fact wandered up or
    down, at its usual pace and by so many standard `deviations`: (rows, targets)."""
    count, places = len(model.targets), np.arange(len(measured))
    doubt = np.zeros_like(simulated)
    for column, name in enumerate(model.inputs, count):
        gap, channel = np.isnan(measured[:, column]), model.channels[name]
        if not gap.any():
            continue
        values = measured.copy()
        hold_over_gaps(values[:, column])
        held = values[gap, column]
        ages = (places - np.maximum.accumulate(np.where(gap, -1, places)))[gap]
        changes = np.diff(values[~gap, column])
        pace = np.sqrt(np.mean(changes**2)) if len(changes) else channel.span
        shifts = []
        for sign in (-1, 1):
            moved = held + sign * deviations * pace * np.sqrt(ages)
            values[gap, column] = np.clip(moved, channel.low, channel.high)
            try:
                run = free_run(model, values, warmup).values[:, :count]
            except JobError:
                run = np.full(simulated.shape, np.inf)
            shifts.append(np.abs(run - simulated))
        doubt = np.hypot(doubt, np.maximum(*shifts))
    return np.where(np.isnan(simulated), 0.0, doubt)
