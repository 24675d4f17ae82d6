"""Places timed rows on a regular grid, or says why they do not fit one."""

import attrs
import numpy as np

from ident_engine.arrays import Array, IntArray
from ident_engine.errors import DataError
from ident_engine.reading.cells import sample
from ident_engine.reading.clock import Clock
from ident_engine.reading.sample_time import SampleTime
from ident_engine.reading.table import Table

_LONG_PAUSE = 3  # samples: after a longer step the clock may resume at any phase
_JITTER = 0.35  # of a sample time: a step further off than this is odd
_ODD_SHARE = 0.05  # of the steps: more odd ones than this is irregular time
_DRIFT = 0.08  # of a sample time: a stretch whose mean step is further off has another rate
_STRETCH = 40  # steps
_REMEDY = (
    "Add --resample auto (or --resample STEP) to interpolate to a regular rate, "
    "or --time none to take the rows as evenly spaced."
)


@attrs.frozen
class Grid:
    """The sample time, and each row's sample number: (rows,), or None if none is skipped."""

    step: float | None
    slots: IntArray | None = None


def most_samples(rows: int) -> int:
    """A record may skip a million samples, or ten for each of its `rows` if that is more."""
    return rows + max(1_000_000, 10 * rows)


def completed(table: Table, clock: Clock) -> tuple[Clock, int]:
    """The clock with a time for every row, spaced evenly where it had none, and their count."""
    known = np.isfinite(clock.time)
    if known.all():
        return clock, 0
    rows, time = np.flatnonzero(known), clock.time[known]
    if len(rows) < 2:
        raise DataError(
            f"{table.where(np.argmin(known))}: column {clock.name!r} holds no time. "
            "Fill it in, or add --time none to take the rows as evenly spaced."
        )
    every = np.arange(len(known))
    beyond = every - np.clip(every, rows[0], rows[-1])
    time = np.interp(every, rows, time) + beyond * np.median(np.diff(time) / np.diff(rows))
    return attrs.evolve(clock, time=time), len(known) - len(rows)


def require_forward(table: Table, clock: Clock, *, repeats: bool = False) -> None:
    """Refuse time that runs backwards, or that stands still unless `repeats` are allowed."""
    later, earlier = clock.time[1:], clock.time[:-1]
    if (later < earlier).any():
        row = int(np.argmax(later < earlier)) + 1
        back = SampleTime(earlier[row - 1] - later[row - 1], clock.unit)
        raise DataError(
            f"{table.where(row)}: time ({clock.name!r}) runs backwards, by {back}. Sort the rows "
            "by time, put each experiment in its own file, or take one part with --rows. If only "
            "the clock was reset, add --time none; if the rows are independent cases, add --static."
        )
    if not repeats and (later == earlier).any():
        row = int(np.argmax(later == earlier)) + 1
        raise DataError(
            f"{table.where(row)}: time ({clock.name!r}) repeats that of the row before. {_REMEDY}"
        )


def regular_grid(table: Table, clock: Clock) -> Grid:
    """The grid of a clock that may jitter and skip samples; an error if it is irregular."""
    time = clock.time
    if len(time) < 2:
        return Grid(None)
    steps, span = np.diff(time), time[-1] - time[0]
    if steps.max() < 1.02 * steps.min() < np.inf:
        return Grid(_rounded(span / len(steps)))
    require_forward(table, clock)
    usual = np.quantile(sample(steps), 0.5, method="lower")
    usual = steps.mean(where=(steps >= 0.5 * usual) & (steps <= 1.5 * usual))
    if not span / usual < most_samples(len(time)):
        row = int(np.argmax(steps))
        raise DataError(
            f"{table.where(row + 1)}: time ({clock.name!r}) jumps by {steps[row] / usual:,.0f} "
            "samples, too many to keep as a gap. Put each experiment in its own file, "
            "or take one with --rows."
        )
    excess = steps / usual - 1
    off = np.flatnonzero((excess > _JITTER) | (excess < -_JITTER))
    skips = _skipped_samples(excess, off)
    for rows, fault in (
        (_irregular_steps(excess, off, skips), "is irregular"),
        (_other_rate(excess, off[skips > 0]), "changes its rate"),
    ):
        if len(rows):
            raise DataError(
                f"{table.where(rows.min() + 1)}: time ({clock.name!r}) {fault}: this step is "
                f"{SampleTime(steps[rows.min()], clock.unit)} and the usual one "
                f"{SampleTime(usual, clock.unit)}. {_REMEDY}"
            )
    slots = np.ones(len(time), dtype=np.int64)
    slots[0], slots[off + 1] = 0, 1 + skips
    pauses = off[skips >= _LONG_PAUSE]
    step = (span - steps[pauses].sum()) / (slots.sum() - slots[pauses + 1].sum())
    return Grid(_rounded(step), slots.cumsum(out=slots) if skips.any() else None)


def _skipped_samples(excess: Array, off: IntArray) -> IntArray:
    """How many samples the steps numbered `off` skip. `excess` is each step's, over one sample.

    A single late row makes one step long and the next as much too short. So a step counts only
    what neither neighbour takes back, which is a running median of three on the rows' lateness.
    """
    own, padded = excess[off], np.pad(excess, 1)
    taken_back = np.clip(-padded[np.stack([off, off + 2])], np.minimum(own, 0), np.maximum(own, 0))
    return np.asarray(np.rint(own - taken_back.sum(axis=0)), dtype=np.int64)


def _irregular_steps(excess: Array, off: IntArray, skips: IntArray) -> IntArray:
    """The steps that miss the grid if they are many, and otherwise those that reach no sample."""
    odd = off[(np.abs(excess[off] - skips) > _JITTER) & (skips < _LONG_PAUSE)]
    return odd if len(odd) > max(2, _ODD_SHARE * len(excess)) else off[skips < 0]


def _other_rate(excess: Array, skipping: IntArray) -> IntArray:
    """Where a stretch begins that is `skipping` at every step, or whose mean step is unusual."""
    if len(excess) < 2 * _STRETCH:
        return skipping[:0]
    starts, ends = skipping[: 1 - _STRETCH], skipping[_STRETCH - 1 :]
    lateness = np.r_[0.0, excess]
    lateness[skipping + 1] = 0
    lateness.cumsum(out=lateness)
    width = max(_STRETCH, len(excess) // 20)
    drifts = np.flatnonzero(np.abs(lateness[width:] - lateness[:-width]) > _DRIFT * width)
    return np.concatenate([starts[ends - starts < _STRETCH], drifts + width // 2])


def _rounded(step: float) -> float:
    """Without the rounding error of the time column: 0.1, not 0.09999999999999."""
    return float(f"{step:.9g}")
