"""The sum of an intrinsic field and independent noise, which BYM and BYM2 both are."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import scipy.sparse as sp
from pytensor.gradient import disconnected_type
from pytensor.tensor import TensorVariable

from spatialepi.gmrf import products
from spatialepi.gmrf.field import Field
from spatialepi.gmrf.spectrum import spectrum
from spatialepi.priors.coordinates import FieldCoordinates, Reflection, constrained_axes
from spatialepi.priors.field import effects, random_vector, unit_field
from spatialepi.priors.forms import Form
from spatialepi.priors.joint import Joint
from spatialepi.priors.operations import Step, product, solve


def convolution(
    name: str, icar: Field, mu: Any, spatial: Any, iid: Any, *, dims: str, form: Form
) -> TensorVariable:
    """Add ``mu + spatial * phi + iid * theta``: phi is the field and theta is standard normal."""
    if form == "partly":
        return pm.Deterministic(name, mu + Joint(icar).add(f"{name}_z", spatial, iid), dims=dims)
    if form:
        return _marginal(name, icar, (mu, pt.sqrt(spatial**2 + iid**2), spatial, iid), dims)
    noise = iid * pm.Normal(f"{name}_iid_z", dims=dims)
    return pm.Deterministic(name, mu + effects(f"{name}_spatial", icar, spatial) + noise, dims=dims)


def _marginal(name: str, icar: Field, parameters: tuple[Any, ...], dims: str) -> TensorVariable:
    """Add the sum itself, with phi integrated out: data cannot tell the parts from each other.

    Where phi lives, the sum's precision is ``Q H^-1`` with ``H = iid^2 Q + spatial^2 I``.
    In the constrained directions there is only theta.
    """
    structure, axes = icar.matrix(), constrained_axes(icar)
    reflection = Reflection(icar.constraints)
    # The ridge keeps H invertible when there is no spatial part.
    blend = Field(
        (structure, sp.eye_array(icar.size, format="csr")), lambda a, b: (a, b + 1e-13 * a)
    )
    rule = spectrum(structure, reflection.count)
    constant = icar.size * np.log(2 * np.pi) - icar.factor().log_determinant + reflection.log_gram

    def draw(spatial: TensorVariable, iid: TensorVariable) -> TensorVariable:
        z, theta = pm.Normal.dist(shape=icar.size), pm.Normal.dist(shape=icar.size)
        return (spatial * unit_field(icar, (), z) + iid * theta) / pt.sqrt(spatial**2 + iid**2)

    def deviance(value: TensorVariable, mean: Any, _sigma: Any, spatial: Any, iid: Any) -> Any:
        x, a, b = value - mean, iid**2, spatial**2
        across = product(axes, x)
        v = solve(blend, (a, b), x - product(axes.T, across))
        within = _Blended(products.inner, (0,), 1)(x, product(structure, v), v, pt.stack([a, b]))[0]
        within += rule.log_pseudo_determinant(a, b, pt)
        return constant + within + (across**2).sum() / a + reflection.count * pt.log(a)

    coordinates = FieldCoordinates(reflection, 2, leak=lambda _sigma, _spatial, iid: iid)
    return random_vector(name, icar.size, parameters, draw, deviance, coordinates, dims)


class _Blended(Step):
    """(x, Q v, v, (a, b)) -> x'Q v, where ``(a Q + b I) v = x``. The gradient needs no solve."""

    def connection_pattern(self, node: Any) -> list[list[bool]]:
        return [[True], [False], [False], [True]]

    def pullback(self, inputs: Any, outputs: Any, cotangents: Any) -> list[Any]:
        (_, qv, v, _), outer = inputs, cotangents[0][0]
        in_weights = -outer * pt.stack([(qv**2).sum(), (qv * v).sum()])
        return [2 * outer * qv, disconnected_type(), disconnected_type(), in_weights]
