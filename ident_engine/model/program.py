"""A model as straight-line arithmetic, found by running each family's formula on symbols.

The expressions are valid in both C and Python, so one trace serves every exporter.
"""

import math
from collections import Counter
from functools import partialmethod
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from ident_engine.capabilities import HasFormula, offers
from ident_engine.data.regressors import Lag
from ident_engine.errors import PluginError
from ident_engine.fitting.net import Net
from ident_engine.simulation.predictor import Predictor

if TYPE_CHECKING:
    from ident_engine.model.model import Model

FUNCTIONS = ("cos", "exp", "fabs", "log", "pow", "sin", "sqrt", "tanh")
_BINDING = {"+": 1, "-": 1, "*": 2, "/": 2}
_ATOM = 3
_LONGEST = 80  # characters of an expression that is written inside another


@attrs.frozen(kw_only=True)
class Program:
    """One sample of a model. `assignments` (name, expression) are made in order; then `outputs`
    has an expression per target.

    They read `u[j]`, input j now, and `x[i]`, the past sample `state[i]`. They use + - * /, and
    the `functions` of C's math.h.
    """

    state: tuple[Lag, ...]
    assignments: tuple[tuple[str, str], ...]
    outputs: tuple[str, ...]
    functions: tuple[str, ...]


class _Symbol:
    """A value not known until run time. NumPy's functions call its methods of the same name."""

    def __init__(self, tape: list[_Symbol], operation: str, *operands: _Symbol | float) -> None:
        self.tape, self.operation, self.operands, self.place = tape, operation, operands, len(tape)
        tape.append(self)

    def _apply(self, operation: str, *others: Any) -> _Symbol:
        return _Symbol(self.tape, operation, self, *map(_operand, others))

    def _reflect(self, operation: str, other: Any) -> _Symbol:
        return _Symbol(self.tape, operation, _operand(other), self)

    def _refuse(self, *_: Any) -> Any:
        raise TypeError("it branches on a value")

    __add__, __radd__ = partialmethod(_apply, "+"), partialmethod(_reflect, "+")
    __sub__, __rsub__ = partialmethod(_apply, "-"), partialmethod(_reflect, "-")
    __mul__, __rmul__ = partialmethod(_apply, "*"), partialmethod(_reflect, "*")
    __truediv__, __rtruediv__ = partialmethod(_apply, "/"), partialmethod(_reflect, "/")
    __pow__, __rpow__ = partialmethod(_apply, "pow"), partialmethod(_reflect, "pow")
    __neg__, __pos__ = partialmethod(_apply, "*", -1.0), partialmethod(_apply, "*", 1.0)
    __abs__ = fabs = partialmethod(_apply, "fabs")
    cos, sin = partialmethod(_apply, "cos"), partialmethod(_apply, "sin")
    exp, log = partialmethod(_apply, "exp"), partialmethod(_apply, "log")
    sqrt, tanh = partialmethod(_apply, "sqrt"), partialmethod(_apply, "tanh")
    __bool__ = __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _refuse


def _operand(value: Any) -> _Symbol | float:
    if isinstance(value, _Symbol):
        return value
    if not math.isfinite(value):
        raise TypeError(f"it has the constant {value}")
    return float(value)


def program_of(model: Model) -> Program:
    """The model's program; an error that names the family if a formula cannot be traced."""
    tape: list[_Symbol] = []
    symbols = {lag: _Symbol(tape, f"x[{i}]") for i, lag in enumerate(model.state)}
    symbols |= {Lag(name): _Symbol(tape, f"u[{j}]") for j, name in enumerate(model.inputs)}
    outputs = [_traced(model, predictor, symbols) for predictor in model.predictors]
    uses = Counter(each.place for each in outputs if isinstance(each, _Symbol))
    for symbol in reversed(tape):
        if uses[symbol.place]:
            uses.update(each.place for each in symbol.operands if isinstance(each, _Symbol))
    live = [symbol for symbol in tape if uses[symbol.place]]
    written: dict[int, tuple[str, int]] = {}
    assignments: list[tuple[str, str]] = []
    for symbol in live:
        text, binding = _expression(symbol, written)
        if symbol.operands and (uses[symbol.place] > 1 or len(text) > _LONGEST):
            assignments.append((f"v{len(assignments)}", text))
            text, binding = assignments[-1][0], _ATOM
        written[symbol.place] = text, binding
    return Program(
        state=model.state,
        assignments=tuple(assignments),
        outputs=tuple(_text(each, written, 0) for each in outputs),
        functions=tuple(sorted({symbol.operation for symbol in live} & set(FUNCTIONS))),
    )


def _traced(model: Model, predictor: Predictor, symbols: dict[Lag, _Symbol]) -> _Symbol | float:
    family, net = predictor.family, predictor.net
    name = model.facts[predictor.target].family_name
    if not offers(family, HasFormula):
        raise PluginError(
            f"The family {name!r} has no `formula`, so it cannot be exported. Give it one, or fit "
            "with another family."
        )
    weights, constants = predictor.affine
    *x, base = [
        sum((symbols[predictor.lags[k]] * column[k] for k in np.flatnonzero(column)), constant)
        for column, constant in zip(weights.T, constants.tolist(), strict=True)
    ]
    return _operand(base + predictor.scaling.y_scale * _formula_at(x, family, net, name))


def require_traceable(family: HasFormula, net: Net, name: str) -> None:
    """Raise the PluginError that an export would, if the formula cannot run on symbols."""
    tape: list[_Symbol] = []
    _formula_at([_Symbol(tape, f"x[{i}]") for i in range(net.inputs)], family, net, name)


def _formula_at(x: list[Any], family: HasFormula, net: Net, name: str) -> _Symbol | float:
    try:
        return _operand(family.formula(np.array(x, dtype=object), net.parameters, net.shape))
    except (TypeError, AttributeError) as error:
        raise PluginError(
            f"The formula of the family {name!r} cannot be exported: {error}. It may use "
            "arithmetic, powers, and NumPy's abs, cos, exp, log, sin, sqrt and tanh."
        ) from error


def _expression(symbol: _Symbol, written: dict[int, tuple[str, int]]) -> tuple[str, int]:
    """The text, and how tightly it binds. Brackets keep the order of every operation."""
    operation, operands = symbol.operation, symbol.operands
    if operation in _BINDING:
        binding, (left, right) = _BINDING[operation], operands
        sides = _text(left, written, binding), _text(right, written, binding + 1)
        return f" {operation} ".join(sides).replace("+ -", "- ").replace("- -", "+ "), binding
    arguments = ", ".join(_text(each, written, 0) for each in operands)
    return (f"{operation}({arguments})" if operands else operation), _ATOM


def _text(operand: _Symbol | float, written: dict[int, tuple[str, int]], needed: int) -> str:
    if not isinstance(operand, _Symbol):
        return repr(operand)
    text, binding = written[operand.place]
    return text if binding >= needed else f"({text})"
