"""A map from two vectors to a field phi and noise theta, as compiled steps like `whitening`'s.

F stretches the differences between nested clusters by a power of their size, and removes the mean
of each linked component. G keeps only those means, stretched likewise. A *pair* is two vectors end
to end. It maps to ``(A x F + B x G) pair``, where a *mix* lists the 2 x 2 matrices A and B by rows.

A pair holds the first node of every cluster, then the second nodes and so on, so that each of
these *slabs* meets the clusters' totals in vector instructions.
"""

from typing import NamedTuple

import numpy as np

from spatialepi.gmrf.clusters import Tree
from spatialepi.gmrf.native import at, kernel


class Boost(NamedTuple):
    """F - I and G give each node of a cluster the cluster's total, times these weights."""

    f_weights: np.ndarray
    g_weights: np.ndarray
    tree: Tree
    order: np.ndarray  # the node at each place of a pair's vectors
    slab_start: np.ndarray
    log_determinant: float  # of F + G


def boost(tree: Tree, power: float) -> Boost:
    """Return F and G. Minus the power inverts F + G."""
    labels, parents, sizes = tree
    roots = np.arange(len(sizes)) >= len(parents)
    children = np.bincount(np.concatenate([labels, parents]))
    within, whole = (sizes / children) ** power, sizes[roots] ** power
    around = np.concatenate([within[parents], whole])
    g_weights = (roots & (sizes > 1)) * around / sizes
    grouped = np.argsort(labels, kind="stable")
    slab = np.arange(len(labels)) - np.searchsorted(labels[grouped], labels[grouped])
    return Boost(
        (around - within) / sizes - g_weights,
        g_weights,
        tree,
        grouped[np.argsort(slab, kind="stable")].astype(np.uint32),
        np.cumsum([0, *np.bincount(slab)]),
        (children - 1) @ np.log(within) + np.log(whole).sum(),
    )


@kernel
def totals(maps: Boost, pair: np.ndarray) -> np.ndarray:
    """Return the clusters' totals, as a pair."""
    parents, starts = maps.tree.parents, maps.slab_start
    result = np.zeros(2 * len(maps.f_weights))
    for j in range(2):
        vector, sums = _halves(pair)[j], _halves(result)[j]
        for slab in range(len(starts) - 1):
            nodes = vector[starts[slab] : starts[slab + 1]]
            for cluster in range(len(nodes)):
                sums[cluster] += nodes[cluster]
        for child in range(len(parents)):
            sums[parents[child]] += sums[child]
    return result


@kernel
def mapped(maps: Boost, pair: np.ndarray, sums: np.ndarray, mix: np.ndarray) -> np.ndarray:
    """Map a pair, given its totals."""
    result = np.empty(len(pair))
    _spread(maps, pair, mix, _amounts(maps, sums, mix), result)
    return result


@kernel
def sum_and_deviance(
    maps: Boost, fields: np.ndarray, q_phi: np.ndarray, sums: np.ndarray, frame: np.ndarray
) -> np.ndarray:
    """Return ``spatial * phi + iid * theta`` by node, then ``phi'Q phi + |theta|^2 + k |G z|^2``.

    The frame is a mix followed by spatial, iid and k. It maps a pair (c, z), which has these
    totals, to the fields (phi, theta).
    """
    (phi, theta), (_, z_sums) = _halves(fields), _halves(sums)
    result, deviance, spatial, iid = np.empty(len(phi) + 1), 0.0, frame[8], frame[9]
    for i in range(len(phi)):
        result[maps.order[i]] = spatial * phi[i] + iid * theta[i]
    for i in range(len(phi)):
        deviance += phi[i] * q_phi[i] + theta[i] ** 2
    for root in range(len(maps.tree.parents), len(z_sums)):
        deviance += frame[10] * maps.tree.sizes[root] * (maps.g_weights[root] * z_sums[root]) ** 2
    result[-1] = deviance
    return result


