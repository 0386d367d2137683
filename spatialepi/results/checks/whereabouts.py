"""Where a model's observed rows lie in space and time, whether or not its formula says so."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy.sparse as sp

from spatialepi.io.ids import match_ids
from spatialepi.spec.description import ModelSpec

_SHORTEST_SERIES = 12


@dataclass(frozen=True, eq=False)
class Whereabouts:
    """Each is None where the model does not have it."""

    #: Each observed row's area, and which areas are neighbours.
    area: np.ndarray | None
    neighbours: sp.csr_array | None
    #: Each observed row's time step, and the column that gives it.
    step: np.ndarray | None
    time: str | None


def whereabouts(spec: ModelSpec) -> Whereabouts:
    """Place the observed rows."""
    seen, (area, neighbours) = spec.outcome.observed, _areas(spec)
    time = spec.time or (_counter(spec) if spec.id is None else None)
    step = None
    if time is not None:
        column = spec.data[time]
        step = column.rank().to_numpy(int) if spec.axis is None else spec.axis.positions(column)
    return Whereabouts(
        None if area is None else area[seen], neighbours, None if step is None else step[seen], time
    )


def _areas(spec: ModelSpec) -> tuple[np.ndarray | None, sp.csr_array | None]:
    if spec.id is None:
        return None, None
    graph = spec.graph
    if graph is None and spec.areas is not None:
        from spatialepi.geometry.contiguity import adjacency

        graph = adjacency(spec.areas)
    if graph is None:
        return pd.factorize(spec.data[spec.id], use_na_sentinel=False)[0], None
    return match_ids(spec.data[spec.id], graph.ids, column=spec.id), graph.matrix


def _counter(spec: ModelSpec) -> str | None:
    """Find a covariate that counts the rows off in even steps, as a hand-written trend does."""
    for name in spec.context.used:
        column = spec.data[name]
        if len(column) >= _SHORTEST_SERIES and pd.api.types.is_numeric_dtype(column):
            steps = np.diff(np.sort(column.to_numpy(float)))
            if steps[0] > 0 and np.allclose(steps, steps[0]):
                return name
    return None
