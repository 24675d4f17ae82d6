"""Forward selection by orthogonal least squares (Chen, Billings and Luo 1989)."""

import attrs
import numpy as np

from ident_engine.toolkit import DEPENDENT, Array, Mask, Ranking, compiled

_STALE = 1e-6  # a squared norm that subtraction has shrunk this much has lost too many digits


@attrs.frozen
class OrthogonalLeastSquares:
    """At each stage, takes the column that lowers the SSE most beside those already taken."""

    def rank(self, columns: Array, target: Array, limit: int) -> Ranking:
        """One pass over the columns per stage: they are not orthogonalised, only their norms are,
        until a norm needs computing afresh. So nearly dependent columns keep their accuracy."""
        limit = min(limit, *columns.shape)
        # Squared norms: of each column's part beside the basis, and as last computed afresh.
        norms = np.einsum("ij,ij->j", columns, columns)
        floor, fresh = DEPENDENT**2 * norms, norms.copy()
        eligible = norms > 0
        residual, overlaps = target.copy(), target @ columns
        basis = np.empty((limit, len(target)))
        order, sse, owned = [], [float(target @ target)], False
        for stage in range(limit):
            if _has_stale(norms, fresh, eligible):
                stale = np.flatnonzero(eligible & (norms < _STALE * fresh))
                columns, owned = columns if owned else columns.copy(order="F"), True
                columns[:, stale] = renewed = beside(basis[:stage], columns[:, stale])
                norms[stale] = fresh[stale] = np.einsum("ij,ij->j", renewed, renewed)
                overlaps[stale] = residual @ renewed
                eligible &= norms > floor
            if (best := _best(overlaps, norms, eligible)) < 0:
                break
            basis[stage] = columns[:, best]
            explained = _take(basis, stage, residual)
            shares = basis[stage] @ columns
            overlaps -= explained * shares
            norms -= shares * shares
            eligible[best] = False
            order.append(best)
            sse.append(float(residual @ residual))
        return Ranking(np.array(order, dtype=np.int64), np.array(sse))


@compiled
def _has_stale(norms: Array, fresh: Array, eligible: Mask) -> bool:
    found = False
    for j in range(len(norms)):
        found |= eligible[j] and norms[j] < _STALE * fresh[j]
    return found


@compiled
def _best(overlaps: Array, norms: Array, eligible: Mask) -> int:
    """The first of the eligible columns that gain the most, or -1 if there is none."""
    most = 0.0
    for j in range(len(norms)):
        if eligible[j]:
            most = max(most, overlaps[j] ** 2 / norms[j])
    for j in range(len(norms)):
        if eligible[j] and overlaps[j] ** 2 / norms[j] >= most * (1 - 1e-9):
            return j
    return -1


@compiled
def _take(basis: Array, stage: int, residual: Array) -> float:
    """Make row `stage` orthonormal to those before it, and take its share from the residual."""
    direction = basis[stage]
    for earlier in range(2 * stage):  # twice is enough
        _remove(basis[earlier % stage], direction)
    squares = 0.0
    for k in range(len(direction)):
        squares += direction[k] ** 2
    scale = squares**-0.5
    for k in range(len(direction)):
        direction[k] *= scale
    return _remove(direction, residual)


@compiled
def _remove(unit: Array, vector: Array) -> float:
    share = 0.0
    for k in range(len(unit)):
        share += unit[k] * vector[k]
    for k in range(len(unit)):
        vector[k] -= share * unit[k]
    return share


def beside(basis: Array, vectors: Array) -> Array:
    """The part of `vectors` that is orthogonal to the rows of `basis`; twice is enough."""
    for _ in range(2):
        vectors = vectors - basis.T @ (basis @ vectors)
    return vectors
