"""Substitutes for expected counts that would give hidden counts away.

Expected counts from a table's own rates add up to its cases, so whoever knows them can subtract
the counts that are shown. The substitutes travel with the table, as a note.
"""

import base64
from collections import deque
from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from spatialepi.epi.rounding import rounding_units

#: The key in a table's ``attrs``. Its value is text, which pandas neither copies nor fails to save.
NOTE = "spatialepi.expected"
#: `expected_counts` works its substitutes out with the counts below this hidden.
BELOW = 10


class Substitutes(NamedTuple):
    """What a protected fit uses in place of each of some expected counts."""

    originals: np.ndarray
    values: np.ndarray
    #: Whether the originals are themselves substitutes.
    in_use: bool = False

    @property
    def note(self) -> dict[str, str]:
        """The entry for ``attrs``."""
        pairs = np.array([self.originals, self.values], "<f8").tobytes()
        return {NOTE: f"{self.in_use:d}{base64.b64encode(pairs).decode()}"}

    def at(self, rows: np.ndarray) -> Self:
        """Keep those of some rows."""
        return self._replace(originals=self.originals[rows], values=self.values[rows])

    @classmethod
    def of(cls, attrs: Mapping, column: np.ndarray) -> Self | None:
        """Match a table's note to a column; None if it has none, or it is about other numbers.

        Values are the key, so rows may have been sorted or dropped and columns renamed. Values
        that have been rounded are known only in their own order.
        """
        if NOTE not in attrs:
            return None
        originals, values = np.frombuffer(base64.b64decode(attrs[NOTE][1:]), "<f8").reshape(2, -1)
        in_use, given = attrs[NOTE][0] == "1", ~np.isnan(column)
        order = np.argsort(originals, kind="stable")
        first, end = (originals[order].searchsorted(column[given], s) for s in ("left", "right"))
        if not given.any() or (first == end).any():
            return cls(originals, values, in_use) if _rounds_to(originals, column) else None
        repeat = pd.Series(first).groupby(first).cumcount().to_numpy()  # equal values keep order
        matched = column.copy()
        matched[given] = values[order[np.minimum(first + repeat, end - 1)]]
        return cls(column, matched, in_use)


def _rounds_to(originals: np.ndarray, column: np.ndarray) -> bool:
    if len(originals) != len(column) or not (column > 0).any():
        return False
    return bool((abs(originals - column) <= 0.501 * rounding_units(column)).all())


# A merge drops ``attrs``, so the latest notes are also kept here, with the values they are about.
# The merged table cannot stand in: it has no strata, and less any row it adds up to no total.
_REMEMBERED: deque[tuple[pd.Index, dict[str, str]]] = deque(maxlen=100)


def remember(substitutes: Substitutes) -> None:
    """Keep a note for `with_lost_note`, unless other numbers could match it by chance."""
    if not _are_round(substitutes.originals):
        _REMEMBERED.appendleft((pd.Index(substitutes.originals), substitutes.note))


def with_lost_note(data: pd.DataFrame) -> pd.DataFrame:
    """Give a table back the note about one of its columns, if it has lost it in this process."""
    if not _REMEMBERED or not isinstance(data, pd.DataFrame) or NOTE in data.attrs:
        return data
    for _, column in data.select_dtypes("float").items():
        values = column.to_numpy(float, na_value=np.nan)
        if _are_round(values):
            continue
        largest = np.nanmax(values)
        for originals, note in list(_REMEMBERED):
            if largest in originals and Substitutes.of(note, values) is not None:
                data = data.copy(deep=False)
                data.attrs.update(note)
                return data
    return data


def _are_round(values: np.ndarray) -> bool:
    return np.allclose(values.round(6), values, rtol=1e-12, atol=0, equal_nan=True)
