"""f(x) = b + w'x + sum over units of v prod over inputs of psi(gain x + shift).

The parameters are [b, w, v, gains, shifts], and the layout names the mother wavelet psi.
"""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal, NamedTuple

import attrs
import numpy as np
from attrs.validators import ge, le
from numpy.random import Generator

from ident_engine.toolkit import Array, Net, Ordering, evenly, part, row_blocks, stand_in
from ident_plugins.wavelet.kernels import (
    FREQUENCY,
    GAUSSIAN_DERIVATIVE,
    MEXICAN_HAT,
    ROOT_E,
    fill_jacobian,
)
from ident_plugins.wavelet.library import best_beside, heuristic
from ident_plugins.wavelet.wavelons import MOTHER_OF_CODE, MOTHERS, MotherName, Wavelons

_SAMPLE_ROWS = 4000  # enough to place or drop a unit
_RIDGE = 1e-8  # keeps the output weights of nearly equal wavelons finite
_GAIN_DECAY = 50.0  # a narrow wavelon must earn its place: it can find something in any noise


class _Network(NamedTuple):
    affine: Array  # the constant, then the direct links
    outputs: Array
    wavelons: Wavelons

    @classmethod
    def of(cls, net: Net) -> _Network:
        first, after = 1 + net.inputs, 1 + net.inputs + net.units
        gains, shifts = net.parameters[after:].reshape(2, net.units, net.inputs)
        wavelons = Wavelons(MOTHER_OF_CODE[net.layout[0]], gains, shifts)
        return cls(net.parameters[:first], net.parameters[first:after], wavelons)

    @classmethod
    def fitted(cls, wavelons: Wavelons, x: Array, y: Array) -> _Network:
        """The wavelons under least-squares output weights and direct links."""
        basis = wavelons.basis(x)
        weights = np.asarray(np.linalg.solve(_ridged_gram(basis), y @ basis), dtype=np.float64)
        return cls(weights[: 1 + x.shape[1]], weights[1 + x.shape[1] :], wavelons)

    def net(self) -> Net:
        mother, gains, shifts = self.wavelons
        return Net(
            inputs=len(self.affine) - 1,
            units=len(self.outputs),
            parameters=np.concatenate([self.affine, self.outputs, gains.ravel(), shifts.ravel()]),
            layout=(mother.code,),
        )


