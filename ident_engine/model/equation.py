"""A predictor as a polynomial in the data's own units, where its formula is one."""

from collections import Counter, defaultdict
from typing import Any

import attrs
import numpy as np

from ident_engine.capabilities import HasFormula, offers
from ident_engine.data.regressors import signed_sum
from ident_engine.simulation.predictor import Predictor

_MOST_TERMS = 400
_ROUNDING = 1e-9  # a sum this far below its parts is their cancellation


class _NoPolynomialError(TypeError):
    pass


@attrs.frozen
class _Polynomial:
    """Maps a sorted tuple of variables to its coefficient, and to the size of what it summed."""

    terms: dict[tuple[int, ...], tuple[float, float]]

    @staticmethod
    def of(value: Any) -> _Polynomial:
        if isinstance(value, _Polynomial):
            return value
        return _Polynomial({(): (float(value), abs(float(value)))})

    @staticmethod
    def summed(parts: list[tuple[tuple[int, ...], float, float]]) -> _Polynomial:
        terms: dict[tuple[int, ...], tuple[float, float]] = defaultdict(lambda: (0.0, 0.0))
        for monomial, coefficient, size in parts:
            terms[monomial] = (terms[monomial][0] + coefficient, terms[monomial][1] + size)
        if len(terms) > _MOST_TERMS:
            raise _NoPolynomialError
        return _Polynomial(dict(terms))

    def __add__(self, other: Any) -> _Polynomial:
        both = [*self.terms.items(), *self.of(other).terms.items()]
        return self.summed([(monomial, *pair) for monomial, pair in both])

    def __mul__(self, other: Any) -> _Polynomial:
        return self.summed(
            [
                (tuple(sorted(left + right)), a[0] * b[0], a[1] * b[1])
                for left, a in self.terms.items()
                for right, b in self.of(other).terms.items()
            ]
        )

    def __neg__(self) -> _Polynomial:
        return self * -1.0

    def __sub__(self, other: Any) -> _Polynomial:
        return self + -self.of(other)

    def __rsub__(self, other: Any) -> _Polynomial:
        return self.of(other) - self

    def __truediv__(self, number: float) -> _Polynomial:
        return self * (1 / number)

    def __pow__(self, power: float) -> _Polynomial:
        if power < 0 or power % 1:
            raise _NoPolynomialError
        product = self.of(1.0)
        for _ in range(int(power)):
            product *= self
        return product

    __radd__, __rmul__ = __add__, __mul__


def coefficients(predictor: Predictor, static: bool = False) -> dict[str, float] | None:
    """Each term's coefficient by name, with "1" for the constant; None if it is no polynomial."""
    if not offers(predictor.family, HasFormula):
        return None
    weights, constants = predictor.affine
    *inputs, base = [
        _Polynomial({(int(k),): (column[k], abs(column[k])) for k in np.flatnonzero(column)})
        + constant
        for column, constant in zip(weights.T.tolist(), constants.tolist(), strict=True)
    ]
    net = predictor.net
    try:
        output = predictor.family.formula(inputs, net.parameters.tolist(), net.shape.tolist())
        whole = base + _Polynomial.of(output) * predictor.scaling.y_scale
    except TypeError, AttributeError:  # an operation that no polynomial has
        return None
    labels = [lag.label(static) for lag in predictor.lags]
    found = {}
    for monomial in sorted(whole.terms, key=lambda each: (not each, len(each), each)):
        coefficient, size = whole.terms[monomial]
        if abs(coefficient) > _ROUNDING * size:
            powers = Counter(monomial).items()
            name = " ".join(labels[k] + (f"^{n}" if n > 1 else "") for k, n in powers)
            found[name or "1"] = float(coefficient)
    return found


def equation(predictor: Predictor, static: bool = False) -> str | None:
    """Such as `y(t) = 0.7 y(t-1) + 0.5 u(t-1)`; None if it is no polynomial."""
    terms = coefficients(predictor, static)
    if terms is None:
        return None
    right = signed_sum((value, "" if name == "1" else name) for name, value in terms.items())
    return f"{predictor.target}{'' if static else '(t)'} = {right}"
