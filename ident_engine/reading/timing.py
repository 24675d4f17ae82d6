"""A record's channels in time: on the grid of its clock, or at a new rate."""

from collections.abc import Sequence

import attrs
import numpy as np

from ident_engine.arrays import Array
from ident_engine.data.dataset import Record, same_sample_time
from ident_engine.errors import DataError
from ident_engine.reading.channels import Channels
from ident_engine.reading.clock import Clock, read_clock
from ident_engine.reading.grid import Grid, completed, regular_grid, require_forward
from ident_engine.reading.request import Request
from ident_engine.reading.resampling import resampled
from ident_engine.reading.sample_time import SampleTime
from ident_engine.reading.table import Table, numbers
from ident_engine.text import counted


@attrs.frozen
class Timed:
    """A record on its grid: its sample time, the column that told it, and what was guessed."""

    record: Record
    step: SampleTime | None = None
    column: str | None = None
    notes: tuple[str, ...] = ()


def on_grid(part: Channels, columns: Sequence[Array], request: Request) -> Timed:
    """A record of a copy of `columns`, each (rows,), with a row for every sample of its grid."""
    table = part.table
    values = np.column_stack(columns) if columns else np.empty((len(table), 0))
    step = request.sample_time or table.step
    if request.static or not (part.time_columns or part.counter or step or request.resample):
        return Timed(Record(name=table.name, values=values))
    notes = []
    if part.time_columns:
        clock = read_clock(table, part.time_columns)
        if request.targets and np.isnan(clock.time[-1]) and not np.isnan(values[-1]).all():
            values[-1] = np.nan
            notes.append("The last row has no time, so it may hold totals: kept as a gap.")
        clock, guessed = completed(table, clock)
        if guessed:
            notes.append(f"{clock.name!r} is empty in {counted(guessed, 'row')}: spaced evenly.")
    else:
        clock = _row_clock(part, step)
    if request.resample:
        if not (part.time_columns or step):
            raise DataError(
                f"{table.name} has no time column to resample by. Name one with --time, "
                "or give the rows' spacing with --sample-time."
            )
        return _at_new_rate(table, clock, values, request.resample, notes)
    grid = regular_grid(table, clock)
    if part.time_columns and grid.step:
        step = SampleTime(grid.step, clock.unit)
        if request.sample_time and not same_sample_time(request.sample_time.size, step.size):
            raise DataError(
                f"{table.name}: the sample time is given as {request.sample_time}, but column "
                f"{clock.name!r} has {step}. Add --time none to overrule the column."
            )
    record = _spread(table.name, values, clock.time if step or part.time_columns else None, grid)
    if skipped := len(record.values) - len(values):
        notes.append(f"{clock.name!r} skips {counted(skipped, 'sample')}: kept as gaps.")
    return Timed(record, step, clock.name if part.time_columns else None, tuple(notes))


def shared_step(records: Sequence[Timed]) -> SampleTime | None:
    """The sample time of the longest record that has one; an error if another's differs."""
    known = [(item.record, item.step) for item in records if item.step]
    if not known:
        return None
    longest, step = max(known, key=lambda item: len(item[0].values))
    for record, other in known:
        if not same_sample_time(step.size, other.size):
            raise DataError(
                f"The records have different sample times: {step} in {longest.name} and {other} in "
                f"{record.name}. Bring them to one with --resample {max(step.size, other.size):g}."
            )
    return step


def _row_clock(part: Channels, step: SampleTime | None) -> Clock:
    """Time by the rows' numbers. A row counter that skips some shows the gaps."""
    name, rows = "row", np.arange(len(part.table), dtype=float)
    if part.counter:
        counts = numbers(part.table, part.counter, strict=False)
        if len(counts) > 1 and (np.diff(counts) > 0).all():
            name, rows = part.counter.name, (counts - counts[0]) / np.median(np.diff(counts))
    return Clock(name, rows * step.size, step.unit) if step else Clock(name, rows)


def _spread(name: str, values: Array, time: Array | None, grid: Grid) -> Record:
    if grid.slots is None:
        return Record(name=name, values=values, time=None if time is None else time.copy())
    present = np.zeros(grid.slots[-1] + 1, dtype=bool)
    present[grid.slots] = True
    skipped, rows = np.flatnonzero(~present), np.cumsum(present) - 1
    values = values.take(rows, axis=0)
    values[skipped] = np.nan
    if time is not None:
        time = time[rows]
        time[skipped] += (skipped - grid.slots[rows[skipped]]) * (grid.step or 0.0)
    return Record(name=name, values=values, time=time, present=present)


def _at_new_rate(
    table: Table, clock: Clock, values: Array, new: SampleTime | str, notes: list[str]
) -> Timed:
    require_forward(table, clock, repeats=True)
    try:
        grid = regular_grid(table, clock)
    except DataError:
        grid = Grid(None)
    time = clock.time
    if grid.step and grid.slots is None:  # jitter is in the stamps, not in the samples
        time = time[0] + grid.step * np.arange(len(time))
    wanted = new if isinstance(new, SampleTime) else None
    time, values, size = resampled(
        table.name, time, values, wanted.size if wanted else grid.step, regular=bool(grid.step)
    )
    step = SampleTime(size, clock.unit or (wanted.unit if wanted else ""))
    note = f"Resampled {counted(len(table), 'row')} to {len(time):,}, one every {step}."
    return Timed(
        Record(name=table.name, values=values, time=time), step, clock.name, (*notes, note)
    )
