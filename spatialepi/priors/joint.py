"""A sum ``u = spatial * phi + iid * theta`` beside its field phi, with no factorisation.

The sampler sees two vectors, c and z. The sum comes mostly from c, and phi is a cheap guess at its
mean given the sum, plus a smoothed z. The guess decides only the speed: the density is exact.
"""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.gradient import disconnected_type
from pytensor.tensor import TensorVariable

from spatialepi.gmrf import boosting
from spatialepi.gmrf.clusters import nested_clusters
from spatialepi.gmrf.field import Field
from spatialepi.priors.coordinates import Reflection, constrained_axes
from spatialepi.priors.field import unit_field
from spatialepi.priors.operations import Step, product

# Coefficients move the sum in broad patterns, and phi is smooth. So the means of groups of areas,
# of groups of those groups and so on take longer steps, by a power of their size.
_GROUP, _POWER = 8, 0.16
# How much of z enters the sum too. Where data fix the sum, c and z can then trade slowly, which
# makes trajectories run long enough to move slopes.
_SHEAR = 0.4
# Steps follow the sum's scale while it is small, which avoids the funnel, and level off here.
_LONGEST_STEP = 0.18


class Joint:
    """The fixed maps for one field."""

    def __init__(self, icar: Field) -> None:
        self._icar, structure = icar, icar.matrix()
        self._typical = float(np.median(structure.diagonal()))
        self._boost = boosting.boost(nested_clusters(structure, _GROUP), _POWER)
        self._structure = structure[self._boost.order][:, self._boost.order]
        spread = icar.factor().log_determinant - Reflection(icar.constraints).log_gram
        self._constant = (
            2 * self._boost.log_determinant + spread / 2 - icar.size * np.log(2 * np.pi)
        )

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
        return self._sum_and_deviance(coordinates, spatial, iid)[:-1]

    def _mixes(self, spatial: Any, iid: Any) -> tuple[list[Any], list[Any]]:
        """Return the matrices from (c, z) to (phi, theta), off the constrained axes and along them.

        Off them, the sum is ``step * (c + shear * z)``. Along them phi is zero, and a spare
        standard normal takes its place.
        """
        variance, shear = spatial**2 + iid**2, _SHEAR * np.sqrt(self._typical)
        step = (variance**-2 + _LONGEST_STEP**-4) ** -0.25
        sharpness = (iid**2 + spatial**2 / self._typical) ** -0.5
        pull, rest = (step * sharpness**2 * share for share in (spatial / self._typical, iid))
        leak = step / pt.sqrt(variance)
        off = [pull, shear * pull + sharpness * iid, rest, shear * rest - sharpness * spatial]
        return off, [0.0, np.sqrt(self._typical), leak, shear * leak]

    def _sum_and_deviance(self, value: TensorVariable, spatial: Any, iid: Any) -> TensorVariable:
        size, (off, (_, spare, *along)) = self._icar.size, self._mixes(spatial, iid)
        frame = pt.stack([*off, 0.0, 0.0, *along, spatial, iid, spare**2])
        fields, sums = _mapped(self._boost, value, frame)
        q_phi = product(self._structure, fields[:size])
        step = _SumAndDeviance(boosting.sum_and_deviance, self._boost, size + 1)
        return step(fields, q_phi, sums, frame, value)

    def _log_density(self, value: TensorVariable, spatial: Any, iid: Any) -> TensorVariable:
        icar = self._icar
        off, along = (pt.log(abs(a * d - b * c)) for a, b, c, d in self._mixes(spatial, iid))
        volume = icar.rank * off + (icar.size - icar.rank) * along
        return self._constant + volume - self._sum_and_deviance(value, spatial, iid)[-1] / 2

    def _draw(self, spatial: Any, iid: Any, _size: Any) -> TensorVariable:
        z, theta, spare = (pm.Normal.dist(shape=self._icar.size) for _ in range(3))
        axes = constrained_axes(self._icar)
        phi = unit_field(self._icar, (), z) + product(axes.T, product(axes, spare))
        inverses = [
            pt.stack([d, -b, -c, a]) / (a * d - b * c) for a, b, c, d in self._mixes(spatial, iid)
        ]
        back = boosting.boost(self._boost.tree, -_POWER)
        return _mapped(back, pt.concatenate([phi[back.order], theta]), pt.concatenate(inverses))[0]


def _mapped(boost: boosting.Boost, pair: TensorVariable, mix: TensorVariable) -> tuple[Any, Any]:
    sums = Step(boosting.totals, boost, 2 * len(boost.f_weights))(pair)
    return Step(boosting.mapped, boost, 2 * len(boost.order))(pair, sums, mix), sums


class _SumAndDeviance(Step):
    """The gradient skips the first three inputs, to reach the frame and the pair behind them."""

    def connection_pattern(self, node: Any) -> list[list[bool]]:
        return [[False], [False], [False], [True], [True]]

    def pullback(self, inputs: Any, outputs: Any, cotangents: Any) -> list[Any]:
        split = 2 * (self.length - 1)
        length = split + inputs[3].type.shape[0]
        both = Step(boosting.gradient, self.fixed, length)(*inputs, *cotangents)
        return [*(disconnected_type() for _ in range(3)), both[split:], both[:split]]
