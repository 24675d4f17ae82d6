"""One function of a family, and its derivatives whether or not the family has them."""

from collections.abc import Callable

import attrs
import numpy as np

from ident_engine.arrays import Array, IntArray
from ident_engine.capabilities import HasGradient, HasJacobian, offers
from ident_engine.contracts import Family
from ident_engine.numerics.blocks import row_blocks

_STEP = 6e-6  # the cube root of the machine's precision, best for central differences


def _flat_floats(values: Array) -> Array:
    return np.ascontiguousarray(values, dtype=np.float64).ravel()


@attrs.frozen(kw_only=True, eq=False)
class Net:
    """A family's trainable `parameters`, and any fixed whole numbers (`layout`) beside them."""

    inputs: int
    units: int
    parameters: Array = attrs.field(converter=_flat_floats)
    layout: tuple[int, ...] = ()

    @property
    def shape(self) -> IntArray:
        """Inputs, units and layout in one array, as a formula takes them."""
        return np.array([self.inputs, self.units, *self.layout], dtype=np.int64)

    def at(self, parameters: Array) -> Net:
        """The same structure with other parameters."""
        return Net(inputs=self.inputs, units=self.units, parameters=parameters, layout=self.layout)


def evaluate(family: Family, net: Net, x: Array) -> Array:
    """The value at any number of rows, computed in blocks: (rows,)."""
    blocks = row_blocks(len(x), net.inputs + net.units)
    if len(blocks) <= 1:
        return family.value(net, x)
    return np.concatenate([family.value(net, x[block]) for block in blocks])


def jacobian(family: Family, net: Net, x: Array) -> Array:
    """The derivatives of the value by the parameters: (rows, parameters)."""
    if offers(family, HasJacobian):
        return family.jacobian(net, x)
    return central_differences(lambda at: family.value(net.at(at), x), net.parameters, len(x))


def gradient(family: Family, net: Net, x: Array) -> Array:
    """The derivatives of the value by the inputs: (rows, inputs)."""
    if offers(family, HasGradient):
        return family.gradient(net, x)
    return central_differences(lambda by: family.value(net, x + by), np.zeros(net.inputs), len(x))


def central_differences(function: Callable[[Array], Array], at: Array, rows: int) -> Array:
    """The numerical derivatives of a vector function: (rows, len(at))."""
    slopes = np.empty((rows, len(at)), order="F")
    for index in range(len(at)):
        step = np.zeros(len(at))
        step[index] = _STEP * max(1.0, abs(at[index]))
        slopes[:, index] = (function(at + step) - function(at - step)) / (2 * step[index])
    return slopes
