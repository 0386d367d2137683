"""The coefficients on the scale that the engines work on: ``beta = anchor + to_beta @ gamma``."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from spatialepi.spec.description import ModelSpec

# A column is stored sparse below this share of non-zeros, up to this many entries in a mean row.
_SCARCE, _MOST_ENTRIES = 0.15, 4


class Standardised(NamedTuple):
    """Gamma's map to beta, its design over the observed rows, and its prior."""

    anchor: np.ndarray
    to_beta: np.ndarray
    #: Columns that are mostly zero, as a factor's are. They come first, and are not centred.
    sparse: sp.csr_array
    dense: np.ndarray
    precision: np.ndarray
    #: The precision times the prior mean.
    pull: np.ndarray


def standardise(spec: ModelSpec, level: float) -> Standardised:
    """Centre and scale the design, with the intercept anchored at this level."""
    fixed = spec.coefficients
    design = fixed.design[spec.outcome.observed]
    scarce = _scarce(design)
    means = np.where(scarce, 0.0, fixed.means)
    design -= means
    spread = np.sqrt(np.mean(design**2, axis=0))
    spread[spread == 0] = 1.0
    design /= spread
    intercept = np.array([role == "intercept" for role in fixed.roles], float)
    anchor, order = level * intercept, np.argsort(~scarce, kind="stable")
    to_beta = ((np.eye(len(spread)) - np.outer(intercept, means)) / spread)[:, order]

    priors = [prior.params for prior in fixed.priors.values()]
    root = np.array([1 / params.get("sigma", np.inf) for params in priors])
    whitened = root[:, None] * fixed.on_prior_scale(to_beta)
    gap = root * (np.array([params.get("mu", 0.0) for params in priors]) - anchor)
    sparse, dense = sp.csr_array(design[:, scarce]), np.ascontiguousarray(design[:, ~scarce])
    return Standardised(anchor, to_beta, sparse, dense, whitened.T @ whitened, whitened.T @ gap)


def _scarce(design: np.ndarray) -> np.ndarray:
    """Mark the columns to store sparse. Each pair of entries in a row takes room of its own."""
    shares = np.count_nonzero(design, axis=0) / len(design)
    order = np.argsort(shares, kind="stable")
    return (shares < _SCARCE) & (shares[order].cumsum()[order.argsort()] <= _MOST_ENTRIES)
