"""The free-run loop. It calls each family's compiled formula by address, so one compiled loop
serves every mix of families; the same loop runs in Python for a family that has no formula."""

from functools import cache, partial
from types import FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import types
from numba.core.errors import NumbaError
from numba.extending import intrinsic, overload

from ident_engine.arrays import Array, IntArray, Mask
from ident_engine.numerics.compiling import cached_if_possible, compiled

_FLOATS = types.CPointer(types.float64)
_SIGNATURE = types.float64(_FLOATS, _FLOATS, types.CPointer(types.int64))


@numba.njit(inline="always", error_model="numpy")  # type: ignore[untyped-decorator]
def _tanh(z: float) -> Any:
    """Right to 4e-16, in a third of the time that the C library's tanh takes."""
    return 1.0 - 2.0 / (np.exp(2.0 * z) + 1.0)


_QUICK_NUMPY = ModuleType("numpy_for_formulas")
vars(_QUICK_NUMPY).update(vars(np), __name__=_QUICK_NUMPY.__name__, tanh=_tanh)


def _for_numba(formula: Any) -> Any:
    """A copy with the quick tanh, and without annotations, which numba would evaluate."""
    if not isinstance(formula, FunctionType):
        return formula
    names = formula.__globals__
    if names.get("np") is np:
        names = {**names, "np": _QUICK_NUMPY}
    return FunctionType(formula.__code__, names, None, formula.__defaults__, formula.__closure__)


@cache
def compiled_formula(formula: Any) -> Any:
    """A family's formula as a C function, or None if numba cannot compile it."""
    formula = _for_numba(formula)
    try:
        return cached_if_possible(
            partial(numba.cfunc, _SIGNATURE), formula, fastmath={"contract", "reassoc"}
        )
    except NumbaError:
        return None


def _apply(function: Any, x: Any, parameters: Any, shapes: Any, starts: Any) -> Any:
    """Call `function` on the three arrays from the given starts on."""
    return function(x[starts[0] :], parameters[starts[1] :], shapes[starts[2] :])


def _call_address(
    _: Any, address: Any, x: Any, parameters: Any, shapes: Any, starts: Any
) -> tuple[Any, Any]:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointers = [
            builder.gep(
                context.make_array(kind)(context, builder, value).data,
                [builder.extract_value(values[4], place)],
            )
            for place, (kind, value) in enumerate(
                zip(signature.args[1:4], values[1:4], strict=True)
            )
        ]
        function = ir.FunctionType(ir.DoubleType(), [pointer.type for pointer in pointers])
        return builder.call(builder.inttoptr(values[0], function.as_pointer()), pointers)

    return types.float64(address, x, parameters, shapes, starts), generate


_apply_compiled = intrinsic(_call_address)
overload(_apply, inline="always", strict=False)(
    lambda function, x, parameters, shapes, starts: (
        lambda function, x, parameters, shapes, starts: _apply_compiled(
            function, x, parameters, shapes, starts
        )
    )
)


@compiled
def run_segments(
    work: Array,
    channels: int,
    segments: IntArray,
    functions: Any,
    targets: IntArray,
    limits: Array,
    sums: IntArray,
    offsets: IntArray,
    weights: Array,
    constants: Array,
    parameters: Array,
    shapes: IntArray,
    trace: Array,
    stride: int,
    known: Mask,
) -> None:
    """Overwrite the targets in `work` (rows x channels, flat) over each segment (start, stop).

    The last segment runs first, so each starts from measured history, and where segments overlap
    the longest run stays. A row of `targets` has a target's column and its first places in
    `constants`, `parameters` and `shapes`; a row of `limits` has its scale and its bounds. Input
    `k` is `constants[k]` plus the weighted samples at `offsets[sums[k]:sums[k + 1]]`. Inputs go to
    `trace`, which moves on by `stride` per row, unless they are `known` to be there already.
    """
    place = 0
    for segment in range(len(segments)):
        place += stride * (segments[segment, 1] - segments[segment, 0])
    for segment in range(len(segments) - 1, -1, -1):
        start, stop = segments[segment, 0], segments[segment, 1]
        place -= stride * (stop - start)
        for row in range(start, stop):
            here = place + stride * (row - start)
            for target in range(len(limits)):
                first, after = targets[target, 1], targets[target + 1, 1]
                total = 0.0
                for k in range(numba.uint64(first), numba.uint64(after)):
                    if known[k]:
                        continue
                    total = constants[k]
                    for term in range(numba.uint64(sums[k]), numba.uint64(sums[k + 1])):
                        total += weights[term] * work[numba.uint64(row * channels + offsets[term])]
                    trace[numba.uint64(here + k)] = total
                starts = (here + first, targets[target, 2], targets[target, 3])
                output = _apply(functions[target], trace, parameters, shapes, starts)
                output = total + limits[target, 0] * output
                if output < limits[target, 1]:
                    output = limits[target, 1]
                elif output > limits[target, 2]:
                    output = limits[target, 2]
                work[row * channels + targets[target, 0]] = output
