"""Where a model comes to rest under constant inputs."""

from typing import TYPE_CHECKING

import numpy as np

from ident_engine.arrays import Array
from ident_engine.errors import JobError
from ident_engine.fitting.net import central_differences

if TYPE_CHECKING:
    from ident_engine.model.model import Model

_SETTLING_ROWS = 2000
_NEWTON_STEPS = 60


def equilibrium(model: Model, inputs: Array) -> Array:
    """The targets that constant `inputs` (in the order of `model.inputs`) leave unchanged.

    A free run from the training means gets close, and Newton's method finishes. Where that run
    does not settle, the search starts from the means, and may find an unstable equilibrium.
    """
    channels = [model.channels[target] for target in model.targets]
    means = np.array([channel.mean for channel in channels])
    spans = np.array([channel.span for channel in channels])

    def after(rows: int, scaled: Array) -> Array:
        values = np.tile(np.append(means + spans * scaled, inputs), (model.memory + rows, 1))
        run = model.simulator.run(values, np.array([[model.memory, len(values)]]))
        return np.asarray((run[-1, : len(means)] - means) / spans)

    def drift(scaled: Array) -> Array:
        return after(1, scaled) - scaled

    with np.errstate(all="ignore"):
        for scaled in (after(_SETTLING_ROWS, 0 * means), 0 * means):
            for _ in range(_NEWTON_STEPS):
                slopes = central_differences(drift, scaled, len(scaled))
                if not np.isfinite(slopes).all() or np.abs(scaled).max() > 1e6:
                    break
                if np.abs(drift(scaled)).max() < 1e-13 * (1 + np.abs(means / spans + scaled).max()):
                    return np.asarray(means + spans * scaled)
                scaled = scaled - np.linalg.lstsq(slopes, drift(scaled))[0]
    at = ", ".join(f"{name} = {value:g}" for name, value in zip(model.inputs, inputs, strict=True))
    raise JobError(
        f"The model has no equilibrium{' at ' + at if at else ''}; it may integrate its input. "
        "Start a run from measured targets instead."
    )
