"""The surrogate's conditional Gaussian, to first order about the mode of the hyperparameters."""

from dataclasses import dataclass

import numpy as np

from spatialepi.gmrf import whitening
from spatialepi.gmrf.symbolic import positions
from spatialepi.inference import system
from spatialepi.inference.latent import Latent
from spatialepi.inference.rivals import Rival

_STEP = 0.1


@dataclass(frozen=True, eq=False)
class Expansion:
    """Vectors are in the order of `Latent`'s unknowns, with each block's scale divided out."""

    theta: np.ndarray
    #: The layout and values of the Cholesky factor, which is for the unknowns times `scales`.
    family: whitening.Family
    factor: np.ndarray
    scales: np.ndarray
    mean: np.ndarray
    #: For each hyperparameter, the slope of the mean and of the log of each pivot's sd.
    mean_slopes: np.ndarray
    spread_slopes: np.ndarray
    #: The observed rows' sites.
    w: np.ndarray
    b: np.ndarray

    def covariance(self, vector: np.ndarray) -> np.ndarray:
        """Multiply by the conditional covariance."""
        return whitening.solve(self.family, self.factor, vector / self.scales) / self.scales


def expand(rival: Rival) -> Expansion | None:
    """Expand about a mode, by central differences; None if its search did not settle."""
    (theta, _, found), surrogate, _ = rival
    latent = surrogate.latent
    state, point, work = surrogate.state(), latent.point(), latent.workspace()
    pivots = positions(latent.system.layout, latent.place, latent.place)

    def moments(theta: np.ndarray) -> np.ndarray:
        settings = latent.settings(theta[None])
        surrogate.condition(settings, 0, state, work)
        system.realise(latent.system, state, np.zeros(latent.noise_size), point, work)
        scales = _scales(latent, settings.values[0])
        with np.errstate(all="ignore"):
            spreads = np.log(state.factor[pivots] / scales)
        return np.array([point.x[latent.place] / scales, spreads, scales])

    steps = _STEP * np.eye(len(theta))
    slopes = np.array([moments(theta + step) - moments(theta - step) for step in steps])
    slopes = slopes.reshape(len(theta), 3, latent.size) / (2 * _STEP)
    mean, _, scales = moments(theta)
    if not (found and np.isfinite(slopes).all() and np.isfinite(state.factor).all()):
        return None
    family = whitening.family(latent.system)
    return Expansion(
        theta, family, state.factor, scales, mean, slopes[:, 0], slopes[:, 1], state.w, state.b
    )


def _scales(latent: Latent, values: np.ndarray) -> np.ndarray:
    named = dict(zip((hyper.name for hyper in latent.spec.hyperparameters), values, strict=True))
    each = [block.scale(named) for block in latent.blocks]
    return np.repeat([*each, 1.0], [*np.diff(latent.starts), len(latent.anchor)])
