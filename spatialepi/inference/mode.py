"""The search for a mode of the hyperparameters, with the sites refitted on the way."""

from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np

from spatialepi.inference.surrogate import Surrogate

type LogDensity = Callable[[np.ndarray], np.ndarray]

_ROUNDS = 60
_TOLERANCE = 0.1  # in posterior standard deviations
_TRUST = 1.0
_FLATTEST = 0.05
_NEGLIGIBLE = 0.12


class Mode(NamedTuple):
    """The peak of the surrogate's density of theta."""

    theta: np.ndarray
    #: Columns along the principal axes, one standard deviation long.
    axes: np.ndarray
    found: bool

    def distance(self, theta: np.ndarray) -> np.ndarray:
        """Return how many standard deviations away a point is, or each row of points."""
        return np.linalg.norm(np.linalg.solve(self.axes, (theta - self.theta).T), axis=0)


def settle(surrogate: Surrogate, mode: Mode, advance: Callable[[], None]) -> Mode:
    """Leave sites that depend much on theta following it, and find the mode again if so."""
    steps = mode.axes.T / np.linalg.norm(mode.axes, axis=0).clip(1)[:, None]
    if _false_curvature(surrogate, mode.theta, steps) < _NEGLIGIBLE:
        return mode
    surrogate.follow(mode.theta + np.vstack([0 * mode.theta, steps, -steps]))
    return search(surrogate.log_density, lambda theta: 0.0, mode.theta, advance)


def _false_curvature(surrogate: Surrogate, theta: np.ndarray, steps: np.ndarray) -> float:
    """Estimate the share of q's curvature that is due only to the sites being frozen.

    With sites refitted at a point, q's gradient there is the right one.
    """
    if not len(theta) or surrogate.latent.spec.family.link == "identity":
        return 0.0
    # Every step goes the way that widens the rows' own effects, or else the others: none cancels.
    log_variances = surrogate.latent.settings(theta + np.vstack([0 * theta, steps])).log_variances
    widening = log_variances[:, -1] + 1e-6 * log_variances.sum(axis=1)
    signs = np.where(widening[1:] < widening[0], -1.0, 1.0)
    nearby = theta + signs @ steps + np.vstack([0 * theta, 0.05 * steps])
    with np.errstate(invalid="ignore"):
        change = surrogate.refitted(nearby[0], 2).log_density(nearby) - surrogate.log_density(
            nearby
        )
        return float(np.nan_to_num(abs(change[1:] - change[0]) / 0.05, posinf=0).max())


def search(
    log_density: LogDensity,
    refine: Callable[[np.ndarray], float],
    theta: np.ndarray,
    advance: Callable[[], None],
    known: Callable[[np.ndarray], bool] = lambda theta: False,
) -> Mode:
    """Alternate an update of the sites with a safeguarded Newton step in theta.

    It gives up on coming near a `known` mode.
    """
    spacing, axes = np.full(len(theta), 0.01), np.eye(len(theta))
    for _ in range(_ROUNDS):
        if known(theta):
            break
        moved, distance = refine(theta), 0.0
        if len(theta):
            height, gradient, curvature = derivatives(log_density, theta, spacing)
            if not np.isfinite(curvature).all():
                break
            sizes, directions = np.linalg.eigh(curvature)
            axes = directions / np.sqrt(abs(sizes).clip(_FLATTEST))
            spacing = 0.05 / np.sqrt(abs(curvature.diagonal()).clip(1))
            standardised = axes.T @ gradient
            distance = float(np.linalg.norm(standardised))
            # Each axis is held in on its own, so that a flat one does not stall the others.
            limit = _TRUST / np.linalg.norm(axes, axis=0)
            step = axes @ standardised.clip(-limit, limit)
            theta = _climb(log_density, theta, step, height)
        advance()
        if max(moved, distance) < _TOLERANCE:
            return Mode(theta, axes, True)
    return Mode(theta, axes, False)


def derivatives(
    log_density: LogDensity, theta: np.ndarray, spacing: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """Return the value, the gradient and minus the Hessian, by finite differences."""
    size, steps = len(theta), np.diag(spacing)
    pairs = list(combinations(range(size), 2))
    offsets = [0 * spacing, *steps, *-steps, *(steps[i] + steps[j] for i, j in pairs)]
    heights = log_density(theta + np.array(offsets))
    with np.errstate(invalid="ignore"):
        up, down, both = np.split(heights[1:] - heights[0], [size, 2 * size])
        curvature = np.diag(-up - down)
        for (i, j), rise in zip(pairs, both, strict=True):
            curvature[i, j] = curvature[j, i] = up[i] + up[j] - rise
        return heights[0], (up - down) / (2 * spacing), curvature / np.outer(spacing, spacing)


def _climb(
    log_density: LogDensity, theta: np.ndarray, step: np.ndarray, height: float
) -> np.ndarray:
    """Take the better of two lengths of a step, shortening both until one goes uphill."""
    for lengths in ([1.0, 1.7], [0.5, 0.25], [0.1, 0.02]):
        points = theta + np.outer(lengths, step)
        heights = log_density(points)
        if heights.max() > height:
            return points[heights.argmax()]
    return theta
