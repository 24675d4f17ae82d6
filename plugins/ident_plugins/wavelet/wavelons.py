"""Wavelons: products over the inputs of `psi(gain x + shift)`.

In the usual terms the dilation is `1 / gain` and the translation is `-shift / gain`. This form
stays finite for a wavelon that ignores an input, whose dilation would be infinite.
"""

from typing import Literal, NamedTuple, Self

import numpy as np

from ident_engine.toolkit import Array, IntArray
from ident_plugins.wavelet import kernels

type MotherName = Literal["mexican-hat", "gaussian-derivative", "morlet"]

_LEAN = 0.1  # the gain along an ignored input; at exactly 0, no training could ever change it


class Mother(NamedTuple):
    """A mother wavelet, which is 1 at `peak`. Dilated by `stretch`, it has a Mexican hat's lobe."""

    code: int
    peak: float
    stretch: float

    def ignoring(self, units: int, inputs: int) -> Wavelons:
        """Wavelons that are nearly 1 for all scaled inputs."""
        gain = _LEAN / self.stretch / np.sqrt(max(inputs, 1))
        return Wavelons(self, np.full((units, inputs), gain), np.full((units, inputs), self.peak))


MOTHERS: dict[MotherName, Mother] = {
    "mexican-hat": Mother(kernels.MEXICAN_HAT, 0.0, 1.0),
    "gaussian-derivative": Mother(kernels.GAUSSIAN_DERIVATIVE, 1.0, 1.0),
    "morlet": Mother(kernels.MORLET, 0.0, 3.0),
}
MOTHER_OF_CODE = tuple(sorted(MOTHERS.values()))


class Wavelons(NamedTuple):
    """`gains` and `shifts` are (units, inputs)."""

    mother: Mother
    gains: Array
    shifts: Array

    def values(self, x: Array) -> Array:
        """(units, rows)."""
        columns, gains, shifts = map(np.ascontiguousarray, (x.T, self.gains, self.shifts))
        return kernels.wavelon_values(self.mother.code, columns, gains, shifts)

    def basis(self, x: Array) -> Array:
        """The constant, the inputs and the wavelons: (rows, 1 + inputs + units)."""
        return np.vstack([np.ones(len(x)), x.T, self.values(x)]).T

    def taken(self, units: IntArray) -> Self:
        """Some of the wavelons."""
        return self._replace(gains=self.gains[units], shifts=self.shifts[units])

    def joined(self, *others: Wavelons) -> Self:
        """These wavelons, then the others."""
        return self._replace(
            gains=np.vstack([self.gains, *(each.gains for each in others)]),
            shifts=np.vstack([self.shifts, *(each.shifts for each in others)]),
        )
