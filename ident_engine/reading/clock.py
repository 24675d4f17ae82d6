"""The time of each row, from the columns that tell it."""

import re
from contextlib import suppress

import attrs
import numpy as np

from ident_engine.arrays import Array
from ident_engine.errors import DataError
from ident_engine.reading import dates, roles
from ident_engine.reading.cells import GAP, sample
from ident_engine.reading.table import Column, Table, numbers

_COMPACT_DATES = {8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}  # by their digits
_LOGGING_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)  # seconds


@attrs.frozen(eq=False)
class Clock:
    """The `time` of each row, (rows,): in seconds if `unit` is 's'. NaN where a row has none."""

    name: str
    time: Array
    unit: str = ""


def read_clock(table: Table, columns: list[Column]) -> Clock:
    """The time of each row, from the one of `columns` that advances most evenly.

    A date and a time of day in separate columns are joined.
    """
    stamps = [column for column in columns if column.kind == "date"]
    hours = [column for column in stamps if roles.is_time_of_day(column)]
    days = [column for column in stamps if column not in hours]
    clocks, failure = [], None
    for column in columns:
        try:
            if column not in hours or not days:
                clocks.append(_read(table, column, hours))
        except DataError as error:
            failure = failure or error
    if failure and not clocks:
        raise failure
    if len(clocks) == 1:
        return clocks[0]
    return min(clocks, key=lambda clock: (dates.uneven_steps(clock.time), not clock.unit))


def _read(table: Table, column: Column, hours: list[Column]) -> Clock:
    if column.kind == "number":
        return _numeric_clock(table, column)
    name = column.name
    if column in hours:
        time = dates.unwrapped(dates.time_of_day(column.cells))
    elif hours and not any(re.search(r":(?!00)\d", str(cell)) for cell in sample(column.cells)):
        time = _date_seconds(table, column, dates.time_of_day(hours[0].cells))
        name = f"{column.name} {hours[0].name}"
    else:
        time = _date_seconds(table, column)
    for row in np.flatnonzero(np.isnan(time)):
        cells = [str(item.cells[row]).strip() for item in (column, *hours[:1])]
        if not any(map(GAP.fullmatch, cells)):
            raise DataError(
                f"{table.where(row)}: {cells[0][:60]!r} in column {column.name!r} is not a date or "
                "time that can be read. Write it like 2024-01-31 08:15:00, or add --time none to "
                "take the rows as evenly spaced."
            )
    return Clock(name, dates.from_first(time), "s")


def _date_seconds(table: Table, column: Column, clock: Array | float = 0.0) -> Array:
    """The one reading of a column of dates; an error if day and month could be swapped."""
    best, *rivals = dates.date_readings(column.cells, table.day_first, clock)
    for rival in rivals:
        for row in np.flatnonzero(np.abs(rival - best) > 0)[:1]:
            day, _ = dates.day_and_clock(column.cells[row])
            if "." not in day:  # with points, the day is always first
                raise DataError(
                    f"{table.where(row)}: the date {day!r} in column {column.name!r} "
                    "can be read in two ways. Add --day-first or --month-first."
                )
    return best


def _numeric_clock(table: Table, column: Column) -> Clock:
    time = numbers(table, column)
    if unit := roles.unit_seconds(column):
        return Clock(column.name, time if unit == 1 else time * unit, "s")
    known = np.isfinite(time)
    first = time[np.argmax(known)]
    dated = re.search(r"date|datum|time", column.name, re.IGNORECASE)
    form = _COMPACT_DATES.get(len(f"{first:.0f}"))
    if dated and form and f"{first:.0f}"[:2] in ("19", "20") and (time[known] % 1 == 0).all():
        import pandas as pd

        with suppress(ValueError):
            stamps = pd.to_datetime(time[known].astype(np.int64).astype(str), format=form)
            seconds = np.full(len(time), np.nan)
            seconds[known] = (stamps - stamps[0]).total_seconds()
            return Clock(column.name, seconds, "s")
    if roles.SERIAL_DAYS[0] < first < roles.SERIAL_DAYS[1]:
        # A spreadsheet's serial dates count days; their name or their step gives them away.
        seconds = np.round((time - first) * dates.DAY_SECONDS, 3)
        steps = np.diff(seconds[known][: roles.PROBE_ROWS])
        if roles.is_serial_date(table, column) or (
            len(steps) and np.median(steps) in _LOGGING_STEPS
        ):
            return Clock(column.name, seconds, "s")
    return Clock(column.name, time)
