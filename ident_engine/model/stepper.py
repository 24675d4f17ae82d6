"""A model run one sample at a time, as in a control loop."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ident_engine.arrays import Array
from ident_engine.capabilities import HasFormula, offers
from ident_engine.data.dataset import Dataset
from ident_engine.errors import DivergenceError, InputError
from ident_engine.model.columns import model_columns
from ident_engine.model.divergence import bounds_of
from ident_engine.model.equilibrium import equilibrium
from ident_engine.model.trajectory import hold_over_gaps
from ident_engine.simulation.loop import compiled_formula
from ident_engine.simulation.predictor import Predictor

if TYPE_CHECKING:
    from ident_engine.model.model import Model

type Sample = Mapping[str, float] | Sequence[float] | Array | float
type History = Dataset | Mapping[str, ArrayLike]

_FORMULA = ctypes.PYFUNCTYPE(ctypes.c_double, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)


class Stepper:
    """Holds the recent samples of one run. Make one with `Model.stepper`, one per thread."""

    def __init__(self, model: Model, history: History | None = None) -> None:
        self._model, self._targets, self._inputs = model, model.targets, model.inputs
        # A row per sample, the newest last, and a column per channel.
        self._window = _start(model, {} if history is None else history)
        self._older, self._newer = self._window[:-1], self._window[1:]
        self._now = self._window[-1]
        self._equations = [_equation(model, each, self._window) for each in model.predictors]
        self._bounds = bounds_of(model, self._window).tolist()
        self._samples = 0

    def step(self, inputs: Sample = ()) -> dict[str, float]:
        """The targets at the next sample, given the inputs at that sample.

        `inputs` are by name, or in the order of `model.inputs`. A NaN holds the last value.
        """
        values = _in_order(inputs, self._inputs)
        if not self._samples:
            self._fill_history(values)
        self._older[:] = self._newer
        now = self._now
        for column, value in enumerate(values, len(self._targets)):
            if not math.isnan(value):
                now[column] = value
        outputs = {}
        for column, name in enumerate(self._targets):
            now[column] = outputs[name] = output = self._equations[column]()
            if not abs(output) <= self._bounds[column]:
                message = f"The run of {name!r} diverged at step {self._samples} (counted from 0)."
                raise DivergenceError(message, self._samples)
        self._samples += 1
        return outputs

    def measure(self, targets: Sample) -> None:
        """Replace the last step's outputs by measurements; a NaN leaves the output in place.

        Called after every step, it turns the free run into one-step prediction.
        """
        for column, value in enumerate(_in_order(targets, self._targets)):
            if not math.isnan(value):
                self._now[column] = value

    def _fill_history(self, first_inputs: list[float]) -> None:
        """What the history lacks is taken to have been at rest."""
        count, window = len(self._targets), self._window
        inputs = np.where(np.isnan(window[:, count:]), first_inputs, window[:, count:])
        if np.isnan(inputs).any():
            raise InputError("The first step needs a value of every input, not NaN.")
        window[:, count:] = inputs
        unknown = np.flatnonzero(np.isnan(self._now[:count]))
        if any(self._targets[column] in self._model.fed_back for column in unknown):
            window[:, unknown] = equilibrium(self._model, inputs[0])[unknown]


def _in_order(sample: Sample, names: tuple[str, ...]) -> list[float]:
    with suppress(LookupError, TypeError, ValueError):
        if isinstance(sample, float | int | np.number):
            values = [float(sample)]
        elif isinstance(sample, list | tuple | np.ndarray):
            values = [float(value) for value in sample]
        else:
            values = [float(sample[name]) for name in names]  # type: ignore[call-overload]
        if len(values) == len(names) and math.inf not in map(abs, values):
            return values
    raise InputError(f"Give one finite number for each of {list(names)}, not {sample!r:.80}.")


def _start(model: Model, history: History) -> Array:
    """The last samples, held at the first of them further back: (memory + 1, channels)."""
    if isinstance(history, Dataset):
        columns = list(model_columns(model, history)[history.bounds[-1][0] :].T)
    else:
        given = model.by_channel(history)
        columns = [_samples(name, given.get(name, ())) for name in model.channels]
    window = np.full((model.memory + 1, len(columns)), np.nan)
    for slot, column in zip(window.T, columns, strict=True):
        hold_over_gaps(column)
        recent = column[-len(slot) :]
        slot[len(slot) - len(recent) :] = recent
        hold_over_gaps(slot)
    return window


def _samples(name: str, given: ArrayLike) -> Array:
    with suppress(TypeError, ValueError):
        samples = np.array(given, dtype=np.float64).ravel()
        if not np.isinf(samples).any():
            return samples
    raise InputError(f"The history of {name!r} must be finite numbers or NaN, not {given!r:.80}.")


def _equation(model: Model, predictor: Predictor, window: Array) -> Callable[[], float]:
    """The target at the last row of `window`, with all that can be prepared done here."""
    flat, channels = window.reshape(-1), list(model.channels)
    places = np.array(
        [channels.index(lag.channel) - (lag.lag + 1) * len(channels) for lag in predictor.lags],
        dtype=np.int64,
    )
    family, net, scale = predictor.family, predictor.net, predictor.scaling.y_scale
    formula = compiled_formula(family.formula) if offers(family, HasFormula) else None
    if formula is None:
        return lambda: float(predictor.value(flat[None, places])[0])
    weights, constants = np.ascontiguousarray(predictor.affine[0].T), predictor.affine[1]
    x, function = np.empty(len(constants)), _FORMULA(formula.address)
    # Each pointer keeps its array alive.
    pointers = [each.ctypes.data_as(ctypes.c_void_p) for each in (x, net.parameters, net.shape)]

    def value() -> float:
        np.add(weights.dot(flat[places]), constants, x)
        return float(x.item(-1) + scale * function(*pointers))

    return value
