"""The sum of an intrinsic field and independent noise, which BYM and BYM2 both are."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import scipy.sparse as sp
from pytensor.tensor import TensorVariable

from spatialepi.gmrf.field import Field, independent
from spatialepi.gmrf.spectrum import spectrum
from spatialepi.priors.coordinates import FieldCoordinates, Reflection
from spatialepi.priors.field import effects, gaussian_field, random_vector, unit_field
from spatialepi.priors.forms import Form
from spatialepi.priors.operations import product, quadratic, solve

# About the spatial sd of a typical map.
_SHEAR = 0.14
# Below 1, or the smoother would be singular on a grid.
_SMOOTHING = 0.75


def convolution(
    name: str, icar: Field, mu: Any, spatial: Any, iid: Any, *, dims: str, form: Form
) -> TensorVariable:
    """Add ``mu + spatial * phi + iid * theta``: phi is the field and theta is standard normal."""
    if form == "partly":
        return _partly_centered(name, icar, mu, spatial, iid, dims)
    if form:
        return _marginal(name, icar, (mu, pt.sqrt(spatial**2 + iid**2), spatial, iid), dims)
    noise = iid * pm.Normal(f"{name}_iid_z", dims=dims)
    return pm.Deterministic(name, mu + effects(f"{name}_spatial", icar, spatial) + noise, dims=dims)


def _partly_centered(
    name: str, icar: Field, mu: Any, spatial: Any, iid: Any, dims: str
) -> TensorVariable:
    """Add the sum as ``_SHEAR * phi`` plus a centred rest.

    No hyperparameter moves the sum, so they mix as in a centred form. And where data fix the sum,
    phi and the rest can still trade slowly, so trajectories run long enough to move slopes too.
    """
    phi = _smoothed_icar(f"{name}_spatial_z", icar)
    mean, noise = mu + (spatial - _SHEAR) * phi, independent(icar.size)
    rest = gaussian_field(f"{name}_rest", noise, iid, mu=mean, dims=dims, centered=True)
    return pm.Deterministic(name, rest + _SHEAR * phi, dims=dims)


def _smoothed_icar(name: str, icar: Field) -> TensorVariable:
    """Return phi from coordinates z that are roughly white given the sum.

    ``B z`` is phi plus a standard normal in each constrained direction. B adds to each area a
    share of its neighbours, which samples as well as a Cholesky factor does and costs half.
    """
    structure, axes, identity = icar.matrix(), _axes(icar), sp.eye_array(icar.size)
    scale = sp.diags_array(structure.diagonal() ** -0.5)
    smoother = sp.csr_array(identity + _SMOOTHING * (identity - scale @ structure @ scale))
    inverse = Field((smoother,))
    volume = icar.factor().log_determinant - Reflection(icar.constraints).log_gram
    constant = icar.size * np.log(2 * np.pi) - volume - 2 * inverse.factor().log_determinant

    def draw(_size: Any) -> TensorVariable:
        z, other = pm.Normal.dist(shape=icar.size), pm.Normal.dist(shape=icar.size)
        return solve(inverse, (), unit_field(icar, (), z) + product(axes.T, product(axes, other)))

    def log_density(z: TensorVariable) -> TensorVariable:
        x = product(smoother, z)
        return -(constant + quadratic(structure, x) + (product(axes, x) ** 2).sum()) / 2

    z = pm.CustomDist(
        name,
        dist=draw,
        logp=log_density,
        support_point=lambda *_: pt.zeros(icar.size),
        signature="->(n)",
        class_name="SmoothedField",
    )
    x = product(smoother, z)
    return x - product(axes.T, product(axes, x))


def _axes(icar: Field) -> sp.csr_array:
    """Return the constrained directions, as orthonormal rows."""
    sums = sp.csr_array((0, icar.size)) if icar.constraints is None else icar.constraints
    return sp.diags_array(sums.sum(axis=1) ** -0.5) @ sums


def _marginal(name: str, icar: Field, parameters: tuple[Any, ...], dims: str) -> TensorVariable:
    """Add the sum itself, with phi integrated out: data cannot tell the parts from each other.

    Where phi lives, the sum's precision is ``Q H^-1`` with ``H = iid^2 Q + spatial^2 I``.
    In the constrained directions there is only theta.
    """
    structure, reflection, axes = icar.matrix(), Reflection(icar.constraints), _axes(icar)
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
        qv = product(structure, v)
        # This equals x'Q H^-1 x and is stationary in v, so its gradient need not pass through v.
        within = (qv * (2 * x - a * qv - b * v)).sum() + rule.log_pseudo_determinant(a, b, pt)
        return constant + within + (across**2).sum() / a + reflection.count * pt.log(a)

    coordinates = FieldCoordinates(reflection, 2, leak=lambda _sigma, _spatial, iid: iid)
    return random_vector(name, icar.size, parameters, draw, deviance, coordinates, dims)
