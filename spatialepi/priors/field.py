"""Any sparse Gaussian field as a PyMC variable."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import scipy.sparse as sp
from pymc.distributions.dist_math import check_parameters
from pytensor.tensor import TensorVariable

from spatialepi.gmrf.field import Field
from spatialepi.priors.coordinates import FieldCoordinates, Reflection
from spatialepi.priors.operations import colour, product, quadratic


def gaussian_field(
    name: str,
    field: Field,
    sigma: Any = 1.0,
    shape: Sequence[Any] = (),
    *,
    mu: Any = 0.0,
    dims: str | None = None,
    centered: bool = False,
) -> TensorVariable:
    """Add a field's effects to the current model: ``mu + basis @ u``, u ~ N(0, sigma^2 Q^-1).

    Parameters
    ----------
    name
        The name of the effects in the model.
    field
        The precision Q(shape), with any constraints, which hold exactly.
    sigma, shape
        The scale and the field's own parameters: numbers or scalar tensors.
    mu
        The mean: a scalar, or one value for each effect.
    dims
        The model dimension that labels the effects.
    centered
        If false, the sampler sees standard normals ``{name}_z``, and u = sigma L^-T z, where
        L L' = Q. If true it sees u, which is faster where the data say much about every effect.
    """
    if centered and field.basis is None:
        return _centered(name, field, (mu, sigma, *shape), dims)
    values = mu + effects(name, field, sigma, shape, centered=centered)
    return pm.Deterministic(name, values, dims=dims)


def effects(
    name: str, field: Field, sigma: Any = 1.0, shape: Sequence[Any] = (), *, centered: bool = False
) -> TensorVariable:
    """Return the same effects as `gaussian_field`, for a caller that adds to them first."""
    if centered:
        u = _centered(f"{name}_u", field, (0.0, sigma, *shape), None)
    else:
        u = sigma * unit_field(field, shape, pm.Normal(f"{name}_z", shape=field.size))
    return u if field.basis is None else product(field.basis, u)


def unit_field(field: Field, shape: Sequence[Any], noise: TensorVariable) -> TensorVariable:
    """Turn standard normal noise into u at unit scale."""
    if field.constraints is None and all(map(_is_diagonal, field.structures)):
        weighted = zip(field.weights(*shape), field.structures, strict=True)
        return noise / pt.sqrt(sum(weight * part.diagonal() for weight, part in weighted))
    return colour(field, shape, noise)


def quadratic_form(field: Field, shape: Sequence[Any], u: TensorVariable) -> TensorVariable:
    """Return u'Q u."""
    weighted = zip(field.weights(*shape), field.structures, strict=True)
    return sum(weight * quadratic(part, u) for weight, part in weighted)


def random_vector(
    name: str,
    size: int,
    parameters: Sequence[Any],
    draw: Callable[..., TensorVariable],
    deviance: Callable[..., TensorVariable],
    coordinates: FieldCoordinates,
    dims: str | None,
) -> TensorVariable:
    """Add a Gaussian random variable whose parameters are (mean, sigma, *shape).

    ``draw(*shape)`` gives a departure from the mean at unit scale, and
    ``deviance(value, mean, sigma, *shape)`` is -2 times the log-density.
    """
    mean, *scalars = (pt.as_tensor(value).astype("float64") for value in parameters)

    def log_density(value: TensorVariable, mean: Any, sigma: Any, *shape: Any) -> TensorVariable:
        return check_parameters(
            -0.5 * deviance(value, mean, sigma, *shape), sigma > 0, msg="sigma > 0"
        )

    return pm.CustomDist(
        name,
        mean + np.zeros(size),
        *scalars,
        dist=lambda mean, sigma, *shape_and_size: mean + sigma * draw(*shape_and_size[:-1]),
        logp=log_density,
        support_point=lambda _rv, _size, mean, *_: mean,
        signature=",".join(["(n)"] + ["()"] * len(scalars)) + "->(n)",
        class_name="GaussianField",
        default_transform=coordinates,
        dims=dims,
    )


def _is_diagonal(matrix: sp.csr_array) -> bool:
    return bool(matrix.count_nonzero() == np.count_nonzero(matrix.diagonal()))


def _centered(
    name: str, field: Field, parameters: Sequence[Any], dims: str | None
) -> TensorVariable:
    """Add u as a random variable with its own density, normalised on the space C u = 0."""
    reflection, central = Reflection(field.constraints), [0.5] * (len(parameters) - 2)
    exact = field.factor(*central).log_determinant - reflection.log_gram
    constant = field.rank * np.log(2 * np.pi) + field.log_determinant(np, *central) - exact

    def draw(*shape: TensorVariable) -> TensorVariable:
        return unit_field(field, shape, pm.Normal.dist(shape=field.size))

    def deviance(value: TensorVariable, mean: Any, sigma: Any, *shape: Any) -> TensorVariable:
        spread = 2 * field.rank * pt.log(sigma) - field.log_determinant(pt, *shape)
        inside = constant + spread + quadratic_form(field, shape, value - mean) / sigma**2
        if field.constraints is None:
            return inside
        return pt.switch(
            reflection.violation(value - mean) <= 1e-10 * (value**2).sum(), inside, np.inf
        )

    coordinates = FieldCoordinates(reflection, len(central))
    return random_vector(name, field.size, parameters, draw, deviance, coordinates, dims)
