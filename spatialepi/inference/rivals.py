"""Posteriors with several modes.

An effect over time can follow a cycle in the data, or stay smooth and leave the cycle to the noise.
No chain crosses the valley between the two, and they can differ in mass by any factor.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from spatialepi.inference.latent import Latent
from spatialepi.inference.mode import Mode, search, settle
from spatialepi.inference.surrogate import Surrogate

# A search would end at a known mode once this near: in standard deviations, or in the one moved.
_SAME, _SAME_VALUE = 2.0, 0.5
_NEGLIGIBLE_SHARE = 0.002
# Steps in theta that quieten a source of noise, by the end of its parameter's name.
_QUIETER = {"sigma": -2.5, "alpha": 5.0}


class Rival(NamedTuple):
    """A mode, with sites fitted there and its approximate share of the posterior."""

    mode: Mode
    surrogate: Surrogate
    share: float

    @property
    def matters(self) -> bool:
        """Whether it holds enough of the posterior to be sampled."""
        return self.share > _NEGLIGIBLE_SHARE


def find_modes(latent: Latent, advance: Callable[[], None] = lambda: None) -> list[Rival]:
    """Return the modes of theta, the heaviest first."""
    start = np.array([hyper.start for hyper in latent.spec.hyperparameters])
    surrogate = Surrogate(latent)
    surrogate.begin(start)
    surrogate.refine(start)
    modes = [search(surrogate.log_density, surrogate.refine, start, advance)]
    surrogates = [surrogate]
    for k, theta in _other_starts(latent, start, modes[0].theta):
        known = partial(_is_known, modes, k)
        # Most searches lead back, so the sites stay as they are until one does not.
        theta = search(surrogate.log_density, lambda theta: 0.0, theta, advance, known).theta
        if not known(theta):
            other = surrogate.refitted(theta, 1)
            mode = search(other.log_density, other.refine, theta, advance, known)
            if mode.found:
                modes.append(mode)
                surrogates.append(other)
    shares = softmax([*map(_log_mass, modes, surrogates)]) if modes[1:] else [1.0]
    best, *rest = sorted(map(Rival, modes, surrogates, shares), key=lambda rival: -rival.share)
    return [best._replace(mode=settle(best.surrogate, best.mode, advance)), *rest]


def nearest(rivals: list[Rival], theta: np.ndarray) -> np.ndarray:
    """Return the position of the mode to which each row of theta belongs."""
    return np.argmin([rival.mode.distance(theta) for rival in rivals], axis=0)


def _is_known(modes: list[Mode], k: int, theta: np.ndarray) -> bool:
    return any(
        mode.distance(theta) < _SAME or abs(theta - mode.theta)[k] < _SAME_VALUE for mode in modes
    )


def _other_starts(
    latent: Latent, start: np.ndarray, mode: np.ndarray
) -> Iterator[tuple[int, np.ndarray]]:
    """Start each such effect rough among quiet noise, and smooth among the usual noise."""
    hypers = latent.spec.hyperparameters
    terms = np.array([hyper.name.rpartition("_")[0] for hyper in hypers])
    quieter = np.array([_QUIETER.get(hyper.name.rpartition("_")[2], 0.0) for hyper in hypers])
    for k, hyper in enumerate(hypers):
        if hyper.rough_and_smooth is not None:
            rough = np.where(terms == terms[k], start, mode + quieter)
            smooth = np.where(quieter != 0, start, mode)
            rough[k], smooth[k] = start[k] + np.array(hyper.rough_and_smooth)
            yield from [(k, rough), (k, smooth)]


def _log_mass(mode: Mode, surrogate: Surrogate) -> float:
    mass = surrogate.evidence(mode.theta) + np.linalg.slogdet(mode.axes)[1]
    return float(np.nan_to_num(mass, nan=-np.inf))
