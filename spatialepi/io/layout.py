"""Finding the table among the titles, blank rows and footnotes around it."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from spatialepi.errors import InputError, first_few
from spatialepi.io.cells import MISSING_WORDS
from spatialepi.io.columns import column_key
from spatialepi.io.counts import HIDDEN
from spatialepi.io.limits import require_rows

_EDGE = 200  # rows at each end that may be titles or notes
_is_number = re.compile(r"[+-]?[0-9][0-9.,' \u00a0\u202f]*(?:[eE][+-]?[0-9]+)?%?").fullmatch
_is_hidden = re.compile(HIDDEN, re.IGNORECASE).fullmatch
is_period = re.compile(r"(?:19|20)[0-9]{2}(?:\.?[0-9]{1,4})?|\d\d?\.\d\d?\.\d{2,4}").fullmatch
_LABEL = r"(?:data )?sources?|(?:foot)?notes?|copyright|last updated|quelle|fuente|fonte|bron"
_MADE = r"generated|exported|extracted|downloaded|accessed|prepared|produced|compiled|published"
_is_label = re.compile(_LABEL, re.IGNORECASE).fullmatch
_opens_note = re.compile(
    rf"[-=_`]{{3,}}$|#\s|©|(?:{_LABEL}|{_MADE})(?:\s*:| (?:on|at|by)\b)|last updated", re.IGNORECASE
).match
_is_prose = re.compile(r"[*†‡^#\[(].*[^\W\d]{3}|.*: |(?:\S+ ){5}").match

type Row = Sequence[str]


def find_table(grid: pd.DataFrame, id: str | None) -> tuple[pd.DataFrame, list[str]]:
    """Return the rows of data under their column names, and the lines of the footer."""
    grid = grid[_filled(grid)]
    if grid.empty:
        raise InputError("It is empty.")
    at = _header_position(_rows(grid.head(_EDGE)), id)
    header, below = grid.iloc[at], grid.iloc[at + 1 :]
    below = below.iloc[1:] if _has_units(_rows(below.head(2))) else below
    end = _end_of_data(below)
    body = below.iloc[:end]
    body = body[~_repeats(body, header)]
    if body.empty:
        raise InputError(f"It has no rows of data below line {header.name}.")
    require_rows(len(body), "It")
    _refuse_ragged_lines(body, header)
    footer = [" ".join(_cells(row)) for row in _rows(below.iloc[end:])]
    return _named(body, header.fillna("")), footer


def _filled(grid: pd.DataFrame) -> np.ndarray:
    filled = np.zeros(len(grid), bool)
    for _, column in grid.items():
        filled |= (column > "").to_numpy()
        if filled.all():
            break
    return filled


def _rows(grid: pd.DataFrame) -> list[Row]:
    return grid.fillna("").to_numpy().tolist()


def _cells(row: Row) -> list[str]:
    return [cell for cell in row if cell]


def _header_position(rows: list[Row], id: str | None) -> int:
    """Take the fullest row above the first row of numbers, preferring one that names `id`."""
    widths = [len(_cells(row)) for row in rows]
    usual = np.median([width for width in widths if width > 1] or [1])
    if id is not None:
        for at in sorted(range(len(rows)), key=widths.__getitem__, reverse=True):
            if widths[at] > usual / 2 and column_key(id) in map(column_key, rows[at]):
                return at
    numbers = (
        at
        for at, row in enumerate(rows)
        if widths[at] >= usual and _has_measures(row) and not _is_note(row)
    )
    above = range(next(numbers, len(rows)))
    if not any(widths[at] >= usual / 2 for at in above):
        raise InputError(
            f"It starts with data ({first_few(_cells(rows[len(above)]))}), not with column "
            "names. Add a row of names."
        )
    return max(above, key=lambda at: (not _is_note(rows[at]), widths[at], not _is_title(rows, at)))


def _is_title(rows: list[Row], at: int) -> bool:
    """Commas can split a title into as many cells as the names below it."""
    below = rows[at + 1 : at + 3]
    names_follow = len(below) == 2 and _is_words(below[0]) and _has_measures(below[1])
    return names_follow and _cells(rows[at])[0].count(" ") > 1


def _is_words(row: Row) -> bool:
    return not any(is_value(cell) or cell.lower() in MISSING_WORDS for cell in _cells(row))


def _has_measures(row: Row) -> bool:
    """Years, and runs such as weeks 1, 2, 3, can be the names of columns."""
    numbers = [cell for cell in row if _is_number(cell) and not is_period(cell)]
    run = len(numbers) > 3 and numbers[0] in ("0", "1")
    if run and numbers == [str(int(numbers[0]) + step) for step in range(len(numbers))]:
        return False
    return bool(numbers)


def _is_note(row: Row) -> bool:
    """A sentence is a note if the only numbers that its commas split off are years."""
    first, *others = _cells(row)
    values = [cell for cell in others if is_value(cell) and not is_period(cell)]
    return bool(_opens_note(first) or (_is_prose(first) and not values))


def is_value(cell: str) -> bool:
    """Tell a number, or a mark that hides one, from a word."""
    return bool(_is_number(cell) or _is_hidden(cell))


def _has_units(rows: list[Row]) -> bool:
    """Recognise a rule, or a row such as ``, n, persons``, between the names and the numbers."""
    if len(rows) < 2:
        return False
    first, second = rows
    if all(re.fullmatch(r"[-=_]{3,}|[(\[][^\W\d].*[)\]]", cell) for cell in _cells(first)):
        return bool(first[0].startswith(("-", "=", "_")) or _is_words(first))
    above_numbers = all(_is_number(second[at]) for at, cell in enumerate(first) if cell)
    return above_numbers and not first[0] and _is_words([cell.strip("-") for cell in first])


def _end_of_data(below: pd.DataFrame) -> int:
    """The footer starts at the first blank line or note after the last row with values."""
    top, tail = _rows(below.head(20)), below.tail(_EDGE * 5)
    rows = _rows(tail)
    has_cells = _has_values if any(map(_has_values, top)) else lambda row: len(_cells(row)) > 1
    data = (
        at for at in reversed(range(len(rows))) if has_cells(rows[at]) and not _is_note(rows[at])
    )
    n_data = next(data, len(rows)) + 1
    gaps = np.diff(tail.index)
    spacing = min(gaps[: n_data - 1], default=1)  # some files have a blank line after every row
    for at in range(n_data, len(rows)):
        if _ends_table(rows[at], rows[:n_data], gaps[at - 1] > spacing):
            return len(below) - len(rows) + at
    return len(below)


def _has_values(row: Row) -> bool:
    return len(_cells(row)) > 1 and any(map(is_value, row[1:]))


def _ends_table(row: Row, data: list[Row], after_blank: bool) -> bool:
    """Tell a note from an area with a long name, or with empty values."""
    first = _cells(row)[0]
    column = [other[row.index(first)] for other in data]
    prose = bool(_is_prose(first)) and not any(map(_is_prose, column))
    if _opens_note(first):
        return True
    if _has_values(row):
        return prose and (after_blank or len(_cells(row)) != len(_cells(data[-1])))
    spaced = " " in first and len(_cells(row)) == 1 and not any(" " in cell for cell in column)
    return bool(after_blank or _is_label(first) or prose or spaced)


def _repeats(body: pd.DataFrame, header: pd.Series) -> np.ndarray:
    """Files that were joined end to end repeat their header."""
    same = np.ones(len(body), bool)
    for position, name in header[header > ""].items():
        same &= (body[position] == name).to_numpy()
        if not same.any():
            break
    return same


def _refuse_ragged_lines(body: pd.DataFrame, header: pd.Series) -> None:
    """A cell too many or too few moves the rest of its line into the wrong columns."""
    long = _filled(body.loc[:, header.isna()])
    if long.any():
        raise InputError(
            f"There are more cells than column names in line {first_few(body.index[long])}. Put "
            "quotation marks around cells that hold the delimiter, and name every column."
        )
    for position, name in header[header > ""].items():
        short = body[position].isna()
        # Some programs leave out an empty comment; a missing number could be from any column.
        if short.any() and any(map(is_value, body[position].dropna().head(_EDGE))):
            raise InputError(
                f"There is no cell for {name!r} in line {first_few(body.index[short])}. Give "
                "each line as many delimiters as the header, or remove lines that are not data."
            )


def _named(body: pd.DataFrame, header: pd.Series) -> pd.DataFrame:
    columns: dict[str, pd.Series] = {}
    for position, cell in header.items():
        values = body[position].fillna("") if body[position].hasnans else body[position]
        if not cell and not (values > "").any():
            continue
        name = " ".join(cell.split()) or f"column {position + 1}"
        if columns.setdefault(name, values) is not values and not columns[name].equals(values):
            raise InputError(
                f"Two different columns are called {name!r} in line {header.name}. Give each "
                "column a name of its own, in a single row."
            )
    return pd.DataFrame(columns, copy=False)
