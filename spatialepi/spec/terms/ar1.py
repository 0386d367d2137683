"""``ar1(t)``: autocorrelated noise about the rest of the model."""

from spatialepi.gmrf.recursion import Recursion, white_noise
from spatialepi.gmrf.series import ar1
from spatialepi.gmrf.spacetime import replicated
from spatialepi.spec.context import Context
from spatialepi.spec.hyperparameter import Hyperparameter
from spatialepi.spec.over_time import clock, group_series, time_block
from spatialepi.spec.prior import Prior
from spatialepi.spec.term import Term


def term(context: Context, t: str, *, each: str | None = None, name: str) -> Term:
    """State the stationary effect with ``cov(u[s], u[t]) = sigma^2 rho^|s - t|``.

    With `each`, every value of that column has an independent series of its own.
    """
    time = clock(context, t, fewest=2)
    uniform = Prior("Uniform", lower=-1, upper=1)
    rho = Hyperparameter(f"{name}_rho", uniform, 0.3, (-1.0, 1.0), rough_and_smooth=(0.0, 5.0))
    recursion = Recursion(
        lambda values: (values[rho.name],),
        white_noise(lambda values: (1 - values[rho.name] ** 2) ** 0.5),
    )
    paths = None if each is None else group_series(context, each, time)
    field = replicated(ar1(time.axis.size), 1 if paths is None else len(paths.ids))
    return Term(
        name,
        "first-order autocorrelation over time" + (f" within each {each}" if each else ""),
        (context.sigma(f"{name}_sigma"), rho),
        (time_block(name, field, time, recursion, paths, (rho.name,)),),
    )
