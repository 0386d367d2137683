"""``rw1(t)``: a first-order random walk over time."""

from spatialepi.gmrf.series import random_walk
from spatialepi.spec.context import Context
from spatialepi.spec.over_time import Drift, clock, time_block, walk_recursion, walk_sigma
from spatialepi.spec.term import Term


def term(context: Context, t: str, *, name: str) -> Term:
    """State ``u[t] - u[t-1] ~ Normal(0, sigma^2 / s)``, scaled, and summing to zero."""
    time = clock(context, t, fewest=2)
    recursion = walk_recursion(time.axis.size, 1)
    return Term(
        name,
        "a first-order random walk over time",
        (walk_sigma(context, name),),
        (time_block(name, random_walk(time.axis.size), time, recursion),),
        details=Drift(time, recursion),
    )
