"""What an iterative trainer minimises."""

from typing import Any, Protocol

import numpy as np

from ident_engine.toolkit import (
    Array,
    Family,
    Net,
    Penalised,
    Problem,
    add_gram,
    jacobian,
    offers,
    row_blocks,
)

_KEPT_ENTRIES = 16_000_000  # of a Jacobian, in single precision


class NormalSums:
    """J'WJ (its lower triangle) and J'We, summed over blocks of rows.

    If `rough`, J'WJ is of a single-precision J, which halves its cost. That changes the way to the
    minimum a little, but not the minimum: J'We stays exact. A Jacobian of moderate size is kept.
    """

    def __init__(self, parameters: int, *, rough: bool = False, keep: bool = False) -> None:
        self.curvature = np.zeros((parameters, parameters), order="F")
        self.descent = np.zeros(parameters)
        self._rough, self._entries = rough, 0
        self._kept: list[tuple[Array, Array | float]] | None = [] if keep else None

    def add(self, block: Array, errors: Array, weights: Array | None) -> None:
        """Add rows of the Jacobian, which are overwritten."""
        roots: Array | float = 1.0
        if weights is not None:
            roots = np.sqrt(weights)
            block *= roots[:, None]
            errors = errors * roots
        self.descent += np.dot(errors, block)
        self._entries += block.size
        if self._entries > _KEPT_ENTRIES:
            self._kept = None
        single: Any = block.astype(np.float32) if self._rough or self._kept is not None else None
        add_gram(self.curvature, single if self._rough else block)
        if self._kept is not None:
            self._kept.append((single, roots))

    def descent_for(self, errors: Array) -> Array | None:
        """J'We for other errors on the same rows, if J was kept."""
        if self._kept is None:
            return None
        total, first = np.zeros(len(self.descent)), 0
        for block, roots in self._kept:
            total += np.dot((errors[first : first + len(block)] * roots).astype(np.float32), block)
            first += len(block)
        return total


class Objective(Protocol):
    """Errors as a function of parameters."""

    def residuals(self, parameters: Array) -> Array:
        """Measured minus predicted, scaled."""

    def add_rows(self, sums: NormalSums, parameters: Array, weights: Array | None) -> None:
        """Add the Jacobian's rows at the parameters that `residuals` last saw."""


class OneStep:
    """The one-step errors of one problem."""

    def __init__(self, problem: Problem, net: Net) -> None:
        self._family, self._net, self._y = problem.family, net, problem.y
        self._blocks = [
            (rows, np.asfortranarray(problem.x[rows]))
            for rows in row_blocks(len(problem.y), len(net.parameters))
        ]
        self._errors: Array = problem.y

    def residuals(self, parameters: Array) -> Array:
        net = self._net.at(parameters)
        self._errors = self._y - np.concatenate(
            [self._family.value(net, x) for _, x in self._blocks]
        )
        return np.asarray(self._errors)

    def add_rows(self, sums: NormalSums, parameters: Array, weights: Array | None) -> None:
        net = self._net.at(parameters)
        for rows, x in self._blocks:
            block = jacobian(self._family, net, x)
            sums.add(block, self._errors[rows], None if weights is None else weights[rows])


def penalty_of(family: Family, net: Net) -> Array:
    """The family's weight-decay pattern."""
    return family.penalty(net) if offers(family, Penalised) else np.zeros(len(net.parameters))
