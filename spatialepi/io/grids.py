"""A table's file as a grid of cells, whatever its format."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Grid:
    """Cells as text, indexed by line, before anything is known about their layout."""

    cells: pd.DataFrame
    #: The decimal mark that the format implies.
    decimal: str | None = None
    #: The texts that stand for real dates.
    dates: frozenset[str] = frozenset()


def is_parquet(path: Path) -> bool:
    """Tell a file whose columns already have names and types."""
    return _signature(path) == b"PAR1"


def read_grid(
    path: Path, id: str | None = None, sheet: str | None = None, encoding: str | None = None
) -> Grid:
    """Read delimited text, or the sheet of a workbook that is named or has the column `id`."""
    if _signature(path) in _WORKBOOKS:
        from spatialepi.io.workbook import read_sheet

        found = read_sheet(path, sheet, id)
        return Grid(found.grid, dates=found.dates)
    from spatialepi.io.delimited import read_delimited

    cells, delimiter = read_delimited(path, encoding)
    return Grid(cells, "." if delimiter == "," else None)


def _signature(path: Path) -> bytes:
    """The suffix cannot be trusted: WONDER names its tab-separated text ".xls"."""
    with path.open("rb") as file:
        return file.read(4)
