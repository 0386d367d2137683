import numpy as np
import pytest
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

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
    members = np.eye(links.shape[0])
    for axes, sizes in nested_clusters(links, 8):
        np.testing.assert_allclose((axes @ axes.T).toarray(), np.eye(len(sizes)))
        assert sizes.sum() == len(members)
        members = axes.astype(bool) @ members
    labels = connected_components(links)[1]
    np.testing.assert_array_equal(members.T @ members, labels[:, None] == labels)


def test_groups_have_about_the_size_asked_for():
    assert np.median(nested_clusters(lattice(30, 20), 8)[0].sizes) == pytest.approx(8, abs=1)
