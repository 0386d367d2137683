"""Finding the column that a user named, and reading it as numbers."""

import difflib
import re
import unicodedata
from collections.abc import Hashable

import numpy as np
import pandas as pd

from spatialepi.errors import InputError, first_few
from spatialepi.io.cells import distinct_text, is_missing, quote_cells, to_floats


def find_column(data: pd.DataFrame, name: Hashable, role: str = "") -> Hashable:
    """Return the label of the column called `name`, whatever its case and spacing.

    `role` says in an error what the column was wanted for, such as ``"population"``.
    """
    wanted = f"{role} column" if role else "column"
    if not isinstance(name, Hashable):
        raise InputError(f"Give the {wanted} by its name, not as a {type(name).__name__}.")
    found = [label for label in data.columns if label == name] or [
        label for label in data.columns if column_key(label) == column_key(name)
    ]
    if len(found) > 1:
        raise InputError(
            f"The {wanted} {name!r} could be any of {first_few(found)}. Rename or remove all "
            "but one."
        )
    if not found:
        raise InputError(f"There is no {wanted} {name!r}. {_suggest(data, name)}")
    return found[0]


def column_key(label: Hashable) -> str:
    """Reduce a column's name to what stays the same when somebody types it again."""
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", str(label))).strip().casefold()


def with_named_index(frame: pd.DataFrame) -> pd.DataFrame:
    """Return a new table in which the index's named levels are columns, unless they are already."""
    named = [name for name in frame.index.names if name is not None and name not in frame]
    return frame.reset_index(named) if named else frame.copy(deep=False)


def _suggest(data: pd.DataFrame, name: Hashable) -> str:
    if name is not None and name in data.index.names:
        return "It is the table's index: call reset_index() first."
    labels = {column_key(label): label for label in data.columns}
    near = difflib.get_close_matches(column_key(name), labels, n=1)
    guess = f"Did you mean {labels[near[0]]!r}? " if near else ""
    return f"{guess}The columns are {first_few(data.columns, 20)}."


def numeric_column(data: pd.DataFrame, name: Hashable) -> np.ndarray:
    """Return a column as finite floats, with NaN for empty cells."""
    values = data[find_column(data, name)]
    if pd.api.types.is_numeric_dtype(values):
        numbers = values.to_numpy(float, na_value=np.nan, copy=True)
        wrong = np.isinf(numbers)
    else:
        codes, text = distinct_text(values)
        numbers = to_floats(text)[codes]
        wrong = ~np.isfinite(numbers) & ~is_missing(text).to_numpy()[codes]
    if wrong.any():
        raise InputError(
            f"Column {values.name!r} must hold numbers, but has {quote_cells(values, wrong)}. "
            "Correct those cells."
        )
    return numbers
