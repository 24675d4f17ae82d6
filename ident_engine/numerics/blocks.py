"""Work on blocks of rows, so that memory does not grow with rows times columns."""

from collections.abc import Iterable

import numpy as np
from scipy.linalg.blas import dsyrk, ssyrk

from ident_engine.arrays import Array
from ident_engine.numerics.compiling import compiled

_BLOCK_ENTRIES = 100_000  # a block stays in the processor's cache
_NARROW = 96  # columns; up to here, BLAS loses more by packing them than it gains

# Until it has freed one large array, glibc gives each block's memory back to the system, and
# faulting it in again takes longer than filling it. This one is never touched.
np.empty(20 * _BLOCK_ENTRIES)


def row_blocks(rows: int, columns: int) -> list[slice]:
    """Slices of about equal length that cover `rows`."""
    count = -(-rows // max(400, _BLOCK_ENTRIES // max(columns, 1)))
    return [slice(rows * k // count, rows * (k + 1) // count) for k in range(count)]


def add_gram(gram: Array, block: Array) -> None:
    """Add `block' block` to the lower triangle of the column-major `gram`."""
    by_columns = block.flags.f_contiguous
    if by_columns and block.shape[1] <= _NARROW:
        _add_narrow_gram(gram, block.T)
    elif block.dtype == np.float32:
        gram += ssyrk(1.0, block if by_columns else block.T, trans=by_columns, lower=1)
    elif by_columns:
        dsyrk(1.0, block, beta=1.0, c=gram, trans=1, lower=1, overwrite_c=1)
    else:
        dsyrk(1.0, block.T, beta=1.0, c=gram, trans=0, lower=1, overwrite_c=1)


@compiled
def _add_narrow_gram(gram: Array, columns: Array) -> None:
    """Twelve inner products at a time, of four columns with three: all that the registers hold."""
    last, zero = len(columns) - 1, columns.dtype.type(0)
    for i in range(0, last + 1, 4):
        i1, i2, i3 = min(i + 1, last), min(i + 2, last), min(i + 3, last)
        for j in range(0, i3 + 1, 3):
            j1, j2 = min(j + 1, last), min(j + 2, last)
            ax = ay = az = bx = by = bz = cx = cy = cz = dx = dy = dz = zero
            for k in range(columns.shape[1]):
                x, y, z = columns[j, k], columns[j1, k], columns[j2, k]
                a, b, c, d = columns[i, k], columns[i1, k], columns[i2, k], columns[i3, k]
                ax, ay, az = ax + a * x, ay + a * y, az + a * z
                bx, by, bz = bx + b * x, by + b * y, bz + b * z
                cx, cy, cz = cx + c * x, cy + c * y, cz + c * z
                dx, dy, dz = dx + d * x, dy + d * y, dz + d * z
            for place, value in enumerate((ax, ay, az, bx, by, bz, cx, cy, cz, dx, dy, dz)):
                row, column = i + place // 3, j + place % 3
                if column <= row <= last:
                    gram[row, column] += value


def gram_of(blocks: Iterable[Array], columns: int) -> Array:
    """`A' A` for the matrix whose row blocks are given."""
    gram = np.zeros((columns, columns), order="F")
    for block in blocks:
        add_gram(gram, block)
    return gram + np.tril(gram, -1).T
