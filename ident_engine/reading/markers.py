"""Tells a logger's marker for a bad sample, such as -9999, from a level that the signal took."""

import re
from collections.abc import Collection, Iterable, Iterator

import numpy as np

from ident_engine.arrays import Array, Mask
from ident_engine.reading.cells import lone_number
from ident_engine.text import counted

_NINES = re.compile(r"-?(9{3,}(\.9+|\.25)?|9\.9{3,}e\+\d+|[\d.]+e\+([3-9]\d|\d{3}))")
_CODES = {-99, -99.9, -99.99, -127, -888, -8888, 8888, -32768, -32767, 32767, 65535}
_CODES |= {-(2**31), 2**31 - 1, 2**32 - 1}
_FEW_LEVELS = 10
_PROBE_ROWS = 20_000
_EFFECT_ROWS = 4000


def without_markers(
    name: str, values: Array, missing: Collection[str], witnesses: Iterable[Array]
) -> tuple[Array, list[str]]:
    """A channel, (rows,), with NaN for infinities, `missing` values and markers; and the notes.

    A marker is spelled like one and lies far outside the other values. Unless it is a run of
    nines, it counts as real when one of the `witnesses`, the record's other channels, responds.
    """
    if np.isinf(values).any():
        values = np.where(np.isinf(values), np.nan, values)
    for given in map(lone_number, missing):
        if given is not None:  # within the rounding of single precision
            values = np.where(np.abs(values - given) <= 1e-7 * abs(given), np.nan, values)
    suspects = [] if "none" in missing else list(_suspects(values))
    others = list(witnesses) if suspects else []
    notes = []
    for value, is_likely in suspects:
        marked = values == value
        verdict = f"kept as measured. If it marks bad samples, add --missing={value:.10g}."
        if is_likely and (_is_nines(value) or not _has_effect(marked, others)):
            verdict = "taken as a marker for bad samples. If it is real, add --missing none."
            values = np.where(marked, np.nan, values)
        notes.append(
            f"{name!r} is {value:.10g} in {counted(int(marked.sum()), 'row')}, "
            f"far outside its other values: {verdict}"
        )
    return values, notes


def _suspects(values: Array) -> Iterator[tuple[float, bool]]:
    """Values that stand apart from the signal, each with whether it looks like a marker."""
    signal = values[~np.isnan(values)] if np.isnan(values.min()) else values
    coded: list[float] = []
    ends: set[float] = set()
    while len(signal):
        ends = {float(signal.min()), float(signal.max())}
        codes = sorted(end for end in ends if _is_spelled_as_marker(end))
        if not codes or len(coded) > 4:
            break
        coded += codes
        signal = signal[(signal != codes[0]) & (signal != codes[-1])]
    for value in coded:
        if not len(signal) or signal.min() == signal.max():
            # A switch between two levels shows no range to be far from.
            if _is_nines(value) and not 0 < value < 9999 and -value not in coded:
                yield value, True
        elif (distance := _distance(value, signal)) > _least_distance(value, signal):
            yield value, True
        elif distance > 2 and _levels(signal) >= _FEW_LEVELS:
            yield value, False
    probe = signal[:: len(signal) // _PROBE_ROWS + 1]
    for end in sorted(ends) if len(signal) else ():
        if np.count_nonzero(signal == end) > 1 and _is_apart(end, probe) and _is_apart(end, signal):
            rest = signal[signal != end]
            yield end, _distance(end, rest) > 1000 and abs(end) > 100 * np.abs(rest).max()


def _is_nines(value: float) -> bool:
    return bool(_NINES.fullmatch(f"{value:.7g}"))


def _is_spelled_as_marker(value: float) -> bool:
    return _is_nines(value) or round(value, 4) in _CODES or (value < 0 and value % 100 == 0)


def _distance(value: float, signal: Array) -> float:
    """How far `value` lies outside the range of `signal`, in widths of that range."""
    low, high = signal.min(), signal.max()
    return float(max(low - value, value - high) / (high - low))


def _least_distance(value: float, signal: Array) -> float:
    """The `_distance` past which a value that is spelled like a marker is taken for one."""
    wrong_sign = value < 0 <= signal.min()
    if _is_nines(value):
        return 0 if wrong_sign else 1
    if _levels(signal) < _FEW_LEVELS:
        return 100
    if np.mean(signal[1:] == signal[:-1]) > 0.5:  # held levels, as of a commanded input
        return 3
    return 0 if wrong_sign else 2


def _levels(signal: Array) -> int:
    return len(np.unique(signal[:: len(signal) // _PROBE_ROWS + 1]))


def _is_apart(value: float, signal: Array) -> bool:
    rest = signal[signal != value]
    return _levels(rest) >= _FEW_LEVELS and _distance(value, rest) > 5


def _has_effect(marked: Mask, witnesses: list[Array]) -> bool:
    """Whether a witness responds to the `marked` rows.

    A real level this far out dominates what it drives: the marks at lags 0 to 7 then explain over
    a fifth of what the witness's own two last values leave unexplained, far beyond chance.
    """
    lags, start = 8, max(0, int(np.argmax(marked)) - _EFFECT_ROWS // 2)
    marked = marked[start : start + _EFFECT_ROWS]
    if len(marked) < 4 * lags:
        return False
    marks = np.lib.stride_tricks.sliding_window_view(marked, lags)
    for whole in witnesses:
        witness = whole[start : start + _EFFECT_ROWS].astype(float)
        for end in (np.fmin.reduce(witness), np.fmax.reduce(witness)):
            if _is_spelled_as_marker(end):  # the same fault in another channel is no response
                witness[witness == end] = np.nan
        # Nor is a status flag, which is constant on the marked rows.
        during = witness[marked & np.isfinite(witness)]
        if _levels(witness) < _FEW_LEVELS or not len(during) or during.min() == during.max():
            continue
        past = np.lib.stride_tricks.sliding_window_view(witness, lags)[:, -3:]
        usable = (np.abs(past) < 1e30).all(axis=1)
        if usable.sum() < 3 * lags:
            continue
        past = past[usable] - past[usable].mean()
        past /= past.std() or 1.0
        own = np.column_stack([np.ones(len(past)), past[:, :2]])
        before = _unexplained(own, past[:, 2])
        after = _unexplained(np.column_stack([own, marks[usable]]), past[:, 2])
        if before > 1e-12 and after < before * min(0.8, np.exp(-50 / len(past))):
            return True
    return False


def _unexplained(regressors: Array, target: Array) -> float:
    return float(np.mean((target - regressors @ np.linalg.lstsq(regressors, target)[0]) ** 2))
