"""Predictors packed into the flat tables that the free-run loop reads."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from ident_engine.arrays import Array, IntArray, Mask
from ident_engine.capabilities import HasFormula, offers
from ident_engine.data.regressors import memory_of
from ident_engine.simulation.loop import compiled_formula, run_segments
from ident_engine.simulation.predictor import Predictor


class Simulator:
    """Runs predictors together on values whose columns are `channels`.

    A target that has no predictor here is taken as measured.
    """

    def __init__(self, predictors: Sequence[Predictor], channels: Sequence[str]) -> None:
        self.predictors = tuple(predictors)
        self.channels = tuple(channels)
        self.columns = [self.channels.index(each.target) for each in predictors]
        self.memory = memory_of(lag for each in predictors for lag in each.lags)
        self.parameters = np.concatenate([each.net.parameters for each in predictors])
        self._shapes = np.concatenate([each.net.shape for each in predictors])
        sizes = [
            (each.net.inputs + 1, len(each.net.parameters), len(each.net.shape))
            for each in predictors
        ]
        self._targets = np.column_stack([[*self.columns, 0], np.cumsum([(0, 0, 0), *sizes], 0)])
        self._limits = np.array([(each.scaling.y_scale, -np.inf, np.inf) for each in predictors])
        self._sums = self._sparse_sums()
        self._driven = np.concatenate([self._without_targets(each) for each in predictors])
        formulas = [
            compiled_formula(each.family.formula) if offers(each.family, HasFormula) else None
            for each in predictors
        ]
        self.compiled = all(formulas)
        self._functions: Any = (
            np.array([formula.address for formula in formulas if formula], dtype=np.int64)
            if self.compiled
            else [partial(_one_row, each) for each in predictors]
        )

    def _sparse_sums(self) -> tuple[IntArray, IntArray, Array, Array]:
        counts, offsets, weights = [np.zeros(1, dtype=np.int64)], [], []
        for predictor in self.predictors:
            places = [
                self.channels.index(lag.channel) - lag.lag * len(self.channels)
                for lag in predictor.lags
            ]
            by_input = predictor.affine[0].T
            inputs, lags = np.nonzero(by_input)
            counts.append(np.count_nonzero(by_input, axis=1))
            offsets.append(np.array(places, dtype=np.int64)[lags])
            weights.append(by_input[inputs, lags])
        return (
            np.cumsum(np.concatenate(counts)),
            np.concatenate(offsets),
            np.concatenate(weights),
            np.concatenate([predictor.affine[1] for predictor in self.predictors]),
        )

    def _without_targets(self, predictor: Predictor) -> Mask:
        """Which of a predictor's columns in a trace are inputs that no simulated value enters."""
        names = [each.target for each in self.predictors]
        fed_back = np.array([lag.channel in names for lag in predictor.lags], dtype=bool)
        return np.append(~predictor.affine[0][fed_back, :-1].any(axis=0), False)

    @property
    def width(self) -> int:
        """The columns of a trace."""
        return int(self._targets[-1, 1])

    def inputs_in_trace(self, target: int) -> slice:
        """The columns of a trace that hold the inputs of one target's net."""
        return slice(self._targets[target, 1], self._targets[target + 1, 1] - 1)

    def parameters_of(self, target: int) -> slice:
        """The part of `parameters` that belongs to one target."""
        return slice(self._targets[target, 2], self._targets[target + 1, 2])

    def run(
        self,
        values: Array,
        segments: IntArray,
        *,
        parameters: Array | None = None,
        bounds: Array | None = None,
        trace: Array | None = None,
        again: bool = False,
    ) -> Array:
        """A copy of `values` (rows, channels) with the targets simulated over `segments`.

        `segments` is (count, 2): start and stop rows, in order, each with `memory` rows of
        history before it. Outputs are held within `bounds` (targets, 2). `trace` (rows of all
        segments, width) receives the nets' inputs. If it is used `again` for the same values and
        segments, the inputs that hold no target are not computed anew.
        """
        if len(segments) and (segments[0, 0] < self.memory or segments[-1, 1] > len(values)):
            raise ValueError("a segment reaches outside the data")
        work = np.array(values, dtype=np.float64, order="C")
        loop: Any = run_segments
        with np.errstate(all="ignore"):
            (loop if self.compiled else loop.py_func)(
                work.reshape(-1),
                len(self.channels),
                np.ascontiguousarray(segments),
                self._functions,
                self._targets,
                self._limits if bounds is None else np.column_stack([self._limits[:, 0], bounds]),
                *self._sums,
                self.parameters if parameters is None else parameters,
                self._shapes,
                np.empty(self.width) if trace is None else trace.reshape(-1),
                0 if trace is None else self.width,
                self._driven & again,
            )
        return work


def _one_row(predictor: Predictor, x: Array, parameters: Array, _: IntArray) -> float:
    net = predictor.net.at(parameters[: len(predictor.net.parameters)])
    return float(predictor.family.value(net, x[None, : net.inputs])[0])
