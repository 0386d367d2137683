import numba
import numpy as np
import pytest

from spatialepi.gmrf.elementary import exp, log, log1p

RNG = np.random.default_rng(0)
SPREAD = np.exp(RNG.uniform(-700, 709, 50_000))


@numba.njit(fastmath={"reassoc", "contract"})
def each(function, x):
    result = np.empty_like(x)
    for i in range(len(x)):
        result[i] = function(x[i])
    return result


@pytest.mark.parametrize(
    ("ours", "theirs", "x"),
    [
        (exp, np.exp, np.append(RNG.uniform(-706, 709.78, 50_000), RNG.normal(size=50_000))),
        (log, np.log, np.concatenate([SPREAD, RNG.uniform(0.5, 2, 50_000), 1 + SPREAD])),
        (log1p, np.log1p, np.append(SPREAD, RNG.uniform(-0.9, 2, 50_000))),
    ],
)
def test_accuracy_inside_a_kernel(ours, theirs, x):
    np.testing.assert_array_max_ulp(each(ours, x), theirs(x), 3)


def test_extremes_keep_their_meaning():
    x = np.array([-np.inf, -1e300, -800, 0, 709.79, 710.5, 1e300, np.inf, np.nan])
    np.testing.assert_array_equal(each(exp, x), [0, 0, 0, 1, *[np.inf] * 4, np.nan])
    x = np.array([-np.inf, -1, -0.0, 0, 1, np.inf, np.nan])
    np.testing.assert_array_equal(each(log, x), [np.nan, np.nan, -np.inf, -np.inf, 0, *x[-2:]])
