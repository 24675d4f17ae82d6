"""A model's linear approximation at an operating point."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ident_engine.arrays import Array
from ident_engine.data.regressors import Lag, signed_sum
from ident_engine.errors import InputError, JobError
from ident_engine.model.equilibrium import equilibrium
from ident_engine.model.extrapolation import Extrapolation
from ident_engine.model.model import Model
from ident_engine.report import notebook
from ident_engine.text import listing, table

if TYPE_CHECKING:
    from ident_engine.report.canvas import Picture


@attrs.frozen(kw_only=True, eq=False, repr=False)
class Linearization:
    """In deviations from `point`: channel(t) of a target = sum over k of `slopes[k]` times all
    channels at t - k. `slopes` is (memory + 1, targets, channels), with the targets first."""

    model: Model
    point: Mapping[str, float]
    slopes: Array
    notes: tuple[str, ...] = ()

    @property
    def dt(self) -> float:
        """The sample time; 1 where the data gave none."""
        return self.model.sample_time or 1.0

    @property
    def matrices(self) -> tuple[Array, Array, Array, Array]:
        """A, B, C, D of x(t+1) = A x + B u, y = C x + D u, where x holds `model.state`."""
        return self._realised(self.model.state)

    @property
    def poles(self) -> NDArray[np.complex128]:
        """The poles, slowest first. A also has a zero for each stored sample of an input."""
        own = tuple(lag for lag in self.model.state if lag.channel in self.model.targets)
        poles = np.linalg.eigvals(self._realised(own)[0]).astype(np.complex128)
        return poles[np.argsort(-np.abs(poles), kind="stable")]

    @property
    def stable(self) -> bool:
        """Whether every pole lies inside the unit circle by more than rounding."""
        return bool((np.abs(self.poles) < 1 - 1e-9).all())

    @property
    def gain(self) -> Array:
        """The shift of each target's equilibrium per unit of each input: (targets, inputs)."""
        return np.asarray(self.response([0.0])[0].real)

    def response(self, frequencies: ArrayLike) -> NDArray[np.complex128]:
        """At frequencies in radians per unit of time: (frequencies, targets, inputs). NaN at a
        pole on the unit circle."""
        count = len(self.model.targets)
        angles = np.outer(np.asarray(frequencies, dtype=float) * self.dt, range(len(self.slopes)))
        sums = np.tensordot(np.exp(-1j * angles), self.slopes, axes=1)
        loop = np.eye(count) - sums[:, :, :count]
        regular = np.linalg.svd(loop, compute_uv=False)[:, -1] > 1e-13
        response = np.full(sums[:, :, count:].shape, np.nan, dtype=np.complex128)
        response[regular] = np.linalg.solve(loop[regular], sums[regular, :, count:])
        return response

    def plot(self) -> Picture:
        """The Bode plot."""
        from ident_engine.report import dynamics

        return dynamics.bode(self)

    def coefficients(self, target: str | None = None) -> dict[str, float]:
        """A target's (by default the first's) slope by each of its regressors."""
        predictor, channels = self.model.predictor(target), list(self.model.channels)
        slopes = self.slopes[:, channels.index(predictor.target)]
        return {
            lag.label(self.model.static): float(slopes[lag.lag, channels.index(lag.channel)])
            for lag in predictor.lags
        }

    def to_dict(self) -> dict[str, Any]:
        """What `linearize --json` prints. A pole is a pair: its real and imaginary part."""
        model = self.model
        return {
            "point": dict(self.point),
            "targets": list(model.targets),
            "inputs": list(model.inputs),
            "coefficients": {name: self.coefficients(name) for name in model.targets},
            "gain": self.gain.tolist(),
            "poles": [[pole.real, pole.imag] for pole in self.poles.tolist()],
            "stable": self.stable,
            "states": [str(lag) for lag in model.state],
            **{name: each.tolist() for name, each in zip("ABCD", self.matrices, strict=True)},
            "dt": self.dt,
            "notes": list(self.notes),
        }

    def __str__(self) -> str:
        model = self.model
        lines = [f"Operating point: {listing(f'{k} = {v:.6g}' for k, v in self.point.items())}", ""]
        lines.append("In deviations from it:")
        for name in model.targets:
            right = signed_sum((value, label) for label, value in self.coefficients(name).items())
            lines.append(f"  {Lag(name).label(model.static)} = {right}")
        if model.inputs:
            gains = [
                (name, *row) for name, row in zip(model.targets, self.gain.tolist(), strict=True)
            ]
            lines += ["", table(["static gain", *model.inputs], gains)]
        if len(self.poles):
            unit = model.time_unit or ("time units" if model.sample_time else "samples")
            columns = ["pole", "magnitude", f"time constant ({unit})", f"period ({unit})"]
            lines += ["", table(columns, [self._pole_row(p) for p in self.poles if p.imag >= 0])]
        if not model.static:
            lines += ["", f"It is {'stable' if self.stable else 'not stable'} at this point."]
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"<Linearization at {listing(f'{k}={v:.4g}' for k, v in self.point.items())}>"

    def _repr_html_(self) -> str:
        return notebook.preformatted("\n".join([str(self), *self.notes]))

    def _pole_row(self, pole: complex) -> tuple[str, float, float | None, float | None]:
        size, angle = float(abs(pole)), abs(float(np.angle(pole)))
        text = f"{pole.real:.4g}" + (f" +- {pole.imag:.4g}j" if pole.imag else "")
        constant = float(-self.dt / np.log(size)) if 0 < size < 1 else None
        return text, size, constant, 2 * np.pi * self.dt / angle if angle else None

    def _realised(self, state: tuple[Lag, ...]) -> tuple[Array, Array, Array, Array]:
        channels, count, size = list(self.model.channels), len(self.model.targets), len(state)
        lags, columns = [lag.lag for lag in state], [channels.index(lag.channel) for lag in state]
        c, d = self.slopes[lags, :, columns].T, self.slopes[0, :, count:]
        # Each channel's present value from [x, u]; every older sample is the state before it.
        present = np.vstack([np.hstack([c, d]), np.eye(d.shape[1], size + d.shape[1], size)])
        update = np.eye(size, size + d.shape[1], -1)
        for place, lag in enumerate(lags):
            if lag == 1:
                update[place] = present[columns[place]]
        return update[:, :size], update[:, size:], c, d


