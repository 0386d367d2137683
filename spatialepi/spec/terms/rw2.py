"""``rw2(t)``: a smooth curve over time."""

from spatialepi.gmrf.series import random_walk
from spatialepi.spec.context import Context
from spatialepi.spec.over_time import Drift, clock, time_block, walk_recursion, walk_sigma
from spatialepi.spec.term import Columns, Term


def term(context: Context, t: str, *, name: str) -> Term:
    """State a scaled second-order walk about a straight line.

    The walk's prior says nothing of the line, so its slope is a coefficient, ``{name}_trend``,
    unless another term supplies one.
    """
    time = clock(context, t, fewest=3)
    recursion = walk_recursion(time.axis.size, 2)
    line = Columns((f"{name}_trend",), "time", time.centred, optional=True)
    return Term(
        name,
        "a second-order random walk over time",
        (walk_sigma(context, name),),
        (time_block(name, random_walk(time.axis.size, 2), time, recursion),),
        (line,),
        Drift(time, recursion),
    )
