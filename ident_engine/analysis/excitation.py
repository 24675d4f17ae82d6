"""Input signals to run on a plant. Each kind is drawn on [0, 1] and stretched to the limits."""

from collections.abc import Mapping, Sequence
from typing import Literal, get_args

import numpy as np
from numpy.random import Generator

from ident_engine import limits
from ident_engine.arrays import Array
from ident_engine.errors import InputError, suggestion

type Kind = Literal["steps", "prbs", "multisine", "small-signal"]
_MOST_SAMPLES = 50_000_000
_PHASE_WORK = 2_000_000  # samples spent in looking for phases with a low peak


def excite(
    kind: Kind,
    ranges: Mapping[str, tuple[float, float]],
    *,
    rows: int = 1000,
    hold: int | tuple[int, int] | None = None,
    band: tuple[float, float] = (0.0, 0.1),
    at: Mapping[str, Sequence[float]] | None = None,
    amplitude: float = 0.02,
    seed: int = 0,
) -> dict[str, Array]:
    """A signal of `rows` samples for each input, within its (low, high) of `ranges`.

    steps         random levels that cover the range evenly, each held for `hold` samples (1 to 20)
    prbs          a maximum-length sequence between the limits, each bit held `hold` samples (1)
    multisine     one period of equal sines in `band` (cycles per sample), phased for a low peak;
                  each input has frequencies of its own
    small-signal  uniform noise of `amplitude` times the range, held `hold` samples (1), around
                  each operating point of `at` in turn (by default the middle of the range)
    """
    if kind not in (kinds := get_args(Kind.__value__)):
        raise InputError(f"There is no signal {kind!r}. {suggestion(kind, kinds)}")
    if not ranges or rows < 2 or seed < 0:
        raise InputError("A signal needs an input, at least 2 rows and a seed of 0 or more.")
    limits.require_within(rows * len(ranges), _MOST_SAMPLES, "Samples", "Ask for fewer rows.")
    for name, (low, high) in ranges.items():
        if not (low < high and np.isfinite(high - low)):
            raise InputError(f"The limits of {name!r} must be finite and rise, not {low}..{high}.")
    if at and kind != "small-signal":
        raise InputError("Only a small-signal experiment has operating points.")
    holds = _holds(kind, hold)
    rng, count = np.random.default_rng(seed), len(ranges)
    if kind == "steps":
        shares = [_steps(rows, holds, rng) for _ in ranges]
    elif kind == "prbs":
        shares = _prbs(rows, count, holds[0], rng)
    elif kind == "multisine":
        shares = _multisines(rows, count, band, rng)
    else:
        shares = [
            np.repeat(points, np.diff(np.arange(len(points) + 1) * rows // len(points)))
            + amplitude * (2 * _steps(rows, holds, rng) - 1)
            for points in _operating_points(ranges, at or {}, amplitude)
        ]
    return {
        name: np.clip(low * (1 - share) + high * share, low, high)
        for (name, (low, high)), share in zip(ranges.items(), shares, strict=True)
    }


def _holds(kind: Kind, hold: int | tuple[int, int] | None) -> tuple[int, int]:
    """The shortest and the longest hold."""
    if hold is None:
        hold = (1, 20) if kind == "steps" else 1
    holds = hold if isinstance(hold, tuple) else (hold, hold)
    if not 1 <= holds[0] <= holds[1] <= _MOST_SAMPLES or (kind == "prbs" and holds[0] < holds[1]):
        raise InputError("A hold is 1 sample or more, or a rising range; a PRBS takes one number.")
    return holds


def _steps(rows: int, holds: tuple[int, int], rng: Generator) -> Array:
    """One level from each of as many equal parts of the range as there are steps."""
    ends = np.cumsum(rng.integers(holds[0], holds[1] + 1, -(-rows // holds[0])))
    step = np.searchsorted(ends, np.arange(rows), side="right")
    count = int(step[-1]) + 1
    return ((rng.permutation(count) + rng.random(count)) / count)[step]


def _prbs(rows: int, count: int, hold: int, rng: Generator) -> list[Array]:
    """Parts of one sequence that lie far apart, so that the inputs are nearly uncorrelated."""
    from scipy.signal import max_len_seq

    bits = -(-rows // hold)
    sequence = max_len_seq(max((bits * count).bit_length(), 2))[0].astype(float)
    start = rng.integers(len(sequence))
    return [
        sequence.take(start + k * bits + np.arange(rows) // hold, mode="wrap") for k in range(count)
    ]


def _multisines(rows: int, count: int, band: tuple[float, float], rng: Generator) -> list[Array]:
    lines = np.arange(1, (rows + 1) // 2)
    lines = lines[(band[0] <= lines / rows) & (lines / rows <= band[1])]
    if not 0 <= band[0] < band[1] <= 0.5 or len(lines) < count:
        raise InputError(
            f"The band {band[0]:g}..{band[1]:g} must rise within 0..0.5 cycles per sample, and "
            f"hold a multiple of 1/{rows} for each input. Widen it, or ask for more rows."
        )

    def drawn(own: np.ndarray) -> Array:
        spectrum = np.zeros(rows // 2 + 1, dtype=complex)
        spectrum[own] = np.exp(2j * np.pi * rng.random(len(own)))
        return np.fft.irfft(spectrum, rows)

    tries = int(np.clip(_PHASE_WORK // rows, 1, 200))
    best = [min((drawn(lines[k::count]) for _ in range(tries)), key=np.ptp) for k in range(count)]
    return [(signal - signal.min()) / np.ptp(signal) for signal in best]


def _operating_points(
    ranges: Mapping[str, tuple[float, float]], at: Mapping[str, Sequence[float]], amplitude: float
) -> list[Array]:
    """Each input's points, as shares of its range."""
    if not 0 < amplitude <= 0.5:
        raise InputError(f"The amplitude is a share of the range up to 0.5, not {amplitude:g}.")
    if unknown := sorted(at.keys() - ranges.keys()):
        raise InputError(f"There is no input {unknown[0]!r}. {suggestion(unknown[0], ranges)}")
    if len({len(points) for points in at.values()} - {1}) > 1 or not all(map(len, at.values())):
        raise InputError("Give each input one operating point, or as many as the others have.")
    shares = []
    for name, (low, high) in ranges.items():
        shares.append((np.array(at.get(name, [(low + high) / 2])) - low) / (high - low))
        if not (np.abs(shares[-1] - 0.5) <= 0.5 - amplitude + 1e-12).all():
            margin = amplitude * (high - low)
            raise InputError(
                f"To stay within its limits, {name!r} needs operating points from "
                f"{low + margin:g} to {high - margin:g}. Move them, or lower the amplitude."
            )
    return shares
