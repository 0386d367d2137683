"""Kernels for the surrogate posterior of the unknowns x, given hyperparameters.

Row i's log-likelihood is replaced by its site, ``b zeta - w zeta^2 / 2``, where zeta is the
linear predictor less a fixed base: ``zeta = A x + e``. The row's own effect e, if there is one,
is eliminated by hand. Noise z has a part for x, then one for each row's e.
"""

import math
from typing import NamedTuple

import numpy as np

from spatialepi.gmrf.cholesky import Border, Parts, assemble, colour, factorise, project, whiten
from spatialepi.gmrf.native import PLAIN, TRANSPOSED, address, at, gemm, kernel
from spatialepi.gmrf.symbolic import Layout
from spatialepi.spec.likelihood import BLOCK


class Design(NamedTuple):
    """The observed rows of A: a sparse part, then dense columns for the last unknowns."""

    start: np.ndarray
    columns: np.ndarray
    loadings: np.ndarray
    dense: np.ndarray
    #: Where each row's products of sparse entries lie among the factor's values.
    pairs: np.ndarray
    #: Where each unknown's products with the dense columns start; for those, from the diagonal.
    crossings: np.ndarray
    #: Each row's loading on its own effect; empty if there is no such effect.
    own: np.ndarray


class System(NamedTuple):
    """All that stays fixed: the factor's layout, the prior's structures and the design."""

    layout: Layout
    border: Border
    parts: Parts
    #: The coefficients' prior precision times their prior mean.
    pull: np.ndarray
    design: Design


class Conditional(NamedTuple):
    """The surrogate at one value of the hyperparameters."""

    w: np.ndarray
    b: np.ndarray
    factor: np.ndarray
    #: The whitened mean.
    mean: np.ndarray
    #: Given x, ``zeta = shrink * A x + shift + spread * z``.
    shrink: np.ndarray
    shift: np.ndarray
    spread: np.ndarray


class Sums(NamedTuple):
    """What the sites add to the factor's values and to the mean, where theta changes neither."""

    positions: np.ndarray
    entries: np.ndarray
    mean: np.ndarray


#: In place of sums that must be taken afresh for each theta.
UNSUMMED = Sums(np.empty(0, np.uintp), np.empty(0), np.empty(0))


class Point(NamedTuple):
    """The unknowns that some noise stands for."""

    x: np.ndarray
    zeta: np.ndarray
    #: The part of zeta that is the row's own effect.
    own: np.ndarray


def sum_sites(system: System, state: Conditional) -> Sums:
    """Add up a state's sites once and for all. It overwrites the state's factor and mean."""
    state.factor[:] = state.mean[:] = 0.0
    _add_sites(system.design, state, system.layout.size)
    touched = np.flatnonzero(state.factor)
    return Sums(touched.astype(np.uintp), state.factor[touched], state.mean.copy())


@kernel
def condition(
    system: System, weights: np.ndarray, own_scale: float, state: Conditional, sums: Sums,
    work: np.ndarray,
) -> float:  # fmt: skip
    """Factorise for these weights and the state's sites.

    Returns the log of the surrogate's integral over x and e, without the prior's determinant.
    """
    values, mean, layout = state.factor, state.mean, system.layout
    assemble(system.parts, weights, values)
    for i in range(len(mean)):
        mean[at(i)] = sums.mean[at(i)] if len(sums.mean) else 0.0
    for k in range(len(system.pull)):
        mean[layout.size - len(system.pull) + k] += system.pull[k]

    total = _eliminate(system.design.own, own_scale, state)
    for k in range(len(sums.entries)):
        values[sums.positions[k]] += sums.entries[k]
    if not len(sums.mean):
        _add_sites(system.design, state, layout.size)
    total -= factorise(layout, values, work)
    whiten(layout, system.border, values, mean, work)
    for i in range(len(mean)):
        total += 0.5 * mean[at(i)] ** 2
    return total


@kernel
def _eliminate(own: np.ndarray, scale: float, state: Conditional) -> float:
    w, b, shrink, shift, spread = state.w, state.b, state.shrink, state.shift, state.spread
    total, product = 0.0, 1.0
    for i in range(len(own)):
        variance = (scale * own[at(i)]) ** 2
        kept = 1.0 / (1.0 + w[at(i)] * variance)
        shrink[at(i)], shift[at(i)] = kept, kept * variance * b[at(i)]
        spread[at(i)] = math.sqrt(kept * variance)
        total += kept * variance * b[at(i)] ** 2
    for i in range(len(own)):
        product *= shrink[at(i)]
        if product < 1e-100:
            total += math.log(product)
            product = 1.0
    return 0.5 * (total + math.log(product))


