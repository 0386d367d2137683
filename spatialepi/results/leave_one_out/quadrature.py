"""Each row's likelihood with its own effects integrated out."""

import numpy as np

from spatialepi.results.criteria import log_likelihood
from spatialepi.results.leave_one_out.own_effects import own_effects
from spatialepi.results.posterior import Posterior
from spatialepi.results.predictor import Predictor


class LeftOut:
    """Each row's eta given everything but its outcome and its own effects, draw by draw."""

    def __init__(self, fit: Posterior, predictor: Predictor, nodes: int = 15) -> None:
        self.fit, self.predictor = fit, predictor
        self._own = own_effects(self.predictor)
        self._nodes, weights = np.polynomial.hermite_e.hermegauss(nodes)
        self._log_weights = np.log(weights / weights.sum()) + self._nodes**2 / 2

    def moments(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return eta as it was drawn, and its mean and sd without the row, as rows x draws."""
        eta = self.predictor.eta(rows)
        mean, variance = eta.copy(), np.zeros(eta.shape)
        for own in self._own:
            step, spread = own.conditional(rows)
            mean += step
            variance += spread
        return eta, mean, np.sqrt(variance)

    def log_density(
        self, rows: np.ndarray, eta: np.ndarray, mean: np.ndarray, sd: np.ndarray
    ) -> np.ndarray:
        """Integrate the likelihood over N(mean, sd^2), by adaptive Gauss-Hermite quadrature.

        `eta` holds draws from a posterior that has seen these rows, and only places the nodes.
        """
        parameter = self.predictor.parameter
        if not sd.any():
            return log_likelihood(self.fit, rows, mean, parameter)
        centre, slope, curvature = self._parabola(rows, eta)
        width = (1 + curvature * sd**2) ** -0.5
        middle = width**2 * sd * (slope + curvature * (centre - mean))
        steps = middle[..., None] + width[..., None] * self._nodes
        points = (mean[..., None] + sd[..., None] * steps).reshape(len(rows), -1)
        values = log_likelihood(self.fit, rows, points, parameter.repeat(len(self._nodes)))
        values = values.reshape(steps.shape) - steps**2 / 2 + self._log_weights
        top = values.max(axis=2, keepdims=True)
        return top[..., 0] + np.log(width * np.exp(values - top).sum(axis=2))

    def _parabola(self, rows: np.ndarray, eta: np.ndarray) -> tuple[np.ndarray, ...]:
        """Fit each row's log-likelihood over the range of its posterior, to place the nodes."""
        centre, step = eta.mean(axis=1, keepdims=True), eta.std(axis=1, keepdims=True).clip(1e-6)
        typical = np.full(3, np.median(self.predictor.parameter))
        values = log_likelihood(self.fit, rows, centre + step * [-1, 0, 1], typical)
        low, middle, high = np.hsplit(values, 3)
        return centre, (high - low) / (2 * step), (2 * middle - low - high).clip(0) / step**2
