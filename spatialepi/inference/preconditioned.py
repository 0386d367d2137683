"""A large model in coordinates where its posterior is nearly standard normal.

The sparse engine's surrogate gives the latent vector a conditional mean m and a precision L L' at
the mode of the hyperparameters. With d their departure from that mode, damped, the sampler moves z:

    x = (scale / scale at the mode) * (m + J d + L^-T P (exp(A d) * z))

J and A are the slopes of the mean and of log L's diagonal. Effects that each touch one row are
whitened in closed form. The density is the model's own, so all this decides only the speed.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.tensor import TensorVariable

from spatialepi.gmrf import whitening
from spatialepi.inference.expansion import Expansion, expand
from spatialepi.inference.latent import Latent
from spatialepi.inference.rivals import Rival, find_modes
from spatialepi.inference.translation import Translation, observe, predictor
from spatialepi.inference.variables import hyperparameter, log_prior
from spatialepi.priors.field import quadratic_form
from spatialepi.priors.operations import Linear, product
from spatialepi.spec.description import ModelSpec
from spatialepi.spec.prior import Prior
from spatialepi.spec.term import Values


def precondition(spec: ModelSpec, rival: Rival) -> Translation | None:
    """State the model in the coordinates of this mode; None if its search did not settle."""
    latent, expansion = rival.surrogate.latent, expand(rival)
    if expansion is None:
        return None
    with pm.Model() as model:
        values = {hyper.name: hyperparameter(hyper) for hyper in spec.hyperparameters}
        x = _within_bounds(spec, latent, expansion, _unknowns(spec, expansion, values))
        beta = _coefficients(spec, latent, x[latent.starts[-1] :])
        effects = _shared_effects(latent, x, values)
        if spec.row_block is not None:
            shared = predictor(spec, beta, effects) - latent.base
            effects[spec.row_block.name] = _row_effects(spec, expansion, shared, values)
        observe(spec, predictor(spec, beta, effects), spec.parameter(values))
    return Translation(model, values, beta, effects)


def approximate_modes(spec: ModelSpec, cores: int) -> list[Rival]:
    """Find any model's modes, with normal priors standing in for those of its coefficients."""
    normal = {key: _like_normal(prior) for key, prior in spec.coefficients.priors.items()}
    stand_in = replace(spec, coefficients=replace(spec.coefficients, priors=normal))
    return find_modes(Latent(stand_in, 2, cores))


def _like_normal(prior: Prior) -> Prior:
    """Stand in for a prior in the surrogate. It errs wide, so as to leave the data in charge."""
    if prior.name == "Normal":
        return prior
    if prior.flat:
        return Prior("Flat")
    low, middle, high = prior.distribution().ppf([0.025, 0.5, 0.975])
    return Prior("Normal", mu=middle, sigma=(high - low) / 2)


def _unknowns(spec: ModelSpec, expansion: Expansion, values: Values) -> TensorVariable:
    """Return the blocks' u at unit scale, then the standardised coefficients."""
    family, factor, size = expansion.family, expansion.factor, len(expansion.mean)
    mean, stretch = expansion.mean, pt.zeros(size)
    for k, hyper in enumerate(spec.hyperparameters):
        departure = pt.tanh(hyper.on_the_line(values[hyper.name], pt) - expansion.theta[k])
        mean = mean + departure * expansion.mean_slopes[k]
        stretch = stretch + departure * expansion.spread_slopes[k]
    noise, square = pt.exp(stretch) * pm.Flat("z", shape=size), (size, size)
    # The constraints leave some directions of the noise unused, and those are standard normal.
    unused = noise - Linear(whitening.project, whitening.project, family, square)(factor, noise)
    pm.Potential("z_density", stretch.sum() - 0.5 * (unused**2).sum())
    colour = Linear(whitening.colour, whitening.colour_transposed, family, square)
    return mean + colour(factor, noise) / expansion.scales


def _within_bounds(
    spec: ModelSpec, latent: Latent, expansion: Expansion, x: TensorVariable
) -> TensorVariable:
    """Bend bounded coefficients into their priors' supports; the rest of x follows them."""
    fixed, first = spec.coefficients, latent.starts[-1]
    supports = np.array([prior.support for prior in fixed.priors.values()]).reshape(-1, 2)
    bounded = np.isfinite(supports).any(axis=1)
    if not bounded.any():
        return x
    rows = fixed.on_prior_scale(latent.to_beta)[bounded]
    covariances = np.array([expansion.covariance(np.r_[np.zeros(first), row]) for row in rows])
    own = covariances[:, first:] @ rows.T
    free = latent.anchor[bounded] + rows @ x[first:]
    widths = np.sqrt(own.diagonal())
    bent = [_bend(free[k], low, high, widths[k]) for k, (low, high) in enumerate(supports[bounded])]
    pm.Potential("bending", sum(log_slope for _, log_slope in bent))
    return x + (pt.stack([value for value, _ in bent]) - free) @ np.linalg.solve(own, covariances)


def _bend(free: TensorVariable, low: float, high: float, width: float) -> tuple[Any, Any]:
    """Map the line onto (low, high), changing little inside. Also gives the map's log-slope."""
    if low == -np.inf:
        value, log_slope = _bend(-free, -high, np.inf, width)
        return -value, log_slope
    above = (free - low) / width
    if high == np.inf:
        return low + width * pt.softplus(above), -pt.softplus(-above)
    beyond = (free - high) / width
    log_slope = np.log(-np.expm1((low - high) / width)) - pt.softplus(-above) - pt.softplus(beyond)
    return low + width * (pt.softplus(above) - pt.softplus(beyond)), log_slope


def _coefficients(spec: ModelSpec, latent: Latent, standardised: TensorVariable) -> TensorVariable:
    fixed = spec.coefficients
    if not fixed.names:
        return pt.zeros(0)
    beta = latent.anchor + latent.to_beta @ standardised
    on_prior_scale = np.linalg.inv(fixed.from_prior_scale) @ beta
    pm.Potential("coefficients_density", log_prior(list(fixed.priors.values()), on_prior_scale))
    return beta


def _shared_effects(latent: Latent, x: TensorVariable, values: Values) -> dict[str, TensorVariable]:
    effects = {}
    for k, block in enumerate(latent.blocks):
        field, u = block.field, x[latent.starts[k] : latent.starts[k + 1]]
        shape = [values[name] for name in block.shape]
        twice = field.log_determinant(pt, *shape) - quadratic_form(field, shape, u)
        pm.Potential(f"block_{k}_density", twice / 2)
        unit = u if field.basis is None else product(field.basis, u)
        effects[block.name] = block.scale(values) * unit
    return effects


def _row_effects(
    spec: ModelSpec, expansion: Expansion, shared: TensorVariable, values: Values
) -> TensorVariable:
    """Whiten each effect under its row's site, given the rest of that row's predictor."""
    block = spec.row_block
    assert block is not None
    scale, loadings = block.scale(values), spec.designs[block.name][spec.outcome.observed].T
    variance = 1 / (1 + scale**2 * (loadings.power(2) @ expansion.w))
    pull = scale * product(loadings, expansion.b - expansion.w * shared)
    unit = variance * pull + pt.sqrt(variance) * pm.Flat("row_z", shape=block.field.size)
    pm.Potential("row_density", 0.5 * (pt.log(variance) - unit**2).sum())
    return scale * unit
