"""What in a set of channels will hurt identification."""

from collections.abc import Mapping, Sequence

import numpy as np

from ident_engine.arrays import Array
from ident_engine.text import counted, listing

_ROWS = 50_000  # for comparing channels and for counting frequencies
_LAGS = 20
_TWINS = 0.995  # correlation
_FEW_ROWS = 50
_FEW_MOVES = 5


def find_warnings(
    records: Sequence[Mapping[str, Array]],
    *,
    targets: Sequence[str],
    static: bool,
    sample_time: float | None,
) -> list[str]:
    """A sentence for each fault of the `records`, which map names to (samples,) arrays."""
    names = dict.fromkeys(name for record in records for name in record)
    lengths = [len(next(iter(record.values()), ())) for record in records]
    whole = {
        name: np.concatenate(
            [r.get(name, np.full(n, np.nan)) for r, n in zip(records, lengths, strict=True)]
        )
        for name in names
    }
    warnings = []
    if sum(lengths) < _FEW_ROWS:
        warnings.append(
            f"There are few rows ({sum(lengths)}): only a very small model can be told."
        )
    varied = {}
    for name, values in whole.items():
        known = values[np.isfinite(values)]
        if len(known) < 0.8 * len(values):
            warnings.append(
                f"{name!r} is missing in {1 - len(known) / len(values):.0%} of the samples: "
                "each gap costs every row that would use it."
            )
        if len(known) and known.min() == known.max():
            warnings.append(f"{name!r} is constant ({known[0]:g}): nothing can be learnt from it.")
        elif len(known):
            varied[name] = (values - known.min()) / (known.max() - known.min())
    inputs = {name: values for name, values in varied.items() if name not in targets}
    warnings += _twins(inputs)
    if not static:
        warnings += filter(None, (_excitation(name, values) for name, values in inputs.items()))
        outputs = [name for name in varied if name in targets or not targets]
        warnings += _oversampling({name: varied[name] for name in outputs}, sample_time)
    return warnings


def _twins(channels: Mapping[str, Array]) -> list[str]:
    """Each channel that is all but a linear function of an earlier one, on the rows they share."""
    if len(channels) < 2:
        return []
    names = list(channels)
    values = np.column_stack([item[:: len(item) // _ROWS + 1] for item in channels.values()])
    known = np.isfinite(values).astype(float)
    values = np.nan_to_num(values)
    count, sums = known.T @ known, values.T @ known
    variance = (values**2).T @ known - sums**2 / count
    correlation = (values.T @ values - sums * sums.T / count) / np.sqrt(variance * variance.T)
    alike = np.tril((np.abs(correlation) > _TWINS) & (count > 5) & (variance > 1e-9), -1)
    return [
        f"{names[later]!r} and {names[earlier]!r} are twins (correlation "
        f"{correlation[later, earlier]:.4f}): as inputs, their effects cannot be told apart."
        for later, earlier in enumerate(alike.argmax(axis=1))
        if alike[later, earlier]
    ]


def _excitation(name: str, values: Array) -> str | None:
    """Whether a signal moves too seldom, or holds too few frequencies, to reveal dynamics.

    A sum of k sines is persistently exciting of order 2k: that is the rank of its lagged copies.
    Rank is also counted at a wide step, so that a signal that is merely slow does not look poor.
    """
    known = values[np.isfinite(values)]
    moves = np.count_nonzero(np.diff(known))
    if moves < _FEW_MOVES < len(known) // 4:
        return (
            f"{name!r} changes only {counted(int(moves), 'time')}: as an input, it gives too "
            "little excitation to show more than a step response."
        )
    ranks = []
    for stride in {1, max(1, len(values) // (20 * _LAGS))} if len(known) > 5 * _LAGS else ():
        lagged = np.lib.stride_tricks.sliding_window_view(values[::stride][:_ROWS], _LAGS)
        lagged = lagged[np.isfinite(lagged).all(axis=1)]
        if len(lagged) > 3 * _LAGS:
            energy = np.linalg.eigvalsh(np.cov(lagged.T))
            ranks.append(int(np.count_nonzero(energy > 1e-5 * energy[-1])))
    if ranks and max(ranks) <= 6:
        return (
            f"{name!r} holds too few frequencies (excitation of order {max(ranks)}): as an input, "
            f"it can determine at most {counted(max(ranks), 'linear coefficient')}."
        )
    return None


def _oversampling(channels: Mapping[str, Array], sample_time: float | None) -> list[str]:
    """Channels, scaled to [0, 1], whose means over 10 or more samples still move by little."""
    factors = {}
    for name, values in channels.items():
        for factor in (10, 20, 50, 100, 200, 500, 1000):
            blocks = values[: len(values) // factor * factor].reshape(-1, factor).mean(axis=1)
            steps = np.abs(np.diff(blocks))
            if np.isfinite(steps).sum() < 20:
                break
            if np.nanmax(steps) < 0.15 * (np.nanmax(blocks) - np.nanmin(blocks)):
                factors[name] = factor
    if not factors:
        return []
    factor = min(factors.values())
    option = (
        f"--resample {factor * sample_time:.3g}"
        if sample_time
        else f"--sample-time 1 --resample {factor}"
    )
    return [
        f"Heavy oversampling of {listing(map(repr, factors))}: little changes within {factor} "
        f"samples, so lags are nearly alike and noise dominates each step. Try {option}."
    ]
