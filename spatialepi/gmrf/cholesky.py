"""Supernodal Cholesky kernels for a Gaussian with precision H under constraints C x = 0.

`values` holds the lower triangle of [[H, C'], [C, 0]] in a `Layout`, and is factorised in place
to [[L, 0], [G', M]], where L L' = H, G = L^-1 C' and M M' = G'G. Diagonal entries are stored
inverted. With P = I - G (G'G)^-1 G', the Gaussian's covariance is L^-T P L^-1.

Vectors are in the factor's numbering and have a slot for each constraint, which stays zero.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from spatialepi.gmrf.native import PLAIN, TRANSPOSED, address, at, gemm, kernel, syrk
from spatialepi.gmrf.ranges import ranges
from spatialepi.gmrf.symbolic import Layout, is_small

# Multiplications in a supernode's inversion beyond which a call to BLAS pays.
_BLAS_PAYS = 600
_BLOCK = 16


class Border(NamedTuple):
    """Where the entries of G lie, by constraint."""

    start: np.ndarray
    columns: np.ndarray
    positions: np.ndarray
    supernode: int  # the first that holds constraint rows alone


class Parts(NamedTuple):
    """The entries of each structure S_k and then those of C, with their places among the values."""

    start: np.ndarray
    entries: np.ndarray
    positions: np.ndarray


type Step = Callable[[Layout, Border, np.ndarray, np.ndarray, np.ndarray], None]


def border(layout: Layout) -> Border:
    """Index the constraint rows of a factor."""
    entry = np.flatnonzero(layout.rows >= layout.size)
    supernode = np.searchsorted(layout.row_start, entry, side="right") - 1
    inside = layout.first[supernode] < layout.size
    entry, supernode = entry[inside], supernode[inside]
    by_row = np.argsort(layout.rows[entry], kind="stable")
    entry, supernode = entry[by_row], supernode[by_row]
    source, columns = ranges(layout.first[supernode], np.diff(layout.first)[supernode])
    offsets, rows = (entry - layout.row_start[supernode])[source], layout.rows[entry][source]
    return Border(
        np.searchsorted(rows, np.arange(layout.size, len(layout.place) + 1)),
        columns.astype(np.uint32),
        (layout.column_start[columns] + offsets).astype(np.uintp),
        int(np.searchsorted(layout.first, layout.size)),
    )


def workspace(layout: Layout) -> np.ndarray:
    """Allocate the scratch space that one thread's kernels need."""
    return np.empty(layout.tallest * (layout.tallest + 1))


@kernel
def assemble(parts: Parts, weights: np.ndarray, values: np.ndarray) -> None:
    """Set the values for ``H = sum_k w_k S_k``."""
    start, entries, positions = parts
    for i in range(len(values)):
        values[at(i)] = 0.0
    for part in range(len(start) - 1):
        weight = weights[part] if part < len(weights) else 1.0
        for entry in range(start[part], start[part + 1]):
            values[positions[at(entry)]] += weight * entries[at(entry)]


