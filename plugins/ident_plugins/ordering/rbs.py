"""Residual-based selection (Zhang 1997), which is matching pursuit."""

import attrs
import numpy as np

from ident_engine.toolkit import DEPENDENT, Array, Ranking
from ident_plugins.ordering.ols import beside


@attrs.frozen
class ResidualBased:
    """At each stage, takes the column that best fits the residual alone, and subtracts that fit.

    Earlier weights are not revised, so it is cruder than `ols`. The SSE that it reports is that
    of least squares on the columns taken.
    """

    def rank(self, columns: Array, target: Array, limit: int) -> Ranking:
        limit = min(limit, *columns.shape)
        norms = np.einsum("ij,ij->j", columns, columns)
        untried, overlaps, residual = norms > 0, target @ columns, target.copy()
        basis = np.empty((limit, len(target)))
        order: list[int] = []
        sse = [float(target @ target)]
        while len(order) < limit and untried.any():
            gains = np.where(untried, overlaps**2, -1.0) / np.where(untried, norms, 1.0)
            best = int(np.argmax(gains))
            untried[best] = False
            own = beside(basis[: len(order)], columns[:, best])
            if own @ own > DEPENDENT**2 * norms[best]:
                overlaps -= overlaps[best] / norms[best] * (columns[:, best] @ columns)
                basis[len(order)] = own = own / np.sqrt(own @ own)
                residual -= (own @ residual) * own
                order.append(best)
                sse.append(float(residual @ residual))
        return Ranking(np.array(order, dtype=np.int64), np.array(sse))
