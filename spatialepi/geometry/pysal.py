"""Graphs to and from libpysal."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from spatialepi.errors import InputError, warn
from spatialepi.geometry.links import sparse_copy


def unpack(weights: Any) -> tuple[sp.csr_array, Any]:
    """Return the matrix and the ids of a libpysal ``Graph`` or ``W``."""
    ids = getattr(weights, "unique_ids", getattr(weights, "id_order", None))
    if ids is None:
        raise InputError(f"Give a libpysal Graph or W, not a {type(weights).__name__}.")
    matrix = sparse_copy(weights.sparse)
    counts = np.diff(matrix.indptr)
    if (matrix != matrix.T).nnz and np.allclose(matrix.data * np.repeat(counts, counts), 1):
        warn(
            "The weights are row-standardised; the binary ones behind them are used, as "
            "conditional autoregressions need."
        )
        matrix = matrix.astype(bool)
    return matrix, ids


def pack(matrix: sp.csr_array, ids: pd.Index) -> Any:
    """Return a libpysal ``Graph``, in which an island is a link to itself of weight zero."""
    from libpysal.graph import Graph

    marked = (matrix + sp.diags_array(np.diff(matrix.indptr) == 0, dtype=float)).tocoo()
    focal, neighbour = marked.coords
    index = pd.MultiIndex.from_arrays([ids[focal], ids[neighbour]], names=["focal", "neighbor"])
    return Graph(pd.Series(marked.data * (focal != neighbour), index, name="weight"))
