"""The map of a column of values by area."""

from collections.abc import Hashable, Mapping

import numpy as np
import pandas as pd

from spatialepi.epi.tallies import is_small
from spatialepi.errors import InputError, first_few, warn
from spatialepi.io.cells import distinct_text, is_missing, to_floats
from spatialepi.io.columns import column_key, find_column, numeric_column
from spatialepi.io.counts import BELOW, MARKER, RANGE, parse_counts
from spatialepi.mapping import palettes, privacy
from spatialepi.mapping.cells import Cells, place_rows
from spatialepi.mapping.classes import Legend, graded_legend
from spatialepi.mapping.content import MapContent, View, area_names, boundaries, position_of
from spatialepi.mapping.numbers import decimals_for, decimals_given
from spatialepi.mapping.options import MapOptions

RATIO_NAMES = frozenset({"smr", "sir", "rr", "relative risk", "ratio", "rate ratio"})


def table_content(
    source: pd.DataFrame | pd.Series | Mapping, value: Hashable | None, options: MapOptions
) -> MapContent:
    """Describe the map of one column of a table, joined to the areas by id."""
    options.refuse(["views", "per", "threshold", "age"], "the map of a fit")
    table = _as_table(source)
    areas = boundaries(options, table if hasattr(table, "crs") else None)
    ids = _ids(table, options.id, areas.index.name)
    times = None if options.time is None else _column_or_level(table, options.time, "time")
    cells = place_rows(ids, times, areas.index)
    label = _value_column(table, value, taken={ids.name, getattr(times, "name", None)})
    view = _view(table, label, cells, options)
    return MapContent(
        areas=areas,
        names=area_names(areas, options.name),
        title=str(label) if options.title is None else str(options.title),
        views=[view],
        first_view=position_of(options.view, [view]),
        periods=cells.periods,
        warning=str(getattr(source, "attrs", {}).get("warning", "")),
        caption=str(options.caption or ""),
    )


def _as_table(source: pd.DataFrame | pd.Series | Mapping) -> pd.DataFrame:
    if not isinstance(source, pd.DataFrame):
        series = pd.Series(source)
        source = series.to_frame("Value" if series.name is None else series.name)
    if source.empty:
        raise InputError("The table has no rows to map.")
    return source


def _column_or_level(table: pd.DataFrame, name: Hashable, role: str) -> pd.Series:
    if name in table.index.names and name not in table.columns:
        return table.index.get_level_values(name).to_series(index=table.index)
    return table[find_column(table, name, role)]


def _ids(table: pd.DataFrame, column: Hashable | None, usual: Hashable | None) -> pd.Series:
    if column is not None:
        return _column_or_level(table, column, "id")
    if usual is not None and usual in [*table.columns, *table.index.names]:
        return _column_or_level(table, usual, "id")
    # Row numbers can pass for ids by accident, which would be a join by position.
    if table.index.names == [None] and pd.api.types.is_integer_dtype(table.index):
        raise InputError(
            "The values have row numbers but no area ids. Name the column of ids with id=, or "
            "index the values by id, as in values.set_axis(data['id'])."
        )
    return table.index.get_level_values(0).to_series(index=table.index)


def _value_column(table: pd.DataFrame, value: Hashable | None, taken: set[Hashable]) -> Hashable:
    if value is not None:
        return find_column(table, value, "value")
    left = [name for name in table.columns if name not in taken and table[name].dtype != "geometry"]
    if len(left) == 1 or "mean" in left:
        return left[0] if len(left) == 1 else "mean"
    raise InputError(f"Name the column to map, with value=. The table has {first_few(left, 20)}.")


def _view(table: pd.DataFrame, label: Hashable, cells: Cells, options: MapOptions) -> View:
    column = table[label]
    if _is_categorical(column):
        return _category_view(column, cells, options)
    values, hidden = _numbers(column)
    hidden |= _private(table, label, values, options)
    values = np.where(hidden, np.nan, values)
    limits = _interval(table, values, options)
    ratio = column_key(label) in RATIO_NAMES if options.ratio is None else options.ratio
    centre = 1 if ratio else 0 if (values < 0).any() and (values > 0).any() else None
    flags = table.get("reliable") if limits else None
    return View(
        key="value",
        label=str(options.units or label),
        units=str(options.units or ""),
        legend=graded_legend(values, options, centre=centre),
        values=cells.spread(values),
        decimals=_decimals(values),
        note=privacy.suppression_note(options.protect) if hidden.any() else "",
        interval=(cells.spread(limits[0]), cells.spread(limits[1])) if limits else None,
        suppressed=cells.spread(hidden),
        unreliable=None if flags is None else cells.spread(flags.isin([False]).to_numpy()),
    )


