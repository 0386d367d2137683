"""Products with fixed sparse matrices, as compiled steps in the style of `whitening`."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from spatialepi.gmrf.native import at, kernel


class Matrix(NamedTuple):
    """A sparse matrix by rows."""

    row_start: np.ndarray
    columns: np.ndarray
    entries: np.ndarray
    width: int


def by_rows(matrix: sp.sparray | np.ndarray) -> Matrix:
    """Gather a matrix's arrays."""
    rows = sp.csr_array(matrix, dtype=float)
    return Matrix(
        rows.indptr.astype(np.int64), rows.indices.astype(np.uint32), rows.data, rows.shape[1]
    )


@kernel
def times(matrix: Matrix, vector: np.ndarray) -> np.ndarray:
    """Return A x."""
    result = np.empty(len(matrix.row_start) - 1)
    entry = 0
    for row in range(len(result)):
        total = 0.0
        while entry != matrix.row_start[row + 1]:  # a range would be unrolled, and rows are short
            total += matrix.entries[at(entry)] * vector[matrix.columns[at(entry)]]
            entry += 1
        result[row] = total
    return result


@kernel
def transpose_times(matrix: Matrix, vector: np.ndarray) -> np.ndarray:
    """Return A'x."""
    result = np.zeros(matrix.width)
    for row in range(len(vector)):
        for entry in range(matrix.row_start[row], matrix.row_start[row + 1]):
            result[matrix.columns[at(entry)]] += matrix.entries[at(entry)] * vector[row]
    return result


@kernel
def inner(_fixed: tuple[int], vector: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Return x'y, as a vector of one."""
    total = 0.0
    for i in range(len(vector)):
        total += vector[at(i)] * other[at(i)]
    return np.full(1, total)


class Reflection(NamedTuple):
    """An orthogonal map, its own inverse, that swaps the first k axes with the k rows of C.

    It is the block Householder matrix ``I - (U + E)(I + E'U)^-1 (U + E)'``, where E holds those
    axes and U = C' `mixture` is the orthonormal basis of the rows that makes E'U symmetric.
    """

    constraints: Matrix
    mixture: Matrix
    inverse: Matrix


def reflection(constraints: sp.csr_array) -> Reflection:
    """Return the map for independent rows C."""
    squares, axes = np.linalg.eigh((constraints @ constraints.T).toarray())
    orthonormalise = axes / np.sqrt(squares)
    left, cosines, right = np.linalg.svd(constraints[:, : len(squares)].T @ orthonormalise)
    mixture, inverse = orthonormalise @ right.T @ left.T, (left / (1 + cosines)) @ left.T
    return Reflection(*map(by_rows, (constraints, mixture, inverse)))


@kernel
def reflect(mirror: Reflection, vector: np.ndarray) -> np.ndarray:
    """Apply the reflection."""
    across = transpose_times(mirror.mixture, times(mirror.constraints, vector))
    for k in range(len(across)):
        across[k] += vector[k]
    amounts = times(mirror.inverse, across)
    result = transpose_times(mirror.constraints, times(mirror.mixture, amounts))
    for i in range(len(vector)):
        result[i] = vector[i] - result[i]
    for k in range(len(amounts)):
        result[k] -= amounts[k]
    return result
