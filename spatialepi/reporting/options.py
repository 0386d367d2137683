"""The choices that a report takes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from spatialepi.errors import InputError
from spatialepi.io.columns import column_key, find_column
from spatialepi.mapping.content import area_names
from spatialepi.mapping.options import MapOptions
from spatialepi.reporting.sentences import readable
from spatialepi.spec.description import ModelSpec

#: The keywords of `se.choropleth` that change nothing outside the map.
MAP_KEYWORDS = ("view", "views", "scheme", "k", "breaks", "palette", "crs")


@dataclass(frozen=True, kw_only=True)
class ReportOptions:
    """The keywords of `se.report`, which describes them."""

    title: str | None = None
    outcome: str | None = None
    source: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    name: str | None = None
    per: float | None = None
    age: str | None = None
    standard: Any = "us2000"
    protect: int | None = 10
    map: Mapping[str, Any] = field(default_factory=dict)

    def check(self, spec: ModelSpec) -> None:
        """Refuse whatever can be refused before a fit."""
        if unknown := [key for key in self.map if key not in MAP_KEYWORDS]:
            raise InputError(
                f"A report has no option {unknown[0]!r}. For its map it takes "
                f"{', '.join(MAP_KEYWORDS)}."
            )
        self.for_map()
        self.names(spec)
        if self.age is not None:
            find_column(spec.data, self.age, "age")

    def for_map(self) -> MapOptions:
        """Return the options that the map shares with the page."""
        shared = {key: getattr(self, key) for key in ("per", "age", "standard", "protect")}
        return MapOptions(**shared, **self.map)

    def label(self, column: str) -> str:
        """Return the words for a covariate."""
        given = {column_key(key): str(text) for key, text in self.labels.items()}
        return given.get(column_key(column), readable(column))

    def names(self, spec: ModelSpec) -> pd.Series:
        """Return names by id. The table's own are used only if `name` asks for them."""
        areas = spec.areas
        columns = () if areas is None else map(column_key, areas.columns)
        if areas is not None and (self.name is None or column_key(self.name) in columns):
            return pd.Series(area_names(areas, self.name), areas.index)
        if self.name is None or spec.id is None:
            return pd.Series(dtype="str")
        column = spec.data[find_column(spec.data, self.name, "name")]
        return column.astype("str").groupby(spec.data[spec.id].astype("str")).first().dropna()