def linearize(model: Model, at: Mapping[str, float]) -> Linearization:
    """See `Model.linearize`."""
    notes = [f"The model does not depend on {name}." for name in at if name in model.unused_inputs]
    given = {name: _finite(name, value) for name, value in model.by_channel(at).items()}
    means = {name: model.channels[name].mean for name in model.inputs if name not in given}
    notes += [f"{name} is at its training mean, {mean:.6g}." for name, mean in means.items()]
    point = _completed(model, given | means)
    channels = list(point)
    slopes = np.zeros((model.memory + 1, len(model.targets), len(channels)))
    for row, predictor in enumerate(model.predictors):
        lagged = np.array([[point[lag.channel] for lag in predictor.lags]])
        with np.errstate(all="ignore"):
            found = predictor.slopes(predictor.inputs(lagged))[0]
            drift = float(predictor.value(lagged)[0]) - point[predictor.target]
        for lag, slope in zip(predictor.lags, found, strict=True):
            slopes[lag.lag, row, channels.index(lag.channel)] = slope
        if predictor.target in given and abs(drift) > 1e-9 * model.channels[predictor.target].span:
            notes.append(f"This is no equilibrium: {predictor.target} moves by {drift:.4g} a step.")
    if not np.isfinite(slopes).all():
        raise JobError("The model overflows at this point. Choose one in the training range.")
    outside = Extrapolation.of(model.channels, np.array([list(point.values())]))
    notes += [f"The model extrapolates here: {detail}." for detail in outside.details]
    return Linearization(model=model, point=point, slopes=slopes, notes=tuple(notes))


def _finite(name: str, value: float) -> float:
    with suppress(TypeError, ValueError):
        if math.isfinite(number := float(value)):
            return number
    raise InputError(f"An operating point needs finite values, not {name} = {value!r:.60}.")


def _completed(model: Model, given: dict[str, float]) -> dict[str, float]:
    """Every channel's value, in the model's order: the targets' are those at rest, if not given."""
    lacking = [name for name in model.targets if name not in given]
    if len(lacking) == len(model.targets):
        try:
            rest = equilibrium(model, np.array([given[name] for name in model.inputs]))
        except JobError:
            raise JobError(
                "The model has no equilibrium at these inputs; it may integrate them. Give a value "
                f"of {listing(lacking)} as well, to linearise at that point."
            ) from None
        given = given | dict(zip(model.targets, rest.tolist(), strict=True))
    elif lacking:
        raise InputError(f"Give a value of every target or of none; {listing(lacking)} has none.")
    return {name: given[name] for name in model.channels}
