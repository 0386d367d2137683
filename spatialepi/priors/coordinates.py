"""The coordinates in which a sampler moves a centred field."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pytensor.tensor as pt
import scipy.sparse as sp
from pymc.logprob.transforms import Transform
from pytensor.tensor import TensorVariable

from spatialepi.gmrf import products
from spatialepi.gmrf.field import Field
from spatialepi.priors.operations import Linear

# Roughly the precision that one area's data give its effect: with counts, the number of cases.
_INFORMATION = 30.0


def constrained_axes(field: Field) -> sp.csr_array:
    """Return the directions of a field's sums over disjoint sets, as orthonormal rows."""
    sums = sp.csr_array((0, field.size)) if field.constraints is None else field.constraints
    return sp.diags_array(sums.sum(axis=1) ** -0.5) @ sums


class Reflection:
    """Turns a vector so that its first `count` entries say how far it is from meeting C u = 0."""

    def __init__(self, constraints: sp.csr_array | None) -> None:
        self.count = 0 if constraints is None else constraints.shape[0]
        #: log|C C'|
        self.log_gram = 0.0
        if constraints is not None:
            mirror, size = products.reflection(constraints), constraints.shape[1]
            self._turn = Linear(products.reflect, products.reflect, mirror, (size, size))
            self.log_gram = np.linalg.slogdet((constraints @ constraints.T).toarray())[1]

    def __call__(self, u: TensorVariable) -> TensorVariable:
        return self._turn(u) if self.count else u

    def violation(self, u: TensorVariable) -> Any:
        """Return the squared distance of u from the space C u = 0."""
        return (self(u)[: self.count] ** 2).sum()


class FieldCoordinates(Transform):
    """Free coordinates for a field around a mean, given the parameters (mean, sigma, *shape).

    They are the effects themselves where sigma is large, since data then pin those down, and turn
    into departures from the mean in units of sigma as sigma shrinks, which avoids the funnel.
    The constrained directions have no coordinates, unless ``leak(sigma, *shape)`` gives them an sd.
    """

    name = "field"
    ndim_supp = 1

    def __init__(
        self, reflect: Reflection, n_shapes: int, leak: Callable[..., Any] | None = None
    ) -> None:
        self._reflect, self._n_shapes, self._leak = reflect, n_shapes, leak

    def forward(self, value: TensorVariable, *inputs: Any) -> TensorVariable:
        mean, step, anchor, leak = self._frame(inputs)
        count, turned = self._reflect.count, self._reflect(value - mean)
        free = (turned[count:] + anchor) / step
        return free if leak is None else pt.concatenate([turned[:count] / leak, free])

    def backward(self, value: TensorVariable, *inputs: Any) -> TensorVariable:
        mean, step, anchor, leak = self._frame(inputs)
        count = self._reflect.count
        held, free = (
            (np.zeros(count), value) if leak is None else (leak * value[:count], value[count:])
        )
        return mean + self._reflect(pt.concatenate([held, step * free - anchor]))

    def log_jac_det(self, value: TensorVariable, *inputs: Any) -> TensorVariable:
        _, step, _, leak = self._frame(inputs)
        if leak is None:
            return value.shape[0] * pt.log(step)
        count = self._reflect.count
        return (value.shape[0] - count) * pt.log(step) + count * pt.log(leak)

    def _frame(self, inputs: tuple[Any, ...]) -> tuple[Any, Any, Any, Any]:
        _size, mean, sigma, *rest = inputs
        evidence = _INFORMATION * sigma**2
        pattern = self._reflect(mean - mean.mean())[self._reflect.count :]
        leak = self._leak and self._leak(sigma, *rest[: self._n_shapes])
        return mean, sigma / pt.sqrt(1 + evidence), evidence / (1 + evidence) * pattern, leak
