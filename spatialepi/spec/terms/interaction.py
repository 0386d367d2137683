"""``interaction(id, t, type=4)``: Knorr-Held's four space-time interactions."""

import numpy as np

from spatialepi.gmrf import series, spacetime
from spatialepi.gmrf.field import independent
from spatialepi.gmrf.recursion import Recursion
from spatialepi.spec.context import Context
from spatialepi.spec.over_time import (
    Drift,
    area_series,
    clock,
    group_series,
    time_block,
    walk_sigma,
)
from spatialepi.spec.term import Term, Values

_WORDING = {
    1: "independent in each area and period",
    2: "a random walk in each area",
    3: "spatially smooth in each period",
    4: "smooth over both space and time",
}


def term(context: Context, id: str, t: str, type: int = 4, *, name: str) -> Term:
    """State the effect with precision ``R_space (x) R_time / sigma^2`` (Knorr-Held, 2000)."""
    smooth, walks = spacetime.interaction_type(type)
    time = clock(context, t, fewest=1 + walks)
    paths = (area_series if smooth else group_series)(context, id, time)
    count, periods = len(paths.ids), time.axis.size
    space = (
        spacetime.interaction_space(context.graph.matrix, True) if smooth else independent(count)
    )
    sd = series.walk_scale(periods) ** -0.5 if walks else 1.0

    def noise(rng: np.random.Generator, values: Values, shape: tuple[int, int, int]) -> np.ndarray:
        return sd * space.draw(rng, shape[1] * shape[2]).T.reshape(shape)

    recursion = Recursion(lambda values: (1,) if walks else (), noise)
    block = time_block(name, spacetime.interaction(space, periods, walks), time, recursion, paths)
    return Term(
        name,
        f"a space-time interaction of Knorr-Held type {type} ({_WORDING[type]})",
        (walk_sigma(context, name) if walks else context.sigma(f"{name}_sigma"),),
        (block,),
        details=Drift(time, recursion) if walks else None,
    )
