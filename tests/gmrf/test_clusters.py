import numpy as np
import pytest
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from spatialepi.gmrf import boosting
from spatialepi.gmrf.clusters import nested_clusters
from tests.graphs import archipelago, lattice

GRAPHS = {
    "grid": lattice(30, 20),
    "archipelago": archipelago(),
    "no links": sp.csr_array((40, 40)),
    "pairs among islands": sp.block_diag([lattice(1, 2)] * 30 + [sp.csr_array((500, 500))]),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_the_last_level_is_the_components(name):
    links = sp.csr_array(GRAPHS[name], dtype=float)
    clusters, parents, sizes = nested_clusters(links, 8)
    while True:
        np.testing.assert_array_equal(np.bincount(clusters)[clusters], sizes[clusters])
        if clusters[0] >= len(parents):
            break
        clusters = parents[clusters]
    labels = connected_components(links)[1]
    np.testing.assert_array_equal(clusters[:, None] == clusters, labels[:, None] == labels)


def test_groups_have_about_the_size_asked_for():
    labels = nested_clusters(lattice(30, 20), 8).labels
    assert np.median(np.bincount(labels)) == pytest.approx(8, abs=1)


@pytest.mark.parametrize("name", GRAPHS)
def test_a_boost_has_its_stated_determinant_and_inverse(name):
    links = sp.csr_array(GRAPHS[name], dtype=float)
    tree, size = nested_clusters(links, 8), links.shape[0]

    def dense(power, mix):
        maps, mix = boosting.boost(tree, power), np.array(mix, float)
        pairs = np.eye(size, 2 * size)
        rows = [boosting.mapped(maps, pair, boosting.totals(maps, pair), mix) for pair in pairs]
        return np.array(rows)[:, :size]

    maps, whole = boosting.boost(tree, 0.3), dense(0.3, [1, 0, 0, 1] * 2)
    assert np.linalg.slogdet(whole)[1] == pytest.approx(maps.log_determinant, abs=1e-9)
    np.testing.assert_allclose(whole @ dense(-0.3, [1, 0, 0, 1] * 2), np.eye(size), atol=1e-12)
    labels = connected_components(links)[1][maps.order]
    linked = labels[:, None] == np.flatnonzero(np.bincount(labels) > 1)
    np.testing.assert_allclose(dense(0.3, [1, 0, 0, 1, 0, 0, 0, 0]) @ linked, 0, atol=1e-12)
