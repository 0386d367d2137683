"""A map that makes the surrogate's density of theta close to a standard normal."""

import math

import numpy as np
from scipy.interpolate import CubicSpline, make_interp_spline
from scipy.special import ndtr

from spatialepi.gmrf.native import kernel
from spatialepi.inference.mode import LogDensity, Mode
from spatialepi.inference.ridge import Section, trace

_KNOTS = np.linspace(-3.5, 3.5, 141)
# Following costs a Hessian at each step, so only the longest axes get it, and only loose ones.
_FOLLOWED, _LOOSE = 2, 0.1


class Transport:
    """Along each principal axis, the quantiles of its density; later axes follow its ridge.

    It has the skew of a variance near zero or a correlation near one, which a Gaussian or a t
    distribution would miss. It is triangular and piecewise linear, so its Jacobian is exact.
    """

    def __init__(self, log_density: LogDensity, mode: Mode) -> None:
        size = self.size = len(mode.theta)
        self._mode, self._axes = (
            mode.theta,
            _across_the_ridge(mode.axes, _most_bent(log_density, mode)),
        )
        self._to_axes = np.linalg.inv(self._axes.T)
        self._log_volume = np.linalg.slogdet(self._axes)[1]
        self._along = np.empty((size, len(_KNOTS)))
        self._centres = np.zeros((size, len(_KNOTS), size))
        self._roots = np.tile(np.eye(size), (size, len(_KNOTS), 1, 1))
        peak = log_density(mode.theta[None])[0] if size else 0.0
        for j, axis in enumerate(self._axes.T):
            follows = j < _FOLLOWED and np.linalg.norm(axis) > _LOOSE
            later = slice(j + 1 if follows else size, size)
            sections = trace(log_density, mode.theta, axis, self._axes[:, later], peak)
            self._along[j] = _quantiles(sections, peak)
            if later.start < size:
                centres, roots = _interpolate(sections, self._along[j])
                self._centres[j, :, later], self._roots[j, :, later, later] = centres, roots

    def __call__(self, normal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return theta for each row, and the log of the map's Jacobian there."""
        standard, log_jacobian = normal.copy(), np.full(len(normal), self._log_volume)
        _carry(self._along, self._centres, self._roots, standard, log_jacobian)
        return self._mode + standard @ self._axes.T, log_jacobian

    def inverse(self, theta: np.ndarray) -> np.ndarray:
        """Return the points that map to the rows of theta."""
        points = (theta - self._mode) @ self._to_axes
        _carry_back(self._along, self._centres, self._roots, points)
        return points


def _most_bent(log_density: LogDensity, mode: Mode) -> int:
    """Choose the loose axis whose ridge strays furthest from it.

    It must be followed first: following another would stretch it off its ridge.
    """
    lengths, axes = np.linalg.norm(mode.axes, axis=0), mode.axes.T
    loose = np.flatnonzero(lengths > max(_LOOSE, lengths.max(initial=0) / 5))
    if len(loose) < 2:
        return int(lengths.argmax()) if len(lengths) else 0

    def bend(j: int) -> float:
        nearby = np.vstack([0 * axes[j], 0.05 * np.delete(axes, j, axis=0)])
        heights = np.array([log_density(mode.theta + d * axes[j] + nearby) for d in (-1.5, 1.5)])
        with np.errstate(invalid="ignore"):
            return float(np.nansum((heights[:, 1:] - heights[:, :1]) ** 2))

    return int(max(loose.tolist(), key=bend))


def _across_the_ridge(axes: np.ndarray, first: int) -> np.ndarray:
    """Put one axis first, and turn the others to cut every arm of its ridge, longest first.

    Each arm runs along one hyperparameter, so position on the ridge must count each one that
    takes part in it, however little it moves near the mode.
    """
    if len(axes) < 2:
        return axes
    shares = axes[:, first] * abs(axes[:, first]) / (axes**2).sum(axis=1)
    turned = axes @ np.linalg.qr((shares @ axes)[:, None], mode="complete").Q
    directions, lengths, _ = np.linalg.svd(turned[:, 1:], full_matrices=False)
    return np.column_stack([turned[:, 0], directions * lengths])


def _quantiles(sections: list[Section], peak: float) -> np.ndarray:
    positions, log_masses = np.array([(s.position, s.log_mass) for s in sections if s.position]).T
    # For a Gaussian this ratio is constant, so it interpolates well.
    bend = (peak - log_masses) / positions**2
    edges = np.linspace(1.1 * positions[0], 1.1 * positions[-1], 801)
    middles = (edges[1:] + edges[:-1]) / 2
    fall = middles**2 * np.interp(middles, positions, bend)
    mass = np.append(0, np.cumsum(np.exp(fall.min() - fall)))
    return np.interp(ndtr(_KNOTS) * mass[-1], mass, edges)


def _interpolate(sections: list[Section], along: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the centres and roots. A thin ridge needs a spline: chords would cut its corners."""
    positions, _, centres, roots = map(np.array, zip(*sections, strict=True))
    inside = along.clip(positions[0], positions[-1])
    lines = make_interp_spline(positions, roots, 1)
    return CubicSpline(positions, centres, bc_type="natural")(inside), lines(inside)


@kernel
def _carry(
    along: np.ndarray, centres: np.ndarray, roots: np.ndarray, points: np.ndarray,
    log_jacobian: np.ndarray,
) -> None:  # fmt: skip
    """Map each point in place, from the shortest axis to the longest."""
    size, spacing = points.shape[1], _KNOTS[1] - _KNOTS[0]
    for i in range(len(points)):
        for j in range(size - 1, -1, -1):
            place = (points[i, j] - _KNOTS[0]) / spacing
            k = int(min(max(place, 0.0), len(_KNOTS) - 2.0))
            past = place - k
            inside = min(max(past, 0.0), 1.0)
            for row in range(size - 1, j, -1):
                total = (1 - past) * centres[j, k, row] + past * centres[j, k + 1, row]
                for column in range(j + 1, row + 1):
                    root = roots[j, k, row, column]
                    root += inside * (roots[j, k + 1, row, column] - root)
                    total += root * points[i, column]
                    if column == row:
                        log_jacobian[i] += math.log(root)
                points[i, row] = total
            rise = along[j, k + 1] - along[j, k]
            points[i, j] = along[j, k] + past * rise
            log_jacobian[i] += math.log(rise / spacing)


@kernel
def _carry_back(
    along: np.ndarray, centres: np.ndarray, roots: np.ndarray, points: np.ndarray
) -> None:
    size, spacing = points.shape[1], _KNOTS[1] - _KNOTS[0]
    for i in range(len(points)):
        for j in range(size):
            k = 0
            while k < len(_KNOTS) - 2 and along[j, k + 1] < points[i, j]:
                k += 1
            past = (points[i, j] - along[j, k]) / (along[j, k + 1] - along[j, k])
            inside = min(max(past, 0.0), 1.0)
            points[i, j] = _KNOTS[k] + past * spacing
            for row in range(j + 1, size):
                points[i, row] -= (1 - past) * centres[j, k, row] + past * centres[j, k + 1, row]
                for column in range(j + 1, row + 1):
                    root = roots[j, k, row, column]
                    root += inside * (roots[j, k + 1, row, column] - root)
                    if column < row:
                        points[i, row] -= root * points[i, column]
                    else:
                        points[i, row] /= root
