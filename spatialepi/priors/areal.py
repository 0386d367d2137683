"""Priors over a neighbour graph, for any PyMC model."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import scipy.sparse as sp
from pytensor.graph import Constant
from pytensor.tensor import TensorVariable

from spatialepi.errors import InputError
from spatialepi.geometry.adjacency import Adjacency
from spatialepi.gmrf import areal
from spatialepi.gmrf.field import Field
from spatialepi.gmrf.mixing import penalised_mixing
from spatialepi.priors import arguments
from spatialepi.priors.convolution import convolution
from spatialepi.priors.field import gaussian_field
from spatialepi.priors.forms import Form, convolution_form, field_form
from spatialepi.priors.operations import product
from spatialepi.priors.tabulated import bounded_variable


def ICAR(
    name: str,
    graph: Adjacency,
    sigma: Any = None,
    *,
    mu: Any = 0.0,
    scale: bool = True,
    component_intercepts: bool = True,
    centered: bool | None = None,
    dims: str | None = None,
) -> TensorVariable:
    """Add an intrinsic CAR effect, in the order of ``graph.ids``.

    On each component it sums to zero and has precision ``s (D - W) / sigma^2``, where W holds the
    edge weights, D their row sums and s the scaling factor. An island is Normal(0, sigma).

    Parameters
    ----------
    name
        The name of the effect in the model, and the prefix of the variables made for it.
    graph
        The neighbours.
    sigma
        A number, a scalar PyMC variable or an `se.Prior`. By default ``{name}_sigma`` is made,
        with a HalfNormal(1) prior.
    mu
        A mean to add: a scalar, or one value for each area. On a large map, coefficients mix far
        faster when their part of the predictor is passed here than when it is added afterwards.
    scale
        Whether to use s, which makes sigma the typical sd of an area on any graph.
    component_intercepts
        Whether each component of two or more areas, except the largest, gets a Normal(0, 1)
        intercept in ``{name}_components``. Without one, its average is tied to the mainland's.
    centered
        If true the effect is itself the random variable, which suits large maps. If false it is
        built from standard normals, which suits data that say little. The default is true from
        500 areas. The distribution is the same.
    dims
        The model dimension with ``graph.ids`` as its labels. By default one called "area" is added.
    """
    dims, sigma = _areas(graph, dims), arguments.scale(f"{name}_sigma", sigma)
    mean = _mean(name, graph, mu, component_intercepts)
    field, centered = _icar(graph, scale), field_form(len(graph), centered)
    return gaussian_field(name, field, sigma, mu=mean, dims=dims, centered=centered)


def BYM(
    name: str,
    graph: Adjacency,
    spatial_sigma: Any = None,
    iid_sigma: Any = None,
    *,
    mu: Any = 0.0,
    scale: bool = True,
    component_intercepts: bool = True,
    centered: Form | None = None,
    dims: str | None = None,
) -> TensorVariable:
    """Add ``spatial_sigma * phi + iid_sigma * theta``: an `ICAR` plus standard normal noise.

    Each scale is a number, a scalar PyMC variable or an `se.Prior`. By default
    ``{name}_spatial_sigma`` and ``{name}_iid_sigma`` are made, with HalfNormal(1) priors.
    The other arguments are those of `BYM2`.
    """
    dims, form = _areas(graph, dims), convolution_form(len(graph), centered, mu)
    spatial = arguments.scale(f"{name}_spatial_sigma", spatial_sigma)
    iid = arguments.scale(f"{name}_iid_sigma", iid_sigma)
    mean = _mean(name, graph, mu, component_intercepts)
    return convolution(name, _icar(graph, scale), mean, spatial, iid, dims=dims, form=form)


def BYM2(
    name: str,
    graph: Adjacency,
    sigma: Any = None,
    rho: Any = None,
    *,
    mu: Any = 0.0,
    component_intercepts: bool = True,
    centered: Form | None = None,
    dims: str | None = None,
) -> TensorVariable:
    """Add ``sigma * (sqrt(rho) * phi + sqrt(1 - rho) * theta)``: a scaled `ICAR` plus noise.

    `rho`, the share of the variance that is spatial, is a number, a scalar PyMC variable or an
    `se.Prior`. ``se.Prior("PC", u=0.5, alpha=0.5)`` is the penalised-complexity prior with
    P(rho < u) = alpha. By default ``{name}_rho`` is made, with a uniform prior.

    The other arguments are those of `ICAR`, and `centered` may also be ``"partly"``, which needs
    no factorisation. From 500 areas that is the default, unless `mu` holds the model's slopes.
    """
    dims, form = _areas(graph, dims), convolution_form(len(graph), centered, mu)
    sigma = arguments.scale(f"{name}_sigma", sigma)
    field, rho = _icar(graph, True), _mixing(f"{name}_rho", rho, graph)
    mean = _mean(name, graph, mu, component_intercepts)
    if isinstance(rho, Constant) and rho.data == 1:  # with no noise left, the sums are exactly zero
        return gaussian_field(name, field, sigma, mu=mean, dims=dims, centered=bool(form))
    spatial, iid = sigma * pt.sqrt(rho), sigma * pt.sqrt(1 - rho)
    return convolution(name, field, mean, spatial, iid, dims=dims, form=form)


def Leroux(
    name: str,
    graph: Adjacency,
    sigma: Any = None,
    rho: Any = None,
    *,
    mu: Any = 0.0,
    centered: bool | None = None,
    dims: str | None = None,
) -> TensorVariable:
    """Add an effect with precision ``(rho (D - W) + (1 - rho) I) / sigma^2``, for rho in [0, 1).

    By default ``{name}_rho`` is made, with a uniform prior.
    The other arguments are those of `ICAR`.
    """
    return _proper(areal.leroux, name, graph, sigma, rho, mu, centered, dims)


def ProperCAR(
    name: str,
    graph: Adjacency,
    sigma: Any = None,
    rho: Any = None,
    *,
    mu: Any = 0.0,
    centered: bool | None = None,
    dims: str | None = None,
) -> TensorVariable:
    """Add an effect with precision ``(D - rho W) / sigma^2``, for rho in [0, 1).

    An island is Normal(0, sigma). By default ``{name}_rho`` is made, with a uniform prior.
    The other arguments are those of `ICAR`.
    """
    return _proper(areal.proper_car, name, graph, sigma, rho, mu, centered, dims)


def _proper(
    build: Callable[[sp.csr_array], Field],
    name: str,
    graph: Adjacency,
    sigma: Any,
    rho: Any,
    mu: Any,
    centered: bool | None,
    dims: str | None,
) -> TensorVariable:
    dims, sigma = _areas(graph, dims), arguments.scale(f"{name}_sigma", sigma)
    shape, mean = (arguments.proportion(f"{name}_rho", rho),), _mean(name, graph, mu, False)
    field, centered = build(graph.matrix), field_form(len(graph), centered)
    return gaussian_field(name, field, sigma, shape, mu=mean, dims=dims, centered=centered)


def _areas(graph: Any, dims: str | None) -> str:
    if not isinstance(graph, Adjacency):
        raise InputError(
            f"The graph must be an se.Adjacency, not a {type(graph).__name__}. Make one with "
            "se.adjacency(areas), or from a matrix with se.Adjacency.from_scipy(matrix)."
        )
    return arguments.dimension(dims, graph.ids, "area")


def _icar(graph: Adjacency, scaled: bool) -> Field:
    return areal.icar(graph.matrix, graph.scaling_factors if scaled else None)


def _mixing(name: str, given: Any, graph: Adjacency) -> TensorVariable:
    if arguments.prior_name(given) != "PC":
        return arguments.proportion(name, given, up_to_one=True)
    return bounded_variable(name, penalised_mixing(_icar(graph, True), **given.params).log_density)


def _mean(name: str, graph: Adjacency, mu: Any, component_intercepts: bool) -> TensorVariable:
    """Check the caller's mean, and add the intercepts that free offshore regions from it."""
    mean = pt.as_tensor(mu)
    if mean.type.shape not in ((), (None,), (1,), (len(graph),)):
        raise InputError(
            f"mu must be a scalar or hold one value for each of the {len(graph):,} areas, in the "
            f"order of graph.ids, but its shape is {mean.type.shape}."
        )
    membership = areal.offshore_membership(graph.matrix)
    if not (component_intercepts and membership.shape[1]):
        return mean
    first_areas = graph.ids[np.ravel(membership.argmax(axis=0))]
    dims = arguments.dimension(None, first_areas, "component")
    return mean + product(membership, pm.Normal(f"{name}_components", dims=dims))
