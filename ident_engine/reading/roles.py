"""What a column is for, told by its name and its values: time, a row counter, or a signal."""

import re

import attrs
import numpy as np

from ident_engine.arrays import Array
from ident_engine.data.names import split_unit
from ident_engine.reading import dates
from ident_engine.reading.cells import filled, sample
from ident_engine.reading.sample_time import SECONDS
from ident_engine.reading.table import Column, Table, numbers

COUNTER = "a row counter"
PROBE_ROWS = 5000
SERIAL_DAYS = (25_000, 55_000)  # as spreadsheets count them: from 1968 to 2050

_TIME_WORDS = "time|timestamp|stamp|datetime|date|datum|zeit|zeitstempel|temps|tiempo|tempo|tijd"
_TIME_NAME = re.compile(
    rf"(elapsed |test |rel |relative |unix |sim )?({_TIME_WORDS})( stamp| utc)?"
)
_TIME_HINT = re.compile(
    rf".*\b({_TIME_WORDS}|elapsed|epoch|uptime|runtime|clock|year|month|week)\b.*"
    r"|t|ts|tout|times|x value|x axis"
)
_COUNTER_NAME = re.compile(
    r"(sample|row|scan|record|frame)s?( (no|nr|number|index|id))?"
    r"|[ikn]|no|nr|id|idx|index|step|seq|tick|counter|"
)


def objection(table: Table, column: Column, *, static: bool) -> str | None:
    """Why a column is no default input, if it is none."""
    if column.kind != "number":
        return "dates" if column.kind == "date" else column.kind
    if is_sparse(column):
        return "a single value" if filled(column.cells).any() else "empty"
    if _is_saved_index(table, column):
        return COUNTER
    if is_serial_date(table, column):
        return "dates"
    return COUNTER if not static and _is_counter(table, column) else None


def is_sparse(column: Column) -> bool:
    """Whether a column of three rows or more holds at most one value."""
    cells = column.cells
    return len(cells) > 2 and not filled(cells[1:3]).any() and int(filled(cells).sum()) < 2


def _is_saved_index(table: Table, column: Column) -> bool:
    """Whether a numeric column is the row labels that pandas or R saved without a name."""
    unlabelled = not column.named and any(other.named for other in table.columns)
    return column.name.startswith("Unnamed: 0") or (unlabelled and column is table.columns[0])


def is_serial_date(table: Table, column: Column) -> bool:
    """Whether a numeric column is named like a date and counts days as spreadsheets do."""
    if not re.search(r"\b(date|datum|day)\b", _words(column.name)):
        return False
    values = _probe(table, column)
    return bool(len(values) and SERIAL_DAYS[0] < values.min() <= values.max() < SERIAL_DAYS[1])


def is_time_of_day(column: Column) -> bool:
    """Whether a column of dates holds only times of day."""
    if column.cells.dtype.kind in "mM":
        return False
    texts = [str(cell) for cell in sample(column.cells)]
    return 2 * sum(map(dates.is_time_of_day, texts)) > len(texts)


def _is_counter(table: Table, column: Column) -> bool:
    """Whether a numeric column only numbers the rows."""
    values = _probe(table, column)
    if len(values) < 4:
        return False
    if values[0] in (0, 1) and (np.diff(values) == 1).all():
        return True
    likely = _COUNTER_NAME.fullmatch(_words(column.name)) if column.named else None
    return bool(likely or (not column.named and column is table.columns[0])) and _is_even(values)


def tells_time(table: Table, column: Column) -> bool:
    """Whether a column holds dates, or is named like time and behaves like it."""
    kind, words = column.kind, _words(column.name)
    if unit_seconds(column) and " " in words:
        words = " ".join(word for word in words.split() if word not in SECONDS)
    plainly = bool(_TIME_NAME.fullmatch(words))
    if kind == "date" or (kind == "number" and is_serial_date(table, column)):
        return True
    if kind != "number":
        return plainly and any(re.search(r"\d", str(cell)) for cell in sample(column.cells))
    if not (plainly or _TIME_HINT.fullmatch(words) or unit_seconds(column)):
        return False
    steps = np.diff(values := _probe(table, column))
    if plainly:
        return len(values) == 1 or bool(steps.any())
    if words == "t" and (column.name.startswith("t") or unit_seconds(column)):
        # Time that only now and then goes back is still time, and so is time in reverse.
        rising, falling = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
        foreign = (column.unit or split_unit(column.name)[1]) and not unit_seconds(column)
        return not foreign and (
            len(values) == 1 or bool(rising > 9 * falling) or _is_even(values[::-1])
        )
    # A rising T may be a temperature, and a 'residence time' an input.
    return _is_even(values, tolerance=0.01 if words == "t" else 0.25, share=0.9)


def _words(name: str) -> str:
    """'TimeStamp_ms (UTC)' as 'time stamp ms'."""
    stem = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", split_unit(name)[0])
    return " ".join(re.findall(r"[^\W_]+", stem.lower()))


def unit_seconds(column: Column) -> float | None:
    """The length in seconds of the column's unit, if that is one of time."""
    *first, last = _words(column.name).split() or [""]
    unit = column.unit or split_unit(column.name)[1] or (last if first or len(last) > 2 else "")
    return SECONDS.get(unit.lower())


def _probe(table: Table, column: Column) -> Array:
    """The finite values in the first rows."""
    start = attrs.evolve(column, cells=column.cells[:PROBE_ROWS])
    values = numbers(table, start, strict=False)
    return values[np.isfinite(values)]


def _is_even(values: Array, tolerance: float = 0.25, share: float = 0.8) -> bool:
    """Whether `values` rises by about the same amount in nearly every step."""
    steps = np.diff(values)
    if len(steps) < 2 or not (steps >= 0).mean() >= 0.99:
        return False
    usual = np.median(steps)
    return bool((np.abs(steps - usual) < tolerance * usual).mean() >= share)
