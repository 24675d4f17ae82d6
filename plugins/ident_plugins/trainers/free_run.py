"""The errors of free runs, and their derivatives by forward sensitivities."""

from collections.abc import Sequence

import numpy as np
from numba import uint64

from ident_engine.toolkit import (
    Array,
    Fit,
    IntArray,
    Lag,
    Mask,
    Predictor,
    Simulator,
    available,
    compiled,
    free_run_segments,
    jacobian,
    row_blocks,
    rows_of,
)
from ident_plugins.trainers.objective import NormalSums

_LEEWAY = 2.0  # ranges of a target by which a run may leave it, so that none can overflow


class FreeRun:
    """Measured minus simulated targets, over segments of at most `horizon` rows.

    Only the fits' own rows are scored. A run goes on through gaps in a target, but never through
    complete rows that the fits leave out, since those may be held out.
    """

    def __init__(self, fits: Sequence[Fit], weights: Sequence[float], horizon: int) -> None:
        data = fits[0].problem.data
        self._predictors = [Predictor.of(fit) for fit in fits]
        self._simulator = Simulator(self._predictors, data.channels)
        self.start = self._simulator.parameters
        own = np.zeros((len(data), len(fits)), dtype=bool)
        allowed = np.ones(len(data), dtype=bool)
        for place, (fit, each) in enumerate(zip(fits, self._predictors, strict=True)):
            own[fit.problem.rows, place] = True
            allowed &= own[:, place] | ~available(data, [Lag(each.target), *each.lags])
        segments = free_run_segments(data, self._predictors, allowed, horizon)
        scored_before = np.append(0, np.cumsum(own.any(axis=1)))[segments]
        segments = segments[scored_before[:, 0] < scored_before[:, 1]]
        rows, lengths = rows_of(segments), segments[:, 1] - segments[:, 0]
        self._age = rows - np.repeat(segments[:, 0], lengths)
        # Keep only the rows that the runs touch, since each run copies them.
        padded = segments.copy()
        padded[:, 0] -= self._simulator.memory
        kept = np.unique(rows_of(padded))
        self._values = data.values[kept]
        self._segments = np.searchsorted(kept, segments)
        self._cells = np.add.outer(
            np.searchsorted(kept, rows) * len(data.channels), self._simulator.columns
        )
        self._scored = own[rows]
        self._measured = np.where(self._scored, self._values.take(self._cells), 0.0)
        self._weights = self._scored * np.asarray(weights)
        targets = data.values[:, self._simulator.columns]
        low, high = np.nanmin(targets, axis=0), np.nanmax(targets, axis=0)
        reach = _LEEWAY * (high - low) + 1e-300
        self._bounds = np.column_stack([low - reach, high + reach])
        self._trace = np.empty((len(rows), self._simulator.width))
        self._traced = False
        self._feedback, self._links = self._feedback_links()

    def __len__(self) -> int:
        return int(self._scored.sum())

    def _feedback_links(self) -> tuple[list[list[int]], IntArray]:
        """Which of each predictor's lags are fed back, and for each: target, source and lag."""
        names = [each.target for each in self._predictors]
        places = [
            [place for place, lag in enumerate(each.lags) if lag.channel in names]
            for each in self._predictors
        ]
        links = [
            (target, names.index(each.lags[place].channel), each.lags[place].lag)
            for target, each in enumerate(self._predictors)
            for place in places[target]
        ]
        return places, np.array(links, dtype=np.int64).reshape(-1, 3)

    def residuals(self, parameters: Array) -> Array:
        run = self._simulator.run(
            self._values,
            self._segments,
            parameters=parameters,
            bounds=self._bounds,
            trace=self._trace,
            again=self._traced,
        )
        self._traced = True
        self._simulated = run.take(self._cells)
        self._errors = ((self._measured - self._simulated) * self._weights)[self._scored]
        return np.asarray(self._errors)

    def add_rows(self, sums: NormalSums, parameters: Array, weights: Array | None) -> None:
        """S(t) = df/dparameters + sum over fed-back lags of df/dy(t-k) S(t-k)."""
        simulator, count = self._simulator, len(self._predictors)
        free = (self._simulated > self._bounds[:, 0]) & (self._simulated < self._bounds[:, 1])
        nets = [
            each.net.at(parameters[simulator.parameters_of(target)])
            for target, each in enumerate(self._predictors)
        ]
        history = np.zeros((self._links[:, 2].max(initial=0) + 1, count, len(parameters)))
        done = 0
        for rows in row_blocks(len(self._age), 2 * count * len(parameters)):
            shape = (rows.stop - rows.start, count, len(parameters))
            block, slopes = np.empty(shape) if count == 1 else np.zeros(shape), []
            for target, (each, net) in enumerate(zip(self._predictors, nets, strict=True)):
                x = np.asfortranarray(self._trace[rows, simulator.inputs_in_trace(target)])
                first = simulator.parameters_of(target).start
                direct = np.ascontiguousarray(jacobian(each.family, net, x).T)
                _spread(direct, each.scaling.y_scale, block, target, first)
                slopes.append(each.slopes(x, net)[:, self._feedback[target]])
            _propagate(
                block,
                np.ascontiguousarray(np.hstack(slopes)),
                self._links,
                self._age[rows],
                free[rows],
                self._weights[rows],
                history,
                rows.start,
            )
            scored = self._scored[rows].ravel()
            own = slice(done, done := done + int(scored.sum()))
            block = block.reshape(-1, len(parameters))
            sums.add(
                block if scored.all() else block[scored],
                self._errors[own],
                None if weights is None else weights[own],
            )