@kernel
def _add_sites(design: Design, state: Conditional, size: int) -> None:
    start, columns, loadings, dense, pairs, crossings, _ = design
    values, mean = state.factor, state.mean
    width, pair = dense.shape[1], 0
    for i in range(len(start) - 1):
        w, b = state.w[i] * state.shrink[i], state.b[i] * state.shrink[i]
        for entry in range(start[i], start[i + 1]):
            column, weighted = columns[at(entry)], w * loadings[at(entry)]
            mean[column] += b * loadings[at(entry)]
            for other in range(entry, start[i + 1]):
                values[pairs[at(pair)]] += weighted * loadings[at(other)]
                pair += 1
            for k in range(width):
                values[at(crossings[column] + k)] += weighted * dense[i, at(k)]
    if width:
        _add_corner(design, state, size - width)


@kernel
def _add_corner(design: Design, state: Conditional, first: int) -> None:
    """Add the dense columns' products with each other, and with b as one column more."""
    dense, width = design.dense, design.dense.shape[1]
    weighted, corner = np.empty((BLOCK, width + 1)), np.zeros((width, width + 1))
    for start in range(0, len(dense), BLOCK):
        count = min(BLOCK, len(dense) - start)
        for j in range(count):
            i = at(start + j)
            w, weighted[j, width] = state.w[i] * state.shrink[i], state.b[i] * state.shrink[i]
            for k in range(width):
                weighted[at(j), at(k)] = w * dense[i, at(k)]
        gemm(PLAIN, TRANSPOSED, width + 1, width, count, 1.0, address(weighted, 0), width + 1,
             address(dense, start * width), width, 1.0, address(corner, 0), width + 1)  # fmt: skip
    for j in range(width):
        state.mean[first + j] += corner[j, width]
        for k in range(j, width):
            state.factor[design.crossings[first + j] + k - j] += corner[j, k]


@kernel
def realise(
    system: System, state: Conditional, z: np.ndarray, point: Point, work: np.ndarray
) -> None:
    """Turn noise into the unknowns: ``x = L^-T (m + P z)``, and then each row's zeta."""
    x, zeta, own = point
    for j in range(len(x)):
        x[at(j)] = z[at(j)] + state.mean[at(j)]
    project(system.layout, system.border, state.factor, x, work)
    colour(system.layout, system.border, state.factor, x, work)
    start, columns, loadings, dense, _, _, _ = system.design
    first = system.layout.size - dense.shape[1]
    for i in range(len(zeta)):
        total = 0.0
        for entry in range(start[i], start[i + 1]):
            total += loadings[at(entry)] * x[columns[at(entry)]]
        for k in range(dense.shape[1]):
            total += dense[i, at(k)] * x[at(first + k)]
        zeta[i] = total
    shrink, shift, spread = state.shrink, state.shift, state.spread
    for i in range(len(own)):
        shared = zeta[at(i)]
        zeta[at(i)] = shrink[at(i)] * shared + shift[at(i)] + spread[at(i)] * z[at(len(x) + i)]
        own[at(i)] = zeta[at(i)] - shared


@kernel
def pull_back(
    system: System, state: Conditional, slope: np.ndarray, force: np.ndarray, work: np.ndarray
) -> None:
    """Turn a gradient in zeta into one in the noise: the transpose of `realise`."""
    start, columns, loadings, dense, _, _, own = system.design
    size, first = len(state.mean), system.layout.size - dense.shape[1]
    for j in range(size):
        force[at(j)] = 0.0
    for i in range(len(slope)):
        shared = slope[i] * state.shrink[i]
        for entry in range(start[i], start[i + 1]):
            force[columns[at(entry)]] += loadings[at(entry)] * shared
        for k in range(dense.shape[1]):
            force[at(first + k)] += dense[i, at(k)] * shared
    for i in range(len(own)):
        force[at(size + i)] = slope[at(i)] * state.spread[at(i)]
    whiten(system.layout, system.border, state.factor, force, work)


@kernel
def row_variances(design: Design, covariance: np.ndarray, size: int) -> np.ndarray:
    """Return the variance of each row's A x, from the covariance on the factor's pattern."""
    start, columns, loadings, dense, pairs, crossings, _ = design
    result = np.empty(len(start) - 1)
    width, pair = dense.shape[1], 0
    for i in range(len(result)):
        total = 0.0
        for entry in range(start[i], start[i + 1]):
            inner = -0.5 * loadings[entry] * covariance[pairs[pair]]
            for other in range(entry, start[i + 1]):
                inner += loadings[other] * covariance[pairs[pair]]
                pair += 1
            for k in range(width):
                inner += dense[i, k] * covariance[crossings[columns[entry]] + k]
            total += loadings[entry] * inner
        for j in range(width):
            target = crossings[size - width + j] - j
            inner = 0.5 * dense[i, j] * covariance[target + j]
            for k in range(j + 1, width):
                inner += dense[i, k] * covariance[target + k]
            total += dense[i, j] * inner
        result[i] = 2 * total
    return result
