"""Dates and times of day as seconds."""

import datetime
import math
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ident_engine.arrays import Array, IntArray

DAY_SECONDS = 86400.0

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = (
    r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{4}-\d\d|\d+ days?,?|(?:[a-z]{3,9},? )?"
    rf"(?:\d{{1,2}}\.?[-/ ]?{_MONTH}[-/, ]*\d{{2,4}}|{_MONTH}[- ]+(?:\d{{1,2}},? )?\d{{4}})"
)
_CLOCK = (
    r"(?P<h>\d{1,4})(?::|[-.](?=\d\d[-.]))(?P<m>\d\d?)(?:[-:.](?<!:\d\d\.)(?P<s>\d\d?))?"
    r"(?:[.,:](?P<fraction>\d+))? ?(?P<half>[ap]m)? ?(?:z|utc|gmt)?(?P<zone>[-+]\d\d:?\d\d)?"
)
STAMP = re.compile(
    rf"(?=.)(?:(?P<day>{_DAY})(?:[t ,_]+|$))?(?P<clock>{_CLOCK})?", re.IGNORECASE | re.ASCII
)
_TIME_OF_DAY = re.compile(_CLOCK, re.IGNORECASE | re.ASCII)
FIXED_WIDTH = re.compile(r"[-/.\d]{10}[T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?Z?", re.ASCII)
_CLOCK_START = len("2024-01-31 ")
# What each byte of 08:15:00.123456 counts.
_MICROSECONDS = (36e9, 36e8, 0, 6e8, 6e7, 0, 1e7, 1e6, 0, 1e5, 1e4, 1e3, 100, 10, 1)
_ORDERS = {None: ("dmy", "mdy", "ymd"), True: ("dmy",), False: ("mdy",)}
_EPOCH = datetime.date(1970, 1, 1)


def is_time_of_day(text: str) -> bool:
    """Whether `text` is a time without a date. 18.00.00 is one, and 18.03.04 is not."""
    return bool(_TIME_OF_DAY.fullmatch(text.strip())) and all(
        math.isnan(_day_seconds(text.strip(), order)) for order in _ORDERS[None]
    )


def time_of_day(cells: NDArray[Any]) -> Array:
    """Seconds since midnight, (rows,), with NaN for any other cell."""
    return _each(cells, _clock_seconds)


def unwrapped(seconds: Array) -> Array:
    """Times of day, carried on past midnight (or past the hour, if they are minutes:seconds)."""
    known = np.isfinite(seconds)
    period = 3600.0 if 3540 <= seconds[known].max(initial=0) < 3600 else DAY_SECONDS
    result = seconds.copy()
    result[np.flatnonzero(known)[1:]] += period * np.cumsum(np.diff(seconds[known]) < -period / 2)
    return result


def date_readings(
    cells: NDArray[Any], day_first: bool | None, clock: Array | float = 0.0
) -> list[Array]:
    """Seconds from the first date, plus `clock`: (rows,), with NaN for a cell that is no date.

    Unless `day_first` says so, the order of day and month is the one that gives more even steps.
    There is a reading for each order that does equally well.
    """
    if cells.dtype.kind in "mM":
        return [_elapsed(cells) + clock]
    import pandas as pd

    if any(re.match(r"\d{4}-\d\d-\d\d", str(cell)) for cell in cells[:5]):
        with suppress(ValueError, TypeError, OverflowError):
            stamps = pd.to_datetime(cells, format="ISO8601", utc=True, cache=False)
            return [_elapsed(stamps.tz_convert(None).to_numpy()) + clock]
    days, times = np.frompyfunc(day_and_clock, 1, 2)(cells)
    within_day = time_of_day(times) + clock
    readings = [
        from_first(_each(days, _day_seconds, order)) + within_day for order in _ORDERS[day_first]
    ]
    faults = [(np.isnan(seconds).sum(), uneven_steps(seconds)) for seconds in readings]
    return [item for item, fault in zip(readings, faults, strict=True) if fault == min(faults)]


def fixed_width_stamps(cells: NDArray[np.bytes_], day_first: bool | None) -> NDArray[Any] | None:
    """The quick way through a long log: stamps that all match `FIXED_WIDTH`, as datetime64.

    The cells are one byte wider than the stamps. The result is None if any stamp is laid out
    otherwise, or if the dates are not those of consecutive days.
    """
    if not FIXED_WIDTH.fullmatch(cells[0].decode("latin-1")):
        return None
    text = np.ascontiguousarray(cells).view(np.uint8).reshape(len(cells), -1)
    micros = _clock_microseconds(text, len(cells[0].rstrip(b"Z")))
    if micros is None:
        return None
    head, rest = text[:, :8].view(np.uint64)[:, 0], text[:, 8:10].view(np.uint16)[:, 0]
    starts = np.flatnonzero(np.r_[True, (head[1:] != head[:-1]) | (rest[1:] != rest[:-1])])
    days = [cell[:10].decode() for cell in cells[starts]]
    for order in _ORDERS[day_first]:
        seconds = np.array([_day_seconds(day, order) for day in days])
        if seconds[0] > 0 and (np.diff(seconds) == DAY_SECONDS).all():
            micros += np.repeat(seconds.astype(np.int64) * 10**6, np.diff(starts, append=len(text)))
            return micros.view("M8[us]")
    return None


