"""Writing tables that are safe to open in a spreadsheet."""

import os

import pandas as pd

from spatialepi.io.atomic import atomic_path
from spatialepi.io.cells import NUMBER
from spatialepi.io.columns import with_named_index


def write_csv(frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write a table as CSV, unrounded, completely or not at all.

    Text that a spreadsheet would run as a formula gets a leading apostrophe. The index is
    written only if it has a name.
    """
    table = with_named_index(frame)
    header = _as_text(pd.Series(table.columns))
    texts = [header]
    for position, dtype in enumerate(table.dtypes):
        if dtype.kind in "OSU":
            texts.append(_as_text(table.iloc[:, position]))
            table.isetitem(position, texts[-1])
    # Excel shows accents properly only after a byte-order mark.
    plain = all(text.dropna().str.isascii().all() for text in texts)
    with atomic_path(path) as temporary:
        table.to_csv(
            temporary,
            index=False,
            header=list(header),
            encoding="utf-8" if plain else "utf-8-sig",
            lineterminator="\r\n",  # so that a lone carriage return in a cell is quoted
        )


def _as_text(values: pd.Series) -> pd.Series:
    text = values.astype("str")
    runs = text.str.match(r"\s*[=+\-@]|[\t\r]") & ~text.str.fullmatch(NUMBER)
    return text.mask(runs, "'" + text)
