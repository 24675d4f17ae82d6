"""Correlations between two series of a data set, lag by lag, with the band that chance allows."""

import attrs
import numpy as np

from ident_engine.arrays import Array, IntArray

_FEWEST_PAIRS = 10


@attrs.frozen(kw_only=True, eq=False)
class Correlation:
    """One check against one input ("" for none): `values` and their `band`, at each of `lags`."""

    input: str
    lags: IntArray
    values: Array
    band: Array

    @property
    def excess(self) -> Array:
        """Each value's size over its band; above 1 is outside."""
        return np.abs(self.values) / self.band


def centred(series: Array, rows: IntArray) -> Array:
    """Less its mean over `rows`, with zero for a gap."""
    known = series[rows][~np.isnan(series[rows])]
    return np.nan_to_num(series - known.mean()) if len(known) else np.zeros(len(series))


@attrs.frozen(eq=False)
class Correlator:
    """Correlates at `rows`, up to the lag `reach`. `directions` are the leverage's at `rows`."""

    position: IntArray
    rows: IntArray
    reach: int
    directions: Array | None

    def __call__(
        self, name: str, now: Array, earlier: Array, first: int, *, white: bool = False
    ) -> list[Correlation]:
        """`now(t)` with `earlier(t-k)` from k = `first`; the band is one standard deviation.

        Unless `white`, it follows Bartlett's formula for two coloured series.
        """
        lags, a = np.arange(first, self.reach + 1), now[self.rows]
        b = self._lagged(earlier, lags)
        reached = np.count_nonzero(b, axis=1) >= _FEWEST_PAIRS  # records may be short
        if not reached.any() or not a.any():
            return []
        lags, b = lags[reached], b[reached]
        squares = b**2
        powers = squares.sum(axis=1) * float(a @ a)
        variances = np.maximum(squares @ a**2, powers / len(a))
        if self.directions is not None:
            with np.errstate(over="ignore"):  # far from the training data, the band is endless
                variances += np.mean(a**2) * np.sum((b @ self.directions) ** 2, axis=1)
        if not white:
            own = self._autocorrelation(now) * self._autocorrelation(earlier)
            taper = np.minimum(np.linspace(2.0, 0.0, len(own)), 1.0)
            variances *= max(1 + 2 * float(own @ taper), 0.3)
        values, band = b @ a / np.sqrt(powers), np.sqrt(variances / powers)
        return [Correlation(input=name, lags=lags, values=values, band=band)]

    def _lagged(self, series: Array, lags: IntArray) -> Array:
        """(lags, rows), with zero before a record's start."""
        inside = self.position[self.rows] >= lags[:, None]
        return np.asarray(series.take(self.rows - lags[:, None], mode="clip") * inside)

    def _autocorrelation(self, series: Array) -> Array:
        now = series[self.rows]
        products = self._lagged(series, np.arange(1, self.reach + 1)) @ now
        return np.asarray(products / (now @ now or 1.0))