def _clock_microseconds(text: NDArray[np.uint8], end: int) -> IntArray | None:
    """The time of day that ends at byte `end` of each row of `text`, (rows, bytes).

    None unless all rows have digits where the first has, and its other bytes.
    """
    weights = np.zeros(text.shape[1])
    weights[_CLOCK_START:end] = _MICROSECONDS[: end - _CLOCK_START]
    is_digit = (text[0] >= ord("0")) & (text[0] <= ord("9"))
    tile = 4096  # rows at a time, to stay in the cache
    least = np.tile(np.where(is_digit, np.uint8(ord("0")), text[0]), (tile, 1))
    most = np.tile(np.where(is_digit, np.uint8(9), np.uint8(0)), (tile, 1))
    micros = np.empty(len(text), dtype=np.int64)
    for start in range(0, len(text), tile):
        block = text[start : start + tile]
        digits = block - least[: len(block)]
        if (digits > most[: len(block)]).any():
            return None
        micros[start : start + tile] = digits.astype(float) @ weights
    return micros


def uneven_steps(time: Array) -> int:
    """How many steps of `time` do not advance, or are a quarter or more off the usual step."""
    steps = np.diff(time[np.isfinite(time)])
    usual = np.median(steps) if len(steps) else 0.0
    return int(np.count_nonzero(np.abs(steps - usual) >= 0.25 * usual))


def day_and_clock(cell: object) -> tuple[str, str]:
    """The text of a stamp's date and of its time of day; both empty if it is no stamp."""
    text = str(cell).strip()
    day, _, clock = text.rpartition(" ")
    if clock[2:3] == ":" and day[-1:].isdigit():  # the usual form, without the pattern's cost
        return day, clock
    match = STAMP.fullmatch(text)
    return (match["day"] or "", match["clock"] or "0:00") if match else ("", "")


def _elapsed(stamps: NDArray[Any]) -> Array:
    if np.datetime_data(stamps.dtype)[0] in "YM":
        stamps = stamps.astype(f"{stamps.dtype.kind}8[s]")
    return np.asarray((stamps - stamps[np.argmax(~np.isnat(stamps))]) / np.timedelta64(1, "s"))


def from_first(seconds: Array) -> Array:
    """`seconds` counted from the first that is known."""
    return np.asarray(seconds - seconds[np.argmax(np.isfinite(seconds))])


def _each(cells: NDArray[Any], parse: Callable[..., float], *options: str) -> Array:
    """`parse` of every cell, worked out once for each distinct one."""
    import pandas as pd

    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    return np.array([parse(str(cell).strip(), *options) for cell in distinct], dtype=float)[codes]


def _clock_seconds(text: str) -> float:
    match = _TIME_OF_DAY.fullmatch(text)
    if not match:
        return math.nan
    hours, minutes = int(match["h"]), int(match["m"])
    fraction = float(f"0.{match['fraction'] or 0}")
    if match["s"] is None and match["fraction"]:  # 12:34.5 is minutes and seconds
        return 60 * hours + minutes + fraction
    if match["half"]:
        hours = hours % 12 + 12 * (match["half"].lower() == "pm")
    if zone := match["zone"]:
        minutes -= int(f"{zone[0]}1") * (60 * int(zone[1:3]) + int(zone[-2:]))
    return 3600 * hours + 60 * minutes + int(match["s"] or 0) + fraction


def _day_seconds(text: str, order: str) -> float:
    """Seconds from 1970 to a day whose numbers stand in `order`, unless a year is first."""
    if not re.fullmatch(_DAY, text, re.IGNORECASE | re.ASCII):
        return math.nan
    if match := re.fullmatch(r"(\d+) days?,?", text):
        return DAY_SECONDS * float(match[1])
    try:
        if match := re.fullmatch(r"(\d+)\D(\d+)\D(\d+)", text):
            order = "ymd" if len(match[1]) == 4 else order
            part = dict(zip(order, map(int, match.groups()), strict=True))
            century = 0 if part["y"] > 99 else 1900 if part["y"] > 68 else 2000
            day = datetime.date(part["y"] + century, part["m"], part["d"])
        else:
            import pandas as pd

            day = pd.Timestamp(text).date()
    except ValueError, OverflowError, NotImplementedError:
        return math.nan
    return (day - _EPOCH).total_seconds()
