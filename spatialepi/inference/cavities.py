"""Where each row's zeta lies before its own outcome is seen, as a function of theta.

A row that says little has a site that depends on this more than on its outcome. Sites refitted to
it at each theta keep the residual small there, and so let theta move far.
"""

from typing import NamedTuple

import numpy as np

from spatialepi.inference.latent import Settings
from spatialepi.inference.sites import NODES, Tilted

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

    def nodes(
        self, settings: Settings, k: int, own: np.ndarray, w: np.ndarray, b: np.ndarray
    ) -> Tilted:
        """Place each row's nodes under the k-th of the settings, given sites that roughly fit."""
        with np.errstate(all="ignore"):
            mean, log_variance = (self.values + self.change(settings, k) @ self.slopes).reshape(
                2, -1
            )
            variance = np.exp(log_variance)
            variance[: len(own)] += (settings.own_scale[k] * own) ** 2
            kept = 1 / (1 + w * variance)
            return Tilted(
                kept * (mean + b * variance),
                np.sqrt(kept * variance),
                np.empty((len(w), len(NODES))),
            )


def interpolated(log_variances: np.ndarray, values: np.ndarray) -> Cavities:
    """Fit the slopes to cavities measured at some points, the first of them the mode."""
    inverse = np.linalg.pinv(log_variances[1:] - log_variances[0], rtol=0.01)
    return Cavities(log_variances[0], values[0], inverse @ (values[1:] - values[0]))
