"""The transports of several modes, joined into one."""

import numpy as np
from scipy.special import ndtr, ndtri

from spatialepi.inference.rivals import Rival, nearest
from spatialepi.inference.transport import Transport

# The shares are estimates, and a mode that is proposed too seldom would hold chains back.
_LEAST_SHARE = 0.1


class Charts:
    """A `Transport` with one more coordinate, whose quantile picks the mode.

    Given theta, that coordinate is a standard normal cut to the nearest mode's quantiles. Its
    density is part of the Jacobian here, which keeps proposals exact.
    """

    def __init__(self, rivals: list[Rival], rng: np.random.Generator) -> None:
        self._rivals, self._rng = rivals, rng
        self._transports = [Transport(rival.surrogate.log_density, rival.mode) for rival in rivals]
        self.size = self._transports[0].size + 1
        shares = np.array([max(rival.share, _LEAST_SHARE) for rival in rivals])
        self._shares = shares / shares.sum()
        self._edges = self._shares.cumsum() - self._shares

    def __call__(self, normal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return theta for each row, and the log Jacobian; minus infinity in another's region."""
        picker, rows = normal[:, -1], np.arange(len(normal))
        picked = np.searchsorted(self._edges, ndtr(picker), side="right") - 1
        images = zip(*(transport(normal[:, :-1]) for transport in self._transports), strict=True)
        theta, log_jacobian = (np.array(part)[picked, rows] for part in images)
        log_jacobian -= picker**2 / 2 + np.log(self._shares[picked])
        return theta, np.where(nearest(self._rivals, theta) == picked, log_jacobian, -np.inf)

    def inverse(self, theta: np.ndarray) -> np.ndarray:
        """Return points that map to the rows of theta, with the last coordinate drawn afresh."""
        picked, rows = nearest(self._rivals, theta), np.arange(len(theta))
        points = np.array([transport.inverse(theta) for transport in self._transports])
        picker = ndtri(self._edges[picked] + self._shares[picked] * self._rng.random(len(theta)))
        return np.column_stack([points[picked, rows], picker])
