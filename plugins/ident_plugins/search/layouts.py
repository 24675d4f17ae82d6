"""Ways to present a plant's past to a model."""

from collections.abc import Mapping, Sequence
from typing import Literal

import attrs
import numpy as np

from ident_engine.toolkit import (
    Combination,
    Dataset,
    Lag,
    Regressor,
    Settings,
    complete_rows,
    design_matrix,
    evenly,
    increments_of,
)

type Basis = Literal[
    "selected", "blend", "columns", "lags", "increments", "integrating", "whitened", "pooled"
]
type Regressors = tuple[tuple[Regressor, ...], Regressor | None]  # and the offset

_UNEXCITED = 1e-6  # of the strongest direction's variance
_GROWTH = 1.7  # of pooling windows


@attrs.frozen
class Layout:
    """Up to `outputs` lags of the targets and `inputs` lags of each input, in one `basis`:

    selected     the regressors that the structure steps chose
    blend        all the lags of `outputs` other candidates, whose average this is
    columns      the inputs of static data
    lags         the lags as they are
    increments   levels and differences, the target as a change from its last value
    integrating  the same without the target's own level
    whitened     each channel's principal components
    pooled       means over windows that widen with age, the target as a change

    If `narrow`, a target sees only the channels that the structure steps kept, and each input
    from its dead time on. If not `coupled`, it sees no other target.
    """

    basis: Basis
    outputs: int = 0
    inputs: int = 0
    narrow: bool = True
    coupled: bool = True

    def __str__(self) -> str:
        if self.basis == "selected":
            return "selected"
        if self.basis == "blend":
            return f"the regressors of the best {self.outputs}"
        if self.basis == "columns":
            return "the selected inputs" if self.narrow else "all inputs"
        marks = ("" if self.narrow else ", all inputs") + ("" if self.coupled else ", uncoupled")
        return f"{self.basis} {self.outputs}+{self.inputs}{marks}"


@attrs.frozen(kw_only=True, eq=False)
class Past:
    """For each target, the lags that are allowed and the regressors that were selected."""

    data: Dataset
    settings: Settings
    allowed: Mapping[str, Sequence[Lag]]
    selected: Mapping[str, Regressors]
    _axes: dict[tuple[Lag, ...], Sequence[Regressor]] = attrs.field(factory=dict, init=False)

    def lags(self, target: str, layout: Layout) -> dict[str, list[Lag]]:
        """The layout's lags of each channel."""
        chosen = [lag for each in self.selected[target][0] for lag, _ in each.terms]
        found: dict[str, list[Lag]] = {}
        for channel in dict.fromkeys(lag.channel for lag in self.allowed[target]):
            lags = [lag for lag in self.allowed[target] if lag.channel == channel]
            own = [lag.lag for lag in chosen if lag.channel == channel]
            if channel in self.settings.lags:
                taken = lags if own or not layout.narrow else []
            elif channel == target:
                taken = lags[: layout.outputs]
            elif channel in self.data.targets:
                seen = layout.coupled and (own or not layout.narrow)
                taken = lags[: layout.outputs] if seen else []
            elif layout.narrow:
                taken = [lag for lag in lags if own and lag.lag >= min(own)][: layout.inputs]
            else:
                taken = lags[: layout.inputs]
            found[channel] = taken
        for lag in self.settings.keep:
            found[lag.channel] = sorted({lag, *found.get(lag.channel, [])})
        return {channel: lags for channel, lags in found.items() if lags}

    @property
    def under_feedback(self) -> bool:
        """Whether an input was made to start at lag 1, because it reacts to the targets."""
        free = [name for name in self.data.inputs if name not in self.settings.lags]
        return any(
            Lag(name, 1) in allowed and Lag(name) not in allowed
            for allowed in self.allowed.values()
            for name in free
        )

    def regressors(self, target: str, layout: Layout) -> Regressors:
        """The layout's regressors, and the offset of the target."""
        if layout.basis == "selected":
            return self.selected[target]
        by_channel, last = self.lags(target, layout), Lag(target, 1)
        regressors: list[Regressor] = []
        for channel, lags in by_channel.items():
            columns: Sequence[Regressor] = lags
            if layout.basis == "pooled":
                columns = _pooled(lags)
            elif layout.basis == "whitened":
                if tuple(lags) not in self._axes:
                    whole = channel in self.data.targets
                    self._axes[tuple(lags)] = self._principal(lags, keep_all=whole)
                columns = self._axes[tuple(lags)]
            if (
                layout.basis in ("increments", "integrating", "pooled")
                and channel in self.data.targets
            ):
                columns = increments_of(columns)
            regressors += columns
        if layout.basis == "integrating" and last in regressors:
            regressors.remove(last)
        changes = layout.basis not in ("lags", "whitened") and last in by_channel.get(target, [])
        return tuple(regressors), last if changes else None

    def _principal(self, lags: list[Lag], *, keep_all: bool) -> Sequence[Regressor]:
        rows = evenly(complete_rows(self.data, lags[0].channel, lags), 5000)
        if len(lags) < 2 or len(rows) < 2 * len(lags):
            return lags
        variances, axes = np.linalg.eigh(np.cov(design_matrix(self.data, lags, rows).T))
        excited = variances > variances[-1] * (1e-14 if keep_all else _UNEXCITED)
        signed = axes * np.where(axes[0] < 0, -1, 1)
        return [
            Combination(tuple(zip(lags, axis.tolist(), strict=True)))
            for axis in signed.T[excited][::-1]
        ]


def _pooled(lags: list[Lag]) -> list[Regressor]:
    pooled: list[Regressor] = []
    start = 0
    while start < len(lags):
        window = lags[start : max(start + 1, round(start * _GROWTH + 0.4))]
        mean = Combination(tuple((lag, 1 / len(window)) for lag in window))
        pooled.append(mean if len(window) > 1 else window[0])
        start += len(window)
    return pooled
