"""The map from white noise z to a field, u = L^-T P z, and its derivatives, as compiled steps.

Each step takes a `Family` and then flat arrays, and returns a new array, so that a library for
automatic differentiation can call it from compiled code on several threads at once.
"""

from typing import Any, NamedTuple

import numpy as np

from spatialepi.gmrf import cholesky
from spatialepi.gmrf.native import at, kernel
from spatialepi.gmrf.symbolic import Layout


class Family(NamedTuple):
    """The arrays of a `Precision`, in a form that compiled code can hold."""

    layout: Layout
    border: cholesky.Border
    parts: cholesky.Parts


def family(source: Any) -> Family:
    """Gather the arrays of H = sum_k w_k S_k, from a `Precision` or whatever has the same names."""
    return Family(*(getattr(source, name) for name in Family._fields))


@kernel
def factorise(family: Family, weights: np.ndarray) -> np.ndarray:
    """Return the factor's values, which are all NaN unless H is positive definite."""
    layout = family.layout
    values = np.empty(layout.column_start[-1])
    cholesky.assemble(family.parts, weights, values)
    if np.isnan(cholesky.factorise(layout, values, np.empty(layout.tallest**2))):
        values.fill(np.nan)
    return values


@kernel
def colour(family: Family, values: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Return L^-T P z."""
    x, work = _placed(family.layout, noise), np.empty(family.layout.tallest)
    for _ in range(2):  # a nearly singular L would magnify what rounding leaves after one
        cholesky.project(family.layout, family.border, values, x, work)
    cholesky.colour(family.layout, family.border, values, x, work)
    return _unplaced(family.layout, x)


@kernel
def colour_transposed(family: Family, values: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """Return P L^-1 g, the gradient of g'u in z."""
    x, work = _placed(family.layout, vector), np.empty(family.layout.tallest)
    cholesky.whiten(family.layout, family.border, values, x, work)
    return _unplaced(family.layout, x)


@kernel
def solve(family: Family, values: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """Return L^-T P L^-1 g, the product with the constrained covariance."""
    x, work = _placed(family.layout, vector), np.empty(family.layout.tallest)
    cholesky.whiten(family.layout, family.border, values, x, work)
    cholesky.colour(family.layout, family.border, values, x, work)
    return _unplaced(family.layout, x)


@kernel
def project(family: Family, values: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Return P z."""
    x, work = _placed(family.layout, noise), np.empty(family.layout.tallest)
    cholesky.project(family.layout, family.border, values, x, work)
    return _unplaced(family.layout, x)


@kernel
def weight_gradient(family: Family, values: np.ndarray, u: np.ndarray, a: np.ndarray) -> np.ndarray:
    """Return the gradient of g'u in the weights, given a = P L^-1 g.

    It holds for changes of the weights that keep the constraints as the null space of H.
    """
    layout, (start, entries, positions) = family.layout, family.parts
    adjoint = _reverse_factorise(layout, values, _placed(layout, u), _placed(layout, a))
    gradient = np.zeros(len(start) - 2)
    for part in range(len(gradient)):
        for entry in range(start[part], start[part + 1]):
            gradient[part] += entries[at(entry)] * adjoint[positions[at(entry)]]
    return gradient


@kernel
def _reverse_factorise(
    layout: Layout, values: np.ndarray, u: np.ndarray, a: np.ndarray
) -> np.ndarray:
    """Carry the gradient in L, which is -u a', back through the elimination to H's lower half."""
    first, row_start, rows = layout.first, layout.row_start, layout.rows
    adjoint, work = np.zeros(len(values)), np.empty(layout.tallest**2)
    for supernode in range(len(first) - 2, -1, -1):
        width, entry = first[supernode + 1] - first[supernode], row_start[supernode]
        height = row_start[supernode + 1] - entry
        # `work` holds the gradient in this supernode's rows and columns, plus its transpose.
        for j in range(width, height):
            target = layout.column_start[rows[at(entry + j)]]
            link = layout.link_start[at(entry + j)] - j
            for i in range(j, height):
                known = adjoint[at(target + layout.links[at(link + i)])]
                work[at(j * height + i)] = work[at(i * height + j)] = known
            work[at(j * height + j)] *= 2
        for j in range(width - 1, -1, -1):
            own = first[supernode] + j
            column = layout.column_start[own]
            inverse, pivot = values[at(column + j)], -u[own] * a[own]
            for i in range(j + 1, height):
                total = u[rows[at(entry + i)]] * a[own]
                for k in range(j + 1, height):
                    total += work[at(i * height + k)] * values[at(column + k)]
                found = adjoint[at(column + i)] = -total * inverse
                work[at(j * height + i)] = work[at(i * height + j)] = found
                pivot -= found * values[at(column + i)]
            work[at(j * height + j)] = pivot * inverse
            adjoint[at(column + j)] = 0.5 * pivot * inverse
    return adjoint


@kernel
def _placed(layout: Layout, vector: np.ndarray) -> np.ndarray:
    x = np.zeros(len(layout.place))
    for i in range(layout.size):
        x[at(layout.place[i])] = vector[i]
    return x


@kernel
def _unplaced(layout: Layout, x: np.ndarray) -> np.ndarray:
    vector = np.empty(layout.size)
    for i in range(layout.size):
        vector[i] = x[at(layout.place[i])]
    return vector
