"""A model as the user stated it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING

import pandas as pd

from spatialepi.spec.prior import Prior

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

    from spatialepi.geometry.adjacency import Adjacency


@dataclass(frozen=True, eq=False)
class Statement:
    """The arguments of `se.model`. Everything else about a model follows from them."""

    formula: str
    data: pd.DataFrame
    areas: "GeoDataFrame | None" = None
    graph: "Adjacency | None" = None
    id: str | None = None
    time: str | None = None
    family: str = "poisson"
    population: str | None = None
    expected: str | None = None
    trials: str | None = None
    suppressed: tuple[float, float] | None = None
    priors: Mapping[str, Prior] = field(default_factory=dict)

    @property
    def known_ids(self) -> pd.Index | None:
        """The ids that rows may have: the graph's, or else the areas'."""
        if self.graph is not None:
            return self.graph.ids
        return None if self.areas is None else self.areas.index


#: The keywords of `se.model`.
MODEL_OPTIONS = [each.name for each in fields(Statement) if each.name not in ("formula", "data")]
