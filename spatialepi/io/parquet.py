"""Parquet files, whose columns already have types."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from spatialepi.errors import InputError
from spatialepi.io.columns import with_named_index
from spatialepi.io.limits import require_reading_memory, require_size


def read_parquet(path: Path) -> pd.DataFrame:
    """Return the file's columns, with a named index among them and decimals as floats."""
    with pq.ParquetFile(path) as file:
        about = file.metadata
        require_size(about.num_rows, about.num_columns, "It")
        unpacked = sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
        require_reading_memory(2 * unpacked + 20 * about.num_rows * about.num_columns)
        stored = file.read(use_threads=False)
    fields = [
        f.with_type(pa.float64()) if pa.types.is_decimal(f.type) else f for f in stored.schema
    ]
    stored = stored.cast(pa.schema(fields, stored.schema.metadata))
    table = stored.to_pandas(date_as_object=False, use_threads=False)
    if table.empty:
        raise InputError("It has no rows of data.")
    table = with_named_index(table)
    table.index = pd.RangeIndex(1, len(table) + 1)
    return table.rename(columns=lambda name: " ".join(str(name).split()))
