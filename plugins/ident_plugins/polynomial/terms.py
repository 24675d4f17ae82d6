"""Monomials. A term is a sorted tuple of input indices: (0, 0, 2) is x0^2 x2."""

from collections.abc import Sequence

import numpy as np

from ident_engine.toolkit import Array, IntArray, compiled, triangular_factor

type Term = tuple[int, ...]


def table_of(terms: Sequence[Term]) -> IntArray:
    """(terms, degree): each factor's input index plus one, padded with zeros."""
    degree = max([1, *map(len, terms)])
    padded = [term + (-1,) * (degree - len(term)) for term in terms]
    return np.array(padded, dtype=np.int64).reshape(len(terms), degree) + 1


def columns_of(x: Array, table: IntArray, spare: int = 0) -> Array:
    """The constant and each term at each row, then `spare` unset columns; column-major."""
    columns = np.empty((1 + len(table) + spare, len(x)))
    _multiply(np.ascontiguousarray(x.T), table, columns)
    return columns.T


def compressed(x: Array, y: Array, terms: Sequence[Term]) -> Array:
    """A small matrix with the inner products of [1, terms, y], built block by block."""
    table = table_of(terms)

    def block_of(rows: slice) -> Array:
        block = columns_of(x[rows], table, spare=1)
        block[:, -1] = y[rows]
        return block

    return triangular_factor(block_of, len(y), len(terms) + 2)


def slopes_of(x: Array, table: IntArray, coefficients: Array) -> Array:
    """The derivatives of the weighted terms by each input: (rows, inputs)."""
    slopes = np.zeros((x.shape[1], len(x)))
    _differentiate(np.ascontiguousarray(x.T), table, coefficients, slopes, np.empty(len(x)))
    return slopes.T


@compiled
def _multiply(x: Array, table: IntArray, columns: Array) -> None:
    for term in range(-1, len(table)):
        column = columns[term + 1]
        for k in range(len(column)):
            column[k] = 1.0
        for place in range(table.shape[1] if term >= 0 else 0):
            if table[term, place]:
                factor = x[table[term, place] - 1]
                for k in range(len(column)):
                    column[k] *= factor[k]


@compiled
def centre(columns: Array) -> None:
    """Take the mean from each of (columns, rows). One that is constant to rounding becomes 0."""
    for index in range(len(columns)):
        column, total, squares = columns[index], 0.0, 0.0
        for k in range(len(column)):
            total += column[k]
        first, mean = column[0], total / len(column)
        for k in range(len(column)):
            column[k] -= mean
            squares += column[k] * column[k]
        if squares < 1e-20 * len(column) * first**2:
            column[:] = 0.0


@compiled
def _differentiate(x: Array, table: IntArray, weights: Array, slopes: Array, rest: Array) -> None:
    for term in range(len(table)):
        for place in range(table.shape[1]):
            if not table[term, place]:
                continue
            for k in range(len(rest)):
                rest[k] = weights[term]
            for other in range(table.shape[1]):
                if other != place and table[term, other]:
                    factor = x[table[term, other] - 1]
                    for k in range(len(rest)):
                        rest[k] *= factor[k]
            slope = slopes[table[term, place] - 1]
            for k in range(len(rest)):
                slope[k] += rest[k]
