"""Compact groups of a graph's nodes, groups of those groups, and so on."""

from typing import NamedTuple

import numpy as np
import pymetis
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from spatialepi.gmrf.symbolic import metis_graph


class Tree(NamedTuple):
    """Nested clusters, numbered level by level, the fullest first. The components come last."""

    labels: np.ndarray  # each node's cluster on the first level
    parents: np.ndarray  # the cluster around each one that is not a component
    sizes: np.ndarray  # the nodes in each cluster


def nested_clusters(pattern: sp.sparray, typical: int) -> Tree:
    """Group about so many nodes at a time, then the groups, until each component is one."""
    nodes = pattern.shape[0]
    above, sizes, members = np.empty(0, np.uint32), np.empty(0), np.ones(nodes)
    while not len(sizes) or sp.triu(pattern, k=1).nnz:
        labels = _labels(pattern, typical)
        above = np.append(above, (labels + len(sizes)).astype(np.uint32))
        grouping = sp.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))
        pattern, members = grouping @ abs(pattern) @ grouping.T, grouping @ members
        sizes = np.append(sizes, members)
        if len(members) == len(labels):  # among many islands, every linked pair may be left apart
            typical *= 2
    return Tree(above[:nodes], above[nodes:], sizes)


def _labels(pattern: sp.sparray, typical: int) -> np.ndarray:
    size, graph = pattern.shape[0], metis_graph(pattern)
    parts = np.zeros(size, int)
    if size >= 2 * typical and graph is not None:
        parts = np.asarray(pymetis.part_graph(size // typical, graph)[1], int)
    _, labels, counts = np.unique(
        parts * size + connected_components(pattern)[1], return_inverse=True, return_counts=True
    )
    return np.argsort(np.argsort(-counts, kind="stable"))[labels]
