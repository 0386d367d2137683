import numpy as np
import pytest
import scipy.sparse as sp

from spatialepi.gmrf.components import laplacian
from spatialepi.gmrf.precision import Precision
from tests.graphs import archipelago, constrained_covariance, lattice


def random_pattern(size, density, rng):
    upper = sp.triu(sp.random_array((size, size), density=density, rng=rng), k=1)
    return sp.csr_array(upper + upper.T)


@pytest.mark.parametrize("constraints", [0, 1, 20, 120])
@pytest.mark.parametrize("graph", ["islands", "grid", "heavy fill", "diagonal"])
def test_factor_matches_dense_algebra(graph, constraints):
    rng = np.random.default_rng(1)
    matrix = {
        "islands": sp.csr_array(sp.block_diag([archipelago()] * 6)),
        "grid": lattice(25, 30),
        "heavy fill": random_pattern(400, 0.05, rng),
        "diagonal": sp.csr_array((150, 150)),
    }[graph]
    size = matrix.shape[0]
    bounds = sp.random_array((constraints, size), density=0.02, rng=rng)
    bounds = sp.csr_array(bounds + sp.eye_array(constraints, size))
    diagonal = sp.diags_array(rng.uniform(0.5, 2, size))
    factor = Precision([laplacian(matrix), diagonal], bounds).factor([3.0, 0.1])

    dense, rows = (3 * laplacian(matrix) + 0.1 * diagonal).toarray(), bounds.toarray()
    covariance = constrained_covariance(dense, rows)
    root = factor.colour(np.eye(size))
    determinants = [dense, rows @ np.linalg.solve(dense, rows.T)]
    assert factor.log_determinant == pytest.approx(
        sum(np.linalg.slogdet(part)[1] for part in determinants), abs=1e-8
    )
    np.testing.assert_allclose(factor.solve(np.eye(size)), covariance, atol=1e-9)
    np.testing.assert_allclose(factor.variances(), np.diag(covariance), atol=1e-9)
    np.testing.assert_allclose(root.T @ root, covariance, atol=1e-9)


def test_indefinite_matrix_has_no_determinant():
    assert np.isnan(Precision([lattice(3, 3) + sp.eye_array(9)]).factor().log_determinant)
