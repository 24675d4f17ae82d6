"""Compilation with numba, cached on disk wherever a folder can be written."""

from collections.abc import Callable
from typing import Any

import numba


def cached_if_possible(compiler: Callable[..., Any], function: Any, **options: Any) -> Any:
    """Compile with a disk cache, or without one where numba finds no folder to write to."""
    try:
        return compiler(cache=True, error_model="numpy", **options)(function)
    except RuntimeError:
        return compiler(error_model="numpy", **options)(function)


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function on its first call. Sums may be reordered; NaN keeps its meaning."""
    dispatcher: Function = cached_if_possible(
        numba.njit, function, nogil=True, fastmath={"contract", "reassoc", "arcp"}
    )
    return dispatcher
