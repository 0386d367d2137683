"""Delimited text as a grid of cells, before anything is known about its layout."""

import csv
import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from spatialepi.errors import InputError
from spatialepi.io.limits import require_reading_memory, require_size
from spatialepi.io.text import BLOCK, read_utf8

_DELIMITERS = ",;\t|"
_PADDING = " \t\r\n\u00a0\u202f\u200b\ufeff\x1a"
_SAMPLE_LINES = 60
_QUOTE_ADVICE = 'Close or remove the stray quotation mark (").'


def read_delimited(path: Path, encoding: str | None) -> tuple[pd.DataFrame, str]:
    """Return the file's trimmed cells, indexed by line, and its delimiter.

    An empty cell is ``''``; a cell beyond the end of a short line is missing.
    """
    content, n_lines = read_utf8(path, encoding)
    sample = b"\n".join(content[: 1 << 20].splitlines()[:_SAMPLE_LINES]).decode(errors="ignore")
    delimiter = _delimiter(sample)
    rows = csv.reader(io.StringIO(sample), delimiter=delimiter, skipinitialspace=True)
    lengths = [len(row) for row in rows]
    usual = int(np.bincount(lengths, weights=np.square(lengths), minlength=1).argmax()) or 1
    require_size(0, usual, "It")
    require_reading_memory(2 * len(content) + 30 * usual * n_lines)
    grid = _parse(content, delimiter, usual)
    if _may_be_padded(content, delimiter):
        for position in grid:
            grid[position] = grid[position].str.strip(_PADDING)
    if b'"' in content:
        _refuse_swallowed_lines(grid, delimiter, usual)
    if f'{delimiter} "' in sample:  # Arrow keeps quotation marks that follow a space
        grid = grid.apply(lambda cells: cells.str.replace('^"(.*)"$', r"\1", regex=True))
    return grid, delimiter


def _may_be_padded(content: bytes, delimiter: str) -> bool:
    """A line end can be within a cell only between quotation marks."""
    marks = set(_PADDING + '"') - {delimiter, "\r", "\n"}
    return not content.isascii() or any(m.encode() in content for m in marks if m.isascii())


def _delimiter(sample: str) -> str:
    present = [mark for mark in _DELIMITERS if mark in sample]
    if len(present) < 2:
        return (present or [","])[0]
    import clevercsv  # slow to import

    dialect = clevercsv.Sniffer().sniff(sample[:30_000], delimiters=present)
    if dialect is None:
        raise InputError("Its delimiter is unclear. Save it as CSV with a comma between cells.")
    return dialect.delimiter or ","


def _parse(content: bytes, delimiter: str, usual: int) -> pd.DataFrame:
    """Let Arrow read the lines of the usual length, and put the others back among them."""
    odd: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        odd[row.number] = row.text
        return "skip"

    names = [str(position) for position in range(usual)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(content if content.endswith(b"\n") else content + b"\n"),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=BLOCK),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    )
    columns = table.columns
    del table
    rows = [_split(text, delimiter, line) for line, text in odd.items()]
    return _interleave(columns, rows, np.array(list(odd), dtype=int))


def _split(text: str, delimiter: str, line: int) -> list[str]:
    cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])
    if text.count('"') % 2 and "\n" in text.rstrip():
        raise InputError(f"A quotation starts in line {line} and never ends. {_QUOTE_ADVICE}")
    return cells


def _interleave(
    columns: list[pa.ChunkedArray], rows: list[list[str]], lines: np.ndarray
) -> pd.DataFrame:
    n_usual, width = len(columns[0]), max([len(columns), *map(len, rows)])
    n_lines = n_usual + len(rows)
    require_size(0, width, "It")
    require_reading_memory(8 * width * n_lines)
    is_odd = np.zeros(n_lines, bool)
    is_odd[lines - 1] = True
    order = np.argsort(np.argsort(is_odd, kind="stable"), kind="stable") if rows else None
    grid = {}
    for position in range(width):
        chunks = columns.pop(0).chunks if columns else [pa.nulls(n_usual, pa.large_string())]
        extra = [row[position] if position < len(row) else None for row in rows]
        column = pa.chunked_array([*chunks, pa.array(extra, pa.large_string())])
        grid[position] = pd.array(column if order is None else column.take(order), dtype="str")
    return pd.DataFrame(grid, index=pd.RangeIndex(1, n_lines + 1), copy=False)


def _refuse_swallowed_lines(grid: pd.DataFrame, delimiter: str, usual: int) -> None:
    """A stray quotation mark turns the lines after it into the text of one cell."""
    whole_line = rf"[\r\n](?:[^\r\n]*{re.escape(delimiter)}){{{min(usual - 1, 50)}}}"
    for _, column in grid.items():
        swallowed = column.str.contains(whole_line)
        if swallowed.any():
            raise InputError(
                f"A cell in line {swallowed.idxmax()} holds whole lines of the table. "
                f"{_QUOTE_ADVICE}"
            )