def _decimals(values: np.ndarray) -> int:
    usual = decimals_for(values)
    given = decimals_given(values, usual + 2)
    return usual if given is None else given


def _is_categorical(column: pd.Series) -> bool:
    if pd.api.types.is_numeric_dtype(column):
        return pd.api.types.is_bool_dtype(column)
    text = distinct_text(column)[1]
    return bool(np.isnan(to_floats(text)).all() and not is_missing(text).all())


def _category_view(column: pd.Series, cells: Cells, options: MapOptions) -> View:
    found = pd.Categorical(column)
    count = len(found.categories)
    if count > len(palettes.CATEGORIES):
        raise InputError(
            f"Column {column.name!r} has {count:,} different texts, such as "
            f"{first_few(found.categories, 3)}. A map can tell {len(palettes.CATEGORIES)} "
            "categories apart: group them, or map a column of numbers."
        )
    return View(
        key="value",
        label=str(options.units or column.name),
        units=str(options.units or ""),
        legend=_category_legend(found, options),
        values=cells.spread(np.where(found.codes < 0, np.nan, found.codes)),
    )


def _category_legend(found: pd.Categorical, options: MapOptions) -> Legend:
    labels = [str(category) for category in found.categories]
    if options.palette is None and set(labels) <= set(palettes.SPOTS):
        return Legend([palettes.SPOTS[label] for label in labels], labels)
    if options.palette is None and not found.ordered:
        return Legend(palettes.CATEGORIES[: len(labels)], labels)
    ramp = palettes.SEQUENTIAL if options.palette is None else options.palette
    return Legend(palettes.sample(ramp, np.linspace(0, 1, len(labels))), labels)


def _numbers(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Return the numbers, and which cells their publisher has already suppressed."""
    if pd.api.types.is_numeric_dtype(column):
        return numeric_column(column.to_frame(), column.name), np.zeros(len(column), bool)
    codes, text = distinct_text(column)
    hidden = text.str.lower().str.fullmatch(f"{RANGE}|{BELOW}|{MARKER}").to_numpy()[codes]
    return numeric_column(column.mask(hidden).to_frame(), column.name), hidden


def _private(
    table: pd.DataFrame, label: Hashable, values: np.ndarray, options: MapOptions
) -> np.ndarray:
    """Mark the values that are, or were made from, small counts."""
    if options.protect is None:
        return np.zeros(len(table), bool)
    if options.cases is not None:
        counts = table[find_column(table, options.cases, "cases")]
        lower, upper = parse_counts(counts, suppressed=(1, 9))
        return is_small(lower, options.protect) | (lower < upper)
    hidden = is_small(values, options.protect) & privacy.are_counts(values)
    if (behind := privacy.count_behind(table, label, values)) is not None:
        counts, withheld = _numbers(table[behind])
        hidden |= is_small(counts, options.protect) | withheld
    if (left_out := (hidden & ~np.isnan(values)).sum()) > 0:
        what = "counts" if behind is None else f"rates made from {behind!r}"
        warn(
            f"Column {label!r} looks like {what}, so the map leaves out the {left_out:,} with "
            f"counts of 1 to {options.protect - 1}. If that is wrong, or the data are public, "
            "pass protect=None."
        )
    return hidden


def _interval(table: pd.DataFrame, values: np.ndarray, options: MapOptions) -> list[np.ndarray]:
    """Return the limits that the user named, or else `lower` and `upper` if they fit the values."""
    names = options.interval or ("lower", "upper")
    if options.interval is None and not set(names) <= set(table.select_dtypes("number")):
        return []
    lower, upper = (np.where(np.isnan(values), np.nan, numeric_column(table, n)) for n in names)
    enclosed = not ((values < lower) | (values > upper)).any()
    return [lower, upper] if options.interval or enclosed else []
