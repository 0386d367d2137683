"""Kernels for the surrogate posterior of the unknowns x, given hyperparameters.

Row i's log-likelihood is replaced by its site, ``b zeta - w zeta^2 / 2``, where zeta is the
linear predictor less a fixed base: ``zeta = A x + e``. The row's own effect e, if there is one,
is eliminated by hand. Noise z has a part for x, then one for each row's e.
"""

import math
from typing import NamedTuple

import numpy as np

from spatialepi.gmrf.cholesky import Border, Parts, assemble, colour, factorise, project, whiten
from spatialepi.gmrf.native import at, kernel
from spatialepi.gmrf.symbolic import Layout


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


class Point(NamedTuple):
    """The unknowns that some noise stands for."""

    x: np.ndarray
    zeta: np.ndarray
    #: The part of zeta that is the row's own effect.
    own: np.ndarray


@kernel
def condition(
    system: System, weights: np.ndarray, own_scale: float, state: Conditional, work: np.ndarray
) -> float:
    """Factorise for these weights and the state's sites.

    Returns the log of the surrogate's integral over x and e, without the prior's determinant.
    """
    values, mean, layout = state.factor, state.mean, system.layout
    assemble(system.parts, weights, values)
    for i in range(len(mean)):
        mean[at(i)] = 0.0
    for k in range(len(system.pull)):
        mean[layout.size - len(system.pull) + k] = system.pull[k]

    total = _eliminate(system.design.own, own_scale, state)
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
    first = size - width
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
        for j in range(width):
            weighted, target = w * dense[i, at(j)], crossings[at(first + j)] - j
            if dense[i, at(j)] != 0.0:
                mean[at(first + j)] += b * dense[i, at(j)]
                for k in range(j, width):
                    values[at(target + k)] += weighted * dense[i, at(k)]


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