@kernel
def factorise(layout: Layout, values: np.ndarray, work: np.ndarray) -> float:
    """Factorise in place; return log|L| + log|M|, or NaN if H is not positive definite."""
    first, row_start, rows = layout.first, layout.row_start, layout.rows
    column_start, link_start, links = layout.column_start, layout.link_start, layout.links
    targets, listed, log_determinant, product = layout.targets, 0, 0.0, 1.0
    for supernode in range(len(first) - 1):
        width = first[supernode + 1] - first[supernode]
        height = row_start[supernode + 1] - row_start[supernode]
        panel = column_start[first[supernode]]
        if first[supernode] == layout.size:  # the corner now holds -G'G
            for i in range(panel, len(values)):
                values[at(i)] = -values[at(i)]

        block = 0
        for j in range(width):
            column = panel + j * height
            if j == block + _BLOCK:
                block = j
                done = address(values, panel + j)
                gemm(PLAIN, TRANSPOSED, height - j, min(_BLOCK, width - j), j, -1.0, done, height,
                     done, height, 1.0, address(values, column + j), height)  # fmt: skip
            for k in range(block, j):
                earlier = panel + k * height
                multiple = values[at(earlier + j)]
                for i in range(j, height):
                    values[at(column + i)] -= multiple * values[at(earlier + i)]
            pivot = values[at(column + j)]
            if not pivot > 0.0:
                return math.nan
            product *= pivot
            if not 1e-100 < product < 1e100:
                log_determinant += math.log(product)
                product = 1.0
            inverse = 1.0 / math.sqrt(pivot)
            for i in range(j + 1, height):
                values[at(column + i)] *= inverse
            values[at(column + j)] = inverse

        below, lower = height - width, panel + width
        if not is_small(width, below):
            syrk(PLAIN, below, width, address(values, lower), height, address(work, 0))
            entry = row_start[supernode] + width
            for j in range(below):
                target = column_start[rows[at(entry + j)]]
                link = link_start[at(entry + j)] - j
                for i in range(j, below):
                    values[at(target + links[at(link + i)])] -= work[at(j * below + i)]
            continue
        # Two columns at a time, which halves the scattered writes.
        for column in range(lower, lower + (width - 1) * height, 2 * height):
            target = listed
            for i in range(below):
                left, right = values[at(column + i)], values[at(column + height + i)]
                for j in range(i + 1):
                    values[targets[at(target + j)]] -= (
                        left * values[at(column + j)] + right * values[at(column + height + j)]
                    )
                target += i + 1
        if width % 2:
            column, target = lower + (width - 1) * height, listed
            for i in range(below):
                left = values[at(column + i)]
                for j in range(i + 1):
                    values[targets[at(target + j)]] -= left * values[at(column + j)]
                target += i + 1
        listed += below * (below + 1) // 2
    return 0.5 * (log_determinant + math.log(product))


@kernel
def _forward(
    layout: Layout, values: np.ndarray, x: np.ndarray, work: np.ndarray, begin: int, end: int
) -> None:
    first, row_start, rows = layout.first, layout.row_start, layout.rows
    column = layout.column_start[first[begin]]
    for supernode in range(begin, end):
        width = first[at(supernode + 1)] - first[at(supernode)]
        entry = row_start[at(supernode)]
        height = row_start[at(supernode + 1)] - entry
        if width < 4:
            for j in range(width):
                solved = x[rows[at(entry + j)]] * values[at(column + j)]
                x[rows[at(entry + j)]] = solved
                for i in range(j + 1, height):
                    x[rows[at(entry + i)]] -= solved * values[at(column + i)]
                column += height
        else:
            for i in range(height):
                work[at(i)] = x[rows[at(entry + i)]]
            for j in range(width):
                solved = work[at(j)] * values[at(column + j)]
                work[at(j)] = solved
                for i in range(j + 1, height):
                    work[at(i)] -= solved * values[at(column + i)]
                column += height
            for i in range(height):
                x[rows[at(entry + i)]] = work[at(i)]


@kernel
def _backward(
    layout: Layout, values: np.ndarray, x: np.ndarray, work: np.ndarray, begin: int, end: int
) -> None:
    first, row_start, rows = layout.first, layout.row_start, layout.rows
    column = layout.column_start[first[end]]
    for supernode in range(end - 1, begin - 1, -1):
        width = first[at(supernode + 1)] - first[at(supernode)]
        entry = row_start[at(supernode)]
        height = row_start[at(supernode + 1)] - entry
        if width < 4:
            for j in range(width - 1, -1, -1):
                column -= height
                # The row solved last is added last, so that the others need not wait for it.
                total, i = 0.0, height - 1
                while i != j:  # a range would be unrolled, which short loops do not repay
                    total += values[at(column + i)] * x[rows[at(entry + i)]]
                    i -= 1
                row = rows[at(entry + j)]
                x[row] = (x[row] - total) * values[at(column + j)]
        else:
            column -= width * height
            for i in range(width, height):
                work[at(i)] = x[rows[at(entry + i)]]
            own = first[at(supernode)]
            for j in range(width):  # the rows below first: these sums wait for no other
                total = 0.0
                for i in range(width, height):
                    total += values[at(column + j * height + i)] * work[at(i)]
                x[at(own + j)] -= total
            for j in range(width - 1, -1, -1):
                total = 0.0
                for i in range(width - 1, j, -1):
                    total += values[at(column + j * height + i)] * x[at(own + i)]
                x[at(own + j)] = (x[at(own + j)] - total) * values[at(column + j * height + j)]