@attrs.frozen(kw_only=True)
class Wavelet:
    """The wavelet network of Zapranis and Alexandridis (2009); with no units it is linear.

    Under the `placement` "library", wavelons start as the best by `ordering` of at most `library`
    on dyadic lattices. Under "heuristic", they start near the centre of the inputs.
    """

    name: ClassVar[str] = "wavelet"
    mother: MotherName = "mexican-hat"
    placement: Literal["library", "heuristic"] = "library"
    ordering: Ordering = part("ols")
    library: int = attrs.field(default=200, validator=[ge(1), le(5000)])

    def start(self, x: Array, y: Array, units: int, rng: Generator) -> Net:
        none = MOTHERS[self.mother].ignoring(0, x.shape[1])
        wavelons = self._placed(none, x, y, units, rng) if units else none
        if self.placement == "heuristic" and units:
            weights = 0.1 * rng.random(1 + x.shape[1] + units)
            return _Network(weights[:-units], weights[-units:], wavelons).net()
        return _Network.fitted(wavelons, x, y).net()

    def _placed(self, known: Wavelons, x: Array, y: Array, units: int, rng: Generator) -> Wavelons:
        if self.placement == "heuristic":
            return heuristic(known.mother, x, units, rng)
        rows = evenly(np.arange(len(x)), _SAMPLE_ROWS)
        return best_beside(
            known, x[rows], y[rows], units, ordering=self.ordering, most=self.library, rng=rng
        )

    def value(self, net: Net, x: Array) -> Array:
        affine, outputs, wavelons = _Network.of(net)
        total: Array = np.dot(outputs, wavelons.values(x))
        total += np.dot(x, affine[1:]) + affine[0]
        return total

    def jacobian(self, net: Net, x: Array) -> Array:
        _, outputs, (mother, gains, shifts) = _Network.of(net)
        jacobian = np.empty((len(net.parameters), len(x)))
        fill_jacobian(mother.code, np.ascontiguousarray(x.T), outputs, gains, shifts, jacobian)
        return jacobian.T

    def gradient(self, net: Net, x: Array) -> Array:
        """An input acts as the shifts along it do, times their gains."""
        affine, _, (_, gains, _) = _Network.of(net)
        slopes, first_shift = np.empty(x.shape), len(net.parameters) - gains.size
        for rows in row_blocks(len(x), len(net.parameters)):
            by_shift = self.jacobian(net, x[rows]).T[first_shift:]
            by_shift = by_shift.reshape(*gains.shape, by_shift.shape[1])
            slopes[rows] = np.einsum("jik,ji->ki", by_shift, gains) + affine[1:]
        return slopes

    @staticmethod
    def formula(x: Any, parameters: Any, shape: Any) -> Any:
        inputs, units = shape[0], shape[1]
        total = parameters[0]
        for i in range(inputs):
            total = total + parameters[1 + i] * x[i]
        for unit in range(units):
            product, squares = parameters[1 + inputs + unit], 0.0
            for i in range(inputs):
                gain = 1 + inputs + units + unit * inputs + i
                z = parameters[gain] * x[i] + parameters[gain + units * inputs]
                squares = squares + z * z
                if shape[2] == MEXICAN_HAT:
                    product = product * (1.0 - z * z)
                elif shape[2] == GAUSSIAN_DERIVATIVE:
                    product = product * (ROOT_E * z)
                else:
                    product = product * np.cos(FREQUENCY * z)
            total = total + product * np.exp(-0.5 * squares)
        return total

    def penalty(self, net: Net) -> Array:
        """Decay acts on output weights and gains: it pulls towards faint and wide wavelons."""
        pattern = net.at(np.zeros(len(net.parameters)))
        _, outputs, (mother, gains, _) = _Network.of(pattern)
        outputs[:], gains[:] = 1.0, _GAIN_DECAY * mother.stretch**2
        return pattern.parameters

    def add_unit(self, net: Net, x: Array, residuals: Array, rng: Generator) -> Net:
        rows = evenly(np.arange(len(x)), _SAMPLE_ROWS)
        x, known = x[rows], _Network.of(net).wavelons
        y = self.value(net, x) + residuals[rows]
        return _Network.fitted(known.joined(self._placed(known, x, y, 1, rng)), x, y).net()

    def drop_unit(self, net: Net, x: Array) -> Net:
        """Drop the wavelon that the others and the direct links can best stand in for."""
        x = x[evenly(np.arange(len(x)), _SAMPLE_ROWS)]
        affine, outputs, wavelons = _Network.of(net)
        inverse = np.linalg.inv(_ridged_gram(wavelons.basis(x)))
        unit = np.argmin(outputs**2 / np.diag(inverse)[len(affine) :])
        rest = wavelons.taken(np.delete(np.arange(net.units), unit))
        return _Network.fitted(rest, x, self.value(net, x)).net()

    def add_input(self, net: Net, x: Array) -> Net:
        affine, outputs, (mother, gains, shifts) = _Network.of(net)
        wider = mother.ignoring(net.units, net.inputs + 1)
        wider.gains[:, :-1], wider.shifts[:, :-1] = gains, shifts
        return _Network(np.append(affine, 0.0), outputs, wider).net()

    def drop_input(self, net: Net, x: Array, index: int) -> Net:
        """A wavelon that was local in the input becomes local in its closest stand-in, if it
        was less so there."""
        x = x[evenly(np.arange(len(x)), _SAMPLE_ROWS)]
        mother, gains, shifts = _Network.of(net).wavelons
        rest = Wavelons(mother, np.delete(gains, index, axis=1), np.delete(shifts, index, axis=1))
        others = np.delete(x, index, axis=1)
        if others.shape[1]:
            heir = int(np.argmax(np.abs(x[:, index] @ others)))
            intercept, slope = stand_in(np.column_stack([others[:, heir], x[:, index]]), 1)
            moved = np.abs(gains[:, index] * slope) > np.abs(rest.gains[:, heir])
            rest.gains[moved, heir] = gains[moved, index] * slope
            rest.shifts[moved, heir] = shifts[moved, index] + gains[moved, index] * intercept
        return _Network.fitted(rest, others, self.value(net, x)).net()

    def merge(self, nets: Sequence[Net]) -> Net:
        affines, outputs, (first, *others) = zip(*map(_Network.of, nets), strict=True)
        shares = np.concatenate(outputs) / len(nets)
        return _Network(np.mean(affines, axis=0), shares, first.joined(*others)).net()


def _ridged_gram(basis: Array) -> Array:
    return basis.T @ basis + _RIDGE * len(basis) * np.eye(basis.shape[1])