@compiled
def _spread(direct: Array, scale: float, block: Array, target: int, first: int) -> None:
    """Write one target's (parameters, rows) into its place in `block` (rows, targets, all)."""
    last = direct.shape[1] - 1
    for row in range(0, last + 1, 4):  # four rows share each line of the cache that is read
        a, b = uint64(row), uint64(min(row + 1, last))
        c, d = uint64(min(row + 2, last)), uint64(min(row + 3, last))
        for p in range(direct.shape[0]):
            into = uint64(first + p)
            block[a, target, into] = scale * direct[p, a]
            block[b, target, into] = scale * direct[p, b]
            block[c, target, into] = scale * direct[p, c]
            block[d, target, into] = scale * direct[p, d]


@compiled
def _propagate(
    block: Array,
    slopes: Array,
    links: IntArray,
    age: IntArray,
    free: Mask,
    factors: Array,
    history: Array,
    first_row: int,
) -> None:
    """Turn direct derivatives into weighted total ones. `history` is a ring of recent rows.

    Measured history, and an output held at a bound, depend on no parameter. Links of one target
    are taken four at a time, and indices are unsigned, so that the inner loops stay tight.
    """
    ring, targets, parameters = history.shape
    gains, earlier = np.zeros(4), np.zeros(4, dtype=np.uint64)
    totals, past = block.reshape(-1), history.reshape(-1)
    for row in range(len(block)):
        now, link = (first_row + row) % ring, 0
        while link < len(links):
            target = links[link, 0]
            for k in range(4):
                gains[k] = 0.0
                if link < len(links) and links[link, 0] == target:
                    if links[link, 2] <= age[row]:
                        then = now - links[link, 2] + (ring if links[link, 2] > now else 0)
                        gains[k] = slopes[row, link]
                        earlier[k] = (then * targets + links[link, 1]) * parameters
                    link += 1
            a, b, c, d = gains[0], gains[1], gains[2], gains[3]
            at_a, at_b, at_c, at_d = earlier[0], earlier[1], earlier[2], earlier[3]
            here = uint64((row * targets + target) * parameters)
            for p in range(uint64(parameters)):
                totals[here + p] += (
                    a * past[at_a + p]
                    + b * past[at_b + p]
                    + c * past[at_c + p]
                    + d * past[at_d + p]
                )
        for target in range(targets):
            here = uint64((row * targets + target) * parameters)
            kept = uint64((now * targets + target) * parameters)
            alive, factor = free[row, target], factors[row, target]
            for p in range(uint64(parameters)):
                value = totals[here + p]
                value = value if alive & (abs(value) > 1e-100) else 0.0
                past[kept + p] = value
                totals[here + p] = factor * value
