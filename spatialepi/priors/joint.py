"""A sum ``u = spatial * phi + iid * theta`` beside its field phi, with no factorisation.

The sampler sees two vectors, c and z. The sum comes mostly from c, and phi is a cheap guess at its
mean given the sum, plus a smoothed z. The guess decides only the speed: the density is exact.
"""

from typing import Any, NamedTuple

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.tensor import TensorVariable

from spatialepi.gmrf.clusters import Clusters, nested_clusters
from spatialepi.gmrf.field import Field
from spatialepi.priors.coordinates import constrained_axes
from spatialepi.priors.field import unit_field
from spatialepi.priors.operations import product, quadratic

# Coefficients move the sum in broad patterns, and phi is smooth. So the means of groups of areas,
# of groups of those groups and so on take longer steps, by a power of their size.
_GROUP, _POWER = 8, 0.16
# How much of z enters the sum too. Where data fix the sum, c and z can then trade slowly, which
# makes trajectories run long enough to move slopes.
_SHEAR = 0.4
# Steps follow the sum's scale while it is small, which avoids the funnel, and level off here.
_LONGEST_STEP = 0.18


class _Frame(NamedTuple):
    """What the two scales make of ``x = F z`` and ``y = F c + shear * x``, where F boosts.

    Off the constrained axes, the sum u is ``step * y`` and phi is
    ``pull * u + sharpness * iid * x``. Along them theta is ``leak * y``.
    """

    step: Any
    leak: Any
    pull: Any
    sharpness: Any


class Joint:
    """The fixed maps for one field."""

    def __init__(self, icar: Field) -> None:
        self._icar, self._structure, self._axes = icar, icar.matrix(), constrained_axes(icar)
        self._typical = float(np.median(self._structure.diagonal()))
        self._shear = _SHEAR * np.sqrt(self._typical)
        self._levels = nested_clusters(self._structure, _GROUP)

    def add(self, name: str, spatial: Any, iid: Any) -> TensorVariable:
        """Add c and z to the current model as one variable, and return the sum."""
        spatial, iid = (pt.as_tensor(value).astype("float64") for value in (spatial, iid))
        coordinates = pm.CustomDist(
            name,
            spatial,
            iid,
            dist=self._draw,
            logp=self._log_density,
            support_point=lambda *_: pt.zeros(2 * self._icar.size),
            signature="(),()->(n)",
            class_name="JointField",
        )
        frame, (y, _, level, _) = self._frame(spatial, iid), self._unpack(coordinates)
        return frame.step * y + product(self._axes.T, (iid * frame.leak - frame.step) * level)

    def _frame(self, spatial: Any, iid: Any) -> _Frame:
        # Powers stand for divisions, which PyTensor would move from the scalars to the vectors.
        variance, weight = spatial**2 + iid**2, 1 / self._typical
        step = (variance**-2 + _LONGEST_STEP**-4) ** -0.25
        sharpness = (iid**2 + weight * spatial**2) ** -0.5
        leak = step * variance**-0.5
        return _Frame(step, leak, weight * spatial * sharpness**2, sharpness)

    def _unpack(self, value: TensorVariable) -> tuple[TensorVariable, ...]:
        """Return y and x, and then their parts along the axes."""
        c, z = pt.split(value, [self._icar.size] * 2)
        (y, y_means), (x, x_means) = (
            _boosted(self._levels, part, _POWER) for part in (c + self._shear * z, z)
        )
        pooling = self._axes @ self._levels[0].axes.T
        return y, x, product(pooling, y_means), product(pooling, x_means)

    def _log_density(self, value: TensorVariable, spatial: Any, iid: Any) -> TensorVariable:
        """Along the axes phi is zero, so x is given a normal density of its own there."""
        icar, (y, x, level, spare) = self._icar, self._unpack(value)
        step, leak, pull, sharpness = self._frame(spatial, iid)

        def squared_theta(y: TensorVariable, x: TensorVariable) -> Any:
            return sharpness**2 * ((sharpness * iid * step * y - spatial * x) ** 2).sum()

        deviance = quadratic(self._structure, pull * step * y + sharpness * iid * x)
        deviance += squared_theta(y, x) - squared_theta(level, spare)
        deviance += ((leak * level) ** 2 + self._typical * spare**2).sum()
        volume = icar.rank * pt.log(step * sharpness) + (icar.size - icar.rank) * pt.log(leak)
        return self._constant() + volume - deviance / 2

    def _constant(self) -> float:
        icar, sums = self._icar, self._icar.constraints
        gram = 0.0 if sums is None else np.log(sums.sum(axis=1) / self._typical).sum()
        maps = 2 * _POWER * sum(np.log(level.sizes).sum() for level in self._levels)
        return maps + (icar.factor().log_determinant - gram) / 2 - icar.size * np.log(2 * np.pi)

    def _draw(self, spatial: Any, iid: Any, _size: Any) -> TensorVariable:
        frame = self._frame(spatial, iid)
        z, theta, other = (pm.Normal.dist(shape=self._icar.size) for _ in range(3))
        phi, along = unit_field(self._icar, (), z), self._on_axes(theta)
        x = frame.sharpness * (iid * phi - spatial / self._typical * (theta - along))
        x += self._on_axes(other) / np.sqrt(self._typical)
        y = (spatial * phi + iid * (theta - along)) / frame.step + along / frame.leak
        return pt.concatenate(
            [_boosted(self._levels, part, -_POWER)[0] for part in (y - self._shear * x, x)]
        )

    def _on_axes(self, vector: TensorVariable) -> TensorVariable:
        return product(self._axes.T, product(self._axes, vector))


def _boosted(levels: list[Clusters], vector: TensorVariable, power: float) -> tuple[Any, Any]:
    """Return F times a vector, and that along the first level's axes. Minus the power undoes it."""
    (axes, sizes), *above = levels
    means, root = product(axes, vector), sizes ** (power / 2)
    boosted = root * (_boosted(above, root * means, power)[0] if above else root * means)
    return vector + product(axes.T, boosted - means), boosted