@kernel
def whiten(
    layout: Layout, edge: Border, values: np.ndarray, x: np.ndarray, work: np.ndarray
) -> None:
    """Replace x with P L^-1 x."""
    _forward(layout, values, x, work, np.int64(0), edge.supernode)
    project(layout, edge, values, x, work)


@kernel
def project(
    layout: Layout, edge: Border, values: np.ndarray, x: np.ndarray, work: np.ndarray
) -> None:
    """Replace x with P x."""
    start, columns, positions = edge.start, edge.columns, edge.positions
    for k in range(len(start) - 1):
        total = 0.0
        for entry in range(start[k], start[k + 1]):
            total += values[positions[at(entry)]] * x[columns[at(entry)]]
        x[layout.size + k] = total
    _forward(layout, values, x, work, edge.supernode, len(layout.first) - 1)
    _backward(layout, values, x, work, edge.supernode, len(layout.first) - 1)
    for k in range(len(start) - 1):
        multiplier = x[layout.size + k]
        x[layout.size + k] = 0.0
        for entry in range(start[k], start[k + 1]):
            x[columns[at(entry)]] -= multiplier * values[positions[at(entry)]]


@kernel
def colour(
    layout: Layout, edge: Border, values: np.ndarray, x: np.ndarray, work: np.ndarray
) -> None:
    """Replace x with L^-T x, which meets the constraints if x has been projected."""
    _backward(layout, values, x, work, np.int64(0), edge.supernode)


@kernel
def invert(layout: Layout, values: np.ndarray, work: np.ndarray) -> None:
    """Replace the factor with the constrained covariance on the factor's own pattern.

    This is Takahashi's recursion, a supernode at a time from the last.
    """
    first, row_start, rows = layout.first, layout.row_start, layout.rows
    column_start, link_start, links = layout.column_start, layout.link_start, layout.links
    for supernode in range(len(first) - 2, -1, -1):
        width = first[supernode + 1] - first[supernode]
        entry = row_start[supernode]
        height = row_start[supernode + 1] - entry
        panel = column_start[first[supernode]]
        sign = 1.0 if first[supernode] < layout.size else -1.0

        # `work` becomes the covariance of this supernode's rows, height by height.
        for j in range(width, height):
            target = column_start[rows[at(entry + j)]]
            link = link_start[at(entry + j)] - j
            for i in range(j, height):
                known = values[at(target + links[at(link + i)])]
                work[at(j * height + i)] = work[at(i * height + j)] = known
        below = height - width
        blas = width > 1 and width * below * below > _BLAS_PAYS
        if blas:
            gemm(PLAIN, PLAIN, below, width, below, -1.0, address(work, width * height + width),
                 height, address(values, panel + width), height, 0.0, address(work, width),
                 height)  # fmt: skip
        for j in range(width - 1, -1, -1):
            column, own = panel + j * height, j * height
            inverse = values[at(column + j)]
            for i in range(j + 1, width if blas else height):
                work[at(own + i)] = 0.0
            for k in range(j + 1, width if blas else height):
                multiple = values[at(column + k)]
                for i in range(width if blas else j + 1, height):
                    work[at(own + i)] -= multiple * work[at(k * height + i)]
            for i in range(j + 1, width if blas else j + 1):
                total = 0.0
                for k in range(j + 1, height):
                    total += values[at(column + k)] * work[at(i * height + k)]
                work[at(own + i)] = -total
            total = 0.0
            for i in range(j + 1, height):
                work[at(own + i)] *= inverse
                work[at(i * height + j)] = work[at(own + i)]
                total += values[at(column + i)] * work[at(own + i)]
            work[at(own + j)] = inverse * (sign * inverse - total)
        for i in range(width * height):
            values[at(panel + i)] = work[at(i)]
