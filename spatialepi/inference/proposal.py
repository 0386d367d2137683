"""Proposals for theta.

Most are rotations that leave a multivariate t unchanged in the transport's coordinates: a quarter
turn is an independent draw, a larger one is antithetic, and a small one is a local move. The rest
are random steps in one hyperparameter, which find the arms that the transport missed. Chains that
mix badly also get independent draws from around the points seen so far, arms included.
"""

import math

import numpy as np

from spatialepi.inference.charts import Charts
from spatialepi.inference.transport import Transport

WIDEST_TURN = 0.6 * math.pi
_FREEDOM = 9.0
_TARGET = 0.3


class Proposal:
    """Tuned in warm-up, and changed afterwards only between stretches of sampling."""

    def __init__(self, transport: Transport | Charts, rng: np.random.Generator) -> None:
        self._transport, self._rng, self._size = transport, rng, transport.size
        self._centre = np.zeros(self._size)
        self._root = self._inverse = np.eye(self._size)
        self._spread = self.scattered(200).std(axis=0)
        self._step_share = 0.08 if self._size else 0.0
        self._mixture: _Mixture | None = None
        self.turn = WIDEST_TURN

    def scattered(self, count: int) -> np.ndarray:
        """Draw points a little more widely than the posterior lies."""
        return self._transport(1.2 * self._rng.standard_normal((count, self._size)))[0]

    def draw(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Propose a move from each row. Also returns the log of its Hastings ratio."""
        rng = self._rng
        if self._mixture is not None and rng.random() < 0.45:
            return self._mixture.draw(rng, theta)
        proposed, hastings = self._rotate(theta)
        for k in np.flatnonzero(rng.random(len(theta)) < self._step_share):
            proposed[k], hastings[k], j = theta[k], 0.0, rng.integers(theta.shape[1])
            proposed[k, j] += self._spread[j] * math.exp(rng.uniform(-0.5, 1)) * rng.normal()
        return proposed, hastings

    def learn(self, visited: np.ndarray) -> None:
        """Add a mixture over some of the rows of theta visited, if wide moves are worth making."""
        self._step_share = 0.2 if self._size else 0.0
        if self._size and self.turn > WIDEST_TURN / 2:
            self._mixture = _Mixture(self._rng, visited, self._spread)

    def tune_turn(self, acceptance: float, gain: float) -> None:
        """Turn less far while too few moves are accepted."""
        self.turn = min(self.turn * math.exp(gain * (acceptance - _TARGET)), WIDEST_TURN)

    def tune_shape(self, visited: np.ndarray) -> float:
        """Move the t toward a stage's points, as far as they differ from it beyond noise.

        They are iterations x chains x theta. Returns how many independent points they are worth.
        """
        if not visited.size:
            return math.inf
        size, points = self._size, self._transport.inverse(np.vstack(list(visited)))
        jumps = (np.diff(points.reshape(len(visited), -1, size), axis=0) ** 2).mean(axis=(0, 1))
        slowest = min(float((jumps / points.var(axis=0).clip(1e-12)).min()), 2.0)
        effective, mean = max(len(points) * slowest / (4 - slowest), 1.0), points.mean(axis=0)
        excess = np.cov(points.T).reshape(size, size) - np.eye(size)
        self._centre = mean * _beyond_noise(float(mean @ mean), (size + 2) / effective)
        share = _beyond_noise((excess**2).sum(), 1.5 * size * (size + 1) / effective)
        self._root = np.linalg.cholesky(np.eye(size) + min(share, 0.98) * excess).T
        self._inverse = np.linalg.inv(self._root)
        return effective

    def _rotate(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rng, count = self._rng, len(theta)
        now = (self._transport.inverse(theta) - self._centre) @ self._inverse
        spread = (_FREEDOM + np.vecdot(now, now)) / rng.chisquare(_FREEDOM + self._size, count)
        noise = np.sqrt(spread)[:, None] * rng.standard_normal(now.shape)
        both = np.concatenate([now, math.cos(self.turn) * now + math.sin(self.turn) * noise])
        points, log_weight = self._transport(self._centre + both @ self._root)
        log_weight -= _log_t(both)
        return points[count:], log_weight[count:] - log_weight[:count]


class _Mixture:
    """Equal parts of t distributions around visited points, a tenth of them wide."""

    def __init__(self, rng: np.random.Generator, visited: np.ndarray, spread: np.ndarray) -> None:
        size = len(spread)
        covariance = np.cov(visited.T).reshape(size, size) + np.diag(1e-3 * spread) ** 2
        self._root = np.linalg.cholesky(covariance).T
        self._inverse = np.linalg.inv(self._root)
        self._widths = np.where(np.arange(300) % 10, 300 ** (-1 / (size + 4)), 1.2)
        chosen = rng.choice(visited, 300) - visited.mean(axis=0)
        # Drawn in, so that the mixture is not much wider than the points.
        self._anchors = (visited.mean(axis=0) + chosen * (1 - 0.02 * min(size, 15))) @ self._inverse

    def draw(self, rng: np.random.Generator, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        chosen = rng.integers(len(self._anchors), size=len(theta))
        spread = self._widths[chosen] * np.sqrt(_FREEDOM / rng.chisquare(_FREEDOM, len(theta)))
        points = self._anchors[chosen] + spread[:, None] * rng.standard_normal(theta.shape)
        hastings = self._log_density(theta @ self._inverse) - self._log_density(points)
        return points @ self._root, hastings

    def _log_density(self, points: np.ndarray) -> np.ndarray:
        offsets = (points[:, None] - self._anchors) / self._widths[:, None]
        return np.log((np.exp(_log_t(offsets)) / self._widths ** points.shape[1]).sum(axis=1))


def _log_t(points: np.ndarray) -> np.ndarray:
    return -(_FREEDOM + points.shape[-1]) / 2 * np.log1p(np.vecdot(points, points) / _FREEDOM)


def _beyond_noise(signal: float, noise: float) -> float:
    return 1 - noise / signal if signal > noise else 0.0
