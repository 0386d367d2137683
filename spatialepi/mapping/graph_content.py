"""The map of a neighbour graph."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from spatialepi.errors import InputError
from spatialepi.geometry.adjacency import Adjacency
from spatialepi.geometry.contiguity import adjacency
from spatialepi.io.ids import match_ids
from spatialepi.mapping.cells import Cells
from spatialepi.mapping.classes import Legend
from spatialepi.mapping.content import MapContent, View, area_names, boundaries
from spatialepi.mapping.options import MapOptions

COLOURS = ("#d5e2ec", "#f0c05a", "#c8452c")
LABELS = ("Largest linked group", "Smaller linked group", "Island: no neighbours")


def graph_content(
    source: Any, graph: Adjacency | None, name: Hashable | None, title: str
) -> MapContent:
    """Describe the map of the areas' links, their separate groups and their islands."""
    areas = boundaries(MapOptions(areas=source))
    graph = adjacency(areas) if graph is None else graph
    if not isinstance(graph, Adjacency):
        raise InputError(f"graph= takes an Adjacency, not a {type(graph).__name__}.")
    cells = Cells(match_ids(graph.ids, areas.index, column="graph.ids"), len(areas))
    count, component = connected_components(graph.matrix, directed=False)
    sizes = np.bincount(component)
    island = sizes[component] == 1
    used, kind = np.unique(np.where(island, 2, component != sizes.argmax()), return_inverse=True)
    view = View(
        key="graph",
        label="Neighbours",
        units="",
        legend=Legend([COLOURS[k] for k in used], [LABELS[k] for k in used]),
        values=cells.spread(kind),
        note=(
            f"Lines join neighbours. Areas: {len(kind):,}. Links: {graph.n_edges:,}. "
            f"Linked groups: {count - island.sum():,}. Islands, ringed: {island.sum():,}."
        ),
    )
    return MapContent(
        areas=areas,
        names=area_names(areas, name),
        title=str(title),
        views=[view],
        links=cells.area[np.column_stack(sparse.triu(graph.matrix, 1).nonzero())],
        ringed=cells.area[island].tolist(),
    )
