import numpy as np
import pytest

from spatialepi.inference.draws import Draws


@pytest.mark.parametrize("rows", [0, 3, 10_000])
def test_joined_stretches_keep_every_draw_in_its_place(rows):
    whole = np.random.default_rng(1).random((rows, 12), np.float32)
    sigma, beta = np.arange(12.0), np.arange(24.0).reshape(2, 12)
    first, then = (
        Draws(2, {"sigma": sigma[some]}, beta[:, some], {"u": whole[:, some].astype(kind)})
        for some, kind in [(slice(8), np.float32), (slice(8, None), float)]
    )
    joined = first.followed_by(then)
    np.testing.assert_array_equal(joined.effects["u"], whole, strict=True)
    np.testing.assert_array_equal(joined.hyperparameters["sigma"], sigma)
    np.testing.assert_array_equal(joined.coefficients, beta)
