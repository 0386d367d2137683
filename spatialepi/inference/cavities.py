"""Where each row's zeta lies before its own outcome is seen, as a function of theta.

A row that says little has a site that depends on this more than on its outcome. Sites refitted to
it at each theta keep the residual small there, and so let theta move far.
"""

import math
from typing import NamedTuple

import numpy as np

from spatialepi.gmrf.elementary import exp
from spatialepi.gmrf.native import at, kernel
from spatialepi.inference.latent import Settings
from spatialepi.inference.sites import Tilted

# In log variance. Beyond this a straight line is no guide.
_REACH = 2.0


class Cavities(NamedTuple):
    """The mean and log variance of each row's A x, linear in the blocks' log variances."""

    log_variances: np.ndarray
    #: The means, and then the log variances.
    values: np.ndarray
    #: Blocks by `values`.
    slopes: np.ndarray

    def change(self, settings: Settings, k: int) -> np.ndarray:
        """Return how far the k-th of the settings moves the log variances, within reach."""
        return (settings.log_variances[k] - self.log_variances).clip(-_REACH, _REACH)


@kernel
def place_nodes(
    cavities: Cavities, change: np.ndarray, own: np.ndarray, own_scale: float, w: np.ndarray,
    b: np.ndarray, tilted: Tilted,
) -> None:  # fmt: skip
    """Set each row's centre and sd after this change, given sites that roughly fit."""
    _, values, slopes = cavities
    moved = values.copy()
    for k in range(len(change)):
        for i in range(len(moved)):
            moved[at(i)] += change[k] * slopes[k, at(i)]
    means, variances = moved[: len(w)], moved[len(w) :]
    for i in range(len(w)):
        variances[at(i)] = exp(variances[at(i)])
    for i in range(len(own)):
        variances[at(i)] += (own_scale * own[at(i)]) ** 2
    for i in range(len(w)):
        variance = variances[at(i)]
        kept = 1 / (1 + w[at(i)] * variance)
        tilted.centre[at(i)] = kept * (means[at(i)] + b[at(i)] * variance)
        tilted.sd[at(i)] = math.sqrt(kept * variance)


def interpolated(log_variances: np.ndarray, values: np.ndarray) -> Cavities:
    """Fit the slopes to cavities measured at some points, the first of them the mode."""
    inverse = np.linalg.pinv(log_variances[1:] - log_variances[0], rtol=0.01)
    return Cavities(log_variances[0], values[0], inverse @ (values[1:] - values[0]))
