"""Inverse links over arrays. NumPy's own exponential vectorises only on processors with AVX-512."""

import numba
import numpy as np

from spatialepi.gmrf.elementary import exp
from spatialepi.gmrf.native import CACHED


def inverse_link(link: str, eta: np.ndarray) -> np.ndarray:
    """Undo a "log", "logit" or "identity" link, in a new array."""
    eta = np.asarray(eta, float)
    if link == "identity":
        return eta.copy()
    return _exponential(eta.ravel(), link == "logit").reshape(eta.shape)


@numba.njit(cache=CACHED, nogil=True, error_model="numpy")
def _exponential(eta: np.ndarray, logistic: bool) -> np.ndarray:
    result = np.empty(len(eta))
    for i in range(len(eta)):
        power = exp(-eta[i] if logistic else eta[i])
        result[i] = 1 / (1 + power) if logistic else power
    return result
