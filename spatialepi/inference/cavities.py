"""Where each row's zeta lies before its own outcome is seen, as a function of theta.

A row that says little has a site that depends on this more than on its outcome. Sites refitted to
it at each theta keep the residual small there, and so let theta move far.
"""

import math
from typing import NamedTuple

import numpy as np

from spatialepi.gmrf.native import kernel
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
    for i in range(len(w)):
        mean, log_variance = values[i], values[len(w) + i]
        for k in range(len(change)):
            mean += change[k] * slopes[k, i]
            log_variance += change[k] * slopes[k, len(w) + i]
        variance = math.exp(log_variance) + ((own_scale * own[i]) ** 2 if len(own) else 0.0)
        kept = 1 / (1 + w[i] * variance)
        tilted.centre[i], tilted.sd[i] = kept * (mean + b[i] * variance), math.sqrt(kept * variance)


def interpolated(log_variances: np.ndarray, values: np.ndarray) -> Cavities:
    """Fit the slopes to cavities measured at some points, the first of them the mode."""
    inverse = np.linalg.pinv(log_variances[1:] - log_variances[0], rtol=0.01)
    return Cavities(log_variances[0], values[0], inverse @ (values[1:] - values[0]))
