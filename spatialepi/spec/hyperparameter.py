"""A scale, correlation or dispersion, with its prior and its map to the real line."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit

from spatialepi.errors import InputError
from spatialepi.spec.prior import Prior

#: A prior for ``x_sigma`` may be given under these endings, on these powers of it.
SCALES = {"sigma": 1.0, "variance": 2.0, "precision": -2.0}


@dataclass(frozen=True, eq=False)
class Hyperparameter:
    """One parameter of a random term or a family."""

    name: str
    #: The prior of ``value ** power``, cut to `limits`.
    prior: Prior
    #: Where the search for the posterior mode starts.
    typical: float
    limits: tuple[float, float] = (0.0, math.inf)
    power: float = 1.0
    #: ``tilt(value, xp)`` is added to the log prior, for a density that `Prior` cannot name.
    tilt: Callable[[Any, Any], Any] | None = None
    #: ``penalised(self, u, alpha)`` returns this parameter under ``Prior("PC", u=, alpha=)``.
    penalised: "Callable[[Hyperparameter, float, float], Hyperparameter] | None" = None
    #: The prior in words, where `prior` and `power` alone would mislead.
    wording: str = ""
    #: Steps from `start` that make the effect rough and smooth, if each may be a posterior mode.
    rough_and_smooth: tuple[float, float] | None = None

    def under(self, prior: Prior, power: float = 1.0) -> "Hyperparameter":
        """Return this parameter with a user's prior on ``value ** power``."""
        chosen = replace(self, prior=prior, power=power, tilt=None, wording="")
        if prior.name == "PC":
            if self.penalised is None or power != 1:
                raise InputError(f"There is no PC prior on this scale of {self.name!r}.")
            chosen = self.penalised(chosen, prior.params["u"], prior.params["alpha"])
            chosen = replace(chosen, wording=str(prior))
        if not chosen.bounds[0] < chosen.bounds[1]:
            raise InputError(
                f"The prior {prior} allows none of the values that {self.name!r} can take, "
                f"which run from {self.limits[0]:g} to {self.limits[1]:g}."
            )
        return chosen

    @property
    def statement(self) -> str:
        """The prior in force, as people would write it."""
        scale = "" if self.power == 1 else f" on {self.name}^{self.power:g}"
        return self.wording or f"{self.prior}{scale}"

    @cached_property
    def bounds(self) -> tuple[float, float]:
        """The values that both the limits and the prior allow."""
        ends = np.array(self.prior.support)
        if self.power != 1:
            with np.errstate(divide="ignore"):
                ends = np.sort(ends.clip(0) ** (1 / self.power))
        return max(float(ends[0]), self.limits[0]), min(float(ends[1]), self.limits[1])

    @property
    def start(self) -> float:
        """The typical value on the real line, or a central one if the prior rules it out."""
        low, high = self.bounds
        if not low < self.typical < high:
            return 0.0 if high < math.inf else math.log(low)
        return float(self.on_the_line(self.typical))

    def on_the_line(self, value: Any, xp: Any = np) -> Any:
        """Return the points of the real line that `constrain` takes to these values."""
        low, high = self.bounds
        above = xp.log(value - low + 1e-300)
        return above - xp.log(high - value + 1e-300) if high < math.inf else above

    def constrain(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the values at points of the real line, and the log prior density there."""
        low, high = self.bounds
        if high < math.inf:
            value = low + (high - low) * expit(theta)
            density = theta - 2 * np.logaddexp(0.0, theta)
        else:
            value, density = low + np.exp(theta), theta
        if self.power == 1:
            density = density + self.prior.log_kernel(value)
        else:
            stretch = (self.power - 1) * np.log(value)
            density = density + self.prior.log_kernel(value**self.power) + stretch
        return value, density if self.tilt is None else density + self.tilt(value, np)

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Draw from the prior."""
        if self.tilt is not None:
            values, density = self.constrain(np.linspace(-30, 30, 20_001))
            mass = np.cumsum(np.exp(density - density.max()))
            return np.interp(rng.uniform(0, mass[-1], count), mass, values)
        distribution = self.prior.distribution()
        with np.errstate(divide="ignore"):
            low, high = np.sort(distribution.cdf(np.array(self.bounds) ** self.power))
        return distribution.ppf(rng.uniform(low, high, count)) ** (1 / self.power)


def _exponential_tail(sigma: Hyperparameter, u: float, alpha: float) -> Hyperparameter:
    if u <= 0:
        raise InputError(f"In the PC prior for {sigma.name!r}, u must be positive.")
    return replace(sigma, prior=Prior("Exponential", lam=-math.log(alpha) / u))


def standard_deviation(name: str, unit: float) -> Hyperparameter:
    """Return a scale with the default prior, HalfNormal(`unit`)."""
    prior = Prior("HalfNormal", sigma=unit)
    return Hyperparameter(name, prior, 0.4 * unit, penalised=_exponential_tail)


def proportion(name: str) -> Hyperparameter:
    """Return a parameter between 0 and 1 with the default prior, which is uniform."""
    return Hyperparameter(name, Prior("Beta", alpha=1, beta=1), 0.5, (0.0, 1.0))
