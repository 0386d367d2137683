"""Files that list links, one pair of ids to a line."""

import csv
import os
from collections.abc import Hashable
from pathlib import Path

import pandas as pd

from spatialepi.errors import InputError
from spatialepi.io.columns import column_key
from spatialepi.io.grids import is_parquet, read_grid
from spatialepi.io.ids import id_keys
from spatialepi.io.numbers import with_numbers


def read_edges(path: str | os.PathLike[str], ids: pd.Index) -> pd.DataFrame:
    """Return a file's links among `ids`, which tell a first link from a line of column names."""
    file = Path(path).expanduser()
    try:
        if is_parquet(file):
            from spatialepi.io.parquet import read_parquet

            return read_parquet(file)
        grid = read_grid(file)
        table = _under_header(_cells(grid.cells.fillna(""), ids), ids)
        weights = table.loc[:, [is_weight(label) for label in table.columns]]
        return table.apply(_unescaped, ids=ids).assign(**with_numbers(weights, None, grid.decimal))
    except (ValueError, OSError, csv.Error) as error:
        raise InputError(f"Cannot read links from {path}: {error}") from error


def is_weight(label: Hashable) -> bool:
    """Tell the column of weights by its name."""
    return column_key(label) in ("weight", "weights")


def _cells(grid: pd.DataFrame, ids: pd.Index) -> pd.DataFrame:
    """Leave out blank lines and columns, and lone cells that are no id: titles and notes."""
    if grid.shape[1] == 1:
        grid = grid[0].mask(grid[0].str.startswith("#"), "").str.split(expand=True).fillna("")
    filled = grid != ""
    lone = grid[filled.sum(axis=1) == 1].sum(axis=1)
    if len(lone):
        first_words = id_keys(lone.str.replace(r"\s.*", "", regex=True))
        filled = filled.drop(lone.index[~first_words.isin(id_keys(ids))])
    return grid.loc[filled.index[filled.any(axis=1)], filled.any()]


def _under_header(cells: pd.DataFrame, ids: pd.Index) -> pd.DataFrame:
    if cells.shape[1] < 2:
        raise InputError("It needs two columns of ids.")
    if _pattern(pd.Series(ids), ids).isin(_pattern(cells.iloc[0, :2], ids)).any():
        return cells.set_axis(["id1", "id2", "weight"], axis=1) if cells.shape[1] == 3 else cells
    table = cells.iloc[1:].set_axis(list(cells.iloc[0]), axis=1)
    # R and pandas write row numbers first, under an empty name.
    return table.iloc[:, 1:] if table.columns[0] == "" and table.shape[1] > 2 else table


def _pattern(cells: pd.Series, ids: pd.Index) -> pd.Index:
    """Blank out digits, so that a first line of unknown codes is not lost as a header."""
    return id_keys(_unescaped(cells.astype("str"), ids)).str.replace("[0-9]+", "0", regex=True)


def _unescaped(cells: pd.Series, ids: pd.Index) -> pd.Series:
    """Undo the apostrophe that keeps a spreadsheet from running an id as a formula."""
    escaped = cells.str.match(r"'[=+\-@]") & ~cells.isin(ids[ids.str.startswith("'")])
    return cells.mask(escaped, cells.str[1:])
