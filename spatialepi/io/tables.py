"""Reading a table of counts, as an agency published it or an analyst saved it."""

import csv
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from spatialepi.errors import InputError, first_few, warn
from spatialepi.io import totals, wonder
from spatialepi.io.columns import find_column
from spatialepi.io.counts import refuse_dated_bands
from spatialepi.io.grids import is_parquet, read_grid
from spatialepi.io.ids import clean_ids
from spatialepi.io.layout import find_table
from spatialepi.io.numbers import with_numbers


def read_table(
    path: str | os.PathLike[str],
    id: str | None = None,
    *,
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    all_rows: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV, Excel or Parquet file, or a CDC WONDER export.

    Titles, footnotes, blank rows and totals rows are left out. Columns of numbers become
    numbers; counts with suppressed cells, codes with leading zeros and written dates stay text.

    Parameters
    ----------
    path
        The file. Text may be compressed, as in ``cases.csv.gz``.
    id
        The column of area ids, in any letter case. It stays text, and takes this spelling.
    sheet
        The sheet's name, where several hold a table.
    decimal
        ``"."`` or ``","``, where the file does not show what ``1,234`` means.
    encoding
        The encoding of text that is neither Unicode nor Western European, such as ``"cp1250"``.
    all_rows
        For a WONDER export that left rows out: every area, period and stratum that the query
        covered, with its population. The absent ones are added with the count or range that
        the footer implies.

    Returns
    -------
    pandas.DataFrame
        The file's rows in their order, numbered from 0.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"read_table takes a file's path, not a {type(path).__name__}.")
    if decimal not in (None, ".", ","):
        raise InputError(f"decimal= must be '.' or ',', not {decimal!r}.")
    try:
        table, footer = _read(Path(path).expanduser(), id, sheet, decimal, encoding)
        table = wonder.account_for_hidden_rows(table.reset_index(drop=True), footer, id, all_rows)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except MemoryError as error:
        raise InputError(f"{path} does not fit in memory. Keep only what you need.") from error
    except (OSError, pa.ArrowException, csv.Error) as error:
        reason = getattr(error, "strerror", None) or str(error)[:200]
        raise InputError(f"Cannot read {path}: {reason}. Check the path and the file.") from error
    totals.warn_of_stratum_totals(table.drop(columns=[] if id is None else [id]), str(path))
    return table


def _read(
    path: Path, id: str | None, sheet: str | None, decimal: str | None, encoding: str | None
) -> tuple[pd.DataFrame, wonder.Footer]:
    if is_parquet(path):
        from spatialepi.io.parquet import read_parquet

        table = _with_ids(read_parquet(path), id)
        table = _drop(table, totals.labelled_totals(table, id), path)
        return _drop(table, totals.summed_totals(table, id), path), wonder.Footer("")
    grid = read_grid(path, id, sheet, encoding)
    text, notes = find_table(grid.cells, id)
    usual, dates = grid.decimal, grid.dates
    del grid
    footer = wonder.Footer.from_lines(notes)
    text = _with_ids(wonder.without_notes(text), id)
    text = wonder.translate_flags(text, footer) if footer.text else text
    text = _drop(text, totals.labelled_totals(text, id), path)
    table = _typed(text, id, decimal, usual, dates)
    if (summed := totals.summed_totals(table, id)).any():
        table = _typed(_drop(text, summed, path), id, decimal, usual, dates)
    return table, footer


def _with_ids(table: pd.DataFrame, id: str | None) -> pd.DataFrame:
    if table.empty:
        raise InputError("It has no rows of data, only totals.")
    if id is not None:
        table = table.rename(columns={find_column(table, id, "id"): id})
        table[id] = clean_ids(table[id])
    return table


def _drop(table: pd.DataFrame, total: np.ndarray, path: Path) -> pd.DataFrame:
    if total.all():
        raise InputError("It has no rows of data, only totals.")
    if not total.any():
        return table
    warn(
        f"{path}: left out the totals in line {first_few(table.index[total])} "
        f"({first_few(table[total].iloc[0].dropna(), 3)}), since a total is not an area."
    )
    return table[~total]


def _typed(
    text: pd.DataFrame,
    id: str | None,
    decimal: str | None,
    usual: str | None,
    dates: frozenset[str],
) -> pd.DataFrame:
    table = text.copy(deep=False)
    for name, values in with_numbers(text.loc[:, text.columns != id], decimal, usual).items():
        if values.dtype == "str":
            refuse_dated_bands(values)
            if dates and values.notna().any() and dates.issuperset(values.dropna()):
                values = pd.to_datetime(values, format="ISO8601")
        table[name] = values
    return table
