"""What a family of outcomes is made of. Engines know nothing else of it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from spatialepi.spec.hyperparameter import Hyperparameter
from spatialepi.spec.links import inverse_link


@dataclass(frozen=True, eq=False)
class Family:
    """The distribution of an outcome y given its size, linear predictor eta and parameter.

    The size is the exposure or the number of trials. `row`, `constant` and `step` take scalars
    and are compiled by Numba; `row` vectorises if it calls only `gmrf.elementary`. For counts, it
    must be linear in y from y = 1 on: that lets ranges be summed without a call for each count.
    """

    name: str
    #: For the methods paragraph: "Poisson".
    title: str
    link: Literal["log", "logit", "identity"]
    outcome: Literal["count", "binary", "real"]
    #: ``row(y, size, eta, parameter)``: the part of log p(y) that depends on eta, and its slope.
    row: Callable[[float, float, float, float], tuple[float, float]]
    #: ``constant(y, size, parameter)``: the rest of log p(y).
    constant: Callable[[float, float, float], float]
    #: ``step(y, size, parameter)``: exp(constant(y + 1) - constant(y)).
    step: Callable[[float, float, float], float] | None
    #: ``simulate(rng, size, eta, parameter)``, on arrays that broadcast.
    simulate: Callable[[np.random.Generator, Any, np.ndarray, Any], np.ndarray]
    #: ``pymc(pt, size, eta, parameter)``: the name and arguments of PyMC's distribution.
    pymc: Callable[[Any, Any, Any, Any], tuple[str, dict[str, Any]]]
    #: ``parameter(unit)``: the family's own parameter, if it has one.
    parameter: Callable[[float], Hyperparameter] | None = None
    #: ``thinning(parameter)``: a factor on the mean, as zero inflation has.
    thinning: Callable[[Any], Any] | None = None

    def rate(self, eta: np.ndarray, parameter: Any) -> np.ndarray:
        """Return the expected outcome for each unit of size."""
        rate = inverse_link(self.link, eta)
        return rate if self.thinning is None else rate * self.thinning(parameter)
