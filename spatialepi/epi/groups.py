"""Rows gathered by the values of some columns."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from spatialepi.errors import InputError, first_few
from spatialepi.io.cells import distinct_text
from spatialepi.io.columns import find_column

type Columns = Hashable | Iterable[Hashable] | None


@dataclass(frozen=True)
class Groups:
    """Each row's group in `codes`, and each group's values as a row of `keys`."""

    codes: np.ndarray
    keys: pd.DataFrame

    def __len__(self) -> int:
        return len(self.keys)

    def sum(self, values: np.ndarray) -> np.ndarray:
        """Add up one value per row within each group; a NaN makes its group's sum NaN."""
        return np.bincount(self.codes, values, minlength=len(self))

    def describe(self, chosen: np.ndarray) -> str:
        """List some groups for a message."""
        rows = self.keys[chosen].itertuples(index=False)
        return first_few([" / ".join(map(str, row)) or "the whole table" for row in rows])

    def table(self, columns: dict[Hashable, np.ndarray] | pd.DataFrame) -> pd.DataFrame:
        """Put one row of results beside each group's keys."""
        return beside(self.keys, pd.DataFrame(columns))


def beside(keys: pd.DataFrame, results: pd.DataFrame) -> pd.DataFrame:
    """Join results to the columns that label them, row by row."""
    if clashes := list(keys.columns.intersection(results.columns)):
        raise InputError(f"The result needs the names {first_few(clashes)}: rename those columns.")
    return pd.concat([keys, results.set_axis(keys.index)], axis=1)


def find_columns(data: pd.DataFrame, names: Columns, role: str = "") -> list[Hashable]:
    """Return the labels of no, one or several columns, each once."""
    if names is None:
        return []
    listed = names if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    return list(dict.fromkeys(find_column(data, name, role) for name in listed))


def group_rows(data: pd.DataFrame, by: Columns, *, allow_empty: bool = False) -> Groups:
    """Group by the columns `by`, in sorted order; no columns make one group of every row."""
    columns = find_columns(data, by, "grouping")
    if not columns:
        return Groups(np.zeros(len(data), np.intp), pd.DataFrame(index=range(1)))
    for column in [] if allow_empty else columns:
        _refuse_empty(data[column])
    table = data[columns].reset_index(drop=True)
    codes = table.groupby(columns, observed=True, dropna=False).ngroup().to_numpy()
    first = np.unique(codes, return_index=True)[1]
    return Groups(codes, table.iloc[first].reset_index(drop=True))


def constant_columns(data: pd.DataFrame, groups: Groups) -> list[Hashable]:
    """List the columns that have at most one value in each group."""
    hashable = data.astype({name: "str" for name, kind in data.dtypes.items() if kind == "object"})
    distinct = hashable.groupby(groups.codes).nunique().max()
    return list(distinct.index[distinct <= 1])


def _refuse_empty(values: pd.Series) -> None:
    codes, text = distinct_text(values)
    empty = (text == "").to_numpy()[codes]
    if empty.any():
        raise InputError(
            f"Column {values.name!r} is empty in rows {first_few(values.index[empty])}, so they "
            "belong to no group. Fill them in, or remove them if they are totals or notes."
        )
