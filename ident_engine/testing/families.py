"""Checks of model families. `APPLIES` says which need an optional capability."""

import tempfile
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ident_engine.arrays import Array
from ident_engine.capabilities import (
    HasFormula,
    HasGradient,
    HasJacobian,
    Merges,
    Penalised,
    ResizesInputs,
    ResizesUnits,
    SizesItself,
    has_units,
    is_linear_in_parameters,
    offers,
)
from ident_engine.contracts import Family
from ident_engine.engine import Engine
from ident_engine.fitting.net import Net, central_differences, gradient, jacobian
from ident_engine.model.program import require_traceable
from ident_engine.simulation.loop import compiled_formula
from ident_engine.testing.bench import plant, require, require_close

_INPUTS, _UNITS = 3, 4


def _sample() -> tuple[Array, Array]:
    x = np.random.default_rng(0).normal(size=(150, _INPUTS))
    y = np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] + 0.5 * x[:, 1] ** 2
    return x, (y - y.mean()) / y.std()


def _shaken(family: Family, seed: int = 0) -> tuple[Net, Array]:
    """A start moved at random, so that no zero weight hides a wrong derivative; and its rows."""
    (x, y), rng = _sample(), np.random.default_rng(seed)
    net = family.start(x, y, _UNITS if has_units(family) else 0, rng)
    return net.at(net.parameters + rng.normal(0, 0.05, len(net.parameters))), x


def _require_net(family: Family, net: Net, x: Array, method: str) -> None:
    require(isinstance(net, Net), f"{method} must return a Net")
    require(net.inputs == x.shape[1], f"{method} gave {net.inputs} inputs, not {x.shape[1]}")
    value = family.value(net, x)
    require(value.shape == (len(x),), f"value must be (rows,), and is {value.shape}")
    require(np.isfinite(value).all(), f"the value after {method} is not finite")


def starts_at_any_size(family: Family, engine: Engine) -> None:
    """Selection asks for no units, and for no inputs, too."""
    (x, y), rng = _sample(), np.random.default_rng(0)
    for inputs, units in [(_INPUTS, _UNITS), (1, 1), (_INPUTS, 0), (0, 0)]:
        units *= has_units(family)
        net = family.start(x[:, :inputs], y, units, rng)
        _require_net(family, net, x[:, :inputs], "start")
        require(net.units <= units, f"start gave {net.units} units where {units} were allowed")
    if offers(able := family, SizesItself):
        _require_net(family, able.sized_start(x, y, rng), x, "sized_start")


def is_deterministic(family: Family, engine: Engine) -> None:
    """All randomness comes from the generator that `start` is given."""
    first, second = (_shaken(family)[0].parameters for _ in range(2))
    require_close(first, second, "two starts from the same seed differ", within=0)


def treats_rows_alone(family: Family, engine: Engine) -> None:
    """Training evaluates blocks of rows, and a free run one row at a time."""
    net, x = _shaken(family)
    given, parameters = x.copy(), net.parameters.copy()
    together = family.value(net, given)
    require(np.array_equal(given, x), "value changes its rows")
    require(np.array_equal(net.parameters, parameters), "value changes the parameters")
    alone = [family.value(net, x[[row]])[0] for row in range(10)]
    require_close(alone, together[:10], "a row's value depends on the other rows")


def has_a_right_jacobian(family: Family, engine: Engine) -> None:
    """Against central differences."""
    net, x = _shaken(family)
    wanted = central_differences(lambda p: family.value(net.at(p), x), net.parameters, len(x))
    require_close(jacobian(family, net, x), wanted, "jacobian is wrong", within=1e-5)


def has_a_right_gradient(family: Family, engine: Engine) -> None:
    """Against central differences."""
    net, x = _shaken(family)
    wanted = central_differences(lambda by: family.value(net, x + by), np.zeros(_INPUTS), len(x))
    require_close(gradient(family, net, x), wanted, "gradient is wrong", within=1e-5)


def has_a_right_formula(family: Any, engine: Engine) -> None:
    """The formula equals the value, can be exported, and compiles."""
    net, x = _shaken(family)
    by_row = [family.formula(row, net.parameters, net.shape) for row in x[:20]]
    require_close(by_row, family.value(net, x[:20]), "formula differs from value")
    require_traceable(family, net, type(family).__name__)
    require(compiled_formula(family.formula), "numba cannot compile the formula")


def is_as_linear_as_it_declares(family: Family, engine: Engine) -> None:
    """The value is the Jacobian times the parameters."""
    net, x = _shaken(family)
    combined = jacobian(family, net, x) @ net.parameters
    require_close(combined, family.value(net, x), "not linear in its parameters", within=1e-6)


def has_a_valid_penalty(family: Any, engine: Engine) -> None:
    """One weight per parameter."""
    net, _ = _shaken(family)
    penalty = family.penalty(net)
    valid = penalty.shape == net.parameters.shape and (penalty >= 0).all()
    require(valid, "penalty must have one weight of 0 or more per parameter")


def resizes_units(family: Any, engine: Engine) -> None:
    """One unit more or fewer."""
    net, x = _shaken(family)
    residuals = _sample()[1] - family.value(net, x)
    for method, resized, change in [
        ("add_unit", family.add_unit(net, x, residuals, np.random.default_rng(0)), 1),
        ("drop_unit", family.drop_unit(net, x), -1),
    ]:
        _require_net(family, resized, x, method)
        require(resized.units == net.units + change, f"{method} must change the size by one")


def resizes_inputs(family: Any, engine: Engine) -> None:
    """One input more or fewer."""
    net, x = _shaken(family)
    wider = np.column_stack([x, x[::-1, 0]])
    _require_net(family, family.add_input(net, wider), wider, "add_input")
    _require_net(family, family.drop_input(net, x, 1), x[:, [0, 2]], "drop_input")


def merges_to_the_mean(family: Any, engine: Engine) -> None:
    """The merged net is the mean of its members."""
    (first, x), (second, _) = _shaken(family, 0), _shaken(family, 1)
    mean = (family.value(first, x) + family.value(second, x)) / 2
    require_close(family.value(family.merge([first, second]), x), mean, "merge is no mean")


def saves_and_loads(family: Family, engine: Engine) -> None:
    """A loaded model runs exactly as the trained one did."""
    step = {"use": "ident-engine/train", "family": family, "units": 2, "trainer": {"iterations": 3}}
    model = engine.identify(plant(), steps=[step], max_lag=1).model
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder, "model.json"))
        loaded = engine.load(Path(folder, "model.json"))
    before, after = (each.predict(plant(1))["y"][1:] for each in (model, loaded))
    require_close(after, before, "the loaded model differs; keep all that is learned in the Net", 0)


APPLIES: Mapping[Callable[[Any, Engine], None], Callable[[Family], bool]] = {
    has_a_right_jacobian: partial(offers, capability=HasJacobian),
    has_a_right_gradient: partial(offers, capability=HasGradient),
    has_a_right_formula: partial(offers, capability=HasFormula),
    is_as_linear_as_it_declares: is_linear_in_parameters,
    has_a_valid_penalty: partial(offers, capability=Penalised),
    resizes_units: partial(offers, capability=ResizesUnits),
    resizes_inputs: partial(offers, capability=ResizesInputs),
    merges_to_the_mean: partial(offers, capability=Merges),
}
