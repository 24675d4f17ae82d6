"""Regressors: lagged channels, and fixed linear combinations of them."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Self

import attrs

from ident_engine import limits


@attrs.frozen(order=True, cache_hash=True)
class Lag:
    """A channel, `lag` samples ago."""

    channel: str
    lag: int = attrs.field(default=0)

    @lag.validator
    def _check(self, _: object, lag: int) -> None:
        if lag < 0:
            raise ValueError(f"a lag cannot be negative, as in {self.channel}(t+{-lag})")
        limits.require_within(lag, limits.LAG, "A lag", "Use --resample for a slower rate.")

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read `flow(t-2)`, `flow(t)` or `flow`."""
        match = re.fullmatch(r"(.+?)\s*\(\s*t\s*(?:-\s*(\d{1,9})\s*)?\)\s*", text, re.DOTALL)
        return cls(match[1], int(match[2] or 0)) if match else cls(text)

    @property
    def terms(self) -> tuple[tuple[Lag, float], ...]:
        """Itself, as a combination."""
        return ((self, 1.0),)

    def label(self, static: bool = False) -> str:
        """`flow(t-2)` or `flow(t)`; in static data, `flow`."""
        if static:
            return self.channel
        return f"{self.channel}(t-{self.lag})" if self.lag else f"{self.channel}(t)"

    def __str__(self) -> str:
        return self.label()


@attrs.frozen(cache_hash=True)
class Combination:
    """A weighted sum of lags, such as an increment or a whitened direction."""

    terms: tuple[tuple[Lag, float], ...]

    def label(self, static: bool = False) -> str:
        """Such as `y(t-1) - y(t-2)`."""
        return signed_sum((weight, lag.label(static)) for lag, weight in self.terms)

    def __str__(self) -> str:
        return self.label()


type Regressor = Lag | Combination


def lags_of(regressors: Iterable[Regressor | None]) -> tuple[Lag, ...]:
    """The lagged channels that the regressors use, each once, in order of appearance."""
    return tuple(dict.fromkeys(lag for each in regressors if each for lag, _ in each.terms))


def memory_of(regressors: Iterable[Regressor | None]) -> int:
    """The longest lag."""
    return max((lag.lag for lag in lags_of(regressors)), default=0)


def increments_of(regressors: Sequence[Regressor]) -> list[Regressor]:
    """The first regressor, then the difference between each one and the next."""
    return [*regressors[:1], *(difference(*pair) for pair in pairwise(regressors))]


def difference(first: Regressor, second: Regressor) -> Combination:
    """`first - second`."""
    return Combination((*first.terms, *((lag, -weight) for lag, weight in second.terms)))


def signed_sum(terms: Iterable[tuple[float, str]]) -> str:
    """Coefficients and their names as a sum: `0.7 y(t-1) - u(t-1) + 2`."""
    text = ""
    for coefficient, name in terms:
        size = f"{abs(coefficient):.6g}"
        term = name if name and size == "1" else f"{size} {name}".rstrip()
        signs = (" + ", " - ") if text else ("", "-")
        text += signs[int(coefficient < 0)] + term
    return text or "0"
