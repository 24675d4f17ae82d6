"""Brings a record to a regular or slower rate, without aliasing."""

import math

import numpy as np

from ident_engine.arrays import Array, Mask
from ident_engine.errors import DataError
from ident_engine.reading.grid import most_samples

_CUTOFF = 0.8  # of the new Nyquist frequency, where the gain is 1/2
_HALF_LENGTH = 10  # new samples on each side: the gain is about 0.1% from the new Nyquist up


def resampled(
    name: str, time: Array, values: Array, step: float | None, *, regular: bool
) -> tuple[Array, Array, float]:
    """The new time, values and sample time, every `step` (None: the usual one) from the first row.

    `time` is (rows,) and never falls; `values` is (rows, channels). Every channel passes the same
    zero-phase low-pass filter (a Kaiser-windowed sinc), which keeps linear relations between
    them. Rows of equal time are averaged. A new sample that lies in a gap is a gap.
    """
    moments, row_moment = np.unique(time, return_inverse=True)
    if len(moments) < 2:
        raise DataError(f"{name}: --resample needs rows at two or more times.")
    usual, span = float(np.median(np.diff(moments))), moments[-1] - moments[0]
    step = step or float(f"{usual:.3g}" if not regular else f"{usual:.9g}")
    fastest = (0.98 if regular else 0.25) * usual
    if not fastest <= step <= span:
        raise DataError(
            f"{name}: --resample {step:g} is out of range, for the rows are {usual:.4g} apart and "
            f"span {span:.4g}. Resampling cannot add samples; choose a step between those."
        )
    if not span / usual < most_samples(len(time)):
        raise DataError(
            f"{name}: the pauses are too long to resample across. "
            "Put each experiment in its own file, or take one with --rows."
        )
    new_time = moments[0] + step * np.arange(math.floor(span / step + 1e-6) + 1)
    fine_step = usual if regular else min(usual, step) / 2
    fine_time = moments[0] + fine_step * np.arange(round(span / fine_step) + 1)
    longest_bridge = max(1.5 * step, 0 if regular else 8 * usual)
    result = np.full((len(new_time), values.shape[1]), np.nan)
    for channel, column in enumerate(values.T):
        good = np.isfinite(column)
        if not good.any():
            continue
        counts = np.bincount(row_moment[good])
        at = moments[np.flatnonzero(counts)]
        means = np.bincount(row_moment[good], column[good])[counts > 0] / counts[counts > 0]
        if step > 1.02 * usual:
            smooth = _low_pass(np.interp(fine_time, at, means), step / fine_step)
            new = np.interp(new_time, fine_time, smooth)
        else:
            new = np.interp(new_time, at, means)
        result[:, channel] = np.where(_in_gap(new_time, at, longest_bridge, usual), np.nan, new)
    return new_time, result, step


def _in_gap(time: Array, measured: Array, longest_bridge: float, usual: float) -> Mask:
    """Which of `time` lie in too long a hole between the `measured` times, and on none of them."""
    edges = np.concatenate([[-np.inf], measured, [np.inf]])
    later = np.searchsorted(edges, time)
    before, after = edges[later - 1], edges[later]
    nearest = np.minimum(after - time, time - before)
    return np.asarray((after - before > longest_bridge) & (nearest > usual / 2))


def _low_pass(values: Array, ratio: float) -> Array:
    """`values` without what a rate `ratio` times slower cannot hold. A constant stays exact."""
    from scipy.signal import firwin, oaconvolve

    half = math.ceil(_HALF_LENGTH * ratio)
    taps = firwin(2 * half + 1, _CUTOFF / ratio, window=("kaiser", 6.0))
    padded = np.pad(values - values[0], half, mode="reflect")
    return np.asarray(oaconvolve(padded, taps, mode="valid") + values[0])
