"""A look at a few rows, so that a family's mistake shows as such and not as a false model."""

import numpy as np

from ident_engine.arrays import Array
from ident_engine.capabilities import HasFormula, offers
from ident_engine.contracts import Family
from ident_engine.errors import PluginError
from ident_engine.fitting.net import Net

_ROWS = 2


def require_sound(family: Family, net: Net, x: Array) -> None:
    """Refuse a family whose value has the wrong shape, or whose formula is another function."""
    with np.errstate(all="ignore"):
        fault = _fault(family, net, np.asfortranarray(x[-_ROWS:]))
    if fault:
        raise PluginError(f"The family {type(family).__name__} is broken: {fault}.")


def _fault(family: Family, net: object, x: Array) -> str | None:
    if not isinstance(net, Net):
        return f"start must return a Net, not {type(net).__name__}"
    value = family.value(net, x)
    if (shape := getattr(value, "shape", type(value).__name__)) != (len(x),):
        return f"value must return an array of shape (rows,), and gave {shape} for {len(x)} rows"
    if not offers(family, HasFormula):
        return None
    rounding = 1e-9 * np.abs(net.parameters).sum()  # large weights may cancel each other
    for row, wanted in zip(np.ascontiguousarray(x), value, strict=True):
        try:
            found = float(family.formula(row, net.parameters, net.shape))
        except (IndexError, TypeError) as error:
            return f"its formula, a static method that returns one number, fails: {error}"
        if abs(found - wanted) > 1e-4 * (1 + abs(wanted)) + rounding:
            return f"its formula gives {found:.6g} where its value gives {wanted:.6g}"
    return None