@kernel
def gradient(
    maps: Boost, fields: np.ndarray, q_phi: np.ndarray, sums: np.ndarray, frame: np.ndarray,
    pair: np.ndarray, outer: np.ndarray,
) -> np.ndarray:  # fmt: skip
    """Carry a gradient in `sum_and_deviance` back to the pair and then the frame, apart from k."""
    result, in_fields = np.empty(len(pair) + len(frame)), np.empty(len(pair))
    (phi, theta), (c, z), (in_phi, in_theta) = _halves(fields), _halves(pair), _halves(in_fields)
    spatial, iid, twice = frame[8], frame[9], 2 * outer[-1]
    in_spatial = in_iid = phi_c = phi_z = theta_c = theta_z = 0.0
    for i in range(len(phi)):
        in_theta[i] = outer[maps.order[i]]
    for i in range(len(phi)):
        in_spatial += in_theta[i] * phi[i]
        in_iid += in_theta[i] * theta[i]
        in_phi[i] = spatial * in_theta[i] + twice * q_phi[i]
        in_theta[i] = iid * in_theta[i] + twice * theta[i]
    for i in range(len(phi)):
        phi_c += in_phi[i] * c[i]
        phi_z += in_phi[i] * z[i]
        theta_c += in_theta[i] * c[i]
        theta_z += in_theta[i] * z[i]
    in_sums, in_frame, transposed = totals(maps, in_fields), result[len(pair) :], np.empty(8)
    for entry, by_f in enumerate((phi_c, phi_z, theta_c, theta_z)):
        j, k, by_g = entry // 2, entry % 2, 0.0
        left, right = _halves(in_sums)[j], _halves(sums)[k]
        for cluster in range(len(left)):
            by_f += maps.f_weights[cluster] * left[cluster] * right[cluster]
            by_g += maps.g_weights[cluster] * left[cluster] * right[cluster]
        in_frame[entry], in_frame[entry + 4] = by_f, by_g
        transposed[2 * k + j], transposed[2 * k + j + 4] = frame[entry], frame[entry + 4]
    in_frame[8], in_frame[9], in_frame[10] = in_spatial, in_iid, 0.0
    amounts, z_sums = _amounts(maps, in_sums, transposed), _halves(sums)[1]
    for root in range(len(maps.tree.parents), len(z_sums)):
        weight = frame[10] * maps.tree.sizes[root] * maps.g_weights[root] ** 2
        amounts[len(z_sums) + root] += twice * weight * z_sums[root]
    _spread(maps, in_fields, transposed, amounts, result[: len(pair)])
    return result


@kernel
def _amounts(maps: Boost, sums: np.ndarray, mix: np.ndarray) -> np.ndarray:
    """Return what each cluster gives to each of its nodes."""
    result, (first, second) = np.empty(len(sums)), _halves(sums)
    for j in range(2):
        amounts = _halves(result)[j]
        a, b, c, d = mix[2 * j], mix[2 * j + 1], mix[2 * j + 4], mix[2 * j + 5]
        for i in range(len(amounts)):
            by_f, by_g = a * first[i] + b * second[i], c * first[i] + d * second[i]
            amounts[i] = maps.f_weights[i] * by_f + maps.g_weights[i] * by_g
    return result


@kernel
def _spread(
    maps: Boost, pair: np.ndarray, mix: np.ndarray, amounts: np.ndarray, result: np.ndarray
) -> None:
    parents, starts, (firsts, seconds) = maps.tree.parents, maps.slab_start, _halves(pair)
    for j in range(2):
        shifts, a, b = _halves(amounts)[j], mix[2 * j], mix[2 * j + 1]
        for child in range(len(parents) - 1, -1, -1):
            shifts[at(child)] += shifts[parents[at(child)]]
        for slab in range(len(starts) - 1):
            nodes = slice(starts[slab], starts[slab + 1])
            first, second, out = firsts[nodes], seconds[nodes], _halves(result)[j][nodes]
            for i in range(len(out)):
                out[i] = a * first[i] + b * second[i] + shifts[i]


@kernel
def _halves(pair: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return pair[: len(pair) // 2], pair[len(pair) // 2 :]
