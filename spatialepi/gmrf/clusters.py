"""Compact groups of a graph's nodes."""

from typing import NamedTuple

import numpy as np
import pymetis
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components


class Clusters(NamedTuple):
    """Groups that share out the nodes. None spans two components."""

    #: An orthonormal row for each group.
    axes: sp.csr_array
    sizes: np.ndarray


def nested_clusters(pattern: sp.sparray, typical: int) -> list[Clusters]:
    """Group about so many nodes at a time, then the groups, until each component is one."""
    level = _clusters(pattern, typical)
    coarse = level.axes @ abs(pattern) @ level.axes.T
    joined = sp.triu(coarse, k=1).nnz > 0
    # Among many islands, a partition may leave every linked pair apart.
    wider = typical if len(level.sizes) < pattern.shape[0] else 2 * typical
    return [level, *(nested_clusters(coarse, wider) if joined else [])]


def _clusters(pattern: sp.sparray, typical: int) -> Clusters:
    size, upper = pattern.shape[0], sp.triu(pattern, k=1, format="csr")
    links, parts = upper + upper.T, np.zeros(size, int)
    if size >= 2 * typical and links.nnz:
        graph = pymetis.CSRAdjacency(links.indptr.astype(np.int64), links.indices.astype(np.int64))
        parts = np.asarray(pymetis.part_graph(size // typical, graph)[1], int)
    _, labels, sizes = np.unique(
        parts * size + connected_components(links)[1], return_inverse=True, return_counts=True
    )
    return Clusters(sp.csr_array((sizes[labels] ** -0.5, (labels, np.arange(size)))), sizes)
