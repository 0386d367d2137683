"""A prior, named as PyMC names it."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

from spatialepi.errors import InputError
from spatialepi.spec.distributions import DISTRIBUTIONS

_MAY_BE_NEGATIVE = {"mu", "lower", "upper", "u"}


@dataclass(frozen=True, init=False, repr=False)
class Prior:
    """A prior distribution, with PyMC's name and parameters.

    It is used as given, on the scale of the user's own columns.

    Parameters
    ----------
    name
        Such as ``"Normal"``, ``"HalfNormal"``, ``"Gamma"``, ``"Beta"``, ``"Uniform"`` or
        ``"Flat"``. ``"PC"``, with `u` and `alpha`, is the penalised-complexity prior:
        P(sigma > u) = alpha, P(rho < u) = alpha or P(range < u) = alpha.
    **params
        Numbers. Other parameterisations, such as `tau`, are turned into the usual one.

    Examples
    --------
    >>> Prior("Normal", mu=0, tau=4)
    Normal(mu=0, sigma=0.5)
    """

    name: str
    params: dict[str, float]

    def __init__(self, name: str, /, **params: float) -> None:
        if name not in DISTRIBUTIONS:
            raise InputError(f"Unknown prior {name!r}. Use one of: {', '.join(DISTRIBUTIONS)}.")
        _check_values(name, params)
        object.__setattr__(self, "name", name)
        object.__setattr__(self, "params", _usual_parameters(name, params))
        _check_values(name, self.params)
        low, high = self.support
        if not low < high or (name == "Uniform" and math.isinf(high - low)):
            raise InputError(f"The prior {self} needs finite bounds with lower below upper.")
        if name == "PC" and self.params["alpha"] >= 1:
            raise InputError(f"In the prior {self}, alpha is a probability and must be below 1.")

    def __repr__(self) -> str:
        return f"{self.name}({', '.join(f'{k}={v:.4g}' for k, v in self.params.items())})"

    @property
    def flat(self) -> bool:
        """Whether it is improper, and so says nothing and has no draws."""
        return self.name in ("Flat", "HalfFlat")

    @property
    def support(self) -> tuple[float, float]:
        """The lowest and highest values that it allows."""
        low, high = DISTRIBUTIONS[self.name].support
        return self.params.get("lower", low), self.params.get("upper", high)

    def log_kernel(self, x: Any) -> Any:
        """Return the log density within the support, up to a constant."""
        return DISTRIBUTIONS[self.name].log_kernel(x, *self.params.values())

    def distribution(self) -> Any:
        """Return the same distribution as a frozen SciPy one."""
        from scipy import stats

        make = DISTRIBUTIONS[self.name].scipy
        if make is None:
            raise InputError(f"The prior {self} has no draws of its own. Give a proper prior.")
        return make(stats, *self.params.values())


def _check_values(name: str, params: dict[str, float]) -> None:
    for key, value in params.items():
        bound = key in ("lower", "upper")
        if not isinstance(value, Real) or math.isnan(value) or (math.isinf(value) and not bound):
            raise InputError(f"In a {name} prior, {key} must be one finite number, not {value!r}.")
        if value <= 0 and key not in _MAY_BE_NEGATIVE and (name, key) != ("Cauchy", "alpha"):
            raise InputError(f"In a {name} prior, {key} must be positive, but it is {value:.4g}.")


def _usual_parameters(name: str, given: dict[str, float]) -> dict[str, float]:
    kind, params = DISTRIBUTIONS[name], dict(given)
    for keys, convert in kind.alternatives.items():
        if all(key in params for key in keys):
            converted = convert(*(params[key] for key in keys))
            if not converted.keys() & (params.keys() - set(keys)):
                params = {k: v for k, v in params.items() if k not in keys} | converted
    complete = {**kind.defaults, **params}
    if len(complete) > len(kind.defaults) or None in complete.values():
        raise InputError(
            f"A {name} prior takes {', '.join(kind.defaults) or 'no parameters'}, "
            f"but was given {', '.join(given) or 'none'}."
        )
    return {key: float(value or 0.0) for key, value in complete.items()}
