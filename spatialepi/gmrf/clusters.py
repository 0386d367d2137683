"""Compact groups of a graph's nodes."""

import numpy as np
import pymetis
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components


def clusters(pattern: sp.sparray, typical: int) -> tuple[sp.csr_array, np.ndarray]:
    """Return groups of about the typical size, as orthonormal rows, and their sizes.

    None spans two components.
    """
    size, upper = pattern.shape[0], sp.triu(pattern, k=1, format="csr")
    links, parts = upper + upper.T, np.zeros(size, int)
    if size >= 2 * typical and links.nnz:
        graph = pymetis.CSRAdjacency(links.indptr.astype(np.int64), links.indices.astype(np.int64))
        parts = np.asarray(pymetis.part_graph(size // typical, graph)[1], int)
    _, labels, sizes = np.unique(
        parts * size + connected_components(links)[1], return_inverse=True, return_counts=True
    )
    return sp.csr_array((sizes[labels] ** -0.5, (labels, np.arange(size)))), sizes
